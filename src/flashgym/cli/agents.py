"""The `flashgym train` and `flashgym eval` commands."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from flashgym.cli.options import (
    OptionsOption,
    RayOption,
    SizeOption,
    WorkersOption,
    parse_count,
    parse_options,
    parse_pairs,
    parse_size,
)
from flashgym.cli.output import JsonOption, plain, print_json, print_table, print_warning, progress

StateOption = Annotated[str | None, typer.Option(help="A start state, or a replay.")]
ScenarioOption = Annotated[str | None, typer.Option(help="Another task on the same game.")]
_INTERRUPTED = 130


def train(
    out: Annotated[Path, typer.Option(help="The run's folder.")],
    game: Annotated[str | None, typer.Argument(help="An id, or a folder with a game.toml.")] = None,
    algo: Annotated[
        str | None, typer.Option(help="ppo (the default), a2c, dqn, q or jerk.")
    ] = None,
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="Stop after so many steps.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(help="Stop after so long. With neither, after 10.")
    ] = None,
    envs: Annotated[int | None, typer.Option(help="How many are played at once.")] = None,
    seed: Annotated[int | None, typer.Option(help="By default, 0.")] = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda, mps...")] = "auto",
    preset: Annotated[
        str | None, typer.Option(help="cpu, gpu, terrain or paper. By default, what suits.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting of the algorithm."),
    ] = None,
    state: StateOption = None,
    scenario: ScenarioOption = None,
    obs: Annotated[str | None, typer.Option(help="pixels, variables or both.")] = None,
    size: SizeOption = None,
    options: OptionsOption = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    checkpoint_seconds: Annotated[float, typer.Option(help="Between checkpoints.")] = 60,
    workers: WorkersOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train an agent. Ctrl-C saves the run and stops."""
    from flashgym.agents.training.train import train as run_training
    from flashgym.agents.training.trainer import TrainingInterrupted

    try:
        with progress() as report:
            result = run_training(
                game,
                out,
                algo,
                steps=parse_count("--steps", steps),
                minutes=minutes,
                seed=seed,
                preset=preset,
                settings=parse_pairs("--set", settings) | ({} if envs is None else {"envs": envs}),
                device=device,
                workers=workers,
                ray=ray,
                resume=resume,
                checkpoint_seconds=checkpoint_seconds,
                report=report,
                **parse_options(
                    options, state=state, scenario=scenario, obs=obs, size=parse_size(size)
                ),
            )
    except TrainingInterrupted as interruption:
        result = interruption.result
    if as_json:
        print_json(dataclasses.asdict(result))
    else:
        print(
            f"{result.steps:,} steps and {result.episodes:,} episodes in {result.seconds:,.0f} s."
        )
        if result.recent_score is not None:
            print(f"Recent score {result.recent_score:.4g}, best {result.best_episode_score:.4g}.")
        next_up = f"eval {out}" if result.finished else f"train --resume --out {out}"
        print(plain(f"The run is in {out}. Next: flashgym {next_up}"))
    print_warning(result.warning)
    if not result.finished:
        raise typer.Exit(_INTERRUPTED)


def evaluate(
    run: Annotated[Path, typer.Argument(help="A run's folder.")],
    episodes: int = 100,
    seed: Annotated[int, typer.Option(help="Of the first episode.")] = 0,
    checkpoint: Annotated[str, typer.Option(help="latest or best.")] = "latest",
    greedy: Annotated[bool, typer.Option("--greedy", help="Always the likeliest action.")] = False,
    out: Annotated[Path | None, typer.Option(help="For a Voxel game's pictures.")] = None,
    game: Annotated[
        str | None, typer.Option(help="Another game, or where the run's own now lies.")
    ] = None,
    state: StateOption = None,
    scenario: ScenarioOption = None,
    options: OptionsOption = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a run's agent on seeds that it has not trained on, beside random play."""
    from flashgym.agents import evaluation

    with progress() as report:
        result = evaluation.evaluate(
            run,
            episodes,
            seed=seed,
            game=game,
            checkpoint=checkpoint,
            greedy=greedy,
            out=out,
            workers=workers,
            ray=ray,
            report=report,
            **parse_options(options, state=state, scenario=scenario),
        )
    print_warning(result.warning)
    if as_json:
        table = dataclasses.asdict(result)
        for episode in table["agent"]["episodes"] + table["random"]["episodes"]:
            episode["steps"] = len(episode.pop("actions"))
        print_json(table)
        return
    print(plain(f"{result.game}, {episodes:,} episodes, after {result.trained_steps:,} steps"))
    both = result.agent, result.random
    rows = [
        ("mean score", *(f"{each.mean:.4g}" for each in both)),
        ("95% interval", *(f"{each.low:.4g} to {each.high:.4g}" for each in both)),
        (
            "worst, median, best",
            *(f"{it.worst:.4g}, {it.median:.4g}, {it.best:.4g}" for it in both),
        ),
        ("mean steps", *(f"{each.steps:,.0f}" for each in both)),
    ]
    if result.warning:
        rows.append(("crashed episodes", *(f"{each.crashes:,}" for each in both)))
    for name in result.agent.terms if len(result.agent.terms) > 1 else ():
        rows.append((f"reward for {name}", *(f"{it.terms.get(name, 0):.4g}" for it in both)))
    if journeys := [each.journeys for each in both if each.journeys]:
        ratios = ("-" if it.cost_ratio is None else f"{it.cost_ratio:.3f}" for it in journeys)
        rows += [
            ("goals reached", *(f"{each.reached:.1%}" for each in journeys)),
            ("distance covered", *(f"{each.covered:.1%}" for each in journeys)),
            ("cost over the optimum", *ratios),
        ]
    print_table(("", result.algo.upper(), "RANDOM"), rows)
    if result.pictures:
        print(plain(f"Pictures: {', '.join(result.pictures)}"))
