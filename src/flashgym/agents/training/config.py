"""The configuration of a training run, fixed before it starts and saved as `run.json`."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field

from flashgym._util.schema import Count, Number, Schema
from flashgym.agents.agent import Agent, EnvSpaces, Tensors
from flashgym.agents.algorithms.jerk import Jerk
from flashgym.agents.algorithms.tabular import TabularAgent
from flashgym.agents.episodes import name_parts
from flashgym.agents.settings import (
    ActorCriticSettings,
    DqnSettings,
    JerkSettings,
    Settings,
    TabularSettings,
    choose_settings,
)
from flashgym.env.game_env import GameEnv
from flashgym.env.replay.format import Replay
from flashgym.errors import Error
from flashgym.task.action_sets import FULL_SPACE
from flashgym.task.manifest import Manifest

FORMAT = 1


class Budget(Schema):
    """The limits on a run's steps and time. Training stops at whichever is reached first."""

    steps: Count | None = None
    minutes: Annotated[Number, Field(gt=0)] | None = None

    def share_spent(self, steps: int, seconds: float) -> float:
        """Return the share of the budget that is used. At 1 or more, training stops."""
        return max(steps / (self.steps or math.inf), seconds / 60 / (self.minutes or math.inf))


class RunConfig(Schema):
    """Everything that defines a training run: its game, algorithm, hyperparameters and budget."""

    format: Count = FORMAT
    game: str  # its id, or else its path from the run's folder
    sha256: str
    options: dict[str, Any]  # as they were given to `make`
    algo: Literal["ppo", "a2c", "dqn", "q", "jerk"]
    preset: str
    settings: dict[str, Any]
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    budget: Budget
    interface: dict[str, str]  # in words, to tell whether another environment fits
    versions: dict[str, str]
    manifest: Manifest  # with the options folded in, so that later edits do not change the run
    after: Replay | None = None  # where episodes start, if the state was made from a replay

    @property
    def algo_settings(self) -> Settings:
        """The algorithm's hyperparameters: `settings`, validated and with defaults filled in."""
        return choose_settings(self.algo, "cpu", self.settings)

    def make_agent(
        self, interface: EnvSpaces, device: str, tensors: Tensors | None = None
    ) -> Agent:
        """Build the run's agent, and load a checkpoint's `tensors` into it if they are given."""
        agent = self._new_agent(interface, device)
        try:
            if tensors is not None:
                agent.load(tensors)
        except (LookupError, ValueError, RuntimeError):
            raise Error(
                f"The checkpoint does not fit the {self.algo} agent that its run describes."
                " One of them was edited, or comes from another run."
            ) from None
        return agent

    def _new_agent(self, interface: EnvSpaces, device: str) -> Agent:
        match settings := self.algo_settings:
            case ActorCriticSettings():
                from flashgym.agents.algorithms.actor_critic import ActorCritic

                return ActorCritic(interface, self.seed, settings, device)
            case DqnSettings():
                from flashgym.agents.algorithms.dqn import Dqn

                return Dqn(interface, self.seed, settings, device)
            case TabularSettings():
                return TabularAgent(interface, self.seed, settings)
        assert isinstance(settings, JerkSettings)
        return Jerk(interface, self.seed, settings)


def spaces_of(env: GameEnv) -> EnvSpaces:
    parts = name_parts(env.observation_space)
    return EnvSpaces(parts, env.action_space, env.observer.features)


def describe(env: GameEnv) -> dict[str, str]:
    """Describe the observations and actions in words, to compare environments by."""
    options, parts = env.options, name_parts(env.observation_space)
    seen = {
        "pixels": "{}x{} ".format(*options.size)
        + ("grey" if options.grayscale else "colour")
        + " pixels",
        "variables": env.observer.features.description,
    }
    choices = "; ".join(
        ", ".join("+".join(sorted(buttons)) or "nothing" for buttons in group)
        for group in env.actions.groups
    )
    if env.action_space == FULL_SPACE:  # its buttons differ between games on purpose
        choices = "the full action space"
    return {
        "observations": " and ".join(seen[name] for name in parts),
        "actions": f"{env.action_space} ({choices or 'the mouse'})",
    }
