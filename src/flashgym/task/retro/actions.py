"""Gym Retro's four ways of giving actions, with its order of groups and combinations."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence

from flashgym.errors import Error, suggest
from flashgym.task.actions import MOST_COMBINATIONS
from flashgym.task.manifest import Actions

MODES = ("filtered", "discrete", "multi_discrete", "all")


def filtered(buttons: Sequence[str], groups: Sequence[Sequence[Sequence[str]]]) -> Actions:
    """Return Gym Retro's filtered actions: a bit for each button, limited to the groups given.

    Groups and combinations are ordered by their bit masks.
    """
    bits = {name.lower(): 1 << index for index, name in enumerate(buttons) if name}

    def mask(names: Sequence[str]) -> int:
        for name in names:
            if name.lower() not in bits:
                raise Error(f"There is no button {name!r}. {suggest(name, filter(None, buttons))}")
        return sum({bits[name.lower()] for name in names})

    def named(bits_set: int) -> list[str]:
        return [name for index, name in enumerate(buttons) if bits_set >> index & 1]

    masks = [sorted(set(map(mask, group))) for group in groups]
    by_mask = {functools.reduce(operator.or_, group, 0): group for group in masks}
    allowed = [list(map(named, by_mask[each])) for each in sorted(by_mask)]
    return Actions(multi_binary=list(buttons), allowed=allowed)


def in_mode(actions: Actions | None, mode: object) -> Actions:
    """Convert filtered actions to `mode`, a name or a member of stable-retro's `Actions`."""
    name = str(getattr(mode, "name", mode)).lower()
    if name not in MODES:
        raise Error(f"use_restricted_actions has no mode {mode!r}. {suggest(name, MODES)}")
    if not (actions and actions.allowed):
        raise Error("use_restricted_actions is for Gym Retro's games. Give others actions=...")
    groups = actions.allowed
    if name == "discrete":
        if math.prod(map(len, groups)) > MOST_COMBINATIONS:
            raise Error(
                f"The buttons combine into over {MOST_COMBINATIONS:,} actions. Use another mode."
            )
        # The first group changes fastest.
        choices = itertools.product(*reversed(groups))
        return Actions(discrete=[list(itertools.chain(*reversed(each))) for each in choices])
    if name == "multi_discrete":
        return Actions(multi_discrete=groups)
    return actions if name == "filtered" else Actions(multi_binary=actions.multi_binary)
