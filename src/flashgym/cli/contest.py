"""The `flashgym contest` commands."""

import dataclasses
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from flashgym._util.folders import write_atomically
from flashgym.cli.options import TokenOption
from flashgym.cli.output import JsonOption, plain, print_json, print_table, print_warning, progress
from flashgym.errors import Error

app = typer.Typer(no_args_is_help=True, help="Enter contests, and verify entries.")
EntryArgument = Annotated[Path, typer.Argument(help="What `contest run` wrote.")]
_CONTEST = "A contest's name, or its TOML file."


@app.command("list")
def list_contests(as_json: JsonOption = False) -> None:
    """List the contests."""
    from flashgym.contest.rules import contest_files, find_contest

    rows = [
        (
            each.id,
            each.title,
            len(each.levels("train")),
            len(each.levels()),
            each.rules.budget.steps,
        )
        for each in map(find_contest, contest_files())
    ]
    header = "name", "title", "train", "test", "steps"
    if as_json:
        print_json([dict(zip(header, row, strict=True)) for row in rows])
    else:
        print_table([each.upper() for each in header], rows)


@app.command()
def init(
    file: Annotated[Path, typer.Argument(help="Where to write it.")] = Path("agent.py"),
) -> None:
    """Write a working agent to start from."""
    from flashgym.contest.agent_process import BUILT_IN

    if file.exists():
        raise Error(f"{file} exists already. Choose another name.")
    write_atomically(file, BUILT_IN["random"].read_bytes())
    print(plain(f"Wrote {file}. Next: flashgym contest run bundled {file}"))


def _print_traceback(label: str, ending: Any) -> None:
    """Print the traceback of an `AgentExit` on standard error, if it has one."""
    if ending.traceback:
        lines = "\n".join(map(plain, ending.traceback.splitlines()))
        print(f"{plain(label)}: the agent ended as {ending.outcome!r}.\n{lines}", file=sys.stderr)


def _print_scores(levels: dict[str, float], score: float) -> None:
    rows = [*levels.items(), ("Score", score)]
    print_table(("LEVEL", "MEAN"), ((name, f"{mean:,.1f}") for name, mean in rows))


def _print_entry(entry: dict[str, Any], server: str, as_json: bool) -> None:
    """Print a server's record of an entry. Raise `Error` if it was refused."""
    if as_json:
        print_json(entry)
    elif entry["status"] == "verified":
        _print_scores(entry["levels"], entry["score"])
        print(plain(f"Rank {entry['rank']}: {server}/entries/{entry['id']}"))
    elif entry["status"] != "refused":
        print(plain(f"Accepted, and {entry['status']}: {server}/entries/{entry['id']}"))
    if entry["status"] == "refused":
        raise Error(f"The entry was refused: {entry['reason']}")
    print_warning(entry["reason"])


@app.command()
def run(
    contest: Annotated[str, typer.Argument(help=_CONTEST)],
    agent: Annotated[str, typer.Argument(help="A Python file, or random, jerk or ppo.")],
    out: Annotated[Path | None, typer.Option(help="By default, CONTEST-AGENT.entry.")] = None,
    train: Annotated[
        bool, typer.Option("--train", help="On the training levels; no entry.")
    ] = False,
    server: Annotated[str | None, typer.Option(help="Let this server referee the run.")] = None,
    entrant: Annotated[str | None, typer.Option(help="Your name, for --server.")] = None,
    token: TokenOption = None,
    patience: Annotated[
        float, typer.Option(min=0.1, help="Seconds until silence is a hang.")
    ] = 120,
    resume: Annotated[
        bool,
        typer.Option(
            "--resume", help="Keep a stopped run's levels, even if the agent has changed."
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Run an agent through a contest, in a process of its own. A stopped run goes on."""
    from flashgym.contest import running
    from flashgym.contest.agent_process import find_agent
    from flashgym.contest.entry import SUFFIX, level_scores
    from flashgym.contest.resuming import ResumableRun
    from flashgym.contest.rules import find_contest

    file, name = find_agent(agent), Path(agent).stem
    if server:
        if not entrant or out or train or resume:
            raise Error("--server needs --entrant NAME, and takes no --out, --train or --resume.")
        _run_refereed(
            contest, file, {"entrant": entrant, "agent": name}, server, token, patience, as_json
        )
        return
    found, split = find_contest(contest), "train" if train else "test"
    path = out or Path(f"{found.id}-{name}{SUFFIX}")
    if not train and path.exists():
        raise Error(f"{path} exists already. Move it away, or choose another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    kept = ResumableRun(path.with_name(f"{path.name}.{split}-so-far"), found, split, file, resume)
    if kept.attempts:
        print(plain(f"Going on after {len(kept.attempts)} played in {kept.path}."), file=sys.stderr)
    try:
        with progress() as report:
            for attempt, ending in running.run_contest(
                found, file, split, patience, report, kept.attempts
            ):
                _print_traceback(f"{attempt.level}, seed {attempt.seed}", ending)
                print_warning(running.warn_of_crashes(attempt))
                kept.add(attempt)
    except KeyboardInterrupt:
        if kept.path.exists():
            print(
                plain(f"The finished levels are in {kept.path}. The same command goes on."),
                file=sys.stderr,
            )
        raise
    attempts = kept.attempts
    if not any(each.episodes for each in attempts):
        kept.finish()
        raise Error("The agent took no step on any level, so there is no entry.")
    entry = running.make_entry(found, name, attempts)
    if not train:
        entry.save(path)
    kept.finish()
    if as_json:
        parts = [
            each.model_dump(include={"level", "seed", "outcome", "score"})
            | {"crashes": each.crashes}
            for each in attempts
        ]
        print_json({"score": entry.score, "entry": None if train else str(path), "attempts": parts})
    else:
        _print_scores(level_scores(attempts), entry.score)
        if not train:
            print(plain(f"Wrote {path}."))
    if any(each.has_failed for each in attempts):
        raise typer.Exit(1)


def _run_refereed(
    contest: str,
    agent: Path,
    names: dict[str, str],
    url: str,
    token: str | None,
    patience: float,
    as_json: bool,
) -> None:
    """Run an agent with a server as the referee, and print the resulting entry."""
    from flashgym.contest.client import ContestClient

    server = ContestClient(url, token)
    with progress() as report:

        def on_level(part: int, parts: int, ending: Any) -> None:
            report(label := f"Level {part + 1} of {parts}", (part + bool(ending)) / parts)
            if ending:
                _print_traceback(label, ending)

        entry = server.run_refereed(contest, agent, names, patience, on_level)
    _print_entry(entry, server.url, as_json)


@app.command()
def verify(
    file: EntryArgument,
    contest: Annotated[
        str | None, typer.Option(help=f"{_CONTEST} By default, the entry's.")
    ] = None,
    video: Annotated[Path | None, typer.Option(help="Film the best episode: .mp4 or .gif.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Replay an entry, and work its score out again."""
    from flashgym.contest import running
    from flashgym.contest.entry import Entry
    from flashgym.contest.rules import find_contest

    entry = Entry.load(file, file.name)
    found = find_contest(contest or Path(entry.contest).name.removesuffix(".toml"))
    with progress() as report:
        result = running.verify(entry, found, report)
        if video:
            running.save_best_video(found, entry.attempts, video)
    print_warning(result.warning)
    if as_json:
        print_json(dataclasses.asdict(result))
    else:
        _print_scores(result.levels, result.score)
        print("Verified.")


@app.command()
def submit(
    file: EntryArgument,
    server: Annotated[str, typer.Option(help="Its address.")],
    entrant: Annotated[str, typer.Option(help="Your name on the leaderboard.")],
    token: TokenOption = None,
    wait: Annotated[bool, typer.Option(help="Until the server has verified it.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Send an entry to a server, which verifies it."""
    from flashgym.contest.client import ContestClient

    host = ContestClient(server, token)
    entry = host.submit(file, entrant)
    with progress() as report:
        while wait and entry["status"] == "pending":
            report(f"The server has it as entry {entry['id']}, and is verifying it", 0.5)
            time.sleep(0.5)
            entry = host.request(f"/api/entries/{int(entry['id'])}")
    _print_entry(entry, host.url, as_json)
