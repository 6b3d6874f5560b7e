import random
import subprocess
import sys

import psutil
import pytest

import flashgym
from flashgym.flash.engine.instance import Instance
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.rust import Statics
from flashgym.flash.engine.module import chosen_patches, ruffle_binary
from flashgym.flash.engine.patcher import apply_patches
from support.swf import avm1_movie, avm2_movie


@pytest.mark.parametrize(
    ("patch", "complaint"),
    [
        ('(func $f (@replace "no::such") )', "no function no::such"),
        ('(@rewrite "<Utc>::now" "i32.const 123456" "i32.const 0" 1)', "0 times"),
    ],
)
def test_a_patch_that_does_not_fit_is_refused(patch, complaint):
    with pytest.raises(LookupError, match=complaint):
        apply_patches(ruffle_binary(), patch)


def test_the_allocator_keeps_every_block_whole():
    instance, chance, blocks = Instance(chosen_patches()), random.Random(0), []
    call, memory = instance.call, instance.memory
    for _ in range(4000):
        size = chance.choice(
            [chance.randint(1, 80), chance.randint(490, 530), chance.randint(1, 90_000)]
        )
        if len(blocks) < 50 or chance.random() < 0.3:
            align = chance.choice([1, 8, 16, 64])
            address = call["__wbindgen_malloc"](size, align)
        else:
            address, align, content = blocks.pop(chance.randrange(len(blocks)))
            assert memory.read(address, len(content)) == content
            if chance.random() < 0.5:
                call["__wbindgen_free"](address, len(content), align)
                continue
            address = call["__wbindgen_realloc"](address, len(content), size, align)
            assert memory.read(address, min(size, len(content))) == content[:size]
        assert address % align == 0
        memory.write(address, content := chance.randbytes(size))
        blocks.append((address, align, content))
    assert all(memory.read(address, len(content)) == content for address, _, content in blocks)
    instance.close()


def test_a_snapshot_leaves_out_only_what_never_changes(play):
    machine = play(avm2_movie("each(() -> { say(Date.now()); box(0, 0, 0, 5, 5); });"), frames=0)
    memory = machine._instance.memory
    constants = bytes(memory.bytes[Statics.STACK_TOP : Statics.MUTABLE_START])
    machine.advance(20)
    machine.screen()
    machine.variables()
    assert memory.bytes[Statics.STACK_TOP : Statics.MUTABLE_START] == constants


def test_a_small_machine_takes_the_snapshot_of_a_grown_one(play):
    movie = avm2_movie(
        "each(() -> kept.push(new BitmapData(1000, 1000, false, kept.length)));",
        "static var kept:Array<BitmapData> = [];",
    )
    fresh = play(movie, frames=0)
    fresh.restore(play(movie, frames=21).snapshot())
    fresh.advance()
    assert fresh.read("Main.kept.length") == 21


@pytest.mark.parametrize(
    "garbage", ["new BitmapData(500, 500)", "[for (i in 0...1000) {index: i}]"]
)
def test_garbage_is_collected(play, garbage):
    machine = play(
        avm2_movie(f"each(() -> last = {garbage});", "static var last:Dynamic;"), frames=400
    )
    size = machine._instance.memory.word(control.HEAP_END)
    machine.advance(800)
    assert machine._instance.memory.word(control.HEAP_END) < size + 2e6


def test_closing_or_dropping_machines_frees_their_memory(tmp_path):
    (path := tmp_path / "game.swf").write_bytes(avm1_movie("x = 1"))
    flashgym.load(path).close()
    before = psutil.Process().memory_info().rss
    for index in range(40):
        machine = flashgym.load(path)
        if index % 2:
            machine.close()
    assert psutil.Process().memory_info().rss - before < 80e6


def test_an_exception_in_a_host_function_reaches_the_caller(play):
    machine = play(avm1_movie("def onEnterFrame(): trace(1)"))
    saved, trace = machine.snapshot(), machine._instance.host_functions["trace"]
    machine._instance.provide({"trace": lambda *_: 1 / 0})
    with pytest.raises(ZeroDivisionError):
        machine.advance()
    with pytest.raises(flashgym.GameCrash, match="interrupted"):
        machine.advance()
    machine._instance.provide({"trace": trace})
    machine.restore(saved)
    machine.advance()
    assert machine.traces == ["1"]


def test_an_import_that_is_not_supplied_is_named(play):
    machine = play(avm1_movie("def onEnterFrame(): trace(1)"))
    del machine._instance.host_functions["trace"]
    with pytest.raises(flashgym.GameCrash, match="lacks: trace"):
        machine.advance()


LIMITED = """
import resource, sys, flashgym, psutil

def limit(size):
    resource.setrlimit(resource.RLIMIT_AS, (size, resource.RLIM_INFINITY))

limit(16 << 30)
machines = [flashgym.load(sys.argv[1]) for _ in range(40)]
first, last = machines[0], machines[-1]
first.advance(41)  # it outgrows its reservation several times
last.restore(saved := first.snapshot())
print(last.read("Main.kept.length"), last.screen()[0, 0].tolist())

limit(psutil.Process().memory_info().vms + (20 << 20))
for attempt in (lambda: first.advance(100), lambda: flashgym.load(sys.argv[1])):
    try:
        attempt()
    except flashgym.Error as error:
        print(type(error).__name__, "ulimit -v" in str(error))
first.restore(saved)
print(first.read("Main.kept.length"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_many_games_run_in_a_limited_address_space(tmp_path):
    movie = avm2_movie(
        "each(() -> { kept.push(new BitmapData(1000, 1000, false, kept.length)); removeChildren(); addChild(new Bitmap(kept[kept.length - 1])); });",
        "static var kept:Array<BitmapData> = [];",
    )
    (tmp_path / "game.swf").write_bytes(movie)
    said = subprocess.check_output(
        [sys.executable, "-c", LIMITED, tmp_path / "game.swf"], text=True
    )
    assert said.splitlines() == ["40 [0, 0, 39]", "GameCrash True", "Error True", "40"]
