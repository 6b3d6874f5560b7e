"""The hyperparameters of each algorithm. The defaults are for pixels on a small CPU."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from flashgym._util.schema import AnyCase, Count, Number, Schema, Texts, validate
from flashgym.errors import Error, suggest

Share = Annotated[Number, Field(ge=0, le=1)]
Positive = Annotated[Number, Field(gt=0)]


def _split(value: Any) -> Any:
    """Split a text at commas and spaces. Return any other value as it is."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


class Settings(Schema):
    """The hyperparameters that every algorithm has."""

    envs: Annotated[Count, Field(le=65_536)] = 32
    frame_stack: Annotated[Count, Field(le=16)] = 1


class NetworkSettings(Settings):
    """The hyperparameters of every algorithm that trains a neural network."""

    frame_stack: Annotated[Count, Field(le=16)] = 2
    network: Annotated[Literal["small", "large"], AnyCase] = "small"
    standardize: bool = True  # the inputs and the rewards, by running statistics
    bf16: bool = True  # where the processor has instructions for it
    threads: Count = 8  # to learn on, at most
    discount: Share = 0.99
    learning_rate: Positive = 1e-3
    last_learning_rate: Annotated[Number, Field(ge=0)] = 0.0


class ActorCriticSettings(NetworkSettings):
    """The hyperparameters that PPO and A2C share."""

    rollout: Annotated[Count, Field(le=65_536)] = 64  # steps of each environment between updates
    gae_lambda: Share = 0.9
    entropy: Annotated[Number, Field(ge=0)] = 0.01

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.envs * self.rollout < 2:
            raise ValueError("envs times rollout must be two steps or more")
        return self


class PpoSettings(ActorCriticSettings):
    """The hyperparameters of PPO."""

    batch: Annotated[Count, Field(ge=2)] = 256
    epochs: Count = 3
    clip: Positive = 0.2


class A2cSettings(ActorCriticSettings):
    """The hyperparameters of A2C."""

    rollout: Annotated[Count, Field(le=65_536)] = 8


class DqnSettings(NetworkSettings):
    """The hyperparameters of DQN."""

    envs: Annotated[Count, Field(le=65_536)] = 16
    learning_rate: Positive = 5e-4
    last_learning_rate: Annotated[Number, Field(ge=0)] = 5e-5
    batch: Annotated[Count, Field(le=65_536)] = 64
    steps_an_update: Positive = 16
    lookahead: Annotated[Count, Field(le=100)] = 5  # real rewards in each target
    buffer: Annotated[Count, Field(ge=1000)] = 200_000  # frames
    warmup: Count = 2000  # steps before the first update
    target_interval: Count = 200  # updates between copies into the target network
    first_epsilon: Share = 1.0
    last_epsilon: Share = 0.01
    epsilon_steps: Count = 50_000


class TabularSettings(Settings):
    """The hyperparameters of tabular Q-learning."""

    envs: Annotated[Count, Field(le=65_536)] = 8
    variables: Annotated[list[str], BeforeValidator(_split)] = []
    bins: Annotated[Count, Field(ge=2, le=1000)] = 6  # for each variable
    discount: Share = 0.95
    learning_rate: Share = 0.15
    first_epsilon: Share = 0.3
    last_epsilon: Share = 0.02
    optimism: Number = 2.0  # what an untried action is taken to be worth


class JerkSettings(Settings):
    """The hyperparameters of JERK."""

    envs: Annotated[Count, Field(le=65_536)] = 4
    forward: Texts = []
    back: Texts = []
    jump: Texts = []
    forward_steps: Count = 100
    back_steps: Count = 70
    jump_chance: Share = 0.1
    jump_steps: Count = 4
    replay_chance: Share = 0.25  # at first; the share of the budget that is spent is added


SETTINGS: dict[str, type[Settings]] = {
    "ppo": PpoSettings,
    "a2c": A2cSettings,
    "dqn": DqnSettings,
    "q": TabularSettings,
    "jerk": JerkSettings,
}

_LARGE = {"network": "large", "frame_stack": 4, "learning_rate": 2.5e-4}
_TERRAIN = {"frame_stack": 1, "discount": 0.997}
PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "cpu": {algo: {} for algo in SETTINGS},
    "gpu": {
        "ppo": _LARGE | {"envs": 64, "rollout": 128, "batch": 1024, "epochs": 4},
        "a2c": _LARGE | {"envs": 64},
        "dqn": _LARGE | {"envs": 32, "batch": 256, "buffer": 500_000},
    },
    "terrain": {
        "ppo": _TERRAIN
        | {"envs": 256, "batch": 1024, "epochs": 2, "gae_lambda": 0.95, "entropy": 0.04},
        "a2c": _TERRAIN | {"envs": 256},
        "dqn": _TERRAIN
        | {"envs": 128, "batch": 256, "steps_an_update": 64, "epsilon_steps": 200_000},
        "q": {"variables": ["goal_ahead", "goal_right"], "envs": 64, "bins": 32},
    },
    "paper": {
        "dqn": {
            "envs": 1,
            "frame_stack": 1,
            "network": "large",
            "standardize": False,
            "discount": 0.99,
            "learning_rate": 1e-3,
            "last_learning_rate": 1e-3,
            "batch": 16,
            "steps_an_update": 1,
            "lookahead": 1,
            "warmup": 16,
            "first_epsilon": 0.9,
            "last_epsilon": 0.1,
            "epsilon_steps": 10_000,
        }
    },
}


def normal_keys(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the mapping with its keys in lower case, and underscores in place of hyphens."""
    return {key.lower().replace("-", "_"): value for key, value in changes.items()}


def choose_settings(algo: str, preset: str, changes: dict[str, Any]) -> Settings:
    """Return an algorithm's validated hyperparameters: the preset's, with `changes` applied."""
    if algo not in SETTINGS:
        raise Error(f"There is no algorithm {algo!r}. {suggest(algo, SETTINGS)}")
    if algo not in PRESETS.get(preset, {}):
        presets = [name for name, algos in PRESETS.items() if algo in algos]
        raise Error(f"{algo} has no preset {preset!r}. {suggest(preset, presets)}")
    return validate(SETTINGS[algo], PRESETS[preset][algo] | changes, f"The settings of {algo}")
