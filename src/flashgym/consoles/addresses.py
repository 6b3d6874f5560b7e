"""Paths of variables in RAM, such as `0xDA4C:>u2` or `wMoney+1`, and the symbols behind names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from flashgym.errors import Error, VariableError, suggest

MAX_WIDTH = 1024
_NUMBER = r"(?:0x|\$)[0-9a-f]{1,16}|[0-9]{1,19}"
_PATH = re.compile(
    rf"(?P<place>[^:+&]+)(?:\+(?P<offset>{_NUMBER}))?(?::(?P<type>[^&]*))?(?:&(?P<mask>{_NUMBER}))?",
    re.IGNORECASE,
)
_TYPE = re.compile(r"(?P<order>><|<>|>=|<=|[<>=|]?)(?P<format>[uidn])(?P<width>[1-9][0-9]{0,3})")
_SYMBOL = re.compile(r"\s*(?:([0-9a-f]{1,4}):)?([0-9a-f]{4,8})\s+([^\s;]+)", re.IGNORECASE)


def _number(text: str) -> int:
    text = text.lower().replace("$", "0x")
    return int(text, 16 if text.startswith("0x") else 10)


@dataclass(frozen=True)
class RamType:
    """A Gym Retro data type, such as `>u2`: a byte order, a format and a width."""

    format: str
    order: tuple[int, ...]  # where each byte lies, from the most significant

    @classmethod
    def parse(cls, text: str) -> "RamType":
        parts = _TYPE.fullmatch(text.lower())
        width = int(parts["width"]) if parts else 0
        if not parts or width > MAX_WIDTH or (len(parts["order"]) == 2 and width % 2):
            raise Error(
                f"{text!r} is not a type. Write a byte order (> or <), a format (u, i, d or n) and"
                f" a width of up to {MAX_WIDTH} bytes, as in >u2."
            )
        if width > 1 and not parts["order"]:
            raise Error(f"The type {text!r} needs a byte order: >{text} or <{text}.")
        places = tuple(range(width))
        first, second = places[: width // 2], places[width // 2 :]
        orders = {">": places, "<>": second + first}
        orders |= dict.fromkeys(("><", ">="), first[::-1] + second[::-1])
        return cls(parts["format"], orders.get(parts["order"], places[::-1]))

    @property
    def values(self) -> range:
        """The range of numbers that the type can hold."""
        count = {"d": 100, "n": 10}.get(self.format, 256) ** len(self.order)
        return range(-count // 2, count // 2) if self.format == "i" else range(count)

    def decode(self, data: bytes) -> int:
        ordered = bytes(map(data.__getitem__, self.order))
        if self.format in "ui":
            return int.from_bytes(ordered, signed=self.format == "i")
        value = 0
        for byte in ordered:
            if self.format == "d":
                value = 10 * value + (byte >> 4) % 10
            value = 10 * value + (byte & 15) % 10
        return value

    def encode(self, value: int) -> bytes:
        width = len(self.order)
        if self.format in "ui":
            ordered = value.to_bytes(width, signed=self.format == "i")
        elif self.format == "d":
            ordered = bytes.fromhex(f"{value:0{2 * width}}")
        else:
            ordered = bytes(map(int, f"{value:0{width}}"))
        return bytes(byte for _, byte in sorted(zip(self.order, ordered, strict=True)))


@dataclass(frozen=True)
class Location:
    """The place of a variable in RAM: its address, its type and a bit mask."""

    address: int
    type: RamType
    mask: int = -1


def locate(path: object, symbols: Mapping[str, str]) -> Location:
    """Parse a path into a location.

    A symbol stands for a path of its own, whose type and mask apply unless others are given.
    """
    if not isinstance(path, str) or not (parts := _PATH.fullmatch("".join(path.split()))):
        raise VariableError(f"{path!r} is not a path. Write it as in 0xC000, 0xC000:>u2 or wLives.")
    place = parts["place"]
    if place in symbols:
        base = locate(symbols[place], {})
    elif re.fullmatch(r"(0x|\$)[0-9a-f]{1,16}", place, re.IGNORECASE):
        base = Location(_number(place), RamType("u", (0,)))
    elif re.fullmatch("[0-9a-f]+", place, re.IGNORECASE):
        raise VariableError(
            f"There is no symbol {place!r}. An address starts with 0x, as in 0xC000."
        )
    else:
        hint = suggest(place, symbols) if symbols else "No .sym file lies beside the cartridge."
        raise VariableError(f"There is no symbol {place!r}. {hint}")
    try:
        kind = base.type if parts["type"] is None else RamType.parse(parts["type"])
    except Error as cause:
        raise VariableError(f"In {path!r}, {cause}") from None
    mask = _number(parts["mask"]) if parts["mask"] else base.mask
    return Location(base.address + _number(parts["offset"] or "0"), kind, mask)


def parse_symbols(data: bytes, source: str) -> dict[str, str]:
    """Return the address of each symbol in a .sym file, with the bank above the low 16 bits.

    The file has lines such as `01:d5b7 wNumItems`.
    """
    if b"\0" in data:
        raise Error(f"{source} is not UTF-8 text. Save it with the encoding UTF-8.")
    lines = map(_SYMBOL.match, data.decode("utf-8-sig", "replace").splitlines())
    return {
        line[3]: f"0x{(int(line[1] or '0', 16) << 16) + int(line[2], 16):X}"
        for line in lines
        if line
    }
