"""The `flashgym games` commands that manage the library."""

import dataclasses
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from flashgym.cli.options import OptionsOption, parse_options
from flashgym.cli.output import (
    JsonOption,
    plain,
    print_error,
    print_json,
    print_table,
    print_warning,
    progress,
)
from flashgym.errors import Error

if TYPE_CHECKING:
    from flashgym.library.importing.adding import ImportResult

T = TypeVar("T")
app = typer.Typer(no_args_is_help=True, help="Fetch, import, list, probe, check and share games.")
LabelOption = Annotated[
    list[str] | None, typer.Option("--label", help="Only games with this label. May be repeated.")
]
IdArgument = Annotated[str, typer.Argument(help="A game's id.")]


def _import_each(
    items: Sequence[T], import_one: Callable[[T], "ImportResult"], as_json: bool
) -> None:
    """Import each item, and print the results. Exit with the status 1 if any failed."""
    outcomes = []
    with progress() as report:
        for done, item in enumerate(items):
            if len(items) > 1:
                report(f"Game {done + 1:,} of {len(items):,}", done / len(items))
            outcomes.append(import_one(item))
    print_outcomes(outcomes, as_json)


def print_outcomes(outcomes: Sequence["ImportResult"], as_json: bool) -> None:
    """Print the results of imports. Exit with the status 1 if any failed."""
    if as_json:
        print_json([dataclasses.asdict(outcome) for outcome in outcomes])
    else:
        for outcome in outcomes:
            if outcome.status == "failed":
                print_error(str(outcome.error))
            elif outcome.id:
                note = f", with {outcome.side_files:,} side files" if outcome.side_files else ""
                note += "" if outcome.has_manifest else " (no manifest, so no rewards yet)"
                note += f". {outcome.note}" if outcome.note else ""
                print(plain(f"{outcome.source}: {outcome.status} as {outcome.id}{note}"))
            else:
                print(plain(f"{outcome.source}: {outcome.status}"))
    if any(outcome.status == "failed" for outcome in outcomes):
        raise typer.Exit(1)


@app.command("import")
def import_games(
    sources: Annotated[list[str], typer.Argument(help="Files, folders, zips or web addresses.")],
    expected: Annotated[
        str | None, typer.Option("--as", metavar="ID", help="Refuse any file but this game's.")
    ] = None,
    match: Annotated[
        str, typer.Option(metavar="TEXT", help="Only those with this in their name, title or tags.")
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """Copy games into your library. Known ones are recognised, in other copies too."""
    from flashgym.discovery.copies import recognise
    from flashgym.library.importing.importer import import_source, wanted_file
    from flashgym.library.importing.sources import find_sources

    found = [each for given in sources for each in find_sources(given) if each.matches(match)]
    if not found:
        fitting = f" that match {match!r}" * bool(match)
        raise Error(f"There are no games{fitting} in {', '.join(sources)}.")
    wanted = None if expected is None else wanted_file(expected)
    _import_each(found, lambda source: import_source(source, wanted, recognise), as_json)


@app.command("export")
def export_mission(
    game: Annotated[str, typer.Argument(help="A Voxel game.")],
    out: Annotated[Path, typer.Option(help="The XML file to write.")],
    seed: Annotated[int, typer.Option(help="Of the episode whose map and goal it has.")] = 0,
    options: OptionsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a map and its goal as a mission for Project Malmo."""
    from flashgym._util.folders import write_atomically
    from flashgym.env.game_env import make
    from flashgym.voxel.machine import VoxelMachine

    with make(game, **parse_options(options)) as env:
        if not isinstance(env.machine, VoxelMachine):
            raise Error(f"{game} is not a Voxel game, such as Voxel/Hills-v0.")
        env.reset(seed=seed)
        write_atomically(out, env.machine.malmo_mission(env.options.max_steps or 500).encode())
    print(json.dumps({"mission": str(out)}) if as_json else plain(f"Wrote {out}."))


@app.command("list")
def list_games(labels: LabelOption = None, as_json: JsonOption = False) -> None:
    """List the games that flashgym knows, and whether you have each."""
    from flashgym.library.listing import list_games

    games = list_games(labels or [])
    if as_json:
        print_json([vars(game) for game in games])
        return
    rows = (
        (game.id, game.status, game.made_by or "-", game.title, " ".join(game.labels))
        for game in games
    )
    print_table(("ID", "STATUS", "MANIFEST BY", "TITLE", "LABELS"), rows)


@app.command()
def show(game: IdArgument, as_json: JsonOption = False) -> None:
    """Show what is known of a game, and where its files are."""
    from flashgym.library.details import describe

    details = describe(game)
    if as_json:
        print_json(details)
        return
    details |= details.pop("source", {})
    texts = {
        key: ", ".join(each) if isinstance(each, list) else each for key, each in details.items()
    }
    print_table(
        ("WHAT", "IS"), ((key.replace("_", " "), text) for key, text in texts.items() if text)
    )


@app.command()
def remove(game: IdArgument, as_json: JsonOption = False) -> None:
    """Delete a game's file from your library. Your manifest and states for it are kept."""
    from flashgym.library import catalog, store
    from flashgym.library.listing import find_listed

    listed = find_listed(game)
    if not (entry := store.by_hash(listed.sha256 or "", listed.id)):
        raise Error(f"{listed.id} is {listed.status}, so there is nothing to remove.")
    if entry.id != listed.id and not catalog.is_known_id(entry.id):
        raise Error(f"{listed.id} plays the file of your task {entry.id}. Remove that one.")
    store.remove(entry)
    kept = str(entry.folder) if entry.folder.exists() else None
    if as_json:
        print_json({"removed": listed.id, "kept": kept})
    else:
        print(
            plain(f"Removed {listed.id}." + f" Its other files are still in {kept}." * bool(kept))
        )


@app.command()
def publish(
    folder: Annotated[Path, typer.Argument(help="Where to write it, for a web server to serve.")],
    labels: LabelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write your library as a game repository. Share only games that you may."""
    from flashgym.library.importing import repositories

    with progress() as report:
        offers, left_out = repositories.publish(folder, labels or [], report)
    for game_id, names in left_out.items():
        print_warning(f"{game_id} names no file like {', '.join(names)}, so these are left out.")
    if as_json:
        print_json([offer.model_dump() for offer in offers])
    else:
        for offer in (each for each in offers if each.side_files):
            print(plain(f"{offer.id} has the side files {', '.join(offer.side_files)}."))
        print(plain(f"Wrote {len(offers):,} games to {folder}."))


@app.command()
def pull(
    ids: Annotated[list[str] | None, typer.Argument(help="By default, all of its games.")] = None,
    url: Annotated[
        str | None, typer.Option("--from", envvar="FLASHGYM_REMOTE", help="The repository.")
    ] = None,
    labels: LabelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Download games and their manifests from a game repository, and check their hashes."""
    from flashgym.library.importing.repositories import Repository

    if not url:
        raise Error("Name the repository with --from URL, or set FLASHGYM_REMOTE.")
    repositories = Repository(url)
    if not (offers := repositories.choose(ids or [], labels or [])):
        raise Error(f"{url} has no such games.")
    _import_each(offers, repositories.pull, as_json)
