"""Compiled ActionScript 3: its results, its limits, its cache, and its reader of descriptions."""

import pickle
import random
import struct
import subprocess
import sys
import threading
import uuid

import pytest
import wasmtime

import flashgym
from flashgym.flash.compiler import cache, flow, linking
from flashgym.flash.compiler.method import Uncompilable, read_method
from flashgym.flash.compiler.translation import translate
from flashgym.flash.engine import watchdog
from flashgym.flash.engine.layout import control
from support.avm2_programs import avm2_program
from support.swf import avm2_movie


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    """An empty cache. The result lists the description of each method that gets compiled."""
    descriptions, assemble = [], cache.MethodCache._assemble

    def noting(self, key, description, text):
        assemble(self, key, description, text)
        descriptions.extend([description] * bool(self.get(key).module))

    cache.wait()
    monkeypatch.setenv("FLASHGYM_COMPILE_AFTER", "199")  # below the usual, a game waits for code
    monkeypatch.setattr(linking, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(cache.MethodCache, "_assemble", noting)
    return descriptions


@pytest.fixture(params=["0", "5"])
def compiling(request, compiled, monkeypatch):
    monkeypatch.setenv("FLASHGYM_COMPILE_AFTER", request.param)
    yield
    assert compiled


METHODS = """
    static var total = 0;
    var count = 0;
    var share:Float = 0;
    var log = "";
    var next:Main;
    var cells = [0, 0, 0];
    var sums = new flash.Vector<Int>(3);
    function add(amount:Int = 7):Void { count += amount; total++; }
    function nested(i:Int):Int { add(i); add(); cells[i % 3] += count; return count; }
    function rarelyWritten(i:Int):Void { add(1); cells[0]++; sums[1]++; if (i % 50 == 49) log += "x"; }
    function rarelyNull(i:Int):Void { add(1); (i % 50 == 49 ? next : this).add(1); }
    function many():Void { for (_ in 0...500) count++; }
    function long():Int { var sum = 0; for (i in 0...30000) sum += i & 1; return sum; }
    function deep(n:Int):Int { add(1); return n == 0 ? 0 : 1 + deep(n - 1); }
    function whole(x:Int):Int { return x; }
    function length(x:Float, y:Float):Float { share = x; return Math.sqrt(x * x + y * y); }
    function kind(n:Int):Int { return switch n { case 0: 5; case 1: 6; case 2: 7; case 3: 8; default: 9; } }
    function same(a:Sprite, b:Sprite):Bool { return a == b; }
"""


@pytest.mark.parametrize(
    ("loop", "shown", "expected"),
    [
        ("sum += nested(3)", "sum, count, total, cells[0]", [201000, 2000, 400, 201000]),
        (
            "rarelyWritten(i)",
            "count, total, cells[0], sums[1], log.length",
            [200, 200, 200, 200, 4],
        ),
        ("try rarelyNull(i) catch (_:Dynamic) sum++", "sum, count", [4, 396]),
        ("many()", "count", [100_000]),
        ("sum += long()", "sum", [3_000_000]),
        ("sum += deep(i % 20)", "sum, count", [1900, 2100]),
        ("sum += whole(untyped (i - 99.5))", "sum", [sum(int(i - 99.5) for i in range(200))]),
        ("sum += Std.int(length(3 * i, 4 * i))", "sum, share", [5 * 19900, 597]),
        ("sum += kind(i % 5 - 1)", "sum", [40 * (9 + 5 + 6 + 7 + 8)]),
        ("if (same(this, i % 4 == 0 ? this : null)) sum++", "sum", [50]),
    ],
)
def test_a_call_takes_effect_once(play, compiling, loop, shown, expected):
    code = f"var sum = 0; for (i in 0...200) {{ {loop}; }} for (it in ([{shown}]:Array<Dynamic>)) say(it);"
    assert list(map(float, play(avm2_movie(code, METHODS)).traces)) == expected


def test_a_long_loop_is_compiled_in_the_middle_of_its_only_call(play, compiled):
    loops = "for (i in 0...900) for (j in 0...900) sum += i == 700 ? 0.5 : j & 1;"
    machine = play(avm2_movie(f"var sum = 0.0; {loops} Main.total = Std.int(sum);", METHODS))
    assert machine.read("Main.total") == 900 * 450
    assert any(read_method(description).entry for description in compiled)


def test_an_error_names_the_compiled_methods_that_it_came_through(play, compiling):
    members = """
        function inner(i:Int):Int { if (i == 99) throw new flash.errors.Error("x"); return i; }
        function outer(i:Int):Int { return inner(i) + 1; }
    """
    code = "try for (i in 0...100) outer(i) catch (e:flash.errors.Error) say(e.getStackTrace());"
    movie = bytearray(avm2_movie(code, members))
    movie[3] = 20  # older movies get no stack traces
    assert play(bytes(movie)).traces[0].split()[2:6] == ["at", "Main/inner()", "at", "Main/outer()"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while (go > 0) {}", "endless loop"),
        ("twice(99)", "endless loop"),
        ("deep()", "recurses"),
    ],
)
def test_the_limits_hold_in_compiled_code(play, monkeypatch, compiled, code, cause):
    monkeypatch.setenv("FLASHGYM_COMPILE_AFTER", "0")
    monkeypatch.setattr(watchdog, "TIME_LIMIT", 100)
    members = """
        static var go = 0;
        function twice(n:Int):Void { if (n > 0) { twice(n - 1); twice(n - 1); } }
        function deep():Int { return deep() + 1; }
    """
    machine = play(avm2_movie(f"each(() -> if (go > 0) {code});", members), frames=2)
    before = machine.snapshot()
    machine.write("Main.go", 1)
    with pytest.raises(flashgym.GameCrash, match=cause):
        machine.advance()
    machine.restore(before)
    machine.advance(3)


def test_jumps_and_calls_are_counted_as_the_interpreter_counts_them(play, monkeypatch, compiled):
    movie = avm2_movie(
        "each(() -> for (i in 0...30000) sum += deep(i % 4) + kind(i % 7));",
        METHODS + "var sum = 0;",
    )
    counts = set()
    for runs in ("never", "5"):
        monkeypatch.setenv("FLASHGYM_COMPILE_AFTER", runs)
        counts.add(play(movie, frames=4)._instance.memory.word(control.SCRIPT_CHECKS))
    assert compiled and len(counts) == 1 and min(counts) > 20


@pytest.mark.skipif(sys.platform == "win32", reason="its small native stack overflows first")
def test_the_deepest_recursion_does_not_depend_on_what_is_compiled(play, monkeypatch, compiled):
    members = "function deep(n:Int):Int { say(n); return deep(n + 1); } static var go = 0;"
    movie, depths = avm2_movie("each(() -> if (go > 0) deep(0));", members), set()
    for runs in ("never", "0"):
        monkeypatch.setenv("FLASHGYM_COMPILE_AFTER", runs)
        machine = play(movie, frames=2)
        machine.write("Main.go", 1)
        with pytest.raises(flashgym.GameCrash, match="recurses"):
            machine.advance()
        depths.add(int(machine.traces[-1]))
    assert len(depths) == 1 and min(depths) > 1500


COUNTER = (
    """
    static var sum = 0.0;
    function rise(i:Int):Float { return i * 0.5; }
    function fall(i:Int):Float { return -i; }
""",
    "each(() -> for (i in 0...3000) sum += Math.random() < 0.5 ? rise(i) : fall(i));",
)
GO_ON = """
import pickle, sys, flashgym
machine = flashgym.load(sys.argv[1])
machine.restore(pickle.load(sys.stdin.buffer))
machine.advance(5)
print(machine.read("Main.sum"))
"""


def test_a_snapshot_holds_no_code_and_crosses_processes(play, compiled, tmp_path, monkeypatch):
    machine = play(avm2_movie(*COUNTER[::-1]), frames=10)
    saved = pickle.dumps(machine.snapshot())
    machine.advance(5)
    monkeypatch.setenv("FLASHGYM_COMPILE_AFTER", "never")
    said = subprocess.check_output(
        [sys.executable, "-c", GO_ON, tmp_path / "movie0.swf"], input=saved
    )
    assert compiled and float(said) == machine.read("Main.sum")


def test_code_is_dropped_when_a_restore_puts_another_method_in_its_slot(
    play, compiled, monkeypatch
):
    machine = play(avm2_movie(*COUNTER[::-1]), frames=10)
    memory, saved = machine._instance.memory, machine.snapshot()
    machine.advance(5)
    expected, linked = machine.read("Main.sum"), machine._instance.exports["table"]
    first, store = machine._instance.call["first_slot"](), machine._instance.store
    stages = [memory.word(control.LINKS + 16 * slot + 12) for slot in range(8192)]
    used = [slot for slot, stage in enumerate(stages) if stage == linking._LINKED]
    functions = [linked.get(store, first + slot) for slot in used]
    for slot, function in zip(used, functions[1:] + functions[:1], strict=True):
        linked.set(store, first + slot, function)
        memory.set_word(control.LINKS + 16 * slot, 0)  # as if it were another method's
    machine.restore(saved)
    machine.advance(5)
    assert len(used) > 2 and machine.read("Main.sum") == expected


def test_the_cache_is_used_and_a_damaged_file_is_compiled_again(play, compiled, tmp_path):
    movie, counts = avm2_movie(*COUNTER[::-1]), []
    for is_damaged in (False, False, True):
        for path in tmp_path.glob("cache/methods/*/*") if is_damaged else ():
            path.write_bytes(path.read_bytes()[:-40] + bytes(40))
        cache.method_cache.cache_clear()
        compiled.clear()
        counts.append((play(movie, frames=10).read("Main.sum"), len(compiled)))
    (total, count) = counts[0]
    assert count > 2 and counts[1:] == [(total, 0), (total, count)]


def test_a_bad_setting_is_named(play, monkeypatch):
    monkeypatch.setenv("FLASHGYM_COMPILE_AFTER", "soon")
    with pytest.raises(flashgym.Error, match="FLASHGYM_COMPILE_AFTER is 'soon'"):
        play(avm2_movie(""))


@pytest.mark.parametrize("seed", range(30))
def test_any_graph_of_blocks_is_walked_in_its_own_order(seed):
    """Most of these have loops with several entries."""
    chance = random.Random(seed)
    graph = {block: chance.choices(range(8), k=2) for block in range(8)}
    turns, block, expected = chance.getrandbits(20) | 1 << 20, 3, 0
    for turn in range(21):
        expected, block = expected * 8 + block, graph[block][turns >> turn & 1]
    blocks = {
        block: f"""
            (local.set 1 (i64.add (i64.shl (local.get 1) (i64.const 3)) (i64.const {block})))
            (if (i32.eq (local.get 0) (i32.const 1)) (then (return (local.get 1))))
            (i32.and (local.get 0) (i32.const 1)) (local.set 0 (i32.shr_u (local.get 0) (i32.const 1)))
            (br_if $block_{odd}) (br $block_{even})"""
        for block, (even, odd) in graph.items()
    }
    head = '(func (export "f") (param i32) (result i64) (local i64) (local $next i32)'
    store = wasmtime.Store()
    module = wasmtime.Module(store.engine, f"{head} {flow.structure(blocks, 3, '')} unreachable)")
    assert wasmtime.Instance(store, module, []).exports(store)["f"](store, turns) == expected


def test_domain_memory_is_read_and_written_within_its_bounds(play, compiling):
    members = """
        function mix(at:Int, i:Int):String {
            flash.Memory.setI32(at, -i * 0x01020304);
            var a = flash.Memory.getByte(at), b = flash.Memory.getUI16(at + 2);
            flash.Memory.setByte(at, 300 + i);
            flash.Memory.setI16(at + 1, -i);
            var c = flash.Memory.getI32(at);
            flash.Memory.setFloat(at, i + 0.1);
            var d = flash.Memory.getFloat(at);
            flash.Memory.setDouble(at, i + 0.1);
            return [a, b, c, d, flash.Memory.getDouble(at), flash.Memory.signExtend1(i),
                flash.Memory.signExtend8(a), flash.Memory.signExtend16(b)].join(" ");
        }
    """
    code = """
        var bytes = new flash.utils.ByteArray();
        bytes.length = 1024;
        flash.Memory.select(bytes);
        for (i in 0...60) say(mix(17 * i + 13, i));
        for (at in [1017, 1021, -1, -4]) try mix(at, 1) catch (e:flash.errors.RangeError) say(e.errorID);
        bytes.length = 99999;
        say(mix(99991, 60));
    """

    def expected(i):
        first = struct.pack("<i", -i * 0x01020304)
        second = struct.pack("<Bh", (300 + i) % 256, -i) + first[3:]
        singles = struct.unpack("<if", second + struct.pack("<f", i + 0.1))
        plain, signed = struct.unpack("<BxH", first), struct.unpack("<bxh", first)
        return [*plain, *singles, i + 0.1, -(i & 1), *signed]

    said = [list(map(float, each.split())) for each in play(avm2_movie(code, members)).traces]
    assert said == [
        *(pytest.approx(expected(i), rel=1e-13) for i in range(60)),
        *[[1506]] * 4,
        pytest.approx(expected(60), rel=1e-13),
    ]


def test_any_description_gives_valid_code_or_is_refused(play, compiled, monkeypatch):
    monkeypatch.setenv("FLASHGYM_COMPILE_AFTER", "1")
    play(avm2_program(0))
    engine, chance, accepted = wasmtime.Engine(), random.Random(0), 0
    small = [each for each in compiled if len(each) < 2500]
    for _ in range(1500):
        damaged = bytearray(chance.choice(small))
        for _ in range(chance.choice([1, 1, 2, 8])):
            at = chance.randrange(len(damaged))
            at -= at % chance.choice([1, 4, 4])  # the low bytes of operands, and the tags
            damaged[at] = chance.randrange(chance.choice([3, 150, 256]))
        try:
            text = translate(read_method(bytes(damaged[: chance.choice([None] * 9 + [at])])))
        except Uncompilable:
            continue
        wasmtime.Module.validate(engine, wasmtime.wat2wasm(text))
        accepted += 1
    assert 300 < accepted < 1400


HOT = "each(() -> { var sum = 0; for (i in 0...100) sum += i * i; say(sum); });"


def test_a_game_goes_on_while_its_method_is_compiled(compiled, play, monkeypatch):
    monkeypatch.delenv("FLASHGYM_COMPILE_AFTER")
    may_finish, assemble, linked = threading.Event(), cache.MethodCache._assemble, []
    monkeypatch.setattr(
        cache.MethodCache, "_assemble", lambda *all: may_finish.wait(20) and assemble(*all)
    )
    link = linking.MethodLinker._link
    monkeypatch.setattr(linking.MethodLinker, "_link", lambda *all: linked.append(1) or link(*all))
    machine = play(avm2_movie(HOT), frames=300)
    assert cache.is_busy() and not linked
    may_finish.set()
    cache.wait()
    machine.advance(50)
    assert compiled and linked and set(machine.traces) == {"328350"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_process_can_compile(tmp_path):
    for name in "ab":  # no cache has their code
        (tmp_path / f"{name}.swf").write_bytes(avm2_movie(f'{HOT} say("{uuid.uuid4()}");'))
    script = """if True:
        import os, signal, flashgym
        from flashgym.flash.compiler import cache
        flashgym.load("a.swf").advance(300)
        if os.fork():
            exit(os.wait()[1] != 0)
        signal.alarm(20)
        before = cache._thread
        flashgym.load("b.swf").advance(300)
        cache.wait()
        os._exit(cache._thread is before)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=120)
