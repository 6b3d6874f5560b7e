"""Every task plays as it did when it was released. See `support/golden.py`."""

import json

import pytest

import flashgym
from flashgym.env.replay.playback import Playback
from flashgym.env.replay.states import start_game_of
from flashgym.library import catalog
from support import golden
from support.extras import need_stable_retro

TASKS = golden.list_tasks()


def test_every_task_has_a_golden_replay_and_none_is_left_over():
    assert {path.stem for path in golden.FOLDER.glob("replays/*")} == TASKS.keys()
    stored = {*golden.FOLDER.glob("replays/*.replay"), *catalog.FOLDER.glob("replays/*")}
    more = {path for game, _ in TASKS.values() for path in golden.more_paths(game)}
    assert stored == more | {golden.replay_path(name, game) for name, (game, _) in TASKS.items()}


@pytest.mark.filterwarnings("ignore::flashgym.CompatibilityWarning")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.corpus] if golden.needs_corpus(game) else [])
        for name, (game, _) in TASKS.items()
    ],
)
def test_a_task_plays_as_it_was_released(name, tmp_path, request):
    game, options = TASKS[name]
    if golden.needs_corpus(game):
        request.getfixturevalue("corpus")
        if not golden.corpus_file(game):
            pytest.skip("the corpus lacks this game")
    if name.startswith(("Retro.", "mega-drive")):
        need_stable_retro()
    facts = json.loads((golden.FOLDER / f"replays/{name}.json").read_text("utf-8"))
    stored = flashgym.Replay.load(golden.replay_path(name, game))
    game = golden.prepare(game, tmp_path)

    # Today's manifest gives the same episode, down to every variable of the game at its end.
    with flashgym.make(game, record=True, **options) as env:
        assert golden.play(env, facts["seed"], facts["actions"]) == facts
        played = env.replay()
    pinned = {"seed", "inputs", "checksums", "last_checksum"}
    assert played.model_dump(include=pinned) == stored.model_dump(include=pinned)

    # And the stored file, with the manifest that it carries, still verifies.
    with start_game_of(stored, game) as machine:
        playback = Playback(stored, machine)
        playback.finish()
    assert playback.reward == pytest.approx(facts["reward"])
