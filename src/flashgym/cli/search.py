"""The `flashgym search` command."""

import itertools
import math
import sys
from typing import Annotated

import typer

from flashgym.cli.options import ReplayGameOption
from flashgym.cli.output import JsonOption, plain, print_error, print_json, print_table
from flashgym.errors import Error


def search(
    source: Annotated[str, typer.Argument(help="A game, or a .replay file.")],
    commands: Annotated[
        list[str] | None, typer.Argument(help="By default they are read from standard input.")
    ] = None,
    under: Annotated[str | None, typer.Option(help="Only variables below this path.")] = None,
    show: Annotated[int, typer.Option(min=0, help="How many variables to print.")] = 20,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    game: ReplayGameOption = None,
    as_json: JsonOption = False,
) -> None:
    """Narrow down a game's variables, as in: search game.swf "wait 90" rose "= 3"

    To play: wait FRAMES, key NAME FRAMES, click X Y, at STEP (of a replay).

    To narrow down: = VALUE, changed, unchanged, rose BY, fell BY, restart.

    To look: screenshot FILE.png, region X Y WIDTH HEIGHT.
    """
    from flashgym.discovery.commands import SearchCommands

    session, answers = SearchCommands(source, game, under, seed), []
    is_interactive = not commands and sys.stdin.isatty()

    def print_candidates() -> None:
        left = session.search.candidates
        print(f"{len(left):,} variables are left at frame {session.machine.frames}.")
        if left and show:
            print_table(
                ("PATH", "VALUE"),
                ((path, repr(left[path])[:60]) for path in itertools.islice(left, show)),
            )

    for line in filter(str.strip, commands or sys.stdin):
        before = session.search.candidates
        try:
            if answer := session.run(line):
                answers.append(answer)
                if not as_json:
                    print(plain(answer))
        except (Error, OSError) as error:
            if not is_interactive:
                raise
            print_error(str(error))  # a typing mistake must not end the search
        if is_interactive and session.search.candidates is not before:
            print_candidates()
    if as_json:
        values = {
            path: None if isinstance(value, float) and not math.isfinite(value) else value
            for path, value in session.search.candidates.items()
        }
        print_json({"frame": session.machine.frames, "variables": values, "regions": answers})
    elif not is_interactive:
        print_candidates()
