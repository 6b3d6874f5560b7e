"""Arguments that several commands take."""

import re
import tomllib
from decimal import Decimal
from typing import Annotated, Any

import typer

from flashgym.errors import Error

GameArgument = Annotated[
    str, typer.Argument(help="An id, a game's file, or a folder with a game.toml.")
]
ReplayGameOption = Annotated[
    str | None, typer.Option("--game", help="A replay's game, if it is not in your library.")
]
WorkersOption = Annotated[
    int | None, typer.Option(min=0, help="Processes to use. By default, one for each core.")
]
RayOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Ray cluster to use; local starts one.")
]
OptionsOption = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="NAME=VALUE", help="Any option of flashgym.make."),
]
HostOption = Annotated[str, typer.Option(help="The address to listen on.")]
TokenOption = Annotated[
    str | None, typer.Option(envvar="FLASHGYM_TOKEN", help="The server's secret.")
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


def parse_count(flag: str, text: str | None) -> int | None:
    """Parse a whole number, written as 2000000, 2,000,000, 2_000_000, 2e6 or 2M."""
    if text is None:
        return None
    plain = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text.strip().lower())
    try:
        number = Decimal(re.sub("k$", "e3", re.sub("m$", "e6", plain)))
        if abs(number) < 1e18 and number == int(number) and not re.fullmatch(r"\d+\.\d{3}", plain):
            return int(number)
    except ArithmeticError:
        pass
    raise Error(f"{flag} must be a whole number, as in 500000 or 2e6, not {text!r}.")


def parse_options(pairs: list[str] | None, **named: Any) -> dict[str, Any]:
    """Return options for `make`, from `--option` pairs and the named values that are not None."""
    from flashgym.env.options import NULLABLE, check_names

    options = parse_pairs("--option", pairs)
    check_names(options)
    options |= {name: None for name in NULLABLE if str(options.get(name, "")).lower() == "none"}
    return options | {name: value for name, value in named.items() if value is not None}


def parse_pairs(flag: str, pairs: list[str] | None) -> dict[str, Any]:
    """Parse NAME=VALUE arguments into a dict.

    A value is read as in TOML, or else as text. `a.b=1` sets one key of a table.
    """
    table: dict[str, Any] = {}
    for pair in pairs or []:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise Error(f"{flag} takes a name and a value, as in name=value, not {pair!r}.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except ValueError:
            value = {"true": True, "false": False}.get(text.lower(), text)
        name, _, key = name.partition(".")
        name = name.lower().replace("-", "_")
        earlier = table[name] if isinstance(table.get(name), dict) else {}
        table[name] = earlier | {key: value} if key else value
    return table
