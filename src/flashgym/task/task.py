"""A manifest at work on a machine: starting episodes, and scoring them frame by frame."""

import copy
import math
import numbers
import weakref
from collections.abc import Callable
from typing import Any, TypeAlias

from flashgym.errors import Error
from flashgym.machine import Machine, Snapshot
from flashgym.task.actions import ActionMap
from flashgym.task.expression import Values
from flashgym.task.manifest import Actions, Manifest, Prompt, Start, Step
from flashgym.task.readings import Readings
from flashgym.task.rewards import make_term
from flashgym.task.script import ScriptPlayer

RewardFunction: TypeAlias = Callable[[Values, Values], float]
FUNCTION_TERM = "function"


_snapshots: weakref.WeakValueDictionary[tuple[str, str], Snapshot] = weakref.WeakValueDictionary()


def _shared(key: tuple[str, str], take: Callable[[], Snapshot]) -> Snapshot:
    """One snapshot serves all the tasks in this process that start the same way."""
    snapshot = _snapshots[key] = _snapshots.get(key) or take()
    return snapshot


class Task:
    def __init__(
        self,
        manifest: Manifest,
        machine: Machine,
        start: Start,
        reward_function: RewardFunction | None = None,
        origin: str = "",
    ) -> None:
        """The machine must be fresh, with the seed 0, or else in the one state named `origin`."""
        self.machine = machine
        self.readings = Readings(manifest.variables, machine)
        self.ended_by: str | None = None
        self._player = ScriptPlayer(manifest, machine, self.readings)
        self.actions = ActionMap(manifest.actions or Actions(**machine.default_actions), machine)
        self._reward_function = reward_function
        self._terms = {
            name: make_term(reward, manifest) for name, reward in manifest.rewards.items()
        }
        self._step_terms = [
            (name, term) for name, term in self._terms.items() if term.reward.kind == "step"
        ]
        self._frame_terms = [
            (name, term) for name, term in self._terms.items() if term.reward.kind != "step"
        ]
        self._endings = {name: manifest.expression(text) for name, text in manifest.end.items()}
        self._scenes = {name: manifest.expression(text) for name, text in manifest.scenes.items()}
        self._prompts = [(manifest.expression(prompt.when), prompt) for prompt in manifest.prompts]
        self._term_names = [*self._terms, *([FUNCTION_TERM] if reward_function else [])]
        # Only the variables that can pay, end or interrupt a step need be read after every frame.
        needed = set().union(
            *(term.names for _, term in self._frame_terms),
            *(condition.names for condition in self._endings.values()),
            *(condition.names for condition, _ in self._prompts),
        )
        self.each_frame = self.readings
        if not reward_function and len(needed) < len(manifest.variables):
            self.each_frame = Readings(
                {name: manifest.variables[name] for name in sorted(needed)}, machine
            )
        in_scenes = sorted(set().union(*(each.names for each in self._scenes.values())))
        self._scene_readings = Readings(
            {name: manifest.variables[name] for name in in_scenes}, machine
        )
        self._scored: Values = {}
        self._shares = self.no_shares()

        # What comes before the seed is the same in every episode, so it is played only once.
        seeded_at = next((i for i, step in enumerate(start.script) if step.seed), len(start.script))
        self._before_seed, self._from_seed = start.script[:seeded_at], start.script[seeded_at:]
        self._origin_key = machine.identity, repr((origin, self._before_seed, manifest.variables))
        self._origin = _shared((machine.identity, origin), machine.snapshot)

    def no_shares(self) -> dict[str, float]:
        return dict.fromkeys(self._term_names, 0.0)

    def _play_up_to_seed(self) -> Snapshot:
        self.machine.restore(self._origin)
        self._player.run(self._before_seed)
        self.machine.tidy()
        return self.machine.snapshot()

    def begin(self, seed: int) -> None:
        machine = self.machine
        if self._before_seed:
            self._origin, self._before_seed = _shared(self._origin_key, self._play_up_to_seed), []
        machine.restore(self._origin)
        machine.reseed(seed)
        if self._from_seed and isinstance(generator := self._from_seed[0].seed, str):
            machine.write(generator, seed % (2**31 - 2) + 1)
        self._player.run(self._from_seed)
        if not self.actions.uses_mouse:
            machine.leave()  # or it would go on lighting up whatever passes under it

        self._take_stock(ended_by=None)
        for term in self._terms.values():
            term.begin(self.readings.values)
        for name, condition in self._endings.items():
            if condition(self._scored):
                raise Error(
                    f"The episode is over before it starts, by end.{name}:"
                    f" {self.readings.explain(condition.names)}"
                    " Make the start script go on until the game is in play."
                )

    def _take_stock(self, ended_by: str | None) -> None:
        self.readings.update()
        self.readings.require_all()
        self.each_frame.update()
        self._scored, self.ended_by, self._shares = (
            self.each_frame.values,
            ended_by,
            self.no_shares(),
        )

    def play_frame(self) -> None:
        """Run and score a frame, and any that it takes to answer a prompt."""
        self._score_frame()
        for condition, prompt in self._prompts:
            if not self.ended_by and condition(self._scored):
                self._answer(condition, prompt)

    def _score_frame(self) -> None:
        readings, previous = self.each_frame, self._scored
        self.machine.run_frame()
        readings.update()
        self._scored = readings.values
        changed = self._scored is not previous
        if changed:
            readings.require_all()
            self.ended_by = next(
                (name for name, ends in self._endings.items() if ends(self._scored)), None
            )
        for name, term in self._frame_terms:
            if changed or term.every_frame:
                self._shares[name] += term.pay(readings)
        if self._reward_function:
            reward = self._reward_function(dict(previous), dict(self._scored))
            if not (isinstance(reward, numbers.Real) and math.isfinite(reward)):
                raise Error(f"The reward function must return a finite number, not {reward!r}.")
            self._shares[FUNCTION_TERM] += float(reward)

    def _answer(self, condition: Callable[[Values], Any], prompt: Prompt) -> None:
        deadline = self.machine.frames + prompt.within
        self.machine.hold()
        while condition(self._scored):
            if self.machine.frames >= deadline:
                raise Error(
                    f"The prompt {prompt.when!r} is still there after {prompt.within} frames."
                    " Check its script, or raise its `within`."
                )
            for _ in self._player.frames([*prompt.script, Step(wait=1)]):
                self._score_frame()
                if self.ended_by:
                    return

    def finish_step(self) -> dict[str, float]:
        """Return each term's share of what has been earned since the last step."""
        if self.readings is not self.each_frame:
            self.readings.update()
            self.readings.require_all()
        for name, term in self._step_terms:
            self._shares[name] += term.pay(self.readings)
        shares, self._shares = self._shares, self.no_shares()
        return shares

    def scene(self) -> str | None:
        self._scene_readings.update()
        return next(
            (name for name, each in self._scenes.items() if self._scene_readings.holds(each)), None
        )

    def snapshot(self) -> tuple[Snapshot, dict[str, Any], str | None]:
        memories = {name: copy.copy(term.memory) for name, term in self._terms.items()}
        return self.machine.snapshot(), memories, self.ended_by

    def restore(self, state: tuple[Snapshot, dict[str, Any], str | None]) -> None:
        machine, memories, ended_by = state
        self.machine.restore(machine)
        for name, term in self._terms.items():
            term.memory = copy.copy(memories[name])
        self._take_stock(ended_by)
