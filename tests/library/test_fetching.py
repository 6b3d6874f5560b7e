"""`games fetch`, against a server of the test's own."""

import hashlib
import http.server
import json
import re
import threading
import time
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import flashgym
from flashgym.cli import app
from flashgym.library import catalog, store
from flashgym.library.importing import fetching
from support.commands import report
from support.files import serving
from support.games import WALKER_AVM1, walker_avm1
from support.swf import avm1_movie

MOVIE, OTHER = walker_avm1(), avm1_movie(WALKER_AVM1 + "other = 1")
FILES = {"/a": MOVIE, "/b": OTHER}


class Handler(http.server.BaseHTTPRequestHandler):
    """It first acts out the server's `faults`: a status with headers, or a number of bytes to send."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        server, data = self.server, FILES.get(self.path, b"")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * server.has_ranges
        server.requests.append((self.path, start))
        fault = server.faults.pop(0) if server.faults else None
        status = 404 if not data else 416 if start >= len(data) else 206 if start else 200
        headers = (
            {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if status == 206 else {}
        )
        if isinstance(fault, tuple):
            (status, headers), data = fault, b""
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data[start:])}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data[start:][: fault if isinstance(fault, int) else None])


@pytest.fixture
def server(tmp_path, monkeypatch, ship):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults, server.waits, server.has_ranges = [], [], [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(fetching, "cache_folder", lambda: tmp_path / "cache")
        clock = SimpleNamespace(sleep=server.waits.append, monotonic=lambda: sum(server.waits))
        monkeypatch.setattr(fetching, "time", clock)
        ship("A", MOVIE, f'urls = "{server.url}/a"\nauthor = "Ann"\nlicence = "MIT"', ["walk"])
        ship("B", OTHER, f'urls = ["{server.url}/gone", "{server.url}/a", "{server.url}/b"]')
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def fetch(*arguments, answer=None):
    arguments = ["games", "fetch", "--json", *map(str, arguments)] + ["--accept"] * (answer is None)
    return CliRunner().invoke(app, arguments, input=answer)


def outcomes(*arguments):
    return {
        each["id"][6:-3]: each["error"] or each["status"]
        for each in json.loads(fetch(*arguments).stdout)
    }


@pytest.mark.parametrize("answer", ["", "\n", "n\n"])
def test_nothing_is_downloaded_without_consent(server, answer):
    result = fetch("A", answer=answer)
    assert "add --accept" in str(result.exception)
    assert all(
        each in result.stderr
        for each in (f"{server.url}/a", "by Ann (MIT)", "belong to their authors")
    )
    with pytest.raises(flashgym.Error, match="flashgym games fetch Flash/A-v0"):
        flashgym.make("A")
    assert not server.requests and not store.entries()


def test_games_are_fetched_once_from_the_first_source_that_has_them(server):
    assert fetch("a", answer="Yes\n").exit_code == 0
    assert outcomes() == {"A": "already there", "B": "imported"}
    assert [path for path, _ in server.requests] == ["/a", "/gone", "/a", "/b"]
    assert fetch(answer="").exit_code == 0 and len(server.requests) == 4
    with flashgym.make("B") as env:
        env.reset()
        assert env.step(2)[1] == 4


def test_games_are_chosen_by_label_and_by_suite(server):
    assert list(outcomes("--label", "walk")) == list(outcomes("--suite", "open")) == ["A"]
    assert "no suite 'opne'" in str(fetch("--suite", "opne").exception)
    assert "No game" in str(fetch("B", "--suite", "open").exception)


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_download_that_is_cut_off_goes_on(server, has_ranges):
    server.faults, server.has_ranges = [100, 50], has_ranges
    assert outcomes("A") == {"A": "imported"}
    assert [start for _, start in server.requests] == ([0, 100, 150] if has_ranges else [0] * 3)


@pytest.mark.parametrize(
    ("left", "starts"),
    [(MOVIE[:99], [99]), (b"x" * 99, [99, 0]), (MOVIE, [len(MOVIE)])],
    ids=range(3),
)
def test_what_an_earlier_run_has_left_is_used_if_it_is_right(server, tmp_path, left, starts):
    (folder := tmp_path / "cache/downloads").mkdir(parents=True)
    (folder / hashlib.sha256(MOVIE).hexdigest()).write_bytes(left)
    assert outcomes("A") == {"A": "imported"}
    assert [start for _, start in server.requests] == starts


@pytest.mark.parametrize(
    ("faults", "waits"),
    [
        ([(429, {"Retry-After": 7})], [7]),
        ([(429, {}), (429, {})], [60, 120]),
        ([(403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": "in 300 s"})], [300]),
        ([(503, {})] * 3, [1, 2, 4]),
    ],
)
def test_a_host_is_waited_for_as_long_as_it_asks(server, faults, waits):
    reset = {"X-RateLimit-Reset": round(time.time()) + 300}
    server.faults = [
        (status, headers | {k: reset[k] for k in reset if k in headers})
        for status, headers in faults
    ]
    assert outcomes("A") == {"A": "imported"} and server.waits == pytest.approx(waits, rel=0.05)


def test_a_host_that_asks_for_an_hour_is_left_alone(server):
    server.faults = [(429, {"Retry-After": 3600})]
    assert all("Fetch again in 60 minutes" in each for each in outcomes().values())
    assert len(server.requests) == 1 and not server.waits and not store.entries()


def test_a_wrong_file_is_not_kept_and_the_others_go_on(server, monkeypatch):
    monkeypatch.setitem(FILES, "/a", b"<html>")
    results = outcomes()
    assert "has another hash" in results["A"] and results["B"] == "imported"
    assert fetch("A").exit_code == 1


def test_a_mirror_serves_machines_that_reach_nothing_else(server, tmp_path, monkeypatch):
    outcomes("--make-mirror", mirror := tmp_path / "mirror")
    server.requests.clear()
    with serving(mirror) as url:
        for number, place in enumerate((url + "/", mirror)):
            monkeypatch.setenv("FLASHGYM_HOME", str(tmp_path / f"offline{number}"))
            assert outcomes("--mirror", place) == {"A": "imported", "B": "imported"}
    monkeypatch.setenv("FLASHGYM_HOME", str(tmp_path / "last"))
    assert all("--mirror" in each for each in outcomes("--mirror", url).values())  # it has closed
    assert not server.requests and server.waits == [1, 2, 4]


def test_every_real_game_has_a_source_at_a_fixed_commit():
    manifests = map(catalog.shipped_manifest, catalog.shipped_ids())
    real = [each for each in manifests if not catalog.is_bundled(each) and each.game.sha256]
    assert len(real) > 40
    for each in real:
        assert each.source.urls and all(
            re.search("/[0-9a-f]{40}/", url) for url in each.source.urls
        )
    assert report("games", "show", "FlxSnake")["source"]["licence"] == "MIT"
    with pytest.raises(flashgym.Error, match="no public source"):
        fetching.choose_games(["PokemonGold"], [], None)
