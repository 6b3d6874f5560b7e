"""The `flashgym games fetch` command."""

import functools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flashgym._util.progress import Report
from flashgym.cli import demo
from flashgym.cli.games import LabelOption, print_outcomes
from flashgym.cli.output import JsonOption, plain, progress
from flashgym.errors import Error

if TYPE_CHECKING:
    from flashgym.library.importing.fetching import Fetcher
    from flashgym.task.manifest import Manifest

_NOTICE = (
    "These games belong to their authors. flashgym does not host them, and gives you no right to"
    " them.\nThey are downloaded from the places above, which others keep. Go on only if you may"
    " use them."
)


def _ask_consent(missing: Sequence["Manifest"], fetcher: "Fetcher", is_accepted: bool) -> None:
    """Say what would be downloaded and from where. Raise `Error` unless the user agrees."""
    for each in missing:
        author, licence = (
            each.source.author or "an unknown author",
            each.source.licence or "no known licence",
        )
        print(plain(f"{each.id}: {each.title}, by {author} ({licence})"), file=sys.stderr)
        for address in fetcher.addresses(each):
            print(plain(f"    {address}"), file=sys.stderr)
    print(_NOTICE, file=sys.stderr)
    if not is_accepted:
        print("Download them? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Error("Nothing was downloaded. To agree without being asked, add --accept.")


def fetch(
    games: Annotated[
        list[str] | None, typer.Argument(help="Ids. By default, all that have a source.")
    ] = None,
    labels: LabelOption = None,
    suite: Annotated[
        str | None, typer.Option(help="Only games of this suite: all or open.")
    ] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Agree without being asked.")] = False,
    mirror: Annotated[
        str | None,
        typer.Option(envvar="FLASHGYM_MIRROR", help="Fetch only from this address or folder."),
    ] = None,
    make_mirror: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write the files here, as a mirror.")
    ] = None,
    with_demo: Annotated[
        bool, typer.Option("--demo", help="Then watch an agent learn Multitask.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Download the games that flashgym has tasks for, from where they are published."""
    from flashgym.library.importing.fetching import Fetcher, choose_games, is_missing

    chosen = (
        choose_games(games or [], labels or [], suite)
        if games or labels or suite or not with_demo
        else []
    )
    if with_demo:
        if as_json:
            raise Error(
                "--demo has no JSON. Fetch first, and then run `flashgym demo Multitask --json`."
            )
        chosen += [each for each in choose_games([demo.REAL_GAME], [], None) if each not in chosen]
    fetcher, outcomes = Fetcher(mirror, make_mirror), []
    if missing := list(filter(is_missing, chosen)):
        _ask_consent(missing, fetcher, accept)

    def show(report: Report, done: int, news: str, share: float) -> None:
        report(news or f"Fetching {chosen[done].id}", (done + share) / len(chosen))

    with progress() as report:
        for done, manifest in enumerate(chosen):
            outcomes.append(fetcher.fetch(manifest, functools.partial(show, report, done)))
    print_outcomes(outcomes, as_json)
    if with_demo:
        demo.demo(demo.REAL_GAME)
