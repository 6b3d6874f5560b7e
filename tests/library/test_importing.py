import contextlib
import sqlite3
from pathlib import Path

import pytest

import flashgym
from flashgym.library import store
from flashgym.library.importing.downloads import download
from flashgym.library.importing.importer import import_games
from flashgym.library.listing import list_games
from support.commands import command, report
from support.files import serving, zipped
from support.games import WALKER_MANIFEST
from support.swf import avm1_movie

LABELLED = 'title = "Walker"\nlabels = ["Walking", "easy"]\n' + WALKER_MANIFEST


def movie(number):
    return avm1_movie(f"number = {number}\ndata = new(LoadVars)\ndata.load('a.txt')")


def statuses(source):
    return {
        outcome.id or Path(outcome.source).name: outcome.status for outcome in import_games(source)
    }


def test_a_folder_is_searched_and_bad_files_do_not_stop_it(tmp_path):
    files = {
        "a b.SWF": movie(1),
        "deep/nameless": movie(2),
        "deep/a b.swf": movie(1),
        "page.swf": b"<html>",
        "photos.zip": zipped({"a.jpg": b""}),
        "notes.txt": b"",
        ".git/c.swf": movie(3),
    }
    for name, data in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(data)
    assert statuses(tmp_path / "in") == {
        "Flash/AB-v0": "already there",
        "Flash/Nameless-v0": "imported",
        "page.swf": "failed",
        "photos.zip": "not a game",
    }
    assert len(store.entries()) == 2


def test_a_zip_of_many_games_gives_each_with_its_own_side_files(tmp_path):
    files = {
        "set/one/g.swf": movie(1),
        "set/one/a.txt": "v=1",
        "set/one/x/part.swf": movie(9),
        "set/two/g.swf": movie(2),
    }
    (tmp_path / "set.zip").write_bytes(zipped(files))
    (tmp_path / "flat.zip").write_bytes(
        zipped({"c.swf": movie(3), "d.swf": b"", "e.swf": movie(4)})
    )
    assert statuses(tmp_path / "set.zip") == {
        "Flash/One-v0": "imported",
        "Flash/Two-v0": "imported",
    }
    assert [each.status for each in import_games(tmp_path / "flat.zip")] == [
        "imported",
        "failed",
        "imported",
    ]
    with flashgym.load("Flash/One-v0") as machine:
        machine.advance(3)
        assert machine.read("data.v") == "1"


def test_addresses_are_downloaded(tmp_path):
    for name, data in {
        "été 1.swf": movie(1),
        "cut.swf": movie(2),
        "two.zip": zipped({"a.swf": movie(3), "b.swf": movie(4)}),
    }.items():
        (tmp_path / name).write_bytes(data)
    with serving(tmp_path) as url:
        assert statuses(f"{url}/été 1.swf?v=2") == {"Flash/Ete1-v0": "imported"}
        assert list(statuses(f"{url}/two.zip")) == ["Flash/A-v0", "Flash/B-v0"]
        assert "cut off" in import_games(f"{url}/cut.swf")[0].error
        assert "not found" in import_games(f"{url}/none.zip")[0].error


def test_a_download_is_whole_and_decoded_or_else_refused_with_its_status(tmp_path):
    for name in ("gzipped.swf", "206.swf", "404.swf", "599.swf"):
        (tmp_path / name).write_bytes(movie(1))
    (tmp_path / "gzipped-zeros.swf").write_bytes(bytes(3 << 20))
    with serving(tmp_path) as url:
        assert statuses(f"{url}/gzipped.swf") == {"Flash/Gzipped-v0": "imported"}
        for status in ("206, partial content", "404, not found", "599"):
            assert import_games(f"{url}/{status[:3]}.swf")[0].error.endswith(f"answers {status}.")
        with pytest.raises(flashgym.Error, match="limit of 2 MB"):
            download(f"{url}/gzipped-zeros.swf", 2 << 20)


def test_an_interrupted_import_leaves_no_entry_without_its_file(tmp_path, monkeypatch):
    (tmp_path / "a.swf").write_bytes(movie(1))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("os.fsync", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        import_games(tmp_path / "a.swf")
    assert store.entries() == []
    assert statuses(tmp_path / "a.swf") == {"Flash/A-v0": "imported"}


def test_a_manifest_comes_along_is_edited_in_place_and_outlives_removal(game_folder):
    folder = game_folder(LABELLED)
    game_id = import_games(folder)[0].id
    assert [game.id for game in list_games(["walking", "EASY"])] == [game_id]
    with flashgym.make(game_id) as env:
        assert env.action_space.n == 3
    manifest = store.by_id(game_id).manifest_path
    assert report("games", "show", game_id)["manifest"] == str(manifest)

    manifest.write_text(LABELLED.replace("easy", "harder"))
    assert [game["id"] for game in report("games", "list", "--label", "harder")] == [game_id]
    with pytest.raises(flashgym.Error, match="No game has the label 'easy'"):
        list_games(["easy"])

    command("games", "remove", game_id)
    assert store.entries() == [] and [path.name for path in manifest.parent.iterdir()] == [
        "game.toml"
    ]
    import_games(folder)
    assert [game.id for game in list_games(["harder"])] == [game_id]
    manifest.write_text("[game")
    assert list_games()[-1].made_by == "broken"


def test_a_library_goes_through_a_repository(game_folder, tmp_path, monkeypatch):
    (tmp_path / "bare.swf").write_bytes(movie(1))
    walker, bare = import_games(game_folder(LABELLED))[0], import_games(tmp_path / "bare.swf")[0]
    command("games", "publish", tmp_path / "site")
    monkeypatch.setenv("FLASHGYM_HOME", str(tmp_path / "other"))
    (tmp_path / "site" / "files" / bare.sha256).write_bytes(movie(666))
    with serving(tmp_path / "site") as url:
        monkeypatch.setenv("FLASHGYM_REMOTE", url)
        first = report("games", "pull", status=1)
        assert {each["source"]: each["status"] for each in first} == {
            bare.id: "failed",
            walker.id: "imported",
        }
        assert "hash" in first[0]["error"]
        assert [each["status"] for each in report("games", "pull", "--label", "easy")] == [
            "already there"
        ]
        assert "Did you mean" in command("games", "pull", "Flash/Bear-v0", status=1).stderr
        assert (
            "cannot be downloaded"
            in command("games", "pull", "--from", f"{url}/x", status=1).stderr
        )
    with flashgym.make(walker.id) as env:
        env.reset()
        assert env.step(2)[1] == 4


def test_a_manifest_takes_its_start_file_through_a_repository(game_folder, tmp_path, monkeypatch):
    folder = game_folder()
    with flashgym.make(folder, record=True) as env:
        env.reset(seed=0)
        env.step(2)
        env.replay().save(folder / "later.replay")
    (folder / "game.toml").write_text(LABELLED + '[states.later]\nfile = "later.replay"')
    game_id = import_games(folder)[0].id
    command("games", "publish", tmp_path / "site")
    monkeypatch.setenv("FLASHGYM_HOME", str(tmp_path / "other"))
    with serving(tmp_path / "site") as url:
        command("games", "pull", "--from", url)
    with flashgym.make(game_id, state="later") as env:
        assert env.reset()[1]["x"] == 44


def test_publishing_replaces_no_one_elses_index(game_folder, tmp_path):
    import_games(game_folder())
    (tmp_path / "index.json").write_text('{"my": "site"}')
    assert "not the index" in command("games", "publish", tmp_path, status=1).stderr
    assert (tmp_path / "index.json").read_text() == '{"my": "site"}'


def test_a_library_of_format_1_opens_whole(home):
    home.mkdir()
    with contextlib.closing(sqlite3.connect(home / "library.sqlite3")) as index:
        index.executescript(
            "CREATE TABLE games (sha256 TEXT PRIMARY KEY, id TEXT, description TEXT);"
            "INSERT INTO games VALUES ('abc', 'Flash/Old-v0', 'old'); PRAGMA user_version = 1"
        )
    assert store.entries() == [store.LibraryEntry("abc", "Flash/Old-v0", "old")]
