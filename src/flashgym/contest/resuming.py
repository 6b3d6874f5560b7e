"""Save each level of a contest run as it ends, so that an interruption costs one level at most."""

import hashlib
from pathlib import Path

from flashgym.contest.entry import Attempt, UnfinishedRun
from flashgym.contest.rules import Contest
from flashgym.contest.running import schedule
from flashgym.env.options import configure
from flashgym.errors import Error
from flashgym.library.games import find_game


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in parts)).hexdigest()


def _digest_rules(contest: Contest, split: str) -> str:
    """Return a hash of the rules, and of the manifests and game files of a split's levels."""
    parts = [contest.digest.encode(), repr(getattr(contest.rules, split)).encode()]
    for level in contest.levels(split):
        found = find_game(level.game)
        manifest = configure(found, {"scenario": level.scenario, "state": level.state})
        parts.append(manifest.model_dump_json().encode())
        parts += [found.path.read_bytes()] if manifest.has_file else []
    return _digest(*parts)


class ResumableRun:
    """The attempts of one run, kept in the file `path` until `finish`.

    If that file is there, the run goes on from it. It must come from the same rules and, unless
    `with_any_agent`, from the same code: the agent's file, and the Python files beside it.
    """

    def __init__(
        self, path: Path, contest: Contest, split: str, agent: Path, with_any_agent: bool
    ) -> None:
        self.path = path
        self._order = [(level.name, seed) for level, seed in schedule(contest, split)]
        code = (each.read_bytes() for each in [agent, *sorted(agent.parent.glob("*.py"))])
        self._run = UnfinishedRun(rules=_digest_rules(contest, split), agent=_digest(*code))
        self.attempts: list[Attempt] = []
        if not path.exists():
            return
        earlier = UnfinishedRun.load(path)
        if earlier.rules != self._run.rules:
            raise Error(f"{path} holds levels played under other rules. Delete it to start again.")
        if earlier.agent != self._run.agent and not with_any_agent:
            raise Error(
                f"{path} holds levels played before the agent's code was changed."
                " Keep them with --resume, or delete it to start again."
            )
        self.attempts = earlier.attempts

    def add(self, attempt: Attempt) -> None:
        """Add an attempt, and update the file.

        An attempt whose agent crashed or hung is not saved, since whatever interrupts the run may
        have caused that.
        """
        self.attempts = sorted(
            [*self.attempts, attempt], key=lambda each: self._order.index((each.level, each.seed))
        )
        if kept := [each for each in self.attempts if not each.has_failed]:
            self._run.model_copy(update={"attempts": kept}).save(self.path)

    def finish(self) -> None:
        """Delete the file, since the run is complete."""
        self.path.unlink(missing_ok=True)
