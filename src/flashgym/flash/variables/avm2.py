"""The variables of ActionScript 3, read from the engine's memory, private and static ones too.

Objects come and go, so whatever is remembered here is checked before it is used.
"""

import contextlib
import functools
import struct
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from flashgym.flash.engine.instance import Instance
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.avm2 import (
    ArrayObjectData,
    Avm2Object,
    Avm2Property,
    Avm2Value,
    ClassData,
    ClassObjectData,
    DynamicEntry,
    DynamicKey,
    NamespaceData,
    ScriptObjectData,
    StageObjectData,
    TraitEntry,
    VectorObjectData,
    VTableData,
)
from flashgym.flash.engine.layout.display import AVM2_OBJECTS, DisplayObject, EditTextData
from flashgym.flash.engine.layout.handles import Avm2Request
from flashgym.flash.engine.layout.rust import AvmStringRepr, AvmValue, RawTable, Vec
from flashgym.flash.engine.memory import encode_avm_string
from flashgym.flash.variables.heap import (
    Found,
    Heap,
    Missing,
    Names,
    Plain,
    Reference,
    ScriptNeeded,
    as_number,
    display_children,
    display_name,
)

_VALUE = struct.Struct("<B?xxiI")
_ABSENT = Missing(0)
_BUILT_IN = {
    DisplayObject.EditText: ("text",),
    DisplayObject.MovieClip: ("x", "y", "rotation", "visible", "currentFrame"),
}
_ENGINE_PACKAGES = ("flash", "__AS3__", "__ruffle__")
# Private slots of Ruffle's own display classes.
_ENGINE_SLOTS = {
    "_accessibilityImpl", "_accessibilityProperties", "_graphics", "_needsSoftKeyboard",
    "_softKeyboardInputAreaOfInterest", "dispatchList",
}  # fmt: skip
_MAX_HINTS = 10_000
_Reader: TypeAlias = Callable[[], Found | Missing]


def _is_index(name: str) -> bool:
    return name.isascii() and name.isdigit()


def _names_matched(full_name: Names, names: Names) -> int:
    """Return how many of a path's first names stand for this class; 0 if none."""
    return (
        len(full_name) if names[: len(full_name)] == full_name else int(names[0] == full_name[-1])
    )


class Avm2Heap(Heap):
    """The objects of AVM2, the virtual machine of ActionScript 3."""

    def __init__(self, instance: Instance) -> None:
        super().__init__(instance)
        self._hints: dict[tuple[int, str], int] = {}
        self._class_names: dict[tuple[int, int], list[Names]] = {}

    def _value(self, address: int) -> Found:
        kind, flag, first, second = _VALUE.unpack_from(self.memory.bytes, address)
        if kind == Avm2Value.Object:
            return Reference(first, second)
        if kind == Avm2Value.Integer:
            return int(first)
        if kind == Avm2Value.Number:
            return as_number(self.memory.double(address + AvmValue.number))
        if kind == Avm2Value.String:
            return self.memory.avm_string(first)
        return flag if kind == Avm2Value.Bool else None

    # Hash tables. Their entries lie below their control bytes, in reverse order.

    def _entries(self, table: int, size: int) -> Iterator[tuple[int, int]]:
        """Yield the bucket index and the address of each entry of a hash table."""
        controls, mask = self.memory.word(table), self.memory.word(table + RawTable.bucket_mask)
        for index, tag in enumerate(bytes(self.memory.read(controls, mask + 1 if mask else 0))):
            if tag < 0x80:
                yield index, controls - (index + 1) * size

    def _entry(self, table: int, size: int, key_of: Callable[[int], str | None], name: str) -> int:
        """Return the address of the entry called `name`, or 0. Its last bucket is tried first."""
        words = self.memory.words
        controls, mask = words[table >> 2], words[(table >> 2) + 1]
        index = self._hints.get((table, name), mask + 1)
        if index <= mask and self.memory.bytes[controls + index] < 0x80:
            entry = controls - (index + 1) * size
            if key_of(entry) == name:
                return entry
        for index, entry in self._entries(table, size):
            if key_of(entry) == name:
                self._hint(table, name, index)
                return entry
        return 0

    def _hint(self, table: int, name: str, index: int) -> None:
        if len(self._hints) > _MAX_HINTS:
            self._hints.clear()
        self._hints[table, name] = index

    def _trait_name(self, entry: int) -> str:
        return self.memory.avm_string(self.memory.words[entry >> 2])

    def _dynamic_name(self, entry: int) -> str | None:
        kind, key = self.memory.word(entry), self.memory.word(entry + DynamicEntry.key)
        if kind == DynamicKey.String:
            return self.memory.avm_string(key)
        return str(key) if kind == DynamicKey.Uint else None

    def _traits(self, owner: Reference) -> int:
        return (
            self.memory.words[(owner.address + ScriptObjectData.vtable) >> 2]
            + VTableData.resolved_traits
        )

    def _trait(self, entry: int) -> tuple[int, int, int]:
        """Return a trait's namespace, kind and slot. Of several with one name, the subclass's."""
        words, first = self.memory.words, (entry + TraitEntry.items) >> 2
        if words[(entry + TraitEntry.len) >> 2] > 2:  # no longer stored in place
            first = words[first] >> 2
        return words[first], words[first + 1], words[first + 2]

    def _elements(self, owner: Reference) -> range:
        """Return the addresses of the elements of a vector or a dense array."""
        memory, address = self.memory, owner.address
        if owner.kind == Avm2Object.VectorObject:
            return memory.items(address + VectorObjectData.storage, AvmValue.SIZE)
        if owner.kind == Avm2Object.ArrayObject and not memory.word(
            address + ArrayObjectData.is_sparse
        ):
            return memory.items(address + ArrayObjectData.storage, AvmValue.SIZE)
        return range(0)

    def _display(self, owner: Reference) -> Reference | None:
        """Return the display object behind a script object, or None."""
        if owner.kind != Avm2Object.StageObject:
            return None
        at = owner.address + StageObjectData.display_object
        return Reference(self.memory.word(at), self.memory.word(at + DisplayObject.data))

    def _object_of(self, display: Reference) -> Reference | None:
        """Return the script object of a display object, or None."""
        kind, address = display
        if kind not in AVM2_OBJECTS:
            return None
        if (
            kind == DisplayObject.EditText
            and self.memory.word(address + EditTextData.object_kind) != 1
        ):
            return None
        found = self.memory.word(address + AVM2_OBJECTS[kind])
        return Reference(Avm2Object.StageObject, found) if found else None

    def _children(self, owner: Reference) -> list[Reference]:
        display = self._display(owner)
        return display_children(self.memory, *display) if display else []

    def _locate(self, owner: Reference, name: str, guards: list[int]) -> int:
        """Return the address of a member that is stored as a value, or 0.

        The address holds for as long as the words whose addresses are added to `guards` stay the
        same.
        """
        memory = self.memory
        if _is_index(name) and self.is_array(owner):
            elements = self._elements(owner)
            is_vector = owner.kind == Avm2Object.VectorObject
            vec = owner.address + (
                VectorObjectData.storage if is_vector else ArrayObjectData.storage
            )
            guards += (
                owner.address + ArrayObjectData.is_sparse,
                vec + Vec.ptr,
                vec + Vec.len,
            )
            return elements[int(name)] if int(name) < len(elements) else 0
        # Of the two tables, the dynamic one is searched first: it is nearly always empty.
        table = owner.address + ScriptObjectData.values
        if entry := self._entry(table, DynamicEntry.SIZE, self._dynamic_name, name):
            controls = memory.word(table)
            tag = controls + (controls - entry) // DynamicEntry.SIZE - 1
            guards += (table, table + RawTable.bucket_mask, tag, entry, entry + DynamicEntry.key)
            return entry + DynamicEntry.value
        trait = self._find_trait(owner, name)
        if trait and trait[1] >= Avm2Property.Slot:
            return memory.word(owner.address + ScriptObjectData.slots) + AvmValue.SIZE * trait[2]
        return 0

    def _find_trait(self, owner: Reference, name: str) -> tuple[int, int, int] | None:
        if _is_index(name):
            return None
        entry = self._entry(self._traits(owner), TraitEntry.SIZE, self._trait_name, name)
        return self._trait(entry) if entry else None

    def _compute(self, owner: Reference, name: str) -> Found | Missing:
        """Return a member that has no address: a getter, a child or a sparse array's element."""
        if trait := self._find_trait(owner, name):
            return (
                _ABSENT
                if trait[1] == Avm2Property.Method
                else self._getter(owner, trait[0], name)()
            )
        if owner.kind == Avm2Object.ArrayObject and _is_index(name) and not self._elements(owner):
            found = self._getter(owner, self._public_namespace(), name)()
            return _ABSENT if found is None else found
        for index, child in enumerate(self._children(owner)):
            if name in (display_name(self.memory, child.address), str(index)):
                return self._object_of(child)
        return _ABSENT

    def _public_namespace(self) -> int:
        """Return the address of the public namespace."""
        stage = self._stage()
        trait = stage and self._find_trait(stage, "x")
        assert trait
        return trait[0]

    def _request(self, owner: Reference, namespace: int, name: int) -> bytes:
        value = struct.pack("<III4x", Avm2Value.Object, *owner)
        return value + struct.pack("<II8xII", 1, namespace, name, 0)

    def _getter(self, owner: Reference, namespace: int, name: str) -> _Reader:
        """Return a function that asks the engine for a property, which may run a getter."""
        at = control.REQUEST + Avm2Request.value
        string, characters = encode_avm_string(name, at + AvmStringRepr.SIZE)
        request = self._request(owner, namespace, at) + string + characters

        def get() -> Found | Missing:
            self.memory.write(control.REQUEST, request)
            self.ask("read_avm2")
            is_absent = self.memory.bytes[control.REPLY] == Avm2Value.ABSENT
            return _ABSENT if is_absent else self._value(control.REPLY)

        return get

    def _stage(self) -> Reference | None:
        return self._object_of(Reference(DisplayObject.Stage, self.stage))

    def _root(self) -> Reference | None:
        children = display_children(self.memory, DisplayObject.Stage, self.stage)
        root = next(
            (each for each in children if display_name(self.memory, each.address) == "root1"), None
        )
        return self._object_of(root or children[0]) if children else None

    def _full_name(self, item: int) -> Names:
        """Return the package and name of the class at this address in the engine's list."""
        memory = self.memory
        definition = memory.word(memory.word(item) + ClassObjectData.class_)
        namespace = memory.word(definition + ClassData.namespace)
        package = memory.avm_string(memory.word(namespace + NamespaceData.uri)) if namespace else ""
        return (
            *filter(None, package.split(".")),
            memory.avm_string(memory.word(definition + ClassData.local_name)),
        )

    def _classes(self) -> Iterator[tuple[Names, int]]:
        """Yield the full name of each of the game's classes, and its index in the engine's list."""
        # Until a restore or a collection, that list only grows.
        era = self.instance.restores, self.memory.word(control.COLLECTIONS)
        names = self._class_names.get(era, [])
        names += map(self._full_name, self.memory.items(control.CLASSES, 4)[len(names) :])
        self._class_names = {era: names}
        for index, full in enumerate(names):
            if not (full[0] in _ENGINE_PACKAGES and full[1:]):
                yield full, index

    def _class(self, names: Names) -> tuple[Reference, int] | None:
        """Return the class that a path starts with, and the number of names that this takes.

        A class is named in full, or by its last name if that is unambiguous.
        """
        items, key = self.memory.items(control.CLASSES, 4), ".".join(names)
        index = self._hints.get((0, key), len(items))
        if index >= len(items) or not _names_matched(self._full_name(items[index]), names):
            matches = [
                (taken, index)
                for full, index in self._classes()
                if (taken := _names_matched(full, names))
            ]
            if not matches:
                return None
            taken, index = max(matches)
            if taken == 1 and len({self._full_name(items[each]) for _, each in matches}) > 1:
                exact = [each for _, each in matches if self._full_name(items[each]) == names[:1]]
                if not exact:
                    return None  # the last name alone is ambiguous
                index = exact[0]
            self._hint(0, key, index)
        taken = _names_matched(self._full_name(items[index]), names)
        return Reference(Avm2Object.ClassObject, self.memory.word(items[index])), taken

    def _start(self, names: Names) -> tuple[Reference | None, int]:
        """Return the object that a path starts from, and the number of names that this takes."""
        if names[0] == "root":
            return self._root(), 1
        if names[0] == "stage":
            return self._stage(), 1
        return self._class(names) or (self._root(), 0)

    def _trace(self, names: Names, guards: list[int]) -> int | Missing | _Reader:
        """Follow a path as far as it is stored. Return its value's address, or how far it exists,
        or else a function that quickly finishes it.

        The result is valid while the words added to `guards` stay the same, and no object has been
        freed.
        """
        start, taken = self._start(names)
        if not start:
            return lambda: self._finish(*now, names) if (now := self._start(names))[0] else _ABSENT
        owner = start
        for position in range(taken, len(names)):
            if not (address := self._locate(owner, names[position], guards)):
                if not position:  # it may yet turn out to be a class
                    guards.append(control.CLASSES + Vec.len)
                return self._finisher(owner, position, names)
            if position == len(names) - 1:
                return address
            guards += (address, address + 4, address + 8)
            if not isinstance(found := self._value(address), Reference):
                return Missing(position + 1)
            owner = found
        return lambda: owner

    def _finisher(self, owner: Reference, taken: int, names: Names) -> _Reader:
        """Return a function like `_finish`. It need not look again for a getter that comes next."""
        trait = self._find_trait(owner, names[taken])
        if not trait or trait[1] == Avm2Property.Method:
            return functools.partial(self._finish, owner, taken, names)
        get = self._getter(owner, trait[0], names[taken])

        def finish() -> Found | Missing:
            if (found := get()) is _ABSENT:
                return Missing(taken)
            return self._finish(found, taken + 1, names)

        return finish

    def _finish(self, found: Found | Missing, taken: int, names: Names) -> Found | Missing:
        """Follow the rest of a path from `found`, the value of its first `taken` names."""
        for position in range(taken, len(names)):
            if not isinstance(found, Reference):
                return Missing(position)
            address = self._locate(found, names[position], [])
            found = self._value(address) if address else self._compute(found, names[position])
            if found is _ABSENT:
                return Missing(position)
        return found

    def finder(self, paths: list[Names]) -> Callable[[], list[Found | Missing]]:
        endings: list[int | Missing | _Reader] = []
        readers: list[tuple[int, _Reader]] = []
        found: list[Found | Missing] = []
        guards = stored = np.zeros(0, np.intp)
        expected, values, restores = b"", None, -1

        def find() -> list[Found | Missing]:
            nonlocal endings, readers, found, guards, stored, expected, values, restores
            words = self.memory.array
            if restores != self.instance.restores or words.take(guards).tobytes() != expected:
                restores, addresses = -1, [control.COLLECTIONS]
                endings, values = [self._trace(names, addresses) for names in paths], None
                readers = [(index, each) for index, each in enumerate(endings) if callable(each)]
                starts = [each >> 2 for each in endings if isinstance(each, int)]
                guards = np.array(addresses) >> 2
                stored = np.add.outer(np.array(starts, np.intp), range(AvmValue.SIZE // 4))
                expected, restores = words.take(guards).tobytes(), self.instance.restores
            if (now := words.take(stored).tobytes()) != values:
                values = None  # in case Ctrl-C comes between the next two assignments
                found = [
                    self._value(each) if isinstance(each, int) else None if callable(each) else each
                    for each in endings
                ]
                values = now
            if not readers:
                return found
            completed = found.copy()
            for index, read in readers:
                completed[index] = read()
            return completed

        return find

    def roots(self) -> dict[str, Reference]:
        root, stage = self._root(), self._stage()
        if not (root and stage):
            return {}
        items = self.memory.items(control.CLASSES, 4)
        roots = {"root": root}
        for full, index in self._classes():
            if all(name.isidentifier() for name in full):
                roots.setdefault(
                    ".".join(full),
                    Reference(Avm2Object.ClassObject, self.memory.word(items[index])),
                )
        return roots | {"stage": stage}

    def first_names(self) -> list[str]:
        roots = self.roots()
        return [*roots, *(name.rpartition(".")[2] for name in roots), *self.names(roots["root"])]

    def names(self, owner: Reference) -> list[str]:
        traits = self._entries(self._traits(owner), TraitEntry.SIZE)
        return [
            *(name for name, _ in self.members(owner)),
            *(
                self._trait_name(entry)
                for _, entry in traits
                if self._trait(entry)[1] != Avm2Property.Method
            ),
        ]

    def members(self, owner: Reference) -> Iterator[tuple[str, Found]]:
        memory = self.memory
        found: dict[str, Found] = {
            str(i): self._value(at) for i, at in enumerate(self._elements(owner))
        }
        display = self._display(owner)
        getters = _BUILT_IN.get(display.kind, ("x", "y")) if display else ()
        for _, entry in self._entries(self._traits(owner), TraitEntry.SIZE):
            namespace, kind, slot = self._trait(entry)
            if kind >= Avm2Property.Slot:
                found[self._trait_name(entry)] = self._value(
                    memory.word(owner.address) + AvmValue.SIZE * slot
                )
            elif (
                getters
                and kind != Avm2Property.Method
                and (name := self._trait_name(entry)) in getters
            ):
                with contextlib.suppress(ScriptNeeded):
                    if not isinstance(value := self._getter(owner, namespace, name)(), Missing):
                        found[name] = value
        for _, entry in self._entries(owner.address + ScriptObjectData.values, DynamicEntry.SIZE):
            if (key := self._dynamic_name(entry)) is not None:
                found[key] = self._value(entry + DynamicEntry.value)
        for index, child in enumerate(self._children(owner)):
            # Unnamed children get names such as instance57, which differ from one game to the next.
            name = display_name(memory, child.address)
            is_named = name and not name.startswith("instance") and name not in found
            if child_object := self._object_of(child):
                found[name if is_named else str(index)] = child_object
        for name, value in found.items():
            if name not in _ENGINE_SLOTS and not (
                isinstance(value, Reference)
                and value.kind in (Avm2Object.FunctionObject, Avm2Object.ClassObject)
            ):
                yield name, value

    def is_array(self, owner: Reference) -> bool:
        return owner.kind in (Avm2Object.ArrayObject, Avm2Object.VectorObject)

    def assign(self, names: Names, value: Plain) -> bool:
        owner = self.find(names[:-1]) if names[:-1] else self._root()
        if not isinstance(owner, Reference):
            return False
        if isinstance(value, bool):
            packed = struct.pack("<B?", Avm2Value.Bool, value)
        elif isinstance(value, str):
            packed = struct.pack("<II", Avm2Value.String, self.new_string(value))
        elif value is None:
            packed = struct.pack("<B", Avm2Value.Null)
        else:
            packed = struct.pack("<I4xd", Avm2Value.Number, value)
        trait = self._find_trait(owner, names[-1])
        namespace = trait[0] if trait else self._public_namespace()
        self.memory.write(
            control.REQUEST, self._request(owner, namespace, self.new_string(names[-1])) + packed
        )
        return not self.instance.call["write_avm2"]()
