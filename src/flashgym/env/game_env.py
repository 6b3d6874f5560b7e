"""The Gymnasium environment: a machine plays, a task scores, and this joins them."""

import copy
import dataclasses
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from flashgym.env import ale
from flashgym.env.keywords import EnvOptions, with_keywords
from flashgym.env.observations import Observer
from flashgym.env.options import (
    RENDER_MODES,
    configure,
    named_start,
    usable_render_modes,
    warn_if_no_reward,
)
from flashgym.env.registration import ENTRY_POINT
from flashgym.env.replay.format import Replay
from flashgym.env.replay.playback import start_task
from flashgym.env.replay.recorder import RecordedMachine, Recorder, Recording
from flashgym.env.replay.states import find_state
from flashgym.errors import Error
from flashgym.library.games import GameName, find_game
from flashgym.machine import Machine, check_whole_number
from flashgym.task.action_sets import full_actions
from flashgym.task.actions import ActionMap, Controls
from flashgym.task.task import TaskState

if TYPE_CHECKING:
    from flashgym.display.window import Window

Info = dict[str, Any]


def draw_game_seed(generator: np.random.Generator) -> int:
    """Draw the seed of an episode's game from an environment's generator."""
    return int(generator.integers(2**63))


@dataclass(frozen=True)
class EnvSnapshot:
    """An environment at one moment. It can be pickled, and restored any number of times."""

    task_identity: str
    steps: int
    task: TaskState = field(repr=False)
    controls: Controls = field(repr=False)
    generator: np.random.Generator = field(repr=False)
    seed: int = field(repr=False)
    reward_terms: dict[str, float] = field(repr=False)
    recording: Recording | None = field(repr=False)


class GameEnv(gymnasium.Env[Any, Any]):
    """A game as a Gymnasium environment. `make` describes the arguments.

    A `Machine` plays the game, and the game's manifest defines the actions, rewards and endings.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 30}
    _spec: EnvSpec | None = None

    def __init__(self, game: GameName, **options: Unpack[EnvOptions]) -> None:
        found = find_game(game)
        self._recipe = found, options
        self.manifest = configure(found, options)
        """The game's manifest, with the options folded in."""
        warn_if_no_reward(found, self.manifest, options)
        self.name = found.name
        self.options = self.manifest.options
        self.render_mode = options.get("render_mode")
        self.observer = Observer(self.manifest)
        self.observation_space = self.observer.space

        record, state = options.get("record"), options.get("state")
        self._window: Window | None = None

        self.machine = dataclasses.replace(found, manifest=self.manifest).start(seed=0)
        """The `Machine` that plays the game."""
        try:
            self.after = None
            if state is not None and named_start(found.manifest, state) is None:
                self.after = find_state(state, self.machine, list(self.manifest.states))
                if (page := self.after.manifest.flash) != self.manifest.flash:
                    self.machine.close()  # a replay plays only on the page that it was made on
                    self.manifest = self.manifest.model_copy(update={"flash": page})
                    self.machine = dataclasses.replace(found, manifest=self.manifest).start(seed=0)
            if options.get("full_action_space"):  # only a machine knows a game's default actions
                full = full_actions(ActionMap(self.manifest.actions, self.machine))
                self.manifest = self.manifest.model_copy(update={"actions": full})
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
        self.ale = ale.AleInterface(self.task, self.observer)
        """`lives`, `getScreenRGB` and `getScreenGrayscale`, for wrappers written for ALE."""
        self._frameskip = self.options.frameskip  # where Gymnasium's AtariPreprocessing looks
        self.metadata = {
            **self.metadata,
            "render_modes": RENDER_MODES if self.render_mode == "human" else usable_render_modes(),
            "render_fps": self.machine.frame_rate / self.options.frameskip,
        }
        task = self.manifest.model_dump_json(include={"variables", "rewards", "end", "lua"})
        self._task_identity = hashlib.sha256(task.encode()).hexdigest()
        self._steps = 0
        self._controls = Controls()
        self._reward_terms = self.task.zero_rewards()

    @property
    def spec(self) -> EnvSpec | None:
        """How the environment was made. Its `max_episode_steps` is the option `max_steps`."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # Not in the registry: Gymnasium would add a TimeLimit, whose count no snapshot holds.
        self._spec = spec and dataclasses.replace(spec, max_episode_steps=self.options.max_steps)

    def get_action_meanings(self) -> list[str]:
        """Return a name for each action, such as `NOOP`, `UPLEFT` or `MOUSELEFT@40,25`.

        If an action has several parts, there is an item for each, such as `NOOP|LEFT|RIGHT`.
        """
        return ale.action_meanings(self.actions)

    def get_keys_to_action(self) -> dict[tuple[int, ...], Any]:
        """Return the action for each set of pygame's keys, as `gymnasium.utils.play` needs it.

        Raises:
            Error: The actions move the mouse, or the extra `play` is missing.
        """
        return ale.keys_to_action(self.actions, self.machine.buttons)

    @property
    def steps(self) -> int | None:
        """The steps taken in this episode, or None if no episode is under way."""
        return self._steps if self.task.is_intact else None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Begin an episode.

        Args:
            seed: Seeds the environment's generator, from which each episode's game gets its seed.
            options: Must be empty. Options belong to `make`.

        Returns:
            The first observation, and the info.

        Raises:
            Error: The manifest's start script does not lead into play.
        """
        if options:
            raise Error(f"reset() takes no options, but got {list(options)}. Give them to make().")
        super().reset(seed=None if seed is None else check_whole_number("seed", seed, minimum=0))
        if self._recorder:
            self._recorder.end()
        game_seed = draw_game_seed(self.np_random)
        self.task.begin(game_seed)
        if self._recorder:
            self._recorder.begin(game_seed)
        self._steps, self._controls, self._reward_terms = 0, Controls(), self.task.zero_rewards()
        self.metadata["render_fps"] = self.machine.frame_rate / self.options.frameskip
        if self.render_mode == "human":
            self.show()
        return self.observe(), self.info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Hold an action's buttons for `frameskip` frames, or until the episode ends.

        Args:
            action: An element of `action_space`.

        Returns:
            The observation, the reward, `terminated`, `truncated` and the info. The info has the
                manifest's variables, `reward_terms`, and `ended_by`, which is empty until the end.

        Raises:
            Error: The action is not in the action space, or no episode is under way.
            GameCrash: The game cannot go on. `reset` or `restore` revives it.
        """
        reward, terminated, truncated = self.act(action)
        return self.observe(), reward, terminated, truncated, self.info()

    def act(self, action: Any) -> tuple[float, bool, bool]:
        """Take a step without making the observation and the info, which is quicker.

        Returns:
            The reward, `terminated` and `truncated`.
        """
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
        """Take a step like `act`, with any buttons for each frame, in place of an action."""
        steps, task = self._steps_so_far(), self.task
        if task.ended_by:
            self._reward_terms = task.zero_rewards()
            return 0.0, True, False
        played = list(
            task.play_step(self._with_sticky_actions(frames) if self.options.sticky else frames)
        )
        self._reward_terms = task.finish_step()
        self._steps, self._controls = steps + 1, played[-1]
        if self._recorder:
            self._recorder.record_step(played)
        terminated, limit = task.ended_by is not None, self.options.max_steps
        truncated = not terminated and limit is not None and self._steps >= limit
        return sum(self._reward_terms.values(), 0.0), terminated, truncated

    def _with_sticky_actions(self, frames: list[Controls]) -> Iterator[Controls]:
        """Yield each frame's controls, repeating the previous frame's with the chance `sticky`."""
        controls = self._controls
        for wanted in frames:
            if self.np_random.random() >= self.options.sticky:
                controls = wanted
            yield controls

    def _steps_so_far(self) -> int:
        """Return the episode's step count, or raise `Error` if no episode is under way."""
        if not self.task.is_intact:
            raise Error(
                "No episode is under way: none has begun, or an error ended it. Call reset() first."
            )
        return self._steps

    def observe(self) -> Any:
        """Return the observation of the present moment."""
        return self.observer.observe(self.task.machine, self.task.readings.shown)

    def info(self) -> Info:
        """Return the info of the present moment."""
        # Always floats: Gymnasium's vector environments give a column the type of its first value.
        info: Info = {
            name: float(each) if type(each) is int else each
            for name, each in self.task.variables().items()
        }
        info["reward_terms"] = dict(self._reward_terms)
        info["ended_by"] = self.task.ended_by or ""
        return info

    def render(self) -> Any:
        """Return the screen at its native size if `render_mode` is `"rgb_array"`, or else None."""
        return self.machine.screen() if self.render_mode == "rgb_array" else None

    def window(self) -> "Window":
        """Return the window that shows the game, and open it if need be."""
        if self._window is None:
            from flashgym.display.window import Window

            self._window = Window(self.name, self.machine.size, self.machine.buttons)
        return self._window

    def show(self) -> None:
        """Show the screen in the window, waiting as long as keeps the game at its own pace."""
        self.window().show(self.machine.screen(), self.machine.frame_rate / self.options.frameskip)

    def replay(self) -> Replay:
        """Return the episode so far as a replay.

        Raises:
            Error: The environment was made without `record`, or has not been reset.
        """
        if not (self._recorder and self._recorder.recording):
            raise Error("Nothing is being recorded. Give record=True to make(), and call reset().")
        return self._recorder.replay()

    def save_episode(self) -> Path | None:
        """Write the episode into the folder given as `record`. Return its file, if there is one."""
        return self._recorder.save() if self._recorder else None

    def snapshot(self) -> EnvSnapshot:
        """Return the whole state of the episode, for `restore`. It can be pickled.

        Raises:
            Error: No episode is under way.
        """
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
        """Go back, or forward, to a snapshot.

        Args:
            snapshot: What `snapshot` returned, here or in another environment of the same task.

        Returns:
            The observation and the info of that moment.

        Raises:
            Error: The snapshot is of another game or task, or this environment records and the
                snapshot's did not.
        """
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
        """Return the state from which a copy or a pickle becomes a new, equal environment."""
        saved = None if self.steps is None else self.snapshot()
        return self._recipe, saved, self.spec, self.action_space, self._np_random

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        (found, options), saved, *rest = state
        GameEnv.__init__(self, found, **options)
        self.spec, self.action_space, self._np_random = rest
        if saved:
            self.restore(saved)

    def close(self) -> None:
        """Save any recording, close any window, and free the machine."""
        try:
            self.save_episode()
        finally:
            self._recorder = None
            self.machine.close()
            if self._window:
                self._window.close()
                self._window = None


@with_keywords(EnvOptions)
def make(game: GameName, **options: Unpack[EnvOptions]) -> GameEnv:
    """Make a Gymnasium environment of a game.

    Args:
        game: An id such as `"Flash/Juggle-v0"`, a folder with a `game.toml`, a manifest's file,
            or a game's file.
        **options: What the agent sees, does and is paid for. An option that is left out comes from
            the game's manifest, or else has its default.

    Returns:
        The environment. Call its `reset` before the first `step`.

    Raises:
        Error: The game cannot be found or read, or an option is wrong.

    Example:
        ```python
        env = flashgym.make("Flash/Juggle-v0", frameskip=2, size=(64, 48))
        observation, info = env.reset(seed=0)
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        ```
    """
    env = GameEnv(game, **options)
    env.spec = EnvSpec(
        env.manifest.id or "Flash/Game-v0", ENTRY_POINT, kwargs={"game": game, **options}
    )
    return env
