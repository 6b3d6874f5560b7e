"""What a game can reach, and what it is told that it cannot have."""

import re
import socket

import pytest

import flashgym
from support.files import zipped
from support.swf import avm1_movie, avm2_movie

MP3 = (b"\xff\xfb\x90\x00" + bytes(413)) * 77  # 2.01 s
LOAD = "data = new(LoadVars)\ndef done(ok):\n  _root.ok = ok\ndata.onLoad = done\ndata.load(%r)"


@pytest.fixture
def start(tmp_path):
    """Play a movie in a folder of its own, with these files beside it."""
    machines = []

    def start(movie, files=(), manifest="", frames=4):
        folder = tmp_path / "game"
        manifest = f"[game]\nfile = 'game.swf'\n{manifest}".encode()
        for name, data in {"game.swf": movie, "game.toml": manifest, **dict(files)}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        machines.append(flashgym.load(folder))
        machines[-1].advance(frames)
        return machines[-1]

    yield start
    for machine in machines:
        machine.close()


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("a.txt", "a.txt"),
        ("./Data/A.TXT?nocache=1", "data/a.txt"),
        ("data\\a b.txt", "data/a b.txt"),
        ("été.txt", "e\u0301te\u0301.txt"),
        ("http://cdn.example/x/a.txt", "cdn.example/x/a.txt"),
    ],
)
def test_side_files_load(start, url, name):
    machine = start(avm1_movie(LOAD % url), {name: b"size=7"})
    assert (machine.read("ok"), machine.read("data.size")) == (True, "7")
    assert machine.problems == []


@pytest.mark.filterwarnings("ignore::flashgym.CompatibilityWarning")
@pytest.mark.parametrize(
    "url",
    [
        "../secret.txt",
        "%2e%2e%2fsecret.txt",
        "..%5csecret.txt",
        "link.txt",
        "up/secret.txt",
        ".hidden",
        "file://{}/secret.txt",
        "{}/secret.txt",
        "a%00b",
    ],
)
def test_nothing_outside_the_folder_loads(start, tmp_path, url):
    (tmp_path / "secret.txt").write_text("size=7")
    (tmp_path / "game").mkdir()
    (tmp_path / "game" / "link.txt").symlink_to(tmp_path / "secret.txt")
    (tmp_path / "game" / "up").symlink_to(tmp_path)
    movie = avm1_movie(LOAD % url.format(tmp_path))
    machine = start(movie, {".hidden": b"size=7"}, "[flash]\nurl = 'http://site.example/a/b/g.swf'")
    assert machine.read("ok") is False


def test_a_game_reaches_no_server(start):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        machine = start(
            avm2_movie(f"""
                var request = new URLRequest("http://127.0.0.1:{port}/");
                var loader = new URLLoader(request), line = new Socket("127.0.0.1", {port});
                loader.addEventListener(IOErrorEvent.IO_ERROR, _ -> say("no page"));
                line.addEventListener(IOErrorEvent.IO_ERROR, _ -> say("no socket"));
                Lib.getURL(request);
                flash.system.System.setClipboard("text");
            """)
        )
        assert sorted(machine.traces) == ["no page", "no socket"]
        assert any("127.0.0.1" in problem for problem in machine.problems)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_game_that_asks_again_after_each_failure_does_not_hold_up_its_frames(start):
    code = """
        var loader = new URLLoader(), ask = _ -> loader.load(new URLRequest("http://a.example/b"));
        loader.addEventListener(IOErrorEvent.IO_ERROR, event -> { say("failed"); ask(event); });
        ask(null);
    """
    assert 150 < len(start(avm2_movie(code), frames=10).traces) <= 200


def test_a_side_file_is_found_once_it_has_been_put_there(start, tmp_path):
    code = """
        var loader = new URLLoader();
        loader.addEventListener(IOErrorEvent.IO_ERROR, _ -> say("missing"));
        loader.addEventListener(Event.COMPLETE, _ -> say(loader.data));
        addEventListener(Event.ENTER_FRAME, _ -> loader.load(new URLRequest("a.txt")));
    """
    with pytest.warns(flashgym.CompatibilityWarning, match="a.txt"):
        machine = start(avm2_movie(code))
    (tmp_path / "game" / "A.txt").write_text("here")
    machine.advance(1)
    assert machine.traces[-2:] == ["missing", "here"]


def test_the_manifest_sets_the_page(start):
    settings = (
        "[flash]\nurl = 'https://site.example/g/x.swf'\nflashvars = {level = 3}\nframe_rate = 50"
    )
    machine = start(avm1_movie(LOAD % "a.txt"), {"a.txt": b"size=7"}, settings)
    seen = [machine.read(path) for path in ("_url", "level", "data.size")]
    assert (seen, machine.frame_rate) == (["https://site.example/g/x.swf", "3", "7"], 50)


def test_avm2_loads_text_streams_and_sounds(start):
    movie = avm2_movie("""
        var loader = new URLLoader(new URLRequest("a.xml")), stream = new URLStream();
        loader.addEventListener(Event.COMPLETE, _ -> say(loader.data));
        stream.addEventListener(Event.COMPLETE, _ -> say(stream.bytesAvailable));
        stream.load(new URLRequest("a.xml"));
        var sound = new flash.media.Sound(new URLRequest("a.mp3"));
        sound.addEventListener(Event.COMPLETE, _ -> say(Math.round(sound.length / 100)));
    """)
    assert sorted(start(movie, {"a.xml": b"<a/>", "a.mp3": MP3}).traces) == ["20", "4", "<a/>"]


def test_a_video_from_a_server_ends_at_once(start):
    movie = avm2_movie("""
        var connection = new NetConnection();
        connection.connect(null);
        var stream = new NetStream(connection);
        stream.addEventListener(NetStatusEvent.NET_STATUS, event -> say(event.info.code));
        stream.play("http://ads.example/a.flv");
    """)
    assert "NetStream.Play.Stop" in start(movie).traces


WRAPPER = "var loader = new Loader(); addChild(loader); loader.load(new URLRequest('inner.swf'), new flash.system.LoaderContext(false, new flash.system.ApplicationDomain()));"


@pytest.mark.parametrize(
    ("outer", "inner", "path"),
    [
        ("avm1", "avm1", "_root.holder.score"),
        ("avm2", "avm1", "_root.score"),
        ("avm2", "avm2", "Inner.score"),
    ],
)
def test_a_wrapped_game_has_readable_variables(start, outer, inner, path):
    outers = {
        "avm1": lambda: avm1_movie(
            "_root.createEmptyMovieClip('holder', 1).loadMovie('inner.swf')"
        ),
        "avm2": lambda: avm2_movie(WRAPPER),
    }
    inners = {
        "avm1": lambda: avm1_movie("score = 5"),
        "avm2": lambda: avm2_movie(
            "Inner.score = 5;",
            modules=(("Inner.hx", "class Inner { public static var score = 0; }"),),
        ),
    }
    machine = start(outers[outer](), {"inner.swf": inners[inner]()})
    assert machine.read(path) == machine.variables()[path] == 5
    machine.write(path, 6)
    assert machine.watch([path, "root.x" if outer == "avm2" else "_x"])() == [6, 0]


def test_shared_objects_live_in_the_snapshot(start, tmp_path):
    script = (
        "kept = SharedObject.getLocal('s')\nkept.data.n = count\nkept.flush()\ncount = count + 1"
    )
    machine = start(avm1_movie("count = 0", script, "_root.gotoAndPlay(2)"))
    snapshot, stored = machine.snapshot(), dict(machine._page.js.storage)
    machine.advance(4)
    assert stored and machine._page.js.storage != stored
    machine.restore(snapshot)
    assert machine._page.js.storage == stored
    assert {path.name for path in tmp_path.rglob("*")} == {"game", "game.swf", "game.toml"}


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Stage3D", "stage.stage3Ds[0].requestContext3D();"),
        (
            "DisplacementMapFilter",
            "var art = new BitmapData(9, 9); art.applyFilter(art, art.rect, new Point(), new DisplacementMapFilter());",
        ),
        (
            "Pixel Bender",
            "var code = new ByteArray(); for (b in [0xA5, 1, 0, 0, 0, 0xA4, 1, 0, 65, 0xA1, 2, 4, 0, 0, 15, 100, 0]) code.writeByte(b); new Shader(code);",
        ),
        ("level.xml", "new URLLoader(new URLRequest('level.xml'));"),
        ("file dialog", "try { new FileReference().browse(); } catch (_) {}"),
    ],
)
def test_what_is_lacking_is_reported_by_name(start, name, code):
    with pytest.warns(flashgym.CompatibilityWarning, match=name) as warnings:
        machine = start(avm2_movie(code))
    assert len(warnings) == 1
    assert name in machine.problems[0]


@pytest.mark.parametrize(
    ("url", "answer"),
    [
        ("get.php?level=2&a=b c", "two"),
        ("get.php?level=3", "three"),
        ("get.php?level=4", "four"),
        ("get.php?level=5", None),
        ("list.txt?t=999", "list"),
        ("list.txt", "list"),
        ("both.txt?v=2", "new"),
        ("both.txt?v=9", "plain"),
    ],
)
@pytest.mark.filterwarnings("ignore::flashgym.CompatibilityWarning")
@pytest.mark.parametrize("is_zip", [False, True])
def test_side_files_that_were_saved_with_their_query(start, url, answer, is_zip):
    files = {
        "get.php?level=2&a=b%20c": b"v=two",
        "get.php@level=3": b"v=three",
        "get.php%3Flevel=4": b"v=four",
        "list.txt_t=123": b"v=list",
        "both.txt": b"v=plain",
        "both.txt?v=2": b"v=new",
    }
    movie = avm1_movie(LOAD % url)
    machine = start(zipped({"a.swf": movie} | files)) if is_zip else start(movie, files)
    assert machine.read("data").get("v") == answer


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "cp932"])
def test_names_in_a_zip_that_does_not_state_their_encoding(start, encoding):
    files = {"FOLDER/a.swf": avm1_movie(LOAD % "地表/音.txt"), "FOLDER/NAME.txt": b"v=1"}
    raw = {"FOLDER": "中文".encode(encoding), "NAME": "地表/音".encode(encoding)}
    blanks = {mark: chr(88 + n) * len(raw[mark]) for n, mark in enumerate(raw)}
    data = zipped({re.sub("FOLDER|NAME", lambda it: blanks[it[0]], k): v for k, v in files.items()})
    for mark, blank in blanks.items():
        data = data.replace(blank.encode(), raw[mark])
    assert start(data).read("data.v") == "1"


def test_the_query_of_the_address_reaches_the_game(start):
    url = "http://a.example/my%20games/b%20c.swf?level=3&next=x/y&name=J%C3%B6"
    settings = f"[flash]\nurl = '{url}'\nflashvars.level = 4"
    machine = start(avm1_movie("mine = _url\n" + LOAD % "a.txt"), {"a.txt": b"v=1"}, settings)
    assert [*map(machine.read, ("mine", "level", "next", "name", "data.v"))] == [
        url,
        "4",
        "x/y",
        "Jö",
        "1",
    ]
    assert start(avm2_movie("say(loaderInfo.parameters.next);"), (), settings).traces == ["x/y"]


LOADER = "trace('loader')\nthis.createEmptyMovieClip('inner', 1).loadMovie('game.swf')"


def test_a_loader_gets_its_neighbour_of_the_name_that_it_is_served_under(tmp_path):
    (tmp_path / "loader.swf").write_bytes(avm1_movie(LOADER))
    with pytest.warns(match="asks for game.swf"), flashgym.load(tmp_path / "loader.swf") as machine:
        machine.advance(100)
        assert len(machine.traces) < 6
    (tmp_path / "game.swf").write_bytes(avm1_movie("trace('game')"))
    with flashgym.load(tmp_path / "loader.swf") as machine:
        machine.advance(5)
        assert machine.traces == ["loader", "game"]


def test_a_request_for_nothing_does_not_get_the_movie(start):
    machine = start(avm2_movie('say("start"); new Loader().load(new URLRequest(""));'), frames=9)
    assert machine.traces.count("start") == 1


def linking_to(url):
    return avm1_movie(
        f"def tick(): trace('old')\nsetInterval(tick, 200)\n_root.getURL('{url}', '_self')"
    )


@pytest.mark.parametrize("url", ["Next.swf?level=2", "next.html"])
def test_a_link_to_a_neighbour_plays_it_and_a_restore_goes_back(start, url):
    files = {
        "next.swf": avm1_movie("trace('next ' + level)"),
        "next.html": b"<OBJECT><param name=Movie value='next.swf?level=2'></OBJECT>",
    }
    machine = start(linking_to(url), files, frames=0)
    saved = machine.snapshot()
    for _ in range(2):
        machine.restore(saved)
        machine.advance(20)
        assert (machine.traces, machine.read("level")) == (["next 2"], "2")


def test_a_link_that_leads_nowhere_is_reported(start):
    with pytest.warns(flashgym.CompatibilityWarning, match="asks for gone.swf"):
        start(linking_to("gone.swf"))
    assert start(linking_to("http://a.example/")).problems == [
        "The game opens the page http://a.example/, which is not shown."
    ]
