"""Keep what a replay needs while an episode is played."""

import itertools
from dataclasses import dataclass, field

from flashgym.env.replay import FORMAT, Replay, step_checksum
from flashgym.task.actions import Controls
from flashgym.task.manifest import Manifest
from flashgym.task.task import Task


@dataclass
class Recording:
    manifest: Manifest
    after: Replay | None
    seed: int
    frames: list[Controls] = field(default_factory=list)
    checksums: list[int] = field(default_factory=list)

    def note_step(self, task: Task) -> None:
        self.checksums.append(step_checksum(task))

    def copy(self) -> "Recording":
        return Recording(self.manifest, self.after, self.seed, self.frames[:], self.checksums[:])

    def to_replay(self, name: str, task: Task, is_intact: bool) -> Replay:
        """A game that has crashed is not intact: its replay ends with the last whole step."""
        return Replay(
            format=FORMAT,
            name=name,
            sha256=task.machine.sha256,
            engine=task.machine.engine,
            manifest=self.manifest,
            after=self.after,
            seed=self.seed,
            inputs=[
                (sum(1 for _ in run), sorted(controls.buttons), controls.pointer)
                for controls, run in itertools.groupby(self.frames)
            ],
            checksums=self.checksums,
            last_checksum=task.machine.checksum() if is_intact else None,
        )
