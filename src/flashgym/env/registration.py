"""Make every known game available to `gymnasium.make`."""

import contextlib
import re

import gymnasium
from gymnasium.envs.registration import EnvSpec

from flashgym.consoles import installed
from flashgym.errors import Error
from flashgym.library import store
from flashgym.library.catalog import shipped_ids

ENTRY_POINT = "flashgym.env.game_env:GameEnv"
VECTOR_ENTRY_POINT = "flashgym.env.vector.making:make_vec"
ATARI_ENTRY_POINT = "flashgym.adapters.atari:make_without_frameskip"
_SECONDS_FOR_A_COMMIT = 0.3


def register_games() -> None:
    """Add the shipped games, Gym Retro's and the imported ones to Gymnasium's registry."""
    ids = [*shipped_ids(), *installed.integrations()]
    # `import flashgym` must not hang on a lock. A broken library is reported when it is used.
    for wait in (_SECONDS_FOR_A_COMMIT, None):
        with contextlib.suppress(Error):
            ids += [entry.id for entry in store.entries(wait)]
            break
    # Not gymnasium.register, which searches the whole registry each time.
    for game_id in ids:
        gymnasium.registry.setdefault(
            game_id,
            EnvSpec(
                game_id,
                ENTRY_POINT,
                kwargs={"game": game_id},
                vector_entry_point=VECTOR_ENTRY_POINT,
            ),
        )
    for game_id in ids:
        name = re.sub(r"(-v\d+)?$", r"NoFrameskip\1", game_id, count=1)
        spec = EnvSpec(name, ATARI_ENTRY_POINT, kwargs={"game": game_id})
        gymnasium.registry.setdefault(name, spec)
