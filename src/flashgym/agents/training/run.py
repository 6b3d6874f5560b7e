"""A run's folder. All that is read from it is JSON or tensors, so it can run no code."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np
from pydantic import Field

from flashgym._util.folders import write_atomically
from flashgym._util.parsing import parse_stored
from flashgym._util.schema import Number, Schema, Whole, validate
from flashgym.agents.agent import Tensors
from flashgym.agents.policy import Policy
from flashgym.agents.training.config import FORMAT, RunConfig, spaces_of
from flashgym.env.game_env import GameEnv, make
from flashgym.env.keywords import EnvOptions
from flashgym.env.replay.states import find_recorded_game
from flashgym.errors import Error, needs_extra, suggest
from flashgym.library.games import FoundGame

with needs_extra("train", "Training"):
    import safetensors.numpy

CONFIG_NAME = "run.json"
_BEST_ACTIONS, _VISITS = "best_episode", "visits"


class TrainingState(Schema):
    """A run's counters and scores at a checkpoint."""

    steps: Whole = 0
    seconds: Annotated[Number, Field(ge=0)] = 0.0
    episodes: Whole = 0
    metrics: Whole = 0  # the rows of metrics.csv
    recent_score: Number | None = None
    best_recent_score: Number | None = None
    best_episode_score: Number | None = None
    best_episode_seed: Whole = 0
    last_crash: str | None = None  # its seed and its cause


@dataclass(frozen=True)
class Checkpoint:
    """What a run saves: how far it has come, the agent's tensors, and data for its pictures."""

    state: TrainingState
    tensors: Tensors
    best_actions: Any  # the actions of the best episode so far
    visits: Any


class Run:
    """The folder of a training run, opened to use what was learned there.

    Args:
        folder: The `out` of `train`.
        config: The configuration of a run that is only beginning. Leave it out.

    Raises:
        Error: The folder holds no run, or one from a newer flashgym.
    """

    def __init__(self, folder: str | os.PathLike[str], config: RunConfig | None = None) -> None:
        self.folder = Path(folder).expanduser()
        path = self.folder / CONFIG_NAME
        if not (config or path.is_file()):
            raise Error(
                f"{folder} is not a run: it has no {CONFIG_NAME}. Name the --out of a train."
            )
        self.config = config or parse_stored(
            RunConfig, path.read_bytes(), str(path), "a run's configuration", FORMAT
        )

    def save_config(self) -> None:
        """Write `run.json`."""
        text = self.config.model_dump_json(indent=1, exclude_unset=True)
        write_atomically(self.folder / CONFIG_NAME, text.encode())

    def find_game(self) -> FoundGame:
        """Return the run's game. Raise `Error` if its file cannot be found."""
        config = self.config
        beside = self.folder / config.game
        return find_recorded_game(config, config.game, beside if beside.exists() else None)

    def make_env(self, game: FoundGame | None = None, **options: Unpack[EnvOptions]) -> GameEnv:
        """Make the environment that the agent was trained on.

        Args:
            game: The game, if its file has moved. Usually, leave it out.
            **options: Options of `make` that are to differ from those of the run.

        Raises:
            Error: The game's file is missing, or is not the one that the run was trained on.
        """
        options.setdefault("state", self.config.after)
        env = make(game or self.find_game(), **options)
        if env.machine.sha256 != self.config.sha256:
            env.close()
            raise Error(
                f"The run was trained on a file with the SHA-256 {self.config.sha256}, and"
                f" {env.name} now has {env.machine.sha256}. Name the right one with --game."
            )
        return env

    def checkpoint_path(self, name: str) -> Path:
        """Return the file of the checkpoint `name`, such as `"latest"` or `"best"`."""
        return self.folder / "checkpoints" / f"{name}.safetensors"

    def save_checkpoint(self, name: str, checkpoint: Checkpoint) -> None:
        """Write a checkpoint. One file holds its tensors and its JSON, so the two always agree."""
        tensors = checkpoint.tensors | {
            _BEST_ACTIONS: checkpoint.best_actions,
            _VISITS: checkpoint.visits,
        }
        data = safetensors.numpy.save(
            {name: np.array(each, order="C") for name, each in tensors.items()},
            {"standing": checkpoint.state.model_dump_json()},
        )
        write_atomically(self.checkpoint_path(name), data)

    def load_checkpoint(self, name: str) -> Checkpoint:
        """Read the checkpoint `name`. Raise `Error` if it is missing or damaged."""
        if not (path := self.checkpoint_path(name)).is_file():
            names = [each.stem for each in path.parent.glob("*.safetensors")]
            raise Error(f"{self.folder} has no checkpoint {name!r}. {suggest(name, names)}")
        try:
            with safetensors.safe_open(path, "np") as file:
                state = json.loads(file.metadata()["standing"])
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            best_actions, visits = tensors.pop(_BEST_ACTIONS), tensors.pop(_VISITS)
        except (safetensors.SafetensorError, LookupError, TypeError, ValueError):
            raise Error(f"{path} is not a checkpoint, or is damaged.") from None
        return Checkpoint(validate(TrainingState, state, str(path)), tensors, best_actions, visits)

    def policy(self, checkpoint: str = "latest", greedy: bool = False) -> Policy:
        """Load the trained agent, to call it in a loop of your own.

        Args:
            checkpoint: `"latest"`, or `"best"` for the one with the best recent score.
            greedy: Whether to always take the action that the agent rates highest.

        Returns:
            A function from an observation to an action. Call its `reset` with each episode.

        Raises:
            Error: The checkpoint is missing or damaged.
        """
        with self.make_env() as env:
            interface = spaces_of(env)
        agent = self.config.make_agent(interface, "cpu", self.load_checkpoint(checkpoint).tensors)
        return Policy(agent, self.config.algo_settings.frame_stack, greedy)
