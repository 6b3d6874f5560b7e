"""The `flashgym bench` command."""

import dataclasses
from typing import Annotated

import typer

from flashgym.cli.options import GameArgument, SizeOption, parse_options, parse_size
from flashgym.cli.output import JsonOption, plain, print_json, print_table, progress


def bench(
    game: GameArgument = "Flash/Juggle-v0",
    seconds: Annotated[float, typer.Option(min=0.01, max=3600, help="How long to play.")] = 3,
    frameskip: Annotated[int | None, typer.Option(help="Frames to a step.")] = None,
    size: SizeOption = None,
    obs: Annotated[str | None, typer.Option(help="pixels, variables or both.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a game's speed under random play, on one core, and show where the time goes."""
    from flashgym.env.benchmark import run_benchmark

    with progress() as report:
        options = parse_options(None, frameskip=frameskip, size=parse_size(size), obs=obs)
        result = run_benchmark(game, seconds, report, **options)
    if as_json:
        print_json(dataclasses.asdict(result))
        return
    print(
        f"{plain(result.game)}: {result.frames_per_second:,.0f} frames/s,"
        f" {result.times_real_time:,.0f} times real time\n"
    )
    step = sum(result.step_us.values())
    rows = [
        ("step", f"{step:,.0f} us"),
        *((f"  {name}", f"{us:,.0f} us ({us / step:.0%})") for name, us in result.step_us.items()),
        ("first start", f"{result.first_start_ms:,.0f} ms"),
        ("each further start", f"{result.start_ms:,.0f} ms"),
        ("reset", f"{result.reset_ms:.2f} ms"),
        ("snapshot", f"{result.snapshot_ms:.2f} ms"),
        ("restore", f"{result.restore_ms:.2f} ms"),
        ("memory for each further environment", f"{result.memory_mb:.0f} MB"),
    ]
    print_table(("WHAT", "TAKES"), rows)
