"""What a game can reach, and what it is told that it cannot have."""

import socket

import pytest

import flashgym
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
