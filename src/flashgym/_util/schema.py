"""The base class and field types of the files that flashgym reads, and their validation."""

from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    ValidationError,
    model_validator,
)

from flashgym.errors import Error, suggest


def as_list(value: Any) -> Any:
    """Wrap a single string in a list, and return any other value unchanged."""
    return [value] if isinstance(value, str) else value


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _reject_bool(value: Any) -> Any:
    """Reject a boolean, which pydantic would otherwise accept as a number."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


AnyCase = BeforeValidator(_lower_case)
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_reject_bool)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_reject_bool)]
Whole = Annotated[int, Field(ge=0)]
Texts = Annotated[list[str], BeforeValidator(as_list)]
Sha1 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{40}$"), AnyCase]
Sha256 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$"), AnyCase]
Scalar = StrictBool | int | float | str


class Schema(BaseModel):
    """A table with fixed keys, which may be written in any letter case."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        checked = {}
        for written, value in table.items():
            key = str(written).lower().replace("-", "_")
            if key not in cls.model_fields:
                raise ValueError(f"has no key {written!r}. {suggest(key, cls.model_fields)}")
            if key in checked:
                raise ValueError(f"has the key {key!r} twice")
            checked[key] = value
        return checked

    def given(self, *keys: str) -> list[str]:
        """Return those of `keys` whose values are not None."""
        return [key for key in keys if getattr(self, key) is not None]


T = TypeVar("T", bound=Schema)


def validate(model: type[T], table: Any, source: str) -> T:
    """Return `table` as a `model`, or raise `Error` naming `source` and the first wrong key."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        problem = error.errors()[0]
        key = "".join(
            f"[{part}]" if isinstance(part, int) else f".{part}"
            for part in problem["loc"]
            if _is_key(part)
        )
        key = key.lstrip(".")
        if problem["type"] == "value_error":
            message = str(problem["ctx"]["error"])
        elif problem["type"] == "missing":
            message = "is missing"
        else:
            wanted = problem["msg"].removeprefix("Input ").removeprefix("String ")
            if problem["type"] in ("model_type", "dict_type"):
                wanted = "should be a table"
            message = f"{wanted[0].lower()}{wanted[1:]}, not {problem['input']!r:.60}"
        raise Error(
            f"{source}: {f'{key} {message}'.strip()}{'' if message[-1] in '.?' else '.'}"
        ) from None


def _is_key(part: str | int) -> bool:
    """Return whether a part of an error's location is a key or an index.

    Pydantic also lists there the member of a union that it tried.
    """
    return isinstance(part, int) or not (part in ("bool", "int", "float", "str") or "[" in part)
