"""Play a manifest's scripts: the way through the menus, and the answers to prompts."""

from collections.abc import Iterator, Sequence
from typing import Self

from flashgym.errors import Error
from flashgym.machine import Machine
from flashgym.task.manifest import GameFile, Manifest, Step
from flashgym.task.readings import Readings


class ScriptPlayer:
    """The player of a manifest's scripts on one machine."""

    def __init__(self, manifest: Manifest, machine: Machine, readings: Readings) -> None:
        self._machine = machine
        self._readings = readings
        steps = [
            (f"{key}[{index}]", step)
            for key, script in manifest.scripts()
            for index, step in enumerate(script)
        ]
        self._conditions = {
            step.until: manifest.expression(step.until) for _, step in steps if step.until
        }
        for key, step in steps:
            try:
                machine.canonical_buttons(step.key or [])
            except Error as cause:
                raise Error(f"{key}.key: {cause}") from None

    @classmethod
    def plain(cls, machine: Machine) -> Self:
        """Return a player for scripts that belong to no manifest, and so have no `until` steps."""
        manifest = Manifest(game=GameFile(file=""))
        return cls(manifest, machine, Readings(manifest, machine))

    def run(self, script: Sequence[Step]) -> None:
        for _ in self.frames(script):
            self._machine.run_frame()

    def frames(self, script: Sequence[Step]) -> Iterator[None]:
        """Give the script's inputs, yielding whenever the caller has to run a frame."""
        machine = self._machine
        for step in script:
            if step.wait:
                yield from [None] * step.wait
            elif step.write:
                for path, value in step.write.items():
                    machine.write(path, value)
            elif step.until:
                yield from self._wait_until(step.until, step)
                continue
            elif step.drag:
                yield from self._drag(*step.drag, step.frames)
            elif kinds := step.given("scroll", "type", "choose"):
                getattr(machine, kinds[0])(getattr(step, kinds[0]))
                yield
            if place := step.point or step.click:
                machine.point(*place)
                yield
            if buttons := step.key or (step.click and ["MouseLeft"]):
                machine.hold(*buttons)
                yield from [None] * step.frames
                machine.hold()
                yield

    def _drag(self, x: float, y: float, to_x: float, to_y: float, frames: int) -> Iterator[None]:
        machine = self._machine
        machine.point(x, y)
        yield
        machine.hold("MouseLeft")
        for frame in range(frames + 1):
            machine.point(x + (to_x - x) * frame / frames, y + (to_y - y) * frame / frames)
            yield
        machine.hold()
        yield

    def _wait_until(self, text: str, step: Step) -> Iterator[None]:
        """Yield frames until a condition holds, tapping any key, down and up for equally long."""
        condition, budget = self._conditions[text], step.within
        for waited in range(budget + 1):
            self._readings.update()
            is_over = self._readings.holds(condition)
            if step.key:
                self._machine.hold(*([] if is_over or waited // step.frames % 2 else step.key))
            if is_over:
                return
            if waited < budget:
                yield
        raise Error(
            f"A script waited {budget} frames for {text!r} in vain:"
            f" {self._readings.explain(condition.names)}"
            " Check the steps before it, or raise `within`."
        )
