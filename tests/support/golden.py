"""Golden replays: one episode of each task, as a release played it.

`python -m support.golden`, run in `tests` with FLASHGYM_CORPUS set, records one for each task that
has none. It never replaces one: a task that plays differently needs a new `-vN`.
"""

import hashlib
import itertools
import json
import os
import re
import shutil
import tempfile
import warnings
from pathlib import Path

import numpy as np
from gymnasium import spaces

import flashgym
from flashgym.library import catalog
from flashgym.library.importing.importer import import_games

FOLDER = Path(__file__).parent.parent / "golden"
STEPS = 300
MORE = 3  # episodes of a real Flash game, beside its golden one
CORPUS_NAMES = {
    "multitaskgame.swf": "multitask.swf",
    "Labirinth.gbc": "labirinth.gbc",
    "shocklobster.gb": "shock-lobster.gb",
    "witch.bin": "dragons-castle.md",
}
POKEMON = "GameBoy/PokemonGold-v0"


def list_tasks():
    """By name, the game and the options of each shipped task and each of the tests' own."""
    tasks = {
        path.parent.name: (path.parent.name, {})
        for path in sorted(FOLDER.glob("games/*/game.toml"))
    }
    for game in catalog.shipped_ids():
        manifest, name = catalog.shipped_manifest(game), game.replace("/", ".")
        tasks[name] = game, {}
        for option, choices in (("state", manifest.states), ("scenario", manifest.scenarios)):
            tasks |= {f"{name}.{each}": (game, {option: each}) for each in choices}
    return tasks


def needs_corpus(game):
    is_real = game in catalog.shipped_ids() and game != POKEMON
    return is_real and not catalog.is_bundled(catalog.shipped_manifest(game))


def corpus_file(game):
    """The file of a real game, in the corpus or in a folder of it; or None."""
    file, corpus = catalog.shipped_manifest(game).game.file, Path(os.environ["FLASHGYM_CORPUS"])
    name = CORPUS_NAMES.get(file, file)
    return next(itertools.chain(corpus.glob(name), corpus.glob(f"*/{name}")), None)


def _is_real_flash(game):
    return game.startswith("Flash/") and needs_corpus(game)


def replay_path(name, game):
    """Those of real Flash games are in the package, which proves other copies with them."""
    return (catalog.FOLDER if _is_real_flash(game) else FOLDER) / f"replays/{name}.replay"


def more_paths(game):
    names = [f"{game.replace('/', '.')}.{number}" for number in range(MORE * _is_real_flash(game))]
    return [replay_path(name, game) for name in names]


def prepare(game, scratch):
    """Return what `make` takes. Pokémon's manifest gets a cartridge that acts out a story."""
    if game == POKEMON:
        shutil.copy(FOLDER / "games/pokemon-story.gbc", scratch / "pokemon-gold.gbc")
        manifest = catalog.manifest_path(game).read_text("utf-8")
        (scratch / "game.toml").write_text(re.sub("sha1 = .*", "", manifest), "utf-8")
        return scratch
    if needs_corpus(game):
        import_games(corpus_file(game))
    return game if "/" in game else FOLDER / "games" / game


def digest_actions(env):
    """A hash of the buttons and the mouse position that each action stands for, in order."""
    space = env.action_space
    if isinstance(space, spaces.Discrete):
        actions = range(space.n)
    elif isinstance(space, spaces.Box):
        actions = np.eye(space.shape[0])
    else:
        sizes = getattr(space, "nvec", [2] * space.shape[0])
        axes = np.eye(len(sizes), dtype=int)
        actions = [n * axis for axis, size in zip(axes, sizes, strict=True) for n in range(size)]
    meanings = [(sorted(each.buttons), each.pointer) for each in map(env.actions.decode, actions)]
    return f"{space} {hashlib.sha256(json.dumps(meanings).encode()).hexdigest()[:16]}"


def play(env, seed, actions):
    """Play until the episode or the actions end, and return all that a golden replay pins."""
    env.reset(seed=seed)
    taken, total = [], 0.0
    for action in actions:
        _, reward, terminated, truncated, info = env.step(action)
        taken.append(np.asarray(action).tolist())
        total += reward
        if terminated or truncated:
            break
    return {
        "seed": seed,
        "action_space": digest_actions(env),
        "observation_shape": list(env.observation_space.shape),
        "reward": total,
        "ended_by": info.get("ended_by") or None,
        "actions": taken,
    }


def _candidates(env):
    """The manifest's own way to a reward, and then random play with ever longer presses."""
    script = env.manifest.check.play
    if script and np.shape(script[0][0]) == env.action_space.shape:  # a scenario may have others
        yield 0, [action for action, count in script for _ in range(count)]
    for seed, hold in enumerate((1, 3, 8, 20)):
        env.action_space.seed(seed)
        presses = [[env.action_space.sample()] * hold for _ in range(STEPS // hold)]
        yield seed, list(itertools.chain(*presses))


def record(name, game, options):
    with (
        tempfile.TemporaryDirectory() as scratch,
        flashgym.make(prepare(game, Path(scratch)), record=True, **options) as env,
    ):
        episodes = [(play(env, *each), env.replay()) for each in _candidates(env)]
    facts, replay = max(episodes, key=lambda each: (each[0]["reward"] != 0, each[1].steps))
    replay.save(replay_path(name, game))
    (FOLDER / f"replays/{name}.json").write_text(json.dumps(facts) + "\n", "utf-8")
    print(f"{name}: {replay.steps} steps, reward {facts['reward']:g}", flush=True)


def record_more(game):
    """Record further episodes of a real Flash game, since one may not tell two builds apart."""
    with flashgym.make(prepare(game, None), record=True) as env:
        for number, (seed, actions) in enumerate(list(_candidates(env))[-MORE:]):
            play(env, 100 + seed, actions)
            env.replay().save(more_paths(game)[number])


if __name__ == "__main__":
    warnings.simplefilter("ignore", flashgym.CompatibilityWarning)
    with tempfile.TemporaryDirectory() as home:
        os.environ["FLASHGYM_HOME"] = home
        for name, task in list_tasks().items():
            if not replay_path(name, task[0]).exists():
                record(name, *task)
            if not all(path.exists() for path in more_paths(task[0])):
                record_more(task[0])
