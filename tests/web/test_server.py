import contextlib
import csv
import http.client
import io
import json
import sqlite3
import time
import urllib.request

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import flashgym
from flashgym.contest import running
from flashgym.contest.rules import find_contest
from flashgym.library import store
from flashgym.web.database import Database
from flashgym.web.leaderboards import Leaderboards, badges
from support.cartridges import game_boy_walker
from support.commands import command, report
from support.contests import RULES, RUNNERS_SCORE
from support.games import WALKER_MANIFEST

TOKEN = "a-token-for-the-tests"


def wait_for(server, path, is_done):
    for _ in range(600):
        if is_done(answer := server.request(path)):
            return answer
        time.sleep(0.1)
    raise AssertionError(answer)


def fetch(server, path, method="GET", body=None, **headers):
    with contextlib.closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as line:
        line.request(
            method, path, body, {name.replace("_", "-"): value for name, value in headers.items()}
        )
        answer = line.getresponse()
        return answer.status, answer.read().decode("utf-8-sig", "replace"), answer.headers


@pytest.fixture
def entry(serve, home, tmp_path):
    contest = find_contest("walk")
    played = running.run_contest(contest, home / "contests/runner.py", "test", 20, lambda *_: None)
    running.make_entry(contest, "=runner()", [each for each, _ in played]).save(
        tmp_path / "a.entry"
    )
    return tmp_path / "a.entry"


def test_a_replayed_entry_is_verified_ranked_and_kept_as_text(serve, entry):
    server, name = serve(), '=1+1,"<b>x</b>'
    result = report("contest", "submit", entry, "--server", server.url, "--entrant", name)
    assert (result["rank"], result["score"], result["has_video"]) == (
        1,
        pytest.approx(RUNNERS_SCORE),
        True,
    )
    assert server.submit(entry, name)["id"] == result["id"]
    with pytest.raises(flashgym.Error, match="Another entrant"):
        server.submit(entry, "copycat")
    for path in (
        "/contests/walk",
        "/contests/walk?level=walker",
        "/entries/1",
        "/entrant?" + urllib.parse.urlencode({"name": name}),
    ):
        status, text, _ = fetch(server, path)
        assert (status, "<b>x" in text, "&lt;b&gt;x" in text) == (200, False, True)
    assert "&lt;b&gt;" not in fetch(server, "/contests/walk?kind=refereed")[1]
    _, row = csv.reader(
        io.StringIO(fetch(server, "/contests/walk/leaderboard.csv?kind=replayed")[1])
    )
    assert row[1:3] == ["'" + name, "'=runner()"]

    loaded = running.Entry.load(entry)
    loaded.model_copy(update={"score": 10_000}).save(entry)
    said = command(
        "contest", "submit", entry, "--server", server.url, "--entrant", "cheat", status=1
    ).stderr
    assert "claims 10000, but earns 9500" in said
    assert "cheat" not in fetch(server, "/contests/walk")[1]


def test_a_kill_loses_no_accepted_entry_and_no_run(serve, entry):
    server = serve()
    wanted = {"game": "Flash/JuggleBalance-v0", "algo": "q", "minutes": 5}
    run = json.loads(
        fetch(server, "/api/runs", "POST", json.dumps(wanted), Content_Type="application/json")[1]
    )
    wait_for(server, f"/api/runs/{run['id']}", lambda answer: answer["status"] == "running")
    accepted = server.submit(entry, "Ada")
    server.process.kill()
    server.process.wait()

    server = serve()
    assert (
        wait_for(server, f"/api/entries/{accepted['id']}", lambda it: not it["is_waiting"])["rank"]
        == 1
    )
    wait_for(server, f"/api/runs/{run['id']}", lambda it: it["curve"] and it["status"] == "running")
    assert server.request(f"/api/runs/{run['id']}/stop", b"")["status"] == "stopped"
    assert wait_for(server, f"/api/runs/{run['id']}", lambda it: it["saved"])["status"] == "stopped"


def test_a_refereed_run_is_counted_by_the_server_and_reveals_nothing(serve, home):
    server, runner = serve(token=TOKEN), home / "contests/runner.py"
    arguments = ["contest", "run", "walk", runner, "--server", server.url, "--entrant", "Ada"]
    assert "needs its token" in command(*arguments, status=1).stderr
    result = report(*arguments, "--token", TOKEN)
    assert (result["kind"], result["score"], result["has_video"]) == (
        "refereed",
        pytest.approx(RUNNERS_SCORE),
        True,
    )

    (home / "contests/walker").rename(home / "contests/secret")
    (home / "contests/walk.toml").write_text(
        RULES + '[[hidden]]\ngame = "secret"\nprogress = "x"\ngoal = 44'
    )
    address = (
        server.url.replace("http", "ws") + "/api/contests/walk/referee?entrant=Bob&agent=quitter"
    )
    with connect(address, additional_headers={"Authorization": f"Bearer {TOKEN}"}) as line:
        told = line.recv()
        for request in ({"call": "snapshot"}, {"call": "reset"}, {"call": "step", "action": 2}):
            line.send(json.dumps(request).encode())
            told += line.recv().partition(b"\n")[0].decode()
    quitter = wait_for(server, "/api/entries/2", lambda it: not it["is_waiting"])
    assert "only reset and step" in told
    assert quitter["score"] == pytest.approx((9000 + 900) / 60 / 2)
    pages = [
        fetch(server, path, Authorization=f"Bearer {TOKEN}")[1]
        for path in ("/entries/2", "/contests/walk", "/api/contests/walk")
    ]
    assert not quitter["has_video"]
    assert "seed" not in told
    assert not any(
        word in text for text in [told, *pages] for word in ("goal = 44", '"secret"', ">secret<")
    )


def test_other_sites_and_other_names_are_turned_away(serve):
    server, evil = serve(), "http://evil.example"
    assert fetch(server, "/", Origin=server.url)[0] == 200
    assert "default-src 'self'" in fetch(server, "/")[2]["Content-Security-Policy"]
    assert fetch(server, "/", Host="evil.example")[0] == 403
    assert (
        fetch(server, "/thumbnails/x", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="image")[0]
        == 403
    )
    for origin in (evil, "null", server.url + "1"):
        assert fetch(server, "/api/runs", "POST", "{}", Origin=origin)[0] == 403
    with pytest.raises(InvalidStatus, match="403"):
        connect(server.url.replace("http", "ws") + "/api/studio/Flash/Juggle-v0", origin=evil)
    assert "Another server" in command("serve", "--port", 0, status=1).stderr


def test_beyond_loopback_a_token_is_needed(serve):
    assert "needs --token" in command("serve", "--host", "0.0.0.0", status=1).stderr
    server = serve(token=TOKEN)
    assert [fetch(server, path)[0] for path in ("/", "/?token=wrong", "/static/style.css")] == [
        401
    ] * 3
    status, _, headers = fetch(server, f"/?token={TOKEN}")
    assert (status, TOKEN in headers["Set-Cookie"]) == (303, False)
    assert fetch(server, "/", Cookie=headers["Set-Cookie"].partition(";")[0])[0] == 200
    with pytest.raises(InvalidStatus):
        connect(server.url.replace("http", "ws") + "/api/studio/Flash/Juggle-v0")


def test_bad_requests_get_a_reason(serve, home):
    server, walker = serve(), str(home / "contests/walker")
    as_json = {"Content_Type": "application/json"}
    for status, reason, *request, headers in [
        (413, "64 MB", "/api/games?name=a.swf", "POST", None, {"Content_Length": str(1 << 30)}),
        (400, "a.gb", "/api/games?name=a.gb", "POST", game_boy_walker(), {}),
        (400, "1 to 40", "/api/contests/walk/entries?entrant=%0A", "POST", b"x", {}),
        (400, "minutes", "/api/runs", "POST", '{"game": "Juggle", "minutes": -1}', as_json),
        (404, "no game", "/api/runs", "POST", json.dumps({"game": walker}), as_json),
        (404, "no game", f"/games/{walker}", "GET", None, {}),
        (404, "no such contest", "/contests/nothing.toml", "GET", None, {}),
        (400, "less than", f"/entries/{10**30}", "GET", None, {}),
    ]:
        answer = fetch(server, *request, **headers)
        assert (answer[0], reason in answer[1]) == (status, True), answer
    junk = server.request("/api/contests/walk/entries?entrant=Ada", b"import os")
    assert (
        "not a contest's entry"
        in wait_for(server, f"/api/entries/{junk['id']}", lambda it: it["reason"])["reason"]
    )


def test_boards_rank_each_entrants_best_and_keep_the_kinds_apart(tmp_path):
    boards, contest = Leaderboards(Database(tmp_path)), find_contest("bundled")
    for kind, name, first, second in [
        ("refereed", "a", 10, 90), ("refereed", "A", 70, 50), ("refereed", "b", 60, 60),
        ("refereed", "c", 20, 80), ("refereed", "d", 0, 0), ("human", "e", 55, 55),
    ]:  # fmt: skip
        entry = boards.begin(contest, kind, name, "agent")
        boards.save_scores(entry, (first + second) / 2, {"one": first, "two": second}, "verified")
    boards.save_scores(boards.begin(contest, "refereed", "f", "agent"), 99, {}, "playing")
    rows = boards.board(contest, "refereed")
    assert [(row["rank"], row["id"]) for row in rows] == [(1, 2), (1, 3), (3, 4), (4, 5)]
    assert [row["id"] for row in boards.board(contest, "refereed", "two")] == [1, 4, 3, 5]
    assert [badges(row, "refereed", 55) for row in rows[1:]] == [
        ["Champion", "Beats the humans"],
        ["Podium"],
        [],
    ]
    assert boards.standing(contest, "refereed", "C")["rank"] == boards.entry(4)["rank"] == 3


def test_a_newer_database_is_left_alone(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "site.sqlite3")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(flashgym.Error, match="Upgrade flashgym"):
        Database(tmp_path)


def test_the_studio_opens_a_game_whose_manifest_does_not_work(serve, game_folder):
    (imported, *_) = report(
        "games", "import", game_folder(WALKER_MANIFEST.replace(">= 70", ">= 0"))
    )
    with connect(serve().url.replace("http", "ws") + f"/api/studio/{imported['id']}") as line:
        assert "over before it starts" in json.loads(line.recv())["error"]
        line.send(json.dumps({"command": "save_manifest", "arguments": {"end": "x >= 50"}}))
        answers = (json.loads(each) for each in line if isinstance(each, str))
        assert "saved" in next(each for each in answers if "status" not in each)["note"]
    with flashgym.make(imported["id"]) as env:
        assert (env.manifest.end, list(env.manifest.rewards)) == ({"over": "x >= 50"}, ["progress"])
    (old,) = store.by_id(imported["id"]).folder.glob("*.old")
    assert ">= 0" in old.read_text()
