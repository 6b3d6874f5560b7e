"""Start a training run, or resume one."""

import contextlib
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Unpack

from flashgym._util.folders import LOCK_NAME, locked_folder
from flashgym._util.processes import usable_cores
from flashgym._util.progress import Report, no_report
from flashgym._util.schema import validate
from flashgym.agents.agent import Agent
from flashgym.agents.episodes import open_collector, training_seeds
from flashgym.agents.settings import choose_settings, normal_keys
from flashgym.agents.training.config import Budget, spaces_of
from flashgym.agents.training.defaults import TrainingRequest, make_config, portable_name, storable
from flashgym.agents.training.run import CONFIG_NAME, Run
from flashgym.agents.training.trainer import (
    EpisodeSource,
    Trainer,
    TrainingInterrupted,
    TrainingResult,
)
from flashgym.env.keywords import TaskOptions, with_keywords
from flashgym.env.options import given_options
from flashgym.errors import Error, needs_extra
from flashgym.library.games import GameName, find_game
from flashgym.machine import check_number

with needs_extra("train", "Training"):
    import stable_baselines3  # noqa: F401

    from flashgym.agents.algorithms.networks import choose_device, one_thread


def _check_folder(folder: Path, resume: bool) -> Run | None:
    """Return the run to resume, or None if the folder is new or empty. Otherwise raise `Error`."""
    if (folder / CONFIG_NAME).exists():
        if not resume:
            raise Error(f"{folder} holds a run. Go on with --resume, or choose another --out.")
        return Run(folder)
    if folder.exists() and (not folder.is_dir() or set(os.listdir(folder)) - {LOCK_NAME}):  # noqa: PTH208
        raise Error(f"{folder} is not an empty folder. Choose another --out.")
    return None


def _check_unchanged(run: Run, request: TrainingRequest) -> None:
    """Raise `Error` if the request differs from the configuration of the run that it resumes."""
    config, game = run.config, request.game
    settings = choose_settings(config.algo, "cpu", config.settings | request.settings)
    had = config.model_dump(include={"game", "algo", "seed", "preset"}) | config.options
    had |= (
        config.algo_settings.model_dump()
    )  # with the defaults of settings that are newer than the run
    said = {
        "game": game and portable_name(find_game(game).name, run.folder),
        "algo": request.algo,
        "seed": request.seed,
        "preset": request.preset,
        **settings.model_dump(),
    }
    said = {key: value for key, value in said.items() if value is not None}
    for key, value in (said | storable(request.options)).items():
        if value != had.get(key):
            raise Error(
                f"The run has {key} = {had.get(key)!r}, not {value!r}. Only the budget can change"
                " when it is resumed: leave the rest out, or choose another --out."
            )


@contextlib.contextmanager
def _learning_locally(
    run: Run, agent: Agent, steps: int, workers: int | None
) -> Iterator[tuple[EpisodeSource, Iterator[dict[str, float]]]]:
    """Start local environments, and yield the `source` and `rounds` that `Trainer.train` takes."""
    settings = run.config.algo_settings
    if workers is None and min(usable_cores(), settings.envs) == 1:
        workers = 0  # a second process would only add communication
    seeds = training_seeds(run.config.seed, steps)
    with open_collector(
        run.find_game(), {"state": run.config.after}, settings, seeds, workers
    ) as collector:
        yield collector, agent.learn(collector)


@with_keywords(TaskOptions)
def train(
    game: GameName | None,
    out: str | os.PathLike[str],
    algo: str | None = None,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    resume: bool = False,
    checkpoint_seconds: float = 60,
    report: Report = no_report,
    **options: Unpack[TaskOptions],
) -> TrainingResult:
    """Train an agent, and keep its logs, checkpoints and pictures in a folder.

    This needs the extra `train`.

    Args:
        game: A game, as for `make`. It may be None if a run is resumed.
        out: The run's folder. It must be new or empty, unless a run is resumed.
        algo: `"ppo"` (the default), `"a2c"`, `"dqn"`, `"q"` or `"jerk"`.
        steps: The most steps to train for, counting those of a resumed run.
        minutes: The most minutes to train for, likewise. Without either limit it is 10.
        seed: The seed of the agent and of its episodes. The default is 0.
        preset: `"cpu"`, `"gpu"`, `"terrain"` or `"paper"`. By default, the one that suits.
        settings: Hyperparameters that are to differ from the preset's, by name.
        device: PyTorch's device. `"auto"` takes a GPU if there is one.
        workers: The processes that play. By default there is one for each core.
        ray: The address of a Ray cluster to train on, or `"local"`.
        resume: Whether to go on with the run in `out`, if there is one.
        checkpoint_seconds: The time between checkpoints.
        report: Called now and then with a message, and the share of the budget that is spent.
        **options: The options of `make`.

    Returns:
        How far the run came, and its recent score.

    Raises:
        Error: An argument is wrong, the folder is in use, or the game gives no reward.
        GameCrash: The game crashed in half of the recent episodes, or more.
        KeyboardInterrupt: Training was interrupted. The run is saved, and the exception's `result`
            says how far it came.

    Example:
        ```python
        result = flashgym.train("Flash/Juggle-v0", "run", "dqn", minutes=2)
        print(result.recent_score)
        ```
    """
    began, folder = time.monotonic(), Path(out).expanduser()
    check_number("checkpoint_seconds", checkpoint_seconds, minimum=0)
    budget = validate(Budget, {"steps": steps, "minutes": minutes}, "The budget")
    algo, preset = algo and algo.lower(), preset and preset.lower()
    request = TrainingRequest(
        game, algo, seed, preset, normal_keys(settings or {}), given_options(options)
    )
    device = choose_device(device)
    if run := _check_folder(folder, resume):
        _check_unchanged(run, request)
        config = (
            run.config if budget == Budget() else run.config.model_copy(update={"budget": budget})
        )
    else:
        config = make_config(request, budget, folder, device)
    if ray and config.algo != "ppo":
        raise Error(f"Ray trains with ppo, not {config.algo}. Leave out --ray, or use ppo.")

    in_use = f"Another process is training in {folder}. Stop it, or wait."
    with locked_folder(folder, in_use), one_thread(), contextlib.ExitStack() as stack:
        run = Run(folder, config)
        start = run.load_checkpoint("latest") if run.checkpoint_path("latest").exists() else None
        with run.make_env() as env:
            agent = config.make_agent(spaces_of(env), device, start.tensors if start else None)
        trainer = Trainer(run, agent, start, began)
        if config.budget.share_spent(trainer.state.steps, trainer.state.seconds) < 1:
            report(f"Starting {config.algo_settings.envs} environments", 0)
            agent.reseed(config.seed + trainer.state.steps)
            if ray:
                from flashgym.agents.training.rllib import learning_on_ray

                learning = learning_on_ray(run, agent, ray, workers)
            else:
                learning = _learning_locally(run, agent, trainer.state.steps, workers)
            trainer.train(*stack.enter_context(learning), checkpoint_seconds, report)
            stack.close()
        report("Making a video of the best episode", 1)
        result = trainer.finish()
    if not result.finished:  # raise, or a script would go on as if the whole budget were spent
        raise TrainingInterrupted(result)
    return result
