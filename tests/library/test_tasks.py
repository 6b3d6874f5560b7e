"""Several tasks of one file, side files, and many processes at once."""

import contextlib
import hashlib
import shutil
import sqlite3
import subprocess
import sys
import threading

import pytest

import flashgym
from flashgym.library import catalog, store
from flashgym.library.games import find_game
from flashgym.library.importing.adding import add_game
from flashgym.library.importing.importer import import_games
from flashgym.task.manifest_files import parse_manifest
from support.commands import command, report
from support.extras import need_stable_retro
from support.files import serving
from support.games import LEVEL_MANIFEST, WALKER_MANIFEST, level_reader, walker_avm1
from support.golden import FOLDER
from support.swf import avm1_movie


def score(game, action=0):
    with flashgym.make(game) as env:
        env.reset(seed=0)
        return env.step(action)[1]


def weighted(weight, game_id=None):
    head = f'id = "{game_id}"\n' if game_id else ""
    return head + WALKER_MANIFEST.replace('of = "x"', f'of = "x"\nweight = {weight}')


@pytest.fixture
def shipped(monkeypatch):
    """Let the manifest of Flash/Snake-v0 be one for the walker."""
    sha256, original = hashlib.sha256(walker_avm1()).hexdigest(), catalog.shipped_manifest
    text = weighted(1, "Flash/Snake-v0").replace("[game]", f'[game]\nsha256 = "{sha256}"')
    manifest = parse_manifest(text.encode(), "")
    monkeypatch.setattr(
        catalog, "shipped_manifest", lambda it: manifest if it == manifest.id else original(it)
    )
    return text


def test_own_tasks_live_beside_a_shipped_one_and_each_other(shipped, game_folder):
    manifests = [shipped, weighted(2, "Flash/Mine-v0"), weighted(3), weighted(5, "Flash/Snake-v0")]
    folders = list(map(game_folder, manifests))
    outcomes = [outcome for folder in folders for outcome in import_games(folder)]
    ids = [each.id for each in outcomes]
    assert ids[:3] == ["Flash/Snake-v0", "Flash/Mine-v0", "Flash/Game2-v0"]
    assert [score(each, 2) for each in ids] == [4, 8, 12, 20]
    assert "Flash/Snake-v0, belongs to another task" in outcomes[3].note
    again = [(each.id, each.status) for folder in folders for each in import_games(folder)]
    assert again == [(each, "already there") for each in ids]

    store.remove(store.by_id("Flash/Mine-v0"))
    assert [score(each, 2) for each in ids if "Mine" not in each] == [4, 12, 20]


def test_an_own_task_on_a_cartridge_of_gym_retro(tmp_path):
    need_stable_retro()
    known = find_game("Airstriker-Genesis")
    shutil.copy(known.path, tmp_path / "a.md")
    manifest = (
        'id = "Retro/Mine-v0"\ngame.file = "a.md"\nrewards.time = { kind = "step", weight = 7 }'
    )
    (tmp_path / "game.toml").write_text(manifest + "\nactions.discrete = [[]]")
    assert report("games", "import", tmp_path / "game.toml")[0]["id"] == "Retro/Mine-v0"
    assert score("Retro/Mine-v0") == 7
    assert report("games", "show", "Retro/Mine-v0")["rewards"] == ["time"]
    command("games", "remove", known.name)
    assert "your task Retro/Mine-v0" in command("games", "remove", known.name, status=1).stderr


def test_a_manifest_that_a_released_library_hid_gets_an_id(shipped, tmp_path, home):
    shutil.unpack_archive(FOLDER / "stored-0.1.0.zip", tmp_path)
    with contextlib.closing(sqlite3.connect(home / "library.sqlite3")) as index, index:
        index.execute("UPDATE games SET id = 'Flash/Snake-v0' WHERE id = 'Flash/Walker-v0'")
    before = (home / "library.sqlite3").read_bytes()
    store.by_id("Flash/Snake-v0").folder.joinpath("game.toml").write_text(
        weighted(2, "Flash/Mine-v0")
    )
    assert (score("Flash/Snake-v0", 2), score("Flash/Mine-v0", 2)) == (4, 8)
    assert (home / "library.sqlite3").read_bytes() == before  # it may be read-only
    store.remove(store.by_id("Flash/Snake-v0"))
    assert score("Flash/Mine-v0", 2) == 8


def test_an_edited_manifest_is_imported_beside_the_old_one_or_after_its_removal(game_folder):
    folder = game_folder(weighted(2, "Flash/Mine-v0"))
    import_games(folder)
    (folder / "game.toml").write_text(weighted(3, "Flash/Mine-v0"))
    (second,) = import_games(folder)
    assert (score("Mine", 2), score(second.id, 2)) == (8, 12)
    for game_id in ("Mine", second.id):
        command("games", "remove", game_id)
    assert import_games(folder)[0].id == "Flash/Mine-v0"
    assert score("Mine", 2) == 12


@pytest.fixture
def level(game_folder):
    def write(gain):
        folder = game_folder(LEVEL_MANIFEST, level_reader())
        (folder / "level.txt").write_text(f"gain={gain}")
        return folder

    return write


def test_a_folder_brings_its_side_files_and_replays_find_them(level, tmp_path):
    folders = level(10), level(20)
    ids = [import_games(each)[0].id for each in folders]
    assert [import_games(each)[0].status for each in folders] == ["already there"] * 2
    for folder in folders:
        shutil.rmtree(folder)
    assert list(map(score, ids)) == [40, 80]
    with flashgym.make(ids[1], record=True) as env:
        env.reset(seed=0), env.step(0)
        env.replay().save(tmp_path / "a.replay")
    result = report("replay", tmp_path / "a.replay")
    assert (result["reward"], result["differences"]) == (80, [])


def test_a_movie_with_a_folder_to_itself_keeps_it_even_after_an_import_without(level):
    (folder := level(10)).joinpath("game.toml").unlink()
    (folder / ".secret").write_text("")
    (alone,), (whole,) = import_games(folder / "game.swf"), import_games(folder)
    assert (alone.side_files, whole.side_files, whole.status, whole.id) == (
        0,
        1,
        "imported",
        alone.id,
    )
    with flashgym.load(whole.id) as machine:
        machine.advance(3)
        assert machine.read("gain") == 10


def test_a_crowded_folder_is_refused_or_left_behind_with_a_note(level):
    with ((folder := level(10)) / "film.mkv").open("wb") as file:
        file.truncate(300 << 20)
    assert "folder of its own" in import_games(folder)[0].error
    (folder / "game.toml").unlink()
    (outcome,) = import_games(folder)
    assert (outcome.status, outcome.side_files) == ("imported", 0)
    assert "imported alone" in outcome.note


def test_side_files_go_through_a_repository_and_private_ones_do_not(level, tmp_path, monkeypatch):
    folders = level(10), level(20)
    (folders[0] / "notes.md").write_text("private")
    ids = [import_games(each)[0].id for each in folders]
    site = tmp_path / "site"
    assert "notes.md" in command("games", "publish", site).stderr
    assert b"private" not in [each.read_bytes() for each in (site / "files").iterdir()]
    monkeypatch.setenv("FLASHGYM_HOME", str(tmp_path / "other"))
    with serving(site) as url:
        assert [each["id"] for each in report("games", "pull", "--from", url)] == ids
        assert {each["status"] for each in report("games", "pull", "--from", url)} == {
            "already there"
        }
        (site / "index.json").write_text(
            (site / "index.json").read_text().replace("level", "../level")
        )
        assert "side_files" in command("games", "pull", "--from", url, status=1).stderr
    assert list(map(score, ids)) == [40, 80]


def test_imports_at_once_each_get_an_id_of_their_own():
    movies, outcomes = [avm1_movie(f"n = {n}") for n in range(8)], []
    together = threading.Barrier(len(movies))

    def add(movie):
        together.wait()
        outcomes.append(add_game("", "game.swf", movie, None))

    threads = [threading.Thread(target=add, args=[each]) for each in movies]
    [each.start() for each in threads], [each.join() for each in threads]
    assert {each.id: each.sha256 for each in outcomes} == {
        it.id: it.sha256 for it in store.entries()
    }
    assert len(store.entries()) == len(movies)


def test_importing_flashgym_does_not_wait_for_a_locked_library(game_folder, home):
    code = f"import flashgym, gymnasium; gymnasium.spec({import_games(game_folder())[0].id!r})"
    with contextlib.closing(sqlite3.connect(home / "library.sqlite3")) as index:
        index.execute("BEGIN EXCLUSIVE")
        subprocess.run([sys.executable, "-c", code], check=True, timeout=50)
