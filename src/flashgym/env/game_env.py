"""The Gymnasium environment: a machine plays, a task scores, and this joins them."""

import copy
import hashlib
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from flashgym.env.observations import Observer
from flashgym.env.registration import ENTRY_POINT
from flashgym.env.settings import RENDER_MODES, configure
from flashgym.errors import Error
from flashgym.library.games import GameName, find_game
from flashgym.machine import Pixels, check_whole_number
from flashgym.task.actions import ActionMap, Controls
from flashgym.task.manifest import Actions
from flashgym.task.task import Task

Info = dict[str, Any]


@dataclass(frozen=True)
class EnvSnapshot:
    """An environment at one moment. It can be pickled, and restored any number of times."""

    task_identity: str
    steps: int
    task: Any = field(repr=False)
    controls: Controls = field(repr=False)
    generator: np.random.Generator = field(repr=False)
    seed: int = field(repr=False)
    reward_terms: dict[str, float] = field(repr=False)


class GameEnv(gymnasium.Env[Any, Any]):
    """See `flashgym.make`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 30}  # noqa: RUF012

    def __init__(self, game: GameName, **options: Any) -> None:
        found = find_game(game)
        self.manifest = configure(found.manifest, options)
        self.name = found.name
        self.options = self.manifest.options
        self.render_mode = options.get("render_mode")
        self._observer = Observer(self.manifest)
        self.observation_space = self._observer.space

        self.machine = found.start(seed=0)
        try:
            self.task = Task(
                self.manifest, self.machine, self.manifest.start, options.get("reward_function")
            )
            self.actions = ActionMap(
                self.manifest.actions or Actions(**self.machine.default_actions), self.machine
            )
        except Error as cause:
            self.machine.close()
            raise type(cause)(f"{self.name}: {cause}") from None
        self.action_space = self.actions.space
        self.metadata = {
            **self.metadata,
            "render_fps": self.machine.frame_rate / self.options.frameskip,
        }
        task = self.manifest.model_dump_json(include={"variables", "rewards", "end"})
        self._task_identity = hashlib.sha256(task.encode()).hexdigest()
        self.steps: int | None = None
        """Taken in this episode; None while there is no episode to go on with."""
        self._controls = Controls()
        self._reward_terms = self.task.no_shares()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        if options:
            raise Error(f"reset() takes no options, but got {list(options)}. Give them to make().")
        super().reset(seed=None if seed is None else check_whole_number("seed", seed, minimum=0))
        self.steps = None
        self.task.begin(int(self.np_random.integers(2**63)), keep_mouse=self.actions.uses_mouse)
        self.steps, self._controls, self._reward_terms = 0, Controls(), self.task.no_shares()
        self.metadata["render_fps"] = self.machine.frame_rate / self.options.frameskip
        return self.observe(), self.info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        reward, terminated, truncated = self.act(action)
        return self.observe(), reward, terminated, truncated, self.info()

    def act(self, action: Any) -> tuple[float, bool, bool]:
        """`step`, without the observation and the info."""
        steps, task, sticky = self._steps_so_far(), self.task, self.options.sticky
        wanted = self.actions.decode(action)
        if task.ended_by:
            self._reward_terms = task.no_shares()
            return 0.0, True, False
        self.steps = None  # an error in mid-step leaves nothing to go on with
        for _ in range(self.options.frameskip):
            if not (sticky and self.np_random.random() < sticky):
                self._controls = wanted
            self._controls.apply(self.machine)
            task.play_frame()
            if task.ended_by:
                break
        self._reward_terms = task.finish_step()
        self.steps = steps + 1
        terminated, limit = task.ended_by is not None, self.options.max_steps
        truncated = not terminated and limit is not None and self.steps >= limit
        return sum(self._reward_terms.values(), 0.0), terminated, truncated

    def _steps_so_far(self) -> int:
        if self.steps is None:
            raise Error(
                "No episode is under way: none has begun, or an error ended it. Call reset() first."
            )
        return self.steps

    def observe(self) -> Any:
        return self._observer.observe(self.machine, self.task.readings.values)

    def info(self) -> Info:
        # Always floats: Gymnasium's vector environments give a column the type of its first value.
        info: Info = {
            name: float(each) if type(each) is int else each
            for name, each in self.task.readings.values.items()
        }
        info["reward_terms"] = dict(self._reward_terms)
        if self.task.ended_by:
            info["ended_by"] = self.task.ended_by
        return info

    def render(self) -> Pixels | None:
        return self.machine.screen() if self.render_mode else None

    def snapshot(self) -> EnvSnapshot:
        return EnvSnapshot(
            self._task_identity,
            self._steps_so_far(),
            self.task.snapshot(),
            self._controls,
            copy.deepcopy(self.np_random),
            self.np_random_seed,
            dict(self._reward_terms),
        )

    def restore(self, snapshot: EnvSnapshot) -> tuple[Any, Info]:
        """Return the observation and the info that were the latest when the snapshot was taken."""
        if not isinstance(snapshot, EnvSnapshot):
            raise Error(
                f"restore() needs what an environment's snapshot() returns, not"
                f" {type(snapshot).__name__}."
            )
        if snapshot.task_identity != self._task_identity:
            raise Error(
                "The snapshot comes from another game, or one with other variables, rewards or"
                " endings."
            )
        self.task.restore(snapshot.task)
        self.steps, self._controls = snapshot.steps, snapshot.controls
        self._np_random, self._np_random_seed = copy.deepcopy(snapshot.generator), snapshot.seed
        self._reward_terms = dict(snapshot.reward_terms)
        return self.observe(), self.info()

    def close(self) -> None:
        self.machine.close()


def make(game: GameName, **options: Any) -> GameEnv:
    """Make an environment from an id, a folder with a `game.toml`, or a game's file.

    An option comes from the argument, else the manifest, else the default shown here.

    Options:
        frameskip=4: frames to a step.
        obs="pixels": or "variables", or "both".
        size=(84, 84), grayscale=True: of the picture; the size is (width, height).
        sticky=0.0: the chance that a frame keeps the previous frame's action.
        max_steps: after which an episode is truncated.
        state, scenario: the name of one in the manifest.
        actions: in place of the manifest's table of that name.
        reward_weights: new weights for reward terms, by name.
        reward_function: `f(before, after)` of the variables, added to the reward each frame.
        render_mode=None: or "rgb_array".
    """
    env = GameEnv(game, **options)
    env.spec = EnvSpec(
        env.manifest.id or "Flash/Game-v0", ENTRY_POINT, kwargs={"game": game, **options}
    )
    return env
