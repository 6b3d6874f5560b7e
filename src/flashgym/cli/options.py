"""Arguments that several commands take."""

import re
from typing import Annotated

import typer

from flashgym.errors import Error

GameArgument = Annotated[
    str, typer.Argument(help="An id, a game's file, or a folder with a game.toml.")
]
ReplayGameOption = Annotated[
    str | None, typer.Option("--game", help="A replay's game, if it is not in your library.")
]
SizeOption = Annotated[
    str | None, typer.Option(metavar="WIDTHxHEIGHT", help="The size of the pictures.")
]


def parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"\s*([0-9]{1,9})\s*[xX,]\s*([0-9]{1,9})\s*", text)):
        raise Error(f"--size must be a width and a height, as in 84x84, not {text!r}.")
    return int(sides[1]), int(sides[2])
