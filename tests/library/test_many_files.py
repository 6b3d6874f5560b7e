"""Games of many files, from folders and zips alike, and from Flashpoint."""

import contextlib
import sqlite3

import pytest

import flashgym
from flashgym.library.importing.importer import import_games
from flashgym.library.listing import find_listed
from support.commands import report
from support.files import zipped
from support.swf import avm1_movie, tag


def part(name, *loads):
    """A movie that traces its name, and loads what these expressions name."""
    calls = (
        f"this.createEmptyMovieClip('c{n}', {n}).loadMovie({each})" for n, each in enumerate(loads)
    )
    return avm1_movie("\n".join([f"trace('{name}')", *calls]))


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture(params=["folder", "zip"])
def stored(request, tmp_path):
    def store(files):
        if request.param == "folder":
            return write(tmp_path / "quest", files)
        return write(tmp_path, {"quest.zip": zipped(files)}) / "quest.zip"

    return store


def traces(game):
    with flashgym.load(game) as machine:
        machine.advance(8)
        return machine.traces


LAYOUTS = {
    "a loader": {
        "start.swf": part("start", "'a.swf'", "'B.swf'"),
        "a.swf": part("a", "'c.swf'"),
        "b.swf": part("b"),
        "c.swf": part("c"),
    },
    "a loader of game.swf": {"start.swf": part("start", "'game.swf'"), "game.swf": part("game")},
    "numbered names": {
        "start.swf": part("start", *(f"'level' + {n} + '.swf'" for n in (1, 2))),
        "level1.swf": part("level1"),
        "level2.swf": part("level2"),
    },
    "a folder of parts": {
        "start.swf": part("start", "'data/' + 'x' + '.s' + 'wf'"),
        "data/x.swf": part("x"),
    },
    "names that cannot be read": {
        "main.swf": part("main", "'da' + 'ta' + '/x' + '.s' + 'wf'"),
        "data/x.swf": part("x"),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_movie_and_its_parts_are_one_game(stored, layout):
    (outcome,) = import_games(given := stored(files := LAYOUTS[layout]))
    assert sorted(traces(outcome.id)) == sorted(name.split("/")[-1][:-4] for name in files)
    assert [each.status for each in import_games(given)] == ["already there"]
    assert given.is_dir() or traces(given) == traces(outcome.id)


def test_parts_may_be_named_in_a_list_or_inside_a_wrapper_and_lead_back(stored):
    inner = part("inner", "'parts.xml'")
    files = {
        "main.swf": avm1_movie("trace('main')", tags=tag(87, bytes(6) + inner)),
        "parts.xml": b'<part url="end.swf"/>',
        "end.swf": part("end", "'main.swf'"),
    }
    (outcome,) = import_games(stored(files))
    assert (outcome.id, traces(outcome.id)) == ("Flash/Quest-v0", ["main"])
    with flashgym.load(outcome.id) as machine:
        assert machine._page.package.side_files.read("", "main.swf") == files["main.swf"]


def test_one_mention_does_not_make_a_collection_one_game(stored):
    files = {f"{name}.swf": part(name) for name in "bcde"} | {"a.swf": part("a", "'b.swf'")}
    assert len(import_games(stored(files))) == 5


GAME = avm1_movie("""
    trace(_url + ' ' + mode)
    this.createEmptyMovieClip('a', 1).loadMovie('/shared/menu.swf')
    this.createEmptyMovieClip('b', 2).loadMovie('http://cdn.example.org/api.swf')
""")
CONTENT = {
    "content/www.example.com/games/ice run/play.swf": GAME,
    "content/www.example.com/shared/menu.swf": part("menu"),
    "content/cdn.example.org/api.swf": part("api"),
}
ADDRESS = "http://www.example.com/games/ice%20run/play.swf"
PAGE = {
    "content/www.example.com/games/index.html": b'<embed src="ice run/play.swf" flashvars="mode=hard">'
}
DETAILS = {
    "meta.yaml": f"\ufeffTitle: 'Ice Run: No. 2'\r\nDeveloper: Ann; Bo\r\nTags:\r\n- Racing\r\n- Side Scrolling\r\nLaunch Command: {ADDRESS}?mode=hard\r\n",
    "meta.txt": 'Title: Ice Run: No. 2\rDeveloper: Ann; Bo\r\nGenre: Racing; Side Scrolling\nLaunch Command: "http://www.example.com/games/"\n',
}


def test_a_zip_of_flashpoints_plays_at_its_address(stored):
    (outcome,) = import_games(given := stored(CONTENT | {"content.json": b"{}"}))
    assert not outcome.has_manifest
    for game in [outcome.id, given] if given.is_file() else [outcome.id]:
        assert sorted(traces(game)) == ["api", f"{ADDRESS} undefined", "menu"]


@pytest.mark.parametrize("name", DETAILS)
def test_a_curation_gives_its_details_and_the_probe_keeps_them(stored, name):
    files = CONTENT | PAGE | {name: DETAILS[name].encode(), "logo.png": b""}
    (outcome,) = import_games(stored({f"Ice Run/{path}": data for path, data in files.items()}))
    assert outcome.id == "Flash/IceRunNo2-v0"
    for _ in range(2):
        shown = report("games", "show", outcome.id)
        assert (shown["title"], shown["source"]["author"]) == ("Ice Run: No. 2", "Ann, Bo")
        assert shown["labels"][:3] == ["flashpoint", "racing", "side-scrolling"]
        assert traces(outcome.id)[0] == f"{ADDRESS}{'?mode=hard' * (name == 'meta.yaml')} hard"
        assert report("games", "probe", "--seconds", 1)[0]["status"].startswith("probed")


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        (b"Launch Command: http://www.example.com/gone.swf", "www.example.com/gone.swf is missing"),
        (b"Title: [", "not valid YAML"),
        (b"Title: \xff", "not UTF-8"),
        (b"", "should have lines"),
    ],
)
def test_a_bad_curation_names_its_fault(stored, details, cause):
    (outcome,) = import_games(stored(CONTENT | {"meta.yaml": details}))
    assert outcome.status == "failed" and cause in outcome.error


def test_an_installation_gives_its_flash_games_that_are_there(tmp_path):
    root = write(
        tmp_path / "Flashpoint #1",
        {
            "Data/Games/one-1.zip": zipped(CONTENT),
            "Legacy/htdocs/old.example/own/a.swf": part("a", "'sub' + '/b.s' + 'wf'"),
            "Legacy/htdocs/old.example/own/sub/b.swf": part("b"),
            "Legacy/htdocs/old.example/all/c.swf": part("c", "'d.swf'"),
            "Legacy/htdocs/old.example/all/d.swf": part("d"),
            "Legacy/htdocs/old.example/all/e.swf": part("e"),
        },
    )
    games = [
        ("Ice Run", "Flash", "arcade", "", 1, "Racing; Winter"),
        ("Not fetched", "Flash", "arcade", "", 2, ""),
        ("Old", "HTML5; Flash", "arcade", "http://old.example/own/a.swf", None, "Puzzle"),
        ("Shared", "Flash", "arcade", "http://old.example/all/c.swf", None, "Puzzle"),
        ("A film", "Flash", "theatre", "http://old.example/all/e.swf", None, ""),
        ("Other", "Flash", "arcade", "http://old.example/all/gone.swf", None, ""),
        ("Applet", "Java", "arcade", "http://old.example/all/e.swf", None, ""),
    ]
    with contextlib.closing(sqlite3.connect(root / "Data/flashpoint.sqlite")) as database, database:
        database.execute(
            "CREATE TABLE game (title, platformsStr, library, launchCommand, activeDataId, tagsStr, developer)"
        )
        database.execute("CREATE TABLE game_data (id, path, launchCommand)")
        database.executemany("INSERT INTO game VALUES (?, ?, ?, ?, ?, ?, '')", games)
        zips = (1, "one-1.zip", f"{ADDRESS}?mode=easy"), (2, None, ADDRESS)
        database.executemany("INSERT INTO game_data VALUES (?, ?, ?)", zips)
    assert [each["id"] for each in report("games", "import", root, "--match", "winter")] == [
        "Flash/IceRun-v0"
    ]
    assert {each.id: sorted(traces(each.id)) for each in import_games(root)} == {
        "Flash/IceRun-v0": ["api", f"{ADDRESS}?mode=easy easy", "menu"],
        "Flash/Old-v0": ["a", "b"],
        "Flash/Shared-v0": ["c", "d"],
    }
    assert find_listed("Old").labels == ["flashpoint", "puzzle"]
    with flashgym.load("Shared") as machine:
        assert machine._page.package.side_files.read("content/old.example/all/", "e.swf") is None


def test_an_empty_address_gets_a_page_and_never_the_movie(play):
    code = """
page = new(XML); page.load("")
createEmptyMovieClip("advert", 1).loadMovie("?id=1")
trace("started")
"""
    machine = play(avm1_movie(code), frames=10)
    assert machine.read("_root.page.loaded") is True
    assert (machine.traces, machine.problems) == (["started"], [])
