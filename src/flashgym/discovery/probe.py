"""Work out, with no manifest, how a game is started, played and scored."""

import contextlib
import time
from dataclasses import dataclass, field
from typing import Any

from flashgym.discovery.controls import ControlTests, Response
from flashgym.discovery.menus import MenuSearch, Screen
from flashgym.discovery.scores import Guesses, ScoreSearch
from flashgym.discovery.trials import OutOfTime, Trials, difference
from flashgym.errors import GameCrash, VariableError
from flashgym.machine import Machine, Pixels, Value
from flashgym.task.manifest import Step

# Shares of the time, by when each part must be over.
_MENUS, _CONTROLS, _SEEDS = 0.65, 0.75, 0.85
_MAX_GENERATORS = 4


@dataclass
class Findings:
    """What the probe has found out about a game: its start script, controls and variables."""

    script: list[Step]
    picture: Pixels
    response: Response
    guesses: Guesses = field(default_factory=Guesses)
    has_chance: bool | None = None
    frames_per_second: float = 0
    problems: list[str] = field(default_factory=list)
    remedy: dict[str, Any] = field(default_factory=dict)  # the change to `[flash]` that it needs


def probe(machine: Machine, seconds: float) -> Findings:
    """Find a game's way into play, controls and score, in about `seconds` of processor time.

    The machine must be fresh, with the seed 0.
    """
    trials, started, fresh = Trials(machine), time.process_time(), machine.snapshot()
    trials.look()  # the first picture in a process loads the drawing code
    trials.deadline = started + _MENUS * seconds
    screen = MenuSearch(trials).run()
    machine.restore(screen.snapshot)
    findings = Findings(screen.script, machine.screen(), Response(screen.in_play))
    findings.frames_per_second = _speed(machine)

    trials.deadline = started + _CONTROLS * seconds + 0.05 * seconds
    with contextlib.suppress(OutOfTime, GameCrash):
        findings.response = ControlTests(trials, screen.snapshot).survey(screen.in_play)
    trials.deadline = max(started + _SEEDS * seconds, time.process_time() + 0.05 * seconds)
    with contextlib.suppress(OutOfTime, GameCrash):
        machine.restore(fresh)
        _place_seed(trials, screen, findings)
    trials.deadline = max(started + seconds, time.process_time() + 0.1 * seconds)
    if screen.in_play:
        findings.guesses = ScoreSearch(trials, screen.snapshot, findings.response).run()
    findings.problems = machine.problems
    return findings


def _speed(machine: Machine) -> float:
    """Measure the frames per second with a picture every fourth frame. Return 0 on a crash."""
    started, first = time.process_time(), machine.frames
    with contextlib.suppress(GameCrash):
        while (seconds := time.process_time() - started) < 0.2:
            machine.advance(4)
            machine.screen((84, 84), grayscale=True)
        return (machine.frames - first) / seconds
    return 0


def _place_seed(trials: Trials, screen: Screen, findings: Findings) -> None:
    """Add a seed step to the findings' script, and record whether the seed changes the game.

    A game may lay out its level as it starts, so the seed goes before the last input.
    """
    script, machine = screen.script, trials.machine
    last_input = max((index for index, step in enumerate(script) if not step.wait), default=0)
    trials.play(*script[:last_input])
    before = machine.snapshot()

    def matters(generator: str | None) -> bool:
        pictures = []
        for seed in (12345, 98765):
            machine.restore(before)
            machine.reseed(seed)
            if generator:
                machine.write(generator, seed)
            pictures.append([trials.play(*script[last_input:]), trials.play(trials.wait(3))])
        return any(map(difference, *pictures))

    def use(step: Step) -> None:
        findings.script = [*script[:last_input], step, *script[last_input:]]

    use(Step(seed=True))
    # Some games have a generator of their own, which they seeded as they loaded.
    own = [path for path, value in machine.variables().items() if _is_seed(path, value)]
    for generator in (None, *own[:_MAX_GENERATORS]):
        with contextlib.suppress(VariableError):
            if matters(generator):
                use(Step(seed=generator or True))
                findings.has_chance = True
                return
    findings.has_chance = False


def _is_seed(path: str, value: Value) -> bool:
    """Return whether a variable looks like the seed of the game's own random generator."""
    return path.lower().endswith("seed") and type(value) in (int, float) and bool(value)
