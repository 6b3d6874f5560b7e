"""`flashgym games`"""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from flashgym.cli.output import JsonOption, plain, print_error, print_json, print_table, progress
from flashgym.errors import Error

app = typer.Typer(no_args_is_help=True, help="Import and list games.")


@app.command("import")
def import_games(
    paths: Annotated[list[Path], typer.Argument(help="Game files, or folders to search for them.")],
    as_json: JsonOption = False,
) -> None:
    """Copy games into your library. Known ones are recognised by their hash, whatever their
    name."""
    from flashgym.library.importing import candidates, import_file

    files = [file for path in paths for file in candidates(path)]
    if not files:
        raise Error(f"There are no games in {', '.join(map(str, paths))}.")
    outcomes = []
    with progress() as report:
        for index, file in enumerate(files):
            if len(files) > 1:
                report(f"Importing {file.name}", index / len(files))
            outcomes.append(import_file(file))
    if as_json:
        print_json([dataclasses.asdict(outcome) for outcome in outcomes])
    else:
        for outcome in outcomes:
            if outcome.error:
                print_error(outcome.error)
            else:
                note = "" if outcome.has_manifest else " (no manifest, so no rewards yet)"
                print(plain(f"{outcome.source}: {outcome.status} as {outcome.id}{note}"))
    if any(outcome.error for outcome in outcomes):
        raise typer.Exit(1)


@app.command("list")
def list_games(as_json: JsonOption = False) -> None:
    """List the games that flashgym knows, and whether you have each."""
    from flashgym.library.listing import list_all

    games = list_all()
    if as_json:
        print_json([vars(game) for game in games])
        return
    rows = (
        (game.id, game.status, "yes" if game.has_manifest else "no", game.title) for game in games
    )
    print_table(("ID", "STATUS", "REWARDS", "TITLE"), rows)
