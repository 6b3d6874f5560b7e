"""The `flashgym demo` command."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from flashgym.cli.output import JsonOption, print_json, progress
from flashgym.errors import Error

REAL_GAME = "Multitask"


def demo(
    game: Annotated[
        str, typer.Argument(help=f"JuggleBalance, or {REAL_GAME} once you have it.")
    ] = "JuggleBalance",
    out: Annotated[Path, typer.Option(help="The folder for the GIF and the plot.")] = Path(
        "flashgym-demo"
    ),
    seed: Annotated[int, typer.Option(min=0, help="Seeds the game and the agent.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Watch an agent learn a game, in under a minute."""
    from flashgym.agents.demo import run_demo

    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as cause:
        raise Error(
            f"{out} cannot be made a folder: {cause.strerror}. Choose another with --out."
        ) from None
    with progress() as report:
        result = run_demo(game, out, seed, report)
    if as_json:
        print_json(dataclasses.asdict(result))
        return
    print(f"Score before learning: {result.score_before:.1f}")
    print(
        f"Score after learning:  {result.score_after:.1f} of a possible {result.best_possible:.0f}"
    )
    print(
        f"It played {result.episodes} games, {result.frames:,} frames, in {result.seconds:.1f} s:"
        f" {result.times_real_time:,.0f} times real time."
    )
    print(f"The agent playing:  {result.gif}")
    print(f"The learning curve: {result.curve}")
