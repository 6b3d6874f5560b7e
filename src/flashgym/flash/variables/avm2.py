"""The variables of ActionScript 3, read from the engine's memory, private and static ones too.

Objects come and go, so nothing that is remembered here is trusted: it only says where to look first.
"""

import contextlib
import struct
from collections.abc import Callable, Iterator

from flashgym.flash.engine import layout
from flashgym.flash.engine.instance import Instance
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
_ROOT_NAMES = ("root", "_root")
_BUILT_IN = {
    layout.KIND_EDIT_TEXT: ("text",),
    layout.KIND_MOVIE_CLIP: ("x", "y", "rotation", "visible", "currentFrame"),
}
_MAX_HINTS = 10_000


def _is_index(name: str) -> bool:
    return name.isascii() and name.isdigit()


class Avm2Heap(Heap):
    def __init__(self, instance: Instance) -> None:
        super().__init__(instance)
        self._hints: dict[tuple[int, str], int] = {}

    def _value(self, address: int) -> Found:
        kind, flag, first, second = _VALUE.unpack_from(self.memory.bytes, address)
        if kind == layout.AVM2_OBJECT:
            return Reference(first, second)
        if kind == layout.AVM2_INTEGER:
            return int(first)
        if kind == layout.AVM2_NUMBER:
            return as_number(self.memory.double(address + 8))
        if kind == layout.AVM2_STRING:
            return self.memory.avm_string(first)
        return flag if kind == layout.AVM2_BOOLEAN else None

    # Hash tables. Their entries lie below their control bytes, in reverse order.

    def _entries(self, table: int, size: int) -> Iterator[tuple[int, int]]:
        controls, mask = self.memory.word(table), self.memory.word(table + 4)
        for index, control in enumerate(self.memory.read(controls, mask + 1) if mask else b""):
            if control < 0x80:
                yield index, controls - (index + 1) * size

    def _entry(self, table: int, size: int, key_of: Callable[[int], str | None], name: str) -> int:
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
        kind, key = self.memory.word(entry), self.memory.word(entry + 4)
        if kind == layout.KEY_STRING:
            return self.memory.avm_string(key)
        return str(key) if kind == layout.KEY_INTEGER else None

    def _traits(self, owner: Reference) -> int:
        return self.memory.words[(owner.address + layout.OBJECT_VTABLE) >> 2] + layout.VTABLE_TRAITS

    def _trait(self, entry: int) -> tuple[int, int, int]:
        """Namespace, kind and slot. Of several with one name, a slot wins over an accessor."""
        words, first = self.memory.words, (entry >> 2) + 1
        count = words[(entry + layout.TRAIT_COUNT) >> 2]
        if count > 2:  # no longer stored in place
            first, count = words[first] >> 2, words[first + 1]
        chosen = first
        for at in range(first, first + count * layout.TRAIT_SIZE // 4, layout.TRAIT_SIZE // 4):
            if words[at + 1] >= layout.TRAIT_SLOT:
                chosen = at
                break
        return words[chosen], words[chosen + 1], words[chosen + 2]

    def _elements(self, owner: Reference) -> range:
        memory, address = self.memory, owner.address
        if owner.kind == layout.OBJECT_VECTOR:
            return memory.items(address + layout.VECTOR_ELEMENTS, layout.VALUE_SIZE)
        if owner.kind == layout.OBJECT_ARRAY and not memory.word(address + layout.ARRAY_IS_SPARSE):
            return memory.items(address + layout.ARRAY_ELEMENTS, layout.VALUE_SIZE)
        return range(0)

    def _display(self, owner: Reference) -> Reference | None:
        if owner.kind != layout.OBJECT_DISPLAY:
            return None
        at = owner.address + layout.DISPLAY_OF_OBJECT
        return Reference(self.memory.word(at), self.memory.word(at + 4))

    def _object_of(self, display: Reference) -> Reference | None:
        kind, address = display
        if kind not in layout.AVM2_OBJECT:
            return None
        if (
            kind == layout.KIND_EDIT_TEXT
            and self.memory.word(address + layout.TEXT_OBJECT_KIND) != 1
        ):
            return None
        found = self.memory.word(address + layout.AVM2_OBJECT[kind])
        return Reference(layout.OBJECT_DISPLAY, found) if found else None

    def _children(self, owner: Reference) -> list[Reference]:
        display = self._display(owner)
        return display_children(self.memory, *display) if display else []

    def _member(self, owner: Reference, name: str) -> Found | Missing:
        memory = self.memory
        if _is_index(name) and owner.kind in (layout.OBJECT_ARRAY, layout.OBJECT_VECTOR):
            elements = self._elements(owner)
            if int(name) < len(elements):
                return self._value(elements[int(name)])
            if owner.kind == layout.OBJECT_ARRAY and memory.word(
                owner.address + layout.ARRAY_IS_SPARSE
            ):
                return self._get(owner, self._public(), name)
            return _ABSENT
        # Of the two tables, the dynamic one is searched first: it is nearly always empty.
        dynamic = owner.address + layout.OBJECT_DYNAMIC
        if memory.words[(dynamic >> 2) + 1] and (
            entry := self._entry(dynamic, layout.DYNAMIC_ENTRY_SIZE, self._dynamic_name, name)
        ):
            return self._value(entry + layout.DYNAMIC_VALUE)
        if not _is_index(name) and (
            entry := self._entry(
                self._traits(owner), layout.TRAIT_ENTRY_SIZE, self._trait_name, name
            )
        ):
            namespace, kind, slot = self._trait(entry)
            if kind >= layout.TRAIT_SLOT:
                return self._value(memory.words[owner.address >> 2] + layout.VALUE_SIZE * slot)
            return _ABSENT if kind == layout.TRAIT_METHOD else self._get(owner, namespace, name)
        for index, child in enumerate(self._children(owner)):
            if name in (display_name(memory, child.address), str(index)):
                return self._object_of(child)
        return _ABSENT

    def _public(self) -> int:
        stage = self._stage()
        assert stage
        return self._trait(
            self._entry(self._traits(stage), layout.TRAIT_ENTRY_SIZE, self._trait_name, "x")
        )[0]

    def _request(self, owner: Reference, namespace: int, name: int) -> bytes:
        value = struct.pack("<III4x", layout.AVM2_OBJECT, *owner)
        return value + struct.pack("<II8xII", 1, namespace, name, 0)

    def _get(self, owner: Reference, namespace: int, name: str) -> Found | Missing:
        at = layout.REQUEST + 40
        string, characters = encode_avm_string(name, at + layout.STRING_SIZE)
        self.memory.write(layout.REQUEST, self._request(owner, namespace, at) + string + characters)
        self.ask("read_avm2")
        return (
            _ABSENT
            if self.memory.bytes[layout.REPLY] == layout.AVM2_THREW
            else self._value(layout.REPLY)
        )

    def _stage(self) -> Reference | None:
        return self._object_of(Reference(layout.KIND_STAGE, self.stage))

    def _root(self) -> Reference | None:
        children = display_children(self.memory, layout.KIND_STAGE, self.stage)
        root = next(
            (each for each in children if display_name(self.memory, each.address) == "root1"), None
        )
        return self._object_of(root or children[0]) if children else None

    def _class_names(self, class_object: int) -> tuple[str, str]:
        """The package and the name."""
        memory = self.memory
        definition = memory.word(class_object + layout.CLASS_OF_OBJECT)
        namespace = memory.word(definition + layout.CLASS_NAMESPACE)
        package = (
            memory.avm_string(memory.word(namespace + layout.NAMESPACE_URI)) if namespace else ""
        )
        return package, memory.avm_string(memory.word(definition + layout.CLASS_NAME))

    def _classes(self) -> Iterator[tuple[Names, int]]:
        """The full name of each of the game's classes, and its place in the engine's list."""
        for index, item in enumerate(self.memory.items(layout.CLASSES, 4)):
            package, name = self._class_names(self.memory.word(item))
            if not package.startswith(("flash.", "__AS3__", "__ruffle__")):
                yield (*filter(None, package.split(".")), name), index

    def _class(self, names: Names) -> tuple[Reference, int] | None:
        """The class that a path starts with, in full or by its last name, and the names it takes."""
        items = self.memory.items(layout.CLASSES, 4)
        key = ".".join(names)
        index = self._hints.get((0, key), len(items))
        if index < len(items):
            package, name = self._class_names(class_object := self.memory.word(items[index]))
            if name == names[0] or key.startswith(f"{package}.{name}."):
                taken = (
                    1
                    if name == names[0] and not key.startswith(f"{package}.{name}.")
                    else package.count(".") + 2
                )
                return Reference(layout.OBJECT_CLASS, class_object), taken
        classes = list(self._classes())
        matches = [(index, len(full)) for full, index in classes if names[: len(full)] == full]
        short = [(index, 1) for full, index in classes if full[-1] == names[0]]
        if not matches and len(short) != 1:
            return None
        index, taken = (matches or short)[0]
        self._hint(0, key, index)
        return Reference(layout.OBJECT_CLASS, self.memory.word(items[index])), taken

    def _follow(self, names: Names) -> Found | Missing:
        found: Found | Missing
        if names[0] in _ROOT_NAMES:
            found, taken = self._root(), 1
        elif names[0] == "stage":
            found, taken = self._stage(), 1
        else:
            found, taken = self._class(names) or (self._root(), 0)
        if found is None:
            return _ABSENT
        for position in range(taken, len(names)):
            if not isinstance(found, Reference):
                return Missing(position)
            found = self._member(found, names[position])
            if found is _ABSENT:
                return Missing(position)
        return found

    def finder(self, paths: list[Names]) -> Callable[[], list[Found | Missing]]:
        return lambda: [self._follow(names) for names in paths]

    def roots(self) -> dict[str, Reference]:
        root, stage = self._root(), self._stage()
        if not (root and stage):
            return {}
        items = self.memory.items(layout.CLASSES, 4)
        roots = {"root": root}
        for full, index in self._classes():
            if all(name.isidentifier() for name in full):
                roots.setdefault(
                    ".".join(full), Reference(layout.OBJECT_CLASS, self.memory.word(items[index]))
                )
        return roots | {"stage": stage}

    def first_names(self) -> list[str]:
        roots = self.roots()
        return [*roots, *(name.rpartition(".")[2] for name in roots), *self.names(roots["root"])]

    def names(self, owner: Reference) -> list[str]:
        traits = self._entries(self._traits(owner), layout.TRAIT_ENTRY_SIZE)
        return [
            *(name for name, _ in self.members(owner)),
            *(
                self._trait_name(entry)
                for _, entry in traits
                if self._trait(entry)[1] != layout.TRAIT_METHOD
            ),
        ]

    def members(self, owner: Reference) -> Iterator[tuple[str, Found]]:
        memory = self.memory
        found: dict[str, Found] = {
            str(i): self._value(at) for i, at in enumerate(self._elements(owner))
        }
        display = self._display(owner)
        getters = _BUILT_IN.get(display.kind, ("x", "y")) if display else ()
        for _, entry in self._entries(self._traits(owner), layout.TRAIT_ENTRY_SIZE):
            namespace, kind, slot = self._trait(entry)
            if kind >= layout.TRAIT_SLOT:
                found[self._trait_name(entry)] = self._value(
                    memory.word(owner.address) + layout.VALUE_SIZE * slot
                )
            elif (
                getters
                and kind != layout.TRAIT_METHOD
                and (name := self._trait_name(entry)) in getters
            ):
                with contextlib.suppress(ScriptNeeded):
                    if not isinstance(value := self._get(owner, namespace, name), Missing):
                        found[name] = value
        for _, entry in self._entries(
            owner.address + layout.OBJECT_DYNAMIC, layout.DYNAMIC_ENTRY_SIZE
        ):
            if (key := self._dynamic_name(entry)) is not None:
                found[key] = self._value(entry + layout.DYNAMIC_VALUE)
        for index, child in enumerate(self._children(owner)):
            # Unnamed children get names such as instance57, which differ from one game to the next.
            name = display_name(memory, child.address)
            is_named = name and not name.startswith("instance") and name not in found
            if child_object := self._object_of(child):
                found[name if is_named else str(index)] = child_object
        for name, value in found.items():
            if not (
                isinstance(value, Reference)
                and value.kind in (layout.OBJECT_FUNCTION, layout.OBJECT_CLASS)
            ):
                yield name, value

    def is_array(self, owner: Reference) -> bool:
        return owner.kind in (layout.OBJECT_ARRAY, layout.OBJECT_VECTOR)

    def assign(self, names: Names, value: Plain) -> bool:
        owner = self._follow(names[:-1]) if names[:-1] else self._root()
        if not isinstance(owner, Reference):
            return False
        if isinstance(value, bool):
            packed = struct.pack("<B?", layout.AVM2_BOOLEAN, value)
        elif isinstance(value, str):
            packed = struct.pack("<II", layout.AVM2_STRING, self.new_string(value))
        elif value is None:
            packed = struct.pack("<B", layout.AVM2_NULL)
        else:
            packed = struct.pack("<I4xd", layout.AVM2_NUMBER, value)
        entry = self._entry(
            self._traits(owner), layout.TRAIT_ENTRY_SIZE, self._trait_name, names[-1]
        )
        namespace = self._trait(entry)[0] if entry else self._public()
        self.memory.write(
            layout.REQUEST, self._request(owner, namespace, self.new_string(names[-1])) + packed
        )
        return not self.instance.call["write_avm2"]()
