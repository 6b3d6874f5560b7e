"""Each number of the layout is what Ruffle's unpatched module shows.

A new number needs a line in `support.layout.witnesses`, unless a line with `$` covers its enum or
it is the tag of an `Op`. `python -m support.layout` prints the listings that the lines are from.
"""

import re
from collections import Counter

import pytest

from flashgym.flash.engine import layout
from flashgym.flash.engine.layout.structure import Structure
from support.layout import evidence, ops
from support.layout.patterns import Witness

# Numbers that are no facts of Ruffle's.
OURS = {
    "WORD": "WebAssembly fixes it",
    "VECTOR": "WebAssembly fixes it",
    "VALUE_SHIFT": "it is derived from AvmValue.SIZE",
}
UNWITNESSED = {
    "Statics.MUTABLE_START": "the module does not mark where its constants end",
}
# Numbers that only have to cover the module's: sizes of room that we clear, and a mask.
COVERS = {
    "Avm2Activation.SIZE": lambda ours, ruffles: ours >= ruffles,
    "RenderContext.SIZE": lambda ours, ruffles: ours >= ruffles,
    "Attribute.VERSION_MASK": lambda ours, ruffles: ours & ruffles == ruffles,
}


def _places():
    """Yield each number's name, what holds it, and its name there."""
    for module in layout.RUFFLES_MODULES:
        for name, value in vars(module).items():
            if isinstance(value, Structure):
                for field in vars(value):
                    if not field.startswith("_"):
                        yield f"{name}.{field}", (value, field)
            elif isinstance(value, int):
                yield name, (module, name)


PLACES = dict(_places())
CHECKED = [name for name in PLACES if name not in OURS | UNWITNESSED]


def qualified(name):
    return name if "." in name else f"Rust.{name}"


def complaint(name):
    """Return what is wrong with a number, or None."""
    ours = getattr(*PLACES[name])
    try:
        ruffles = evidence.found(qualified(name))
    except LookupError as error:
        return f"{name} is {ours}, which cannot be confirmed: {error}"
    if COVERS[name](ours, ruffles) if name in COVERS else ours == ruffles:
        return None
    return f"{name} is {ours}, but the module has {ruffles}"


@pytest.mark.parametrize("name", CHECKED)
def test_a_number_is_what_the_module_has(name):
    if found := complaint(name):
        pytest.fail(found, pytrace=False)


def test_every_number_has_a_witness_or_a_reason():
    lacking = {name for name in PLACES if not evidence.witness_of(qualified(name))}
    assert lacking == set(OURS | UNWITNESSED)


def test_no_number_has_two_witnesses():
    counts = Counter(name for name, _ in evidence.DEFINED)
    assert [name for name, count in counts.items() if count > 1] == []


def test_every_changed_number_is_named(monkeypatch):
    for name in CHECKED:
        try:
            ruffles = evidence.found(qualified(name))
        except LookupError:
            continue  # the number's own test has failed
        for change in (-1, -8) if name in COVERS else (-4, -1, 1, 4):
            monkeypatch.setattr(*PLACES[name], ruffles + change)
            assert complaint(name) == f"{name} is {ruffles + change}, but the module has {ruffles}"


@pytest.mark.parametrize(
    ("witness", "reason"),
    [
        (Witness("<Avm1>::gone", "[a1+{Made.up}]"), "no function <Avm1>::gone"),
        (Witness("<Avm1>::pop", "[a9+{Made.up}]"), "<Avm1>::pop no longer holds"),
        (Witness("<Avm1>::pop", "[sp+{Made.up}]="), "<Avm1>::pop shows Made.up as each of"),
    ],
)
def test_a_witness_must_fit_and_show_one_value(monkeypatch, witness, reason):
    monkeypatch.setattr(evidence, "witness_of", lambda name: witness)
    with pytest.raises(LookupError, match=re.escape(reason)):
        evidence.found("Made.up")


def test_each_op_is_known_by_an_arm_of_its_own():
    tags = Counter(ops.tag(name) for name in ops.ARMS)
    assert [tag for tag, count in tags.items() if count > 1] == []


def test_the_statics_that_we_know_lie_where_snapshots_start():
    for name in ("Statics.MAX_LEVEL", "Statics.RANDOM_STATE_KEYS"):
        assert layout.number("Statics.MUTABLE_START") <= evidence.found(name)
