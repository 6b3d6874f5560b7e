"""The pages and API for training runs."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from fastapi import Path as InPath
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel, Field

from flashgym.agents.reporting.csv_logs import METRICS, read_columns
from flashgym.library.listing import list_games
from flashgym.web.jobs import Job
from flashgym.web.routes.games import listed
from flashgym.web.site import Site, SiteArgument, found, page

router = APIRouter()
Number = Annotated[int, InPath(ge=0, lt=2**63)]
ALGORITHMS = {"ppo": "PPO", "dqn": "DQN", "a2c": "A2C", "q": "Tabular Q-learning", "jerk": "JERK"}
_MOST_POINTS = 300


class NewRun(BaseModel):
    """The body of a request to start a training run."""

    game: str
    algo: Literal["ppo", "dqn", "a2c", "q", "jerk"] = "ppo"
    minutes: float = Field(2, gt=0, le=1440)
    seed: int = Field(0, ge=0, lt=2**32)


def _run(site: Site, number: int) -> Job:
    """Return a training run's job, or raise a 404 error."""
    return found(next(iter(site.jobs.find("kind = 'train' AND id = ?", number)), None), "run")


@router.get("/runs")
def runs(request: Request, site: SiteArgument, game: str = "Flash/Juggle-v0") -> Response:
    """Show the training runs, and the form that starts one."""
    games = [each for each in list_games() if each.status != "not imported" and each.made_by]
    values = {"games": games, "chosen": game, "algorithms": ALGORITHMS}
    return page(request, "runs", runs=site.jobs.find("kind = 'train'"), **values)


@router.post("/api/runs")
def start(wanted: NewRun, site: SiteArgument) -> Any:
    """Queue a training run, and return its id and address."""
    number = site.jobs.add("train", listed(wanted.game).id, wanted.model_dump(exclude={"game"}))
    return {"id": number, "url": f"/runs/{number}"}


@router.post("/api/runs/{number}/{action}")
def stop_or_resume(number: Number, action: Literal["stop", "resume"], site: SiteArgument) -> Any:
    getattr(site.jobs, action)(_run(site, number)["id"])
    return _run(site, number)


@router.get("/runs/{number}")
def run(request: Request, number: Number, site: SiteArgument) -> Response:
    """Show a training run's page."""
    return page(request, "run", run=_run(site, number), algorithms=ALGORITHMS)


@router.get("/api/runs/{number}")
def progress(number: Number, site: SiteArgument) -> Any:
    """Return a run's status, its learning curve and the time of its latest checkpoint."""
    job, folder = _run(site, number), site.jobs.run_folder(number)
    rows: list[Any] = []
    if (folder / METRICS).exists() and (folder / METRICS).stat().st_size:
        columns = read_columns(folder / METRICS)
        names = "seconds", "recent_score", "steps", "episodes"
        rows = [
            row
            for row in zip(*(columns[name].tolist() for name in names), strict=True)
            if math.isfinite(row[1])
        ]
    checkpoint = folder / "checkpoints" / "latest.safetensors"
    saved = checkpoint.stat().st_mtime if checkpoint.exists() and rows else None
    return job | {"curve": rows[::-1][:: 1 + len(rows) // _MOST_POINTS][::-1], "saved": saved}


def _save_video(folder: Path) -> None:
    """Write a run's `best.mp4`, unless it is newer than the latest checkpoint."""
    from flashgym.agents.training.run import Run
    from flashgym.agents.training.trainer import save_best_episode

    run = Run(folder)
    checkpoint, video = run.load_checkpoint("latest"), folder / "best.mp4"
    is_stale = (
        not video.exists() or video.stat().st_mtime < run.checkpoint_path("latest").stat().st_mtime
    )
    if checkpoint.state.episodes and is_stale:
        save_best_episode(run, checkpoint)


@router.get("/runs/{number}/best.mp4")
async def video(number: Number, site: SiteArgument, request: Request) -> Response:
    """Return the video of a run's best episode so far.

    A request for the rest of the file does not update it, so a player gets one consistent video.
    """
    await run_in_threadpool(_run, site, number)
    path = site.jobs.run_folder(number) / "best.mp4"
    if (
        request.headers.get("range", "bytes=0-") == "bytes=0-"
        and (path.parent / "checkpoints").exists()
    ):
        await site.workers.call_shared(_save_video, path.parent)
    return FileResponse(found(path if path.exists() else None, "video yet"))
