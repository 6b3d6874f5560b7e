"""The Gymnasium environment: a machine plays, a task scores, and this joins them."""

import copy
import dataclasses
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from flashgym.env.observations import Observer
from flashgym.env.options import (
    RENDER_MODES,
    configure,
    named_start,
    usable_render_modes,
    warn_if_unpaid,
)
from flashgym.env.registration import ENTRY_POINT
from flashgym.env.replay.format import Replay
from flashgym.env.replay.playback import start_task
from flashgym.env.replay.recorder import RecordedMachine, Recorder, Recording
from flashgym.env.replay.states import find_state
from flashgym.errors import Error
from flashgym.library.games import GameName, find_game
from flashgym.machine import Machine, check_whole_number
from flashgym.task.actions import Controls

if TYPE_CHECKING:
    from flashgym.display.window import Window

Info = dict[str, Any]


def draw_game_seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**63))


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
    recording: Recording | None = field(repr=False)


class GameEnv(gymnasium.Env[Any, Any]):
    """See `flashgym.make`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 30}

    def __init__(self, game: GameName, **options: Any) -> None:
        found = find_game(game)
        self._recipe = found, options
        self.manifest = configure(found, options)
        warn_if_unpaid(found, self.manifest, options)
        self.name = found.name
        self.options = self.manifest.options
        self.render_mode = options.get("render_mode")
        self.observer = Observer(self.manifest)
        self.observation_space = self.observer.space

        record, state = options.get("record"), options.get("state")
        self._window: Window | None = None

        self.machine = dataclasses.replace(found, manifest=self.manifest).start(seed=0)
        try:
            self.after = None
            if state is not None and named_start(found.manifest, state) is None:
                self.after = find_state(state, self.machine, list(self.manifest.states))
            function = options.get("reward_function")
            self.task = start_task(
                self.manifest, self.machine, self.after, reward_function=function
            )
            self.task.actions.check_frameskip(self.options.frameskip)
        except Error as cause:
            self.machine.close()
            raise type(cause)(f"{self.name}: {cause}") from None
        self._recorder = None
        if record:
            folder = None if record is True else Path(record).expanduser().absolute()
            self._recorder = Recorder(self.task, self.manifest, self.after, folder)
            self.machine = cast(Machine, RecordedMachine(self.machine, self._recorder))
        self.actions = self.task.actions
        self.action_space = self.actions.space
        self.metadata = {
            **self.metadata,
            "render_modes": RENDER_MODES if self.render_mode == "human" else usable_render_modes(),
            "render_fps": self.machine.frame_rate / self.options.frameskip,
        }
        task = self.manifest.model_dump_json(include={"variables", "rewards", "end", "lua"})
        self._task_identity = hashlib.sha256(task.encode()).hexdigest()
        self._steps = 0
        self._controls = Controls()
        self._reward_terms = self.task.no_shares()

    @property
    def steps(self) -> int | None:
        """Taken in this episode; None while there is no episode to go on with."""
        return self._steps if self.task.is_intact else None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        if options:
            raise Error(f"reset() takes no options, but got {list(options)}. Give them to make().")
        super().reset(seed=None if seed is None else check_whole_number("seed", seed, minimum=0))
        if self._recorder:
            self._recorder.end()
        game_seed = draw_game_seed(self.np_random)
        self.task.begin(game_seed)
        if self._recorder:
            self._recorder.begin(game_seed)
        self._steps, self._controls, self._reward_terms = 0, Controls(), self.task.no_shares()
        self.metadata["render_fps"] = self.machine.frame_rate / self.options.frameskip
        if self.render_mode == "human":
            self.show()
        return self.observe(), self.info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        reward, terminated, truncated = self.act(action)
        return self.observe(), reward, terminated, truncated, self.info()

    def act(self, action: Any) -> tuple[float, bool, bool]:
        """`step`, without the observation and the info."""
        self._steps_so_far()
        reward, terminated, truncated = self.control(
            self.actions.spread(self.actions.decode(action), self.options.frameskip)
        )
        if terminated or self._steps == self.options.max_steps:  # it may go on after truncation
            self.save_episode()
        if self.render_mode == "human":
            self.window().read_controls()  # a window that is never asked seems to hang
            self.show()
        return reward, terminated, truncated

    def control(self, frames: list[Controls]) -> tuple[float, bool, bool]:
        """Take a step with any buttons for each frame, whether or not an action stands for them."""
        steps, task = self._steps_so_far(), self.task
        if task.ended_by:
            self._reward_terms = task.no_shares()
            return 0.0, True, False
        played = list(
            task.play_step(self._with_sticking(frames) if self.options.sticky else frames)
        )
        self._reward_terms = task.finish_step()
        self._steps, self._controls = steps + 1, played[-1]
        if self._recorder:
            self._recorder.note_step(played)
        terminated, limit = task.ended_by is not None, self.options.max_steps
        truncated = not terminated and limit is not None and self._steps >= limit
        return sum(self._reward_terms.values(), 0.0), terminated, truncated

    def _with_sticking(self, frames: list[Controls]) -> Iterator[Controls]:
        controls = self._controls
        for wanted in frames:
            if self.np_random.random() >= self.options.sticky:
                controls = wanted
            yield controls

    def _steps_so_far(self) -> int:
        if not self.task.is_intact:
            raise Error(
                "No episode is under way: none has begun, or an error ended it. Call reset() first."
            )
        return self._steps

    def observe(self) -> Any:
        return self.observer.observe(self.task.machine, self.task.readings.shown)

    def info(self) -> Info:
        # Always floats: Gymnasium's vector environments give a column the type of its first value.
        info: Info = {
            name: float(each) if type(each) is int else each
            for name, each in self.task.variables().items()
        }
        info["reward_terms"] = dict(self._reward_terms)
        if self.task.ended_by:
            info["ended_by"] = self.task.ended_by
        return info

    def render(self) -> Any:
        return self.machine.screen() if self.render_mode == "rgb_array" else None

    def window(self) -> "Window":
        if self._window is None:
            from flashgym.display.window import Window

            self._window = Window(self.name, self.machine.size, self.machine.buttons)
        return self._window

    def show(self) -> None:
        self.window().show(self.machine.screen(), self.machine.frame_rate / self.options.frameskip)

    def replay(self) -> Replay:
        """The episode so far. The environment must have been made with `record`."""
        if not (self._recorder and self._recorder.recording):
            raise Error("Nothing is being recorded. Give record=True to make(), and call reset().")
        return self._recorder.replay()

    def save_episode(self) -> Path | None:
        """Write the episode into the folder given as `record`, and return its file."""
        return self._recorder.save() if self._recorder else None

    def snapshot(self) -> EnvSnapshot:
        recording = self._recorder.recording if self._recorder else None
        return EnvSnapshot(
            self._task_identity,
            self._steps_so_far(),
            self.task.snapshot(),
            self._controls,
            copy.deepcopy(self.np_random),
            self.np_random_seed,
            dict(self._reward_terms),
            recording and recording.copy(),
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
        if self._recorder:
            self._recorder.restore(snapshot.recording, lambda: self.task.restore(snapshot.task))
        else:
            self.task.restore(snapshot.task)
        self._steps, self._controls = snapshot.steps, snapshot.controls
        self._np_random, self._np_random_seed = copy.deepcopy(snapshot.generator), snapshot.seed
        self._reward_terms = dict(snapshot.reward_terms)
        return self.observe(), self.info()

    def __getstate__(self) -> tuple[Any, ...]:
        """A copy, or a pickle, is a new environment at the same moment."""
        saved = None if self.steps is None else self.snapshot()
        return self._recipe, saved, self.spec, self.action_space, self._np_random

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        (found, options), saved, *rest = state
        GameEnv.__init__(self, found, **options)
        self.spec, self.action_space, self._np_random = rest
        if saved:
            self.restore(saved)

    def close(self) -> None:
        try:
            self.save_episode()
        finally:
            self._recorder = None
            self.machine.close()
            if self._window:
                self._window.close()
                self._window = None


def make(game: GameName, **options: Any) -> GameEnv:
    """Make an environment from an id, a folder with a `game.toml`, or a game's file.

    An option comes from the argument, else the manifest, else the default shown here.

    Options:
        frameskip=4: frames to a step.
        obs="pixels": or "variables", or "both".
        size=(84, 84), grayscale=True: of the picture; the size is (width, height).
        sticky=0.0: the chance that a frame keeps the previous frame's action.
        max_steps: after which an episode is truncated.
        crop: (x, y, width, height) of the screen, before it is scaled.
        score_each="frame": or "step", which is quicker and misses what happens in between.
        idle_frames=30: a console's seed lets up to so many frames pass at the start.
        sound_chip=True: False makes a Game Boy quicker, and may change how its game runs.
        state: the name of a start state, a replay to start at the end of, or a .state file.
        scenario: the name of one of the game's, or a Gym Retro scenario's .json file.
        use_restricted_actions: Gym Retro's "filtered", "discrete", "multi_discrete" or "all".
        actions: in place of the manifest's table of that name.
        map_size, roughness, view_radius, move_reward_scale, heightmap: of the Voxel games.
        reward_weights: new weights for reward terms, by name.
        reward_function: `f(before, after)` of the variables, added to the reward each frame.
        render_mode=None: or "rgb_array", or "human" for a window.
        record=False: True keeps each episode for `replay()`; a folder also gets it as a file.
    """
    env = GameEnv(game, **options)
    env.spec = EnvSpec(
        env.manifest.id or "Flash/Game-v0", ENTRY_POINT, kwargs={"game": game, **options}
    )
    return env
