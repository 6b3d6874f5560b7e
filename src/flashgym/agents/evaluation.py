"""Play a trained agent, and a random one, on seeds that training never uses."""

import contextlib
import dataclasses
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from flashgym._util import processes
from flashgym._util.processes import usable_cores
from flashgym._util.progress import Report, no_report
from flashgym.agents.agent import Agent, EnvSpaces, RandomAgent, Tensors, play_seeds
from flashgym.agents.episodes import TEST_SEEDS, Episode
from flashgym.agents.settings import NetworkSettings
from flashgym.agents.training.config import RunConfig, describe, spaces_of
from flashgym.agents.training.defaults import storable
from flashgym.agents.training.run import Run
from flashgym.env.crashes import check_crashes, describe_crashes
from flashgym.env.game_env import GameEnv, make
from flashgym.env.keywords import TaskOptions, with_keywords
from flashgym.env.options import given_options
from flashgym.env.replay.states import find_recorded_game
from flashgym.errors import Error
from flashgym.library.games import FoundGame, GameName, find_game
from flashgym.machine import check_whole_number

if TYPE_CHECKING:
    from flashgym.agents.terrain.paths import PathMetrics

_JOBS = 10  # for each player, at least: enough to show progress and to share out evenly


@dataclass(frozen=True)
class Scores:
    """The statistics of one player's episodes."""

    mean: float
    low: float  # of the 95% confidence interval of the mean
    high: float
    median: float
    worst: float
    best: float
    steps: float  # the mean, as are the next two
    terms: dict[str, float]
    variables: dict[str, float]  # at the end of an episode
    crashes: int  # episodes in which the game crashed; they count with what they had earned
    episodes: list[Episode] = dataclasses.field(repr=False)
    journeys: "PathMetrics | None" = None  # of the Voxel games


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns: the scores of the agent and of random play, on the same seeds."""

    game: str
    algo: str
    trained_steps: int
    agent: Scores
    random: Scores
    pictures: list[str] = dataclasses.field(default_factory=list)
    warning: str | None = None


@dataclass(frozen=True)
class EvaluationJob:
    """One worker's share of an evaluation: an agent, a game and the seeds to play."""

    game: FoundGame
    options: dict[str, Any]
    config: RunConfig
    interface: EnvSpaces
    tensors: Tensors | None  # None for the random agent
    greedy: bool
    seeds: Sequence[int]


def summarize(episodes: list[Episode]) -> Scores:
    """Return the statistics of two or more episodes."""
    from scipy.special import stdtrit

    scores, count = np.array([each.score for each in episodes]), len(episodes)
    margin = stdtrit(count - 1, 0.975) * scores.std(ddof=1) / math.sqrt(count)

    def means(tables: list[dict[str, float]]) -> dict[str, float]:
        names = dict.fromkeys(name for table in tables for name in table)
        return {
            name: float(np.mean([table[name] for table in tables if name in table]))
            for name in names
        }

    return Scores(
        mean=(mean := float(scores.mean())),
        low=float(mean - margin),
        high=float(mean + margin),
        median=float(np.median(scores)),
        worst=float(scores.min()),
        best=float(scores.max()),
        steps=float(np.mean([len(each.actions) for each in episodes])),
        terms=means([each.terms for each in episodes]),
        variables=means([each.variables for each in episodes]),
        crashes=sum(each.error is not None for each in episodes),
        episodes=episodes,
    )


def play_job(job: EvaluationJob) -> list[Episode]:
    """Build the job's agent, and play one episode for each of its seeds."""
    settings = job.config.algo_settings
    with contextlib.ExitStack() as stack:
        agent: Agent = RandomAgent(job.interface, 0)
        if job.tensors is not None:
            if isinstance(settings, NetworkSettings):
                from flashgym.agents.algorithms.networks import one_thread

                stack.enter_context(one_thread())
            agent = job.config.make_agent(job.interface, "cpu", job.tensors)
        return play_seeds(agent, job.game, job.options, settings, job.seeds, job.greedy)


def _environment(
    run: Run, game: GameName | None, changes: Mapping[str, Any]
) -> tuple[FoundGame, dict[str, Any]]:
    """Return the game to evaluate on, and the options of `make` for it."""
    config, changes = run.config, given_options(changes)
    found = run.find_game() if game is None else find_game(game)
    if game is not None and (found.manifest.rewards or found.scenario):
        # Another game, or another manifest of this one. Keep the agent's observation options.
        kept = storable(config.options)
        kept = {name: kept[name] for name in kept.keys() - {"state", "heightmap", "size"}}
        seen = config.manifest.options.model_dump(exclude={"max_steps"}, exclude_none=True)
        limit = found.manifest.options.max_steps or config.manifest.options.max_steps
        return found, {"max_steps": limit} | seen | kept | changes
    found = find_recorded_game(config, config.game, found)
    run.make_env(found).close()
    return found, {"state": config.after} | changes


def _with_path_metrics(result: Evaluation, env: GameEnv, run: Run, out: Path) -> Evaluation:
    """Return `result` with a Voxel game's path metrics added, and save their plots in `out`."""
    from flashgym.agents.reporting.csv_logs import EPISODES, read_columns
    from flashgym.agents.terrain import paths

    played = result.agent.episodes
    best, pictures = paths.cheapest_paths(env, played), [out / "journeys.png", out / "paths.png"]
    paths.plot_costs(played, best, env.machine.frame_rate, pictures[0])
    paths.plot_paths(env, played, pictures[1])
    if (run.folder / EPISODES).exists():
        pictures.append(out / "training.png")
        paths.plot_training(read_columns(run.folder / EPISODES), pictures[2])
    agent, random = (
        dataclasses.replace(each, journeys=paths.measure(each.episodes, best))
        for each in (result.agent, result.random)
    )
    return dataclasses.replace(
        result, agent=agent, random=random, pictures=list(map(str, pictures))
    )


@with_keywords(TaskOptions)
def evaluate(
    run: str | os.PathLike[str],
    episodes: int = 100,
    *,
    seed: int = 0,
    game: GameName | None = None,
    checkpoint: str = "latest",
    greedy: bool = False,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    report: Report = no_report,
    **options: Unpack[TaskOptions],
) -> Evaluation:
    """Score a run's agent and random play, on seeds that training never uses.

    This needs the extra `train`.

    Args:
        run: The run's folder.
        episodes: How many each player plays, 2 or more.
        seed: The seed of the first episode. The others get the seeds after it.
        game: Another game or manifest to play, in place of the run's.
        checkpoint: `"latest"`, or `"best"` for the one with the best recent score.
        greedy: Whether to always take the action that the agent rates highest.
        out: The folder for a Voxel game's pictures. By default it is `eval` in the run's folder.
        workers: The processes that play. By default there is one for each core.
        ray: The address of a Ray cluster to play on, or `"local"`.
        report: Called now and then with a message, and the share of the work that is done.
        **options: Options of `make` that are to differ from those of the run.

    Returns:
        Both players' scores, with 95% confidence intervals of their means.

    Raises:
        Error: The run cannot be read, or the agent does not fit the environment.
        GameCrash: The game crashed in half of the agent's episodes, or more.

    Example:
        ```python
        result = flashgym.evaluate("run", episodes=20)
        print(result.agent.mean, result.random.mean)
        ```
    """
    opened = Run(run)
    config, saved = opened.config, opened.load_checkpoint(checkpoint)
    seeds = TEST_SEEDS[check_whole_number("seed", seed, minimum=0) :]
    if len(seeds) < check_whole_number("episodes", episodes, minimum=2):
        raise Error(f"Test seeds end at {TEST_SEEDS.stop:,}. Choose a lower seed.")
    found, env_options = _environment(opened, game, options)
    with make(found, **env_options) as env:
        for part, offered in describe(env).items():
            if offered != (known := config.interface.get(part)):
                raise Error(
                    f"The agent was trained with the {part} {known}, and {found.name} here has"
                    f" {offered}."
                )
        # Resolved here, so that workers need no file but the game's.
        interface, env_options = spaces_of(env), {"state": env.after}
        found, features = found.with_manifest(env.manifest), env.observer.features

    parts = min(episodes, max(_JOBS, usable_cores(), episodes // 50 if ray else 0))
    jobs = [
        EvaluationJob(
            found, env_options, config, interface, tensors, greedy, seeds[start:episodes:parts]
        )
        for tensors in (saved.tensors, None)
        for start in range(parts)
    ]
    if ray:
        from flashgym.cluster.jobs import for_each_on_cluster

        results = for_each_on_cluster(play_job, jobs, ray)
    else:
        results = processes.for_each(play_job, jobs, workers, reuse=True)
    played: dict[bool, list[Episode]] = {True: [], False: []}
    report("Playing", 0)
    for done, (job, result) in enumerate(results, 1):
        if isinstance(result, Error):
            raise result
        played[job.tensors is not None] += result
        report(f"Played {sum(map(len, played.values())):,} episodes", done / len(jobs))
    agent, random = (summarize(sorted(each, key=lambda it: it.seed)) for each in played.values())
    crashed = (each for each in agent.episodes + random.episodes if each.error)
    cause = next((f"With the seed {each.seed}: {each.error}" for each in crashed), None)
    check_crashes(agent.crashes, episodes, "episodes of the agent", cause)
    what = "episodes of the agent and of random play"
    warning = describe_crashes(agent.crashes + random.crashes, 2 * episodes, what, cause)
    whole = Evaluation(found.name, config.algo, saved.state.steps, agent, random, warning=warning)
    if features.kind != "terrain" or not {"distance", "cost"} <= found.manifest.variables.keys():
        return whole
    report("Finding the cheapest ways", 1)
    with make(found, **env_options) as env:
        return _with_path_metrics(whole, env, opened, Path(out or opened.folder / "eval"))
