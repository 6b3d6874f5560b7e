"""Flash games as fast, repeatable Gymnasium environments."""

import importlib
from typing import TYPE_CHECKING, Any

from flashgym._util.folders import cache_folder, home_folder
from flashgym._util.stacks import enlarge_thread_stacks
from flashgym.env.registration import register_games
from flashgym.errors import CompatibilityWarning, Error, GameCrash, ScenarioWarning, VariableError

if TYPE_CHECKING:
    # These three need an extra, so `from flashgym import *` leaves them out.
    from flashgym.agents.evaluation import evaluate as evaluate
    from flashgym.agents.training.run import Run as Run
    from flashgym.agents.training.train import train as train
    from flashgym.discovery.search import Search
    from flashgym.env.game_env import GameEnv, make
    from flashgym.env.replay.format import Replay
    from flashgym.env.vector.making import make_vec
    from flashgym.env.vector.vector_env import GameVectorEnv
    from flashgym.library.games import load
    from flashgym.machine import Machine
    from flashgym.play.real_time import Game

__all__ = [
    "CompatibilityWarning",
    "Error",
    "Game",
    "GameCrash",
    "GameEnv",
    "GameVectorEnv",
    "Machine",
    "Replay",
    "ScenarioWarning",
    "Search",
    "VariableError",
    "load",
    "make",
    "make_vec",
]
__version__ = "0.1.0"

# Loaded on first use, so that importing flashgym is quick.
_HOMES = {
    "Game": "play.real_time",
    "GameEnv": "env.game_env",
    "GameVectorEnv": "env.vector.vector_env",
    "Machine": "machine",
    "Replay": "env.replay.format",
    "Run": "agents.training.run",
    "Search": "discovery.search",
    "evaluate": "agents.evaluation",
    "train": "agents.training.train",
    "load": "library.games",
    "make": "env.game_env",
    "make_vec": "env.vector.making",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'flashgym' has no attribute {name!r}")
    return getattr(importlib.import_module(f"flashgym.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


enlarge_thread_stacks()
# Relative folders are settled now, before the program can change its directory.
home_folder()
cache_folder()
register_games()
