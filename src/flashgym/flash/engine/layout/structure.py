"""The decorator that declares one of Ruffle's types."""

from types import ModuleType
from typing import TypeVar, cast

Declaration = TypeVar("Declaration", bound=type)


class Structure(ModuleType):
    """A type's numbers. It is a module because Numba reads a module's attributes as constants."""


def structure(declaration: Declaration) -> Declaration:
    """Turn a class that holds only numbers into a `Structure`."""
    result = Structure(declaration.__name__, declaration.__doc__)
    vars(result).update(
        (name, value) for name, value in vars(declaration).items() if not name.startswith("_")
    )
    return cast(Declaration, result)
