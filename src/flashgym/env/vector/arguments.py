"""Check what is given to a vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from flashgym.errors import Error
from flashgym.machine import check_whole_number


def parse_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    for each in AutoresetMode:
        if mode == each or str(mode).lower() in (each.name.lower(), each.value.lower()):
            return each
    raise Error(f"autoreset_mode must be 'next_step', 'same_step' or 'disabled', not {mode!r}.")


def reset_seeds(count: int, seed: Any, options: dict[str, Any] | None) -> dict[int, int | None]:
    """Return the seed of each environment that is to be reset, by its index.

    A single seed gives the environments that seed and the ones after it.
    """
    seeds: Any = seed
    if seed is None:
        seeds = [None] * count
    elif not isinstance(seed, list | tuple | np.ndarray):
        seeds = range(first := check_whole_number("seed", seed, minimum=0), first + count)
    unknown = dict(options or {})
    mask = np.asarray(unknown.pop("reset_mask", [True] * count))
    if unknown or len(seeds) != count or mask.shape != (count,) or mask.dtype != bool:
        raise Error(
            f"reset() takes one seed or {count}, and no option but a reset_mask of so many flags."
        )
    return {
        index: None if seeds[index] is None else check_whole_number("seed", seeds[index], minimum=0)
        for index in np.flatnonzero(mask).tolist()
    }


def check_snapshots(snapshots: object, kind: type, count: int) -> None:
    if not isinstance(snapshots, Sequence) or [type(each) for each in snapshots] != [kind] * count:
        raise Error(
            f"restore() needs a list of {count} items from a vector environment's snapshot()."
        )
