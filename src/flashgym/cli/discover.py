"""The `flashgym games probe` and `flashgym games check` commands."""

import dataclasses
import functools
from pathlib import Path
from typing import Annotated

import typer

from flashgym.cli.options import RayOption, WorkersOption
from flashgym.cli.output import JsonOption, print_error, print_json, print_table, progress
from flashgym.errors import Error


def probe(
    games: Annotated[
        list[str] | None,
        typer.Argument(help="Ids, or anything to import. By default, all that have no manifest."),
    ] = None,
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="For each game, roughly.")] = 30,
    out: Annotated[Path | None, typer.Option(help="Write here, and not into the library.")] = None,
    again: Annotated[bool, typer.Option(help="Replace drafts that you have not edited.")] = False,
    workers: WorkersOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find each game's way into play, its controls and its score, and draft a game.toml."""
    from flashgym._util import processes
    from flashgym.discovery.drafts import plan_jobs, run_job, save_findings

    jobs, results = plan_jobs(games or [], seconds, out, again)
    if ray:
        from flashgym.cluster.jobs import for_each_on_cluster

        probed = for_each_on_cluster(run_job, jobs, ray)
    else:
        probed = processes.for_each(run_job, jobs, workers)
    with progress() as report:
        report(f"Probing {len(jobs):,} games", 0)
        for done, (job, result) in enumerate(probed, 1):
            report(f"Probed {job.id}", done / len(jobs))
            results.append(
                job.failed(result) if isinstance(result, Error) else save_findings(job, result)
            )
    if as_json:
        print_json([dataclasses.asdict(result) for result in results])
    else:
        rows = (
            (
                each.id,
                each.status,
                f"{each.confidence.get('start', 0):.0%}" if each.confidence else "-",
                each.score or "-",
                each.manifest or "-",
            )
            for each in results
        )
        print_table(("ID", "STATUS", "IN PLAY", "SCORE", "MANIFEST"), rows)
        for each in results:
            if each.error:
                print_error(f"{each.id}: {each.error}")
    if any(result.error for result in results):
        raise typer.Exit(1)


def check(
    games: Annotated[
        list[str] | None,
        typer.Argument(help="Ids or folders. By default, all that you have, with a manifest."),
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.01, help="The limit for each check.")] = 300,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Prove manifests: the game starts, obeys, pays, ends, varies with its seed and replays."""
    from flashgym._util.processes import for_each
    from flashgym.discovery.checking import CheckResult, check_game
    from flashgym.library.listing import list_games

    names = games or [
        each.id for each in list_games() if each.made_by and each.status != "not imported"
    ]
    results: dict[str, CheckResult] = {}
    with progress() as report:
        report(f"Checking {len(names):,} games", 0)
        checked = for_each(functools.partial(check_game, seconds=seconds), names, workers)
        for done, (name, result) in enumerate(checked, 1):
            report(f"Checked {name}", done / len(names))
            results[name] = (
                CheckResult(name, {"starts": str(result)}) if isinstance(result, Error) else result
            )
    ordered = [results[name] for name in names]
    if as_json:
        print_json([dataclasses.asdict(each) | {"passed": each.passed} for each in ordered])
    else:
        figures = {
            "random_score": "{:.4g}",
            "random_steps": "{:,.0f}",
            "frames_per_second": "{:,.0f}",
        }
        rows = (
            (
                each.game,
                "passed" if each.passed else "FAILED",
                *(
                    "-" if vars(each)[key] is None else form.format(vars(each)[key])
                    for key, form in figures.items()
                ),
            )
            for each in ordered
        )
        print_table(("GAME", "RESULT", "RANDOM SCORE", "STEPS", "FRAMES/S"), rows)
        for each in ordered:
            for name, fault in each.faults.items():
                if fault:
                    print_error(f"{each.game}, {name.replace('_', ' ')}: {fault}")
    if not all(each.passed for each in ordered):
        raise typer.Exit(1)
