"""The task, which starts a manifest's episodes on a machine and scores them frame by frame."""

import contextlib
import copy
import hashlib
import itertools
import math
import numbers
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

from flashgym.errors import Error
from flashgym.machine import Machine, Snapshot
from flashgym.task.actions import ActionMap, Controls
from flashgym.task.expression import CHANGE, Values
from flashgym.task.manifest import Manifest, Prompt, Start, Step
from flashgym.task.readings import Readings
from flashgym.task.rewards import make_term
from flashgym.task.script import ScriptPlayer
from flashgym.task.state_files import unpack_state

RewardFunction: TypeAlias = Callable[[Values, Values], float]
FUNCTION_TERM = "function"


_snapshots: weakref.WeakValueDictionary[tuple[str, str], Snapshot] = weakref.WeakValueDictionary()


def _cached_snapshot(machine: Machine, recipe: str, take: Callable[[], Snapshot]) -> Snapshot:
    """Return the snapshot cached for this game and `recipe`, or else cache the one from `take`.

    One snapshot serves all the tasks in this process that start the same game the same way.
    """
    key = machine.identity, recipe
    with contextlib.suppress(KeyError, Error):  # the latter if this game has other side files
        machine.check_snapshot(snapshot := _snapshots[key])
        return snapshot
    snapshot = _snapshots[key] = take()
    return snapshot


def _with_changes(values: Any, before: Any, names: set[str]) -> Any:
    """Return the values with an entry `change(name)` added for each of `names`."""
    if not names:
        return values
    return values | {f"{CHANGE}({name})": values[name] - before[name] for name in names}


class TaskState(NamedTuple):
    """A task at one moment."""

    machine: Snapshot
    memories: dict[str, Any]  # of the reward terms
    scripts: list[Any]
    ended_by: str | None
    scored: Values  # the variables that were last paid for


class Task:
    """A manifest's task on one machine: it starts episodes, plays steps and scores them.

    The machine must be fresh, with the seed 0, or else in the one state that `origin` names.
    """

    def __init__(
        self,
        manifest: Manifest,
        machine: Machine,
        start: Start,
        reward_function: RewardFunction | None = None,
        origin: str = "",
    ) -> None:
        self.machine = machine
        self.readings = Readings(manifest, machine)
        self.ended_by: str | None = None
        self.is_intact = False
        """Whether the game is between two steps: an episode has begun, and no error has cut a step
        short."""
        self._player = ScriptPlayer(manifest, machine, self.readings)
        self.actions = ActionMap(manifest.actions, machine)
        self._reward_function = reward_function
        self._terms = {
            name: make_term(reward, manifest)
            for name, reward in manifest.rewards.items()
            if reward.kind != "script"
        }
        self._script_terms = {
            name: each.weight for name, each in manifest.rewards.items() if each.kind == "script"
        }
        self._scripts = None
        if manifest.lua:
            from flashgym.task.retro.lua import LuaScripts

            self._scripts = LuaScripts(manifest, machine, self.readings)
        has_rules = manifest.rewards or manifest.end or manifest.prompts or manifest.lua
        self.scores_frames = manifest.options.score_each == "frame" and bool(
            has_rules or reward_function
        )
        """Whether each frame is scored. If not, `finish_step` scores a step's frames together."""
        self._step_terms = [
            (name, term) for name, term in self._terms.items() if term.reward.kind == "step"
        ]
        self._frame_terms = [
            (name, term) for name, term in self._terms.items() if term.reward.kind != "step"
        ]
        self._endings = {name: manifest.expression(text) for name, text in manifest.end.items()}
        self._scenes = {name: manifest.expression(text) for name, text in manifest.scenes.items()}
        self._prompts = [(manifest.expression(prompt.when), prompt) for prompt in manifest.prompts]
        self._term_names = [*manifest.rewards, *([FUNCTION_TERM] if reward_function else [])]
        # Only the variables that can pay, end or interrupt a step need be read after every frame.
        needed = set().union(
            *(term.names for _, term in self._frame_terms),
            *(condition.names for condition in self._endings.values()),
            *(condition.names for condition, _ in self._prompts),
        )
        needs_all = reward_function or self._scripts or not self.scores_frames
        self.frame_readings = self.readings
        if not needs_all and len(needed) < len(manifest.variables):
            self.frame_readings = Readings(manifest, machine, needed)
        in_scenes = set().union(*(each.names for each in self._scenes.values()))
        self._scene_readings = Readings(manifest, machine, in_scenes)
        self._frame_changes = set().union(
            *(term.changes for _, term in self._frame_terms),
            *(condition.changes for condition in self._endings.values()),
        )
        self._step_changes = set().union(*(term.changes for _, term in self._step_terms))
        self._scored: Values = {}
        self._values_at_step_start: Values = {}
        self._scored_frame = 0
        self._pending_rewards = self.zero_rewards()

        # What comes before the seed is the same in every episode, so it is played only once.
        seeded_at = next((i for i, step in enumerate(start.script) if step.seed), len(start.script))
        self._before_seed, self._from_seed = start.script[:seeded_at], start.script[seeded_at:]
        self._saved = start.saved
        self._is_prepared = not (self._before_seed or start.saved)
        recipe = origin, start.saved, self._before_seed, manifest.variables, machine.symbols
        self._origin_key = hashlib.sha256(repr(recipe).encode()).hexdigest()
        self._origin = _cached_snapshot(machine, origin, machine.snapshot)

    def zero_rewards(self) -> dict[str, float]:
        """Return a reward of 0 for each term, by name."""
        return dict.fromkeys(self._term_names, 0.0)

    def _play_up_to_seed(self) -> Snapshot:
        """Play the part of the start that comes before its seed step, and return a snapshot."""
        self.machine.restore(self._origin)
        if self._saved:
            self.machine.load_state(unpack_state(self._saved))
        self._player.run(self._before_seed)
        self.machine.tidy()
        return self.machine.snapshot()

    def begin(self, seed: int) -> None:
        """Start an episode: restore the start state, seed the game, and run the start script."""
        machine, self.is_intact = self.machine, False
        if not self._is_prepared:
            self._origin = _cached_snapshot(machine, self._origin_key, self._play_up_to_seed)
            self._is_prepared = True
        machine.restore(self._origin)
        machine.reseed(seed)
        if self._from_seed and isinstance(generator := self._from_seed[0].seed, str):
            machine.write_seed(generator, seed)
        self._player.run(self._from_seed)
        if not self.actions.uses_mouse:
            machine.leave()  # or it would go on lighting up whatever passes under it

        self._reset_baseline(ended_by=None)
        if self._scripts:
            self._scripts.begin(seed)
            self._reset_baseline(ended_by=None)
        values = self.readings.values
        values = _with_changes(values, values, self._frame_changes | self._step_changes)
        for term in self._terms.values():
            term.begin(values)
        for name, condition in self._endings.items():
            if not condition.changes and condition(values):
                raise Error(
                    f"The episode is over before it starts, by end.{name}:"
                    f" {self.readings.explain(condition.names)}"
                    " Make the start script go on until the game is in play."
                )
        if self._scripts:
            self._scripts.score_frame()  # as in Gym Retro, where its result is not used either
        self.is_intact = True

    def _reset_baseline(self, ended_by: str | None) -> None:
        """Read all variables as the baseline for scoring, and clear the pending rewards."""
        self.readings.update()
        self.readings.require_all()
        self.frame_readings.update()
        self._scored, self._values_at_step_start = self.frame_readings.values, self.readings.values
        self.ended_by, self._pending_rewards = ended_by, self.zero_rewards()
        self._scored_frame = self.machine.frames

    def play_step(self, frames: Iterable[Controls], watched: bool = False) -> Iterator[Controls]:
        """Play the frames of one step, up to any that ends the episode, and yield those played.

        With `watched`, each is yielded as soon as it has run, and its picture can be looked at.
        `finish_step` must follow.
        """
        machine, self.is_intact = self.machine, False
        if not (self.scores_frames or watched):
            frames = list(frames)
            end = machine.frames + len(frames)
            for controls, run in itertools.groupby(frames):
                controls.apply(machine)
                count = len(list(run))
                (machine.advance if machine.frames + count == end else machine.advance_unseen)(
                    count
                )
            yield from frames
            return
        for controls in frames:
            controls.apply(machine)
            machine.run_frame()
            if self.scores_frames:
                self._score_and_answer()
            yield controls
            if self.ended_by:
                return

    def _score_and_answer(self) -> None:
        """Score the latest frames, then run the script of each prompt whose condition holds."""
        self._score()
        for condition, prompt in self._prompts:
            if not self.ended_by and condition(self._scored):
                self._answer_prompt(condition, prompt)

    def _score(self) -> None:
        """Add up the rewards earned since the last call, and check the endings."""
        readings, previous = self.frame_readings, self._scored
        frames, self._scored_frame = self.machine.frames - self._scored_frame, self.machine.frames
        readings.update()
        values = self._scored = readings.values
        changed = values is not previous or bool(self._frame_changes)
        if changed:
            readings.require_all()
            values = _with_changes(values, previous, self._frame_changes)
            self.ended_by = next(
                (name for name, ends in self._endings.items() if ends(values)), None
            )
        for name, term in self._frame_terms:
            if term.every_frame:
                self._pending_rewards[name] += term.pay(values, readings.absent) * (
                    1 if term.changes else frames
                )
            elif changed:
                self._pending_rewards[name] += term.pay(values, readings.absent)
        if self._scripts:
            is_done, earned = self._scripts.score_frame()
            self.ended_by = self.ended_by or ("script" if is_done else None)
            for name, weight in self._script_terms.items():
                self._pending_rewards[name] += weight * earned
        if self._reward_function:
            reward = self._reward_function(dict(previous), dict(self._scored))
            if not (isinstance(reward, numbers.Real) and math.isfinite(reward)):
                raise Error(f"The reward function must return a finite number, not {reward!r}.")
            self._pending_rewards[FUNCTION_TERM] += float(reward)

    def _answer_prompt(self, condition: Callable[[Values], Any], prompt: Prompt) -> None:
        """Repeat a prompt's script, scoring its frames, until its condition no longer holds."""
        deadline = self.machine.frames + prompt.within
        self.machine.hold()
        while condition(self._scored):
            if self.machine.frames >= deadline:
                raise Error(
                    f"The prompt {prompt.when!r} is still there after {prompt.within} frames."
                    " Check its script, or raise its `within`."
                )
            for _ in self._player.frames([*prompt.script, Step(wait=1)]):
                self.machine.run_frame()
                self._score()
                if self.ended_by:
                    return

    def finish_step(self) -> dict[str, float]:
        """Return each term's share of what has been earned since the last step."""
        if not self.scores_frames:
            self._score_and_answer()
        readings = self.readings
        if readings is not self.frame_readings:
            readings.update()
            readings.require_all()
        values = _with_changes(readings.values, self._values_at_step_start, self._step_changes)
        self._values_at_step_start = readings.values
        for name, term in self._step_terms:
            self._pending_rewards[name] += term.pay(values, readings.absent)
        shares, self._pending_rewards, self.is_intact = (
            self._pending_rewards,
            self.zero_rewards(),
            True,
        )
        return shares

    def variables(self) -> Values:
        """Return the variables for `info`: the manifest's, and any that Lua scripts have added."""
        shown = self.readings.shown
        return self._scripts.variables() | shown if self._scripts else shown

    def scene(self) -> str | None:
        """Return the name of the first scene whose condition holds, or None."""
        self._scene_readings.update()
        return next(
            (name for name, each in self._scenes.items() if self._scene_readings.holds(each)), None
        )

    def snapshot(self) -> TaskState:
        memories = {name: copy.copy(term.memory) for name, term in self._terms.items()}
        scripts = self._scripts.snapshot() if self._scripts else []
        return TaskState(self.machine.snapshot(), memories, scripts, self.ended_by, self._scored)

    def restore(self, state: TaskState) -> None:
        machine, memories, scripts, ended_by, scored = state
        self.machine.check_snapshot(machine)
        self.is_intact = False
        self.machine.restore(machine)
        for name, term in self._terms.items():
            term.memory = copy.copy(memories[name])
        self._reset_baseline(ended_by)
        if self._scripts:
            self._scripts.restore(scripts)
            self._scored = scored  # what a script has written since is paid in the next frame
        self.is_intact = True
