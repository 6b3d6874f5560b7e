"""The `flashgym` command. Each command imports what it needs when it runs, so `--help` is quick."""

import io
import sys
from typing import Annotated

import typer

import flashgym
from flashgym.cli import (
    agents,
    bench,
    contest,
    demo,
    discover,
    episodes,
    fetch,
    games,
    search,
    serve,
)
from flashgym.cli.output import print_error

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo.demo)
app.command()(agents.train)
app.command("eval")(agents.evaluate)
app.command()(bench.bench)
app.command()(episodes.play)
app.command()(episodes.replay)
app.command()(search.search)
games.app.command()(fetch.fetch)
games.app.command()(discover.probe)
games.app.command()(discover.check)
app.add_typer(games.app, name="games")
app.add_typer(contest.app, name="contest")
app.command()(serve.serve)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"flashgym {flashgym.__version__}")
        raise typer.Exit


@app.callback()
def _flashgym(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Flash games as fast, repeatable Gymnasium environments."""


def main() -> None:
    """Run the command line, and print expected errors without a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a title may not fit its encoding
    try:
        app(prog_name="flashgym")
    except (flashgym.Error, OSError) as error:
        print_error(str(error))
        sys.exit(1)
