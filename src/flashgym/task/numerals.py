"""Read the number in a text that a game shows, such as `Score: 1,250` or `Lv.9`."""

import math
import re
from typing import Literal

from flashgym.errors import Error

_LONGEST = 1000  # characters that are looked at
_SPACES = " \xa0\u2009\u202f"
_NUMERAL = re.compile(
    rf"""
    # A dash or a point right after a word is punctuation, as in SCORE-10 and Lv.9.
    (?P<minus> (?<![\w-]) [-\u2212] [$\xa3\xa5\u20ac]? )?
    (?P<digits>
        (?: \d{{1,3}} (?: [{_SPACES}'\u2019] \d{{3}} (?!\d) )+ | \d+ | (?<![\w.]) (?=\.\d) )
        (?: [.,] \d+ )*
    )
    (?P<exponent> e [-+]? \d+ )?
    (?: [{_SPACES}]? (?P<suffix> [kKMBT] ) (?![^\W\d]) )?
    """,
    re.VERBOSE,
)
_SUFFIXES = {"K": 3, "M": 6, "B": 9, "T": 12}
# Digits with each decimal mark. The other mark parts the thousands, or the lakhs as in India.
_SPELLINGS = {
    mark: re.compile(rf"(?:\d{{1,3}}(?:[{other}]\d{{2,3}})*[{other}]\d{{3}}|\d*)(?:[{mark}]\d+)?")
    for mark, other in (".,", ",.")
}


class AmbiguousNumber(Error):
    """The error for a text that can be read as more than one number. It says how to choose."""


def _without_marks(digits: str, decimal: str | None) -> str:
    """Rewrite digits as Python writes them."""
    digits = re.sub(r"[^\d.,]", "", digits)
    marks = [mark for mark in decimal or ".," if _SPELLINGS[mark].fullmatch(digits)]
    if not marks:
        fits = f' with decimal = "{decimal}"' if decimal else ""
        raise AmbiguousNumber(f"in which {digits} is not one number{fits}. Read another variable")
    # Both marks fit 1,250 too, but games nearly always mean thousands by that.
    if len(marks) > 1 and "." in digits and not digits.startswith("0."):
        raise AmbiguousNumber(
            'in which the point may part thousands or decimals. Give it decimal = "," for the'
            ' first, or decimal = "." for the second'
        )
    return digits.replace("," if marks[0] == "." else ".", "").replace(",", ".")


def read_number(
    text: str,
    decimal: Literal[".", ","] | None = None,
    part: int | None = None,
    abbreviated: bool | None = None,
) -> float | None:
    """Return the number in a text, or None if it has none.

    Args:
        decimal: The decimal mark. By default the spelling has to tell.
        part: Which of the text's numbers to read, from 1. By default it must have only one.
        abbreviated: Whether K, M, B and T after a number multiply it.

    Raises:
        AmbiguousNumber: The arguments leave open what the text means.
    """
    numerals = list(_NUMERAL.finditer(text[:_LONGEST]))
    if part is None and len(numerals) > 1:
        raise AmbiguousNumber(
            f"which holds {len(numerals)} numbers. Say which with part, from 1 to {len(numerals)},"
            " and give it a default if some of its texts lack that one"
        )
    if len(numerals) < (part or 1):
        return None
    numeral = numerals[(part or 1) - 1]
    suffix = (numeral["suffix"] or "").upper()
    # M is as often metres, but a counter that abbreviates shows K before it shows M.
    if suffix == "K" and abbreviated is None:
        raise AmbiguousNumber(
            "in which K may mean thousands. Give it abbreviated = true if so, or else false"
        )
    exponent = numeral["exponent"] or (f"e{_SUFFIXES[suffix]}" if suffix and abbreviated else "")
    value = float(_without_marks(numeral["digits"], decimal) + exponent)
    value = -value if numeral["minus"] else value
    if not math.isfinite(value):
        return None
    return int(value) if value.is_integer() else value
