"""Other copies of the shipped games."""

import json
import zlib
from pathlib import Path

import pytest

import flashgym
from flashgym.discovery.copies import find_difference, recognise
from flashgym.env.replay.differences import list_differences
from flashgym.env.replay.playback import Playback
from flashgym.env.replay.states import start_game_of
from flashgym.flash.movie import parse_movie
from flashgym.library import catalog, fingerprints, store
from flashgym.library.details import describe
from flashgym.library.importing.importer import import_games
from support import golden
from support.files import zipped
from support.games import WALKER_AVM1, walker_avm1
from support.swf import avm1_movie, tag

GAME = "Flash/Walker-v0"
COPIES = {
    "packed": lambda: b"CWS" + walker_avm1()[3:8] + zlib.compress(walker_avm1()[8:]),
    "advertised": lambda: avm1_movie(WALKER_AVM1 + "sponsor = 'More games'"),
    "zipped": lambda: zipped({"a/play.swf": COPIES["packed"]()}),
    "wrapped": lambda: avm1_movie("a = 1", tags=tag(87, bytes(6) + COPIES["advertised"]())),
}
REAL = [each for each in catalog.shipped_ids() if golden.more_paths(each)]


@pytest.fixture
def bring(tmp_path):
    def bring(data):
        (tmp_path / "found.swf").write_bytes(data)
        (outcome,) = import_games(tmp_path / "found.swf", recognise)
        return outcome

    return bring


@pytest.fixture
def walker(ship, bring):
    """Ship the walker with its fingerprint and a replay, which is returned."""
    ship("Walker", walker_avm1())
    made = fingerprints.make_fingerprint(parse_movie(walker_avm1(), ""), set())
    fingerprints.FILE.write_text(json.dumps({GAME: made}))
    bring(walker_avm1())
    replay = walk(GAME)
    replay.save(catalog.FOLDER / "replays/Flash.Walker-v0.replay")
    store.remove(store.by_id(GAME))
    return replay


def walk(game):
    with flashgym.make(game, record=True) as env:
        env.reset(seed=0)
        assert sum(env.step(2)[1] for _ in range(5)) == 20
        return env.replay()


def verifies(replay):
    with start_game_of(replay) as machine:
        Playback(replay, machine).finish()
        return not list_differences(replay, machine, None)


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_that_plays_alike_is_the_task_until_the_original_comes(walker, bring, kind):
    outcome = bring(COPIES[kind]())
    assert (outcome.id, outcome.status, outcome.has_manifest) == (GAME, "imported", True)
    assert bring(COPIES[kind]()).status == "already there"
    store.by_id(GAME).path.unlink()
    assert bring(COPIES[kind]()).status == "imported"
    assert describe(GAME)["status"] == "imported" and describe(GAME)["accepted_copy"]
    own = walk(GAME)
    assert verifies(walker) and verifies(own) and "with the copy" in own.engine

    assert bring(walker_avm1()).id == GAME and not describe(GAME)["accepted_copy"]
    assert verifies(own)
    (kept,) = (each.id for each in store.entries() if each.id != GAME)
    assert walk(kept).sha256 != walker.sha256
    assert bring(COPIES[kind]()).id == kept


def test_a_copy_that_differs_gets_only_a_draft(walker, bring):
    outcome = bring(avm1_movie(WALKER_AVM1.replace("x += 1", "x += 2")))
    assert (outcome.id, outcome.resembles, outcome.has_manifest) == ("Flash/Found-v0", GAME, False)
    assert f"resembles {GAME}, but the recorded play goes otherwise at step 1" in outcome.note
    with pytest.raises(flashgym.Error, match="not in your library"):
        flashgym.make(GAME)
    folder = Path(describe(outcome.id)["manifest"]).parent
    (folder / "draft.toml").rename(folder / "game.toml")
    with flashgym.make(outcome.id) as env:
        env.reset()
        assert (env.step(2)[1], env.spec.id) == (8, "Flash/Found-v0")


def test_another_game_resembles_nothing(walker, bring):
    assert bring(avm1_movie("something = 'different'")).resembles is None


def test_every_real_game_can_be_recognised():
    assert sorted(fingerprints._fingerprints()) == REAL and all(map(catalog.replay_paths, REAL))


@pytest.mark.corpus
@pytest.mark.parametrize("game", REAL)
def test_a_real_game_is_accepted_when_it_is_packed_otherwise(corpus, bring, game):
    if not (path := golden.corpus_file(game)):
        pytest.skip("the corpus lacks this game")
    data = parse_movie(path.read_bytes(), "").data
    assert bring(b"CWS" + data[3:8] + zlib.compress(data[8:], 1)).id == game


@pytest.mark.corpus
def test_two_builds_of_cubefield_are_told_apart(corpus):
    assert find_difference("Flash/CubefieldDense-v0", (corpus / "cubefield.swf").read_bytes())
