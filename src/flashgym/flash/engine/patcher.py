"""Apply the patches, which are WebAssembly text with a few additions, to Ruffle's module.

A patch file is a list of these forms:

    (func $name ...)                        a new function
    (func $name (export "name") ...)        one that Python can call
    (func $name (@replace "f" $old) ...)    takes the place of Ruffle's f, which lives on as $old
    (func $name (@import "name") ...)       is supplied by Python
    (@rewrite "f" "old" "new" count)        changes a run of instructions that f holds count times
    (@outline $name "f" "from" "to" "new")  moves the code from one run up to another into $name,
                                            in place of its (@outlined), and leaves "new" in f
    (@table_slots $name count)              adds places to the table, from (@table $name) on

Inside them, `$"f"` is Ruffle's function f, `(@table $name)` a pointer to a function, and NAME
or Type.field a number from `layout`. Numbers can be joined, without spaces, by +, - and *. See
`syntax` for macros.
Ruffle's functions go by their Rust names, in full or as `short_name` cuts them.
"""

import math
import re
from collections import defaultdict
from dataclasses import replace

import wasmtime

from flashgym.flash.engine import layout, loops, syntax, wasm
from flashgym.flash.engine.layout import control

SPARE_IMPORTS = "<WebGl2RenderingContext>::"  # never called, since there is no WebGL
_OUTLINED = "nop nop nop nop"
_LAYOUT_SUM = re.compile(r"(?<=[ =])[-+*\d]*\b[A-Z][-+*.\w]*")


def _evaluate(terms: str) -> int:
    def value(factor: str) -> int:
        return int(factor) if factor.lstrip("-").isdigit() else layout.number(factor)

    products = filter(None, terms.replace("-", "+-1*").split("+"))
    return sum(math.prod(map(value, product.split("*"))) for product in products)


def short_name(symbol: str) -> str:
    """Drop module paths; a free function keeps its innermost module."""
    symbol = re.sub(r"\bgen_\w+::", "", symbol)
    symbol = re.sub(r"\b(?:[a-z_0-9]+::)+(?=[A-Z])", "", symbol)
    return re.sub(r"\b(?:[a-z_0-9]+::)+(?=[a-z_0-9]+::[a-z_])", "", symbol)


def _import_name(symbol: str) -> str:
    name, _, glue = short_name(symbol).partition("::__wbg_")
    if name.startswith("Closure("):
        return "Closure"  # there is one for each signature, but making them is all alike
    return name if glue else symbol.rpartition("::")[2]


class _Patcher:
    def __init__(self, binary: bytes) -> None:
        self.module = wasm.ModuleEditor(binary)
        self.engine_functions: defaultdict[str, list[int]] = defaultdict(list)
        for index, function in enumerate(self.module.functions):
            full_name = re.sub(r"\[[0-9a-f]+\]", "", function.name)
            function.name = (short_name if function.body else _import_name)(full_name)
            for name in {function.name, full_name}:
                self.engine_functions[name].append(index)
        self.indices: dict[str, int] = {}  # of the patches' functions, by $name
        self.originals: dict[int, int] = {}  # where a replaced function has moved to
        self.imports: dict[str, str] = {}
        self.places: dict[str, int] = {}  # in the table of functions

    def apply(self, text: str) -> bytes:
        forms = list(map(syntax.unparse, syntax.expand(syntax.parse(text), layout.number)))
        directives = [form for form in forms if form.startswith("(@")]
        definitions = [self._declare(form) for form in forms if form not in directives]
        self._borrow_imports()
        self._make_loops_stoppable()
        outlined: dict[str, wasm.WasmFunction] = {}
        # Sorted, so that rewrites see a function before a part of it is outlined.
        for form in sorted(directives, key=lambda form: form[:4], reverse=True):
            match syntax.parse(form)[0]:
                case ["@table_slots", str(name), str(count)]:
                    self.places[name] = self.module.append_to_table(self.indices[name])
                    self.module.grow_table(_evaluate(count) - 1)
                case ["@rewrite", str(name), str(old), str(new), str(count)]:
                    self._rewrite(name[1:-1], old, new, int(count))
                case ["@outline", str(into), str(name), str(start), str(end), str(new)]:
                    outlined[into] = self._cut_out(name[1:-1], start, end, new)
                case _:
                    raise SyntaxError(f"Not a patch: {form[:60]}")
        for index, moved_to in self.originals.items():
            self.module.functions[moved_to] = replace(self.module.functions[index])
        bodies = [(name, source) for name, source in definitions if name not in self.imports]
        functions = self._assemble([source for _, source in bodies])
        for (name, _), function in zip(bodies, functions, strict=True):
            function.name = f"flashgym::{name[1:]}"
            if name in outlined:
                self._paste(outlined[name], function)
            self.module.functions[self.indices[name]] = function
        self.module.export_table("table")
        self.module.set_initial_pages(control.HEAP_START // control.PAGE)
        return self.module.encode()

    def _make_loops_stoppable(self) -> None:
        """See `watchdog`. The load is atomic so that the compiler cannot move it out of a loop.

        The patches' own loops are left alone: they are hot, and each is bounded or counts steps.
        """
        (check,) = self._assemble(
            ["(func (if (i32.atomic.load (i32.const OVERDUE)) (then unreachable)))"]
        )
        self._loop_check = (check.body or b"")[1:-1]
        for function in self.module.functions:
            if function.body:
                function.body = loops.start_loops_with(function.body, self._loop_check)

    def _find(self, name: str) -> list[int]:
        """All copies of a function. A name that ends in * stands for any that starts so."""
        if name.endswith("*"):
            known = self.engine_functions.items()
            return [indices[0] for each, indices in known if each.startswith(name[:-1])]
        if name not in self.engine_functions:
            raise LookupError(f"Ruffle has no function {name}")
        return self.engine_functions[name]

    def _find_one(self, name: str) -> int:
        if len(indices := self._find(name)) != 1:
            raise LookupError(f"Ruffle has {len(indices)} functions {name}")
        return indices[0]

    def _new_index(self) -> int:
        self.module.functions.append(wasm.WasmFunction("", 0))
        return len(self.module.functions) - 1

    def _declare(self, form: str) -> tuple[str, str]:
        """Give a function its index; return its name and the rest of its text."""
        heading = re.match(
            r'\(func (\$\w+)\s+(?:\((export|@replace|@import)\s+"([^"]+)"\s*(\$\w+)?\))?', form
        )
        if not heading:
            raise SyntaxError(f"Not a patch: {form[:60]}")
        name, kind, target, original = heading.groups()
        source = "(func " + form[heading.end() :]
        if name in self.indices:
            raise SyntaxError(f"{name} is defined twice")
        if kind == "@import":
            self.imports[name] = target
            self._declare_import(name, source)
        elif kind == "@replace":
            self.indices[name] = self._find_one(target)
            if original:
                self.indices[original] = self.originals[self.indices[name]] = self._new_index()
        else:
            self.indices[name] = self._new_index()
            if kind == "export":
                self.module.export_function(target, self.indices[name])
        return name, source

    def _declare_import(self, name: str, source: str) -> None:
        """A new import would renumber every function, so take a spare one of the same type."""
        (wanted,) = self._assemble([source])
        self.indices[name] = next(
            index
            for index, function in enumerate(self.module.functions)
            if function.name.startswith(SPARE_IMPORTS)
            and function.type_index == wanted.type_index
            and index not in self.indices.values()
        )

    def _borrow_imports(self) -> None:
        for name, import_name in self.imports.items():
            self.module.functions[self.indices[name]].name = import_name

    def _instructions(self, quoted: str) -> bytes:
        """Assemble a run of instructions. Inside its quotes, Ruffle's functions are $'f'."""
        (function,) = self._assemble([f"(func {quoted[1:-1]})".replace("'", '"')])
        assert function.body
        # Ruffle's loops have got their check by now, so a run that is looked for needs it too.
        return loops.start_loops_with(function.body, self._loop_check)[1:-1]

    def _locate(self, name: str, quoted: str, count: int) -> tuple[wasm.WasmFunction, bytes]:
        function, run = self.module.functions[self._find_one(name)], self._instructions(quoted)
        if (found := (function.body or b"").count(run)) != count:
            raise LookupError(f"{name} holds `{quoted[1:-1]}` {found} times")
        return function, run

    def _rewrite(self, name: str, old: str, new: str, count: int) -> None:
        function, run = self._locate(name, old, count)
        function.body = (function.body or b"").replace(run, self._instructions(new))

    def _cut_out(self, name: str, start: str, end: str, new: str) -> wasm.WasmFunction:
        """Remove code from a function. Return it with that function's type and locals."""
        (function, first), (_, after) = (self._locate(name, run, 1) for run in (start, end))
        body = function.body or b""
        begin, stop = body.index(first), body.index(after)
        function.body = body[:begin] + self._instructions(new) + body[stop:]
        return replace(function, body=wasm.split_locals(body)[0] + body[begin:stop])

    def _paste(self, part: wasm.WasmFunction, function: wasm.WasmFunction) -> None:
        """Put outlined code into a function, which gets locals with the numbers that it expects."""
        (groups, code), own = wasm.split_locals(part.body or b""), (function.body or b"")[1:]
        had, has = (self.module.types[each.type_index].parameters for each in (part, function))
        reader = wasm.ByteReader(groups)
        former_parameters = [b"\x01" + bytes([kind]) for kind in had[len(has) :]]
        count = wasm.number(reader.number() + len(former_parameters))
        declarations = count + b"".join(former_parameters) + reader.rest()
        function.body = declarations + own.replace(self._instructions(f'"{_OUTLINED}"'), code)

    def _place(self, name: str) -> int:
        if name not in self.places:
            self.places[name] = self.module.append_to_table(self.indices[name])
        return self.places[name]

    def _expand(self, source: str) -> str:
        """Turn the additions into plain WebAssembly text."""
        source = re.sub(r'\$"([^"]+)"', lambda name: str(self._find(name[1])[0]), source)
        source = re.sub(
            r"\(@table (\$\w+)\)", lambda name: f"(i32.const {self._place(name[1])})", source
        )
        source = source.replace("(@outlined)", _OUTLINED)
        source = re.sub(r"call (\$\w+)", lambda name: f"call {self.indices[name[1]]}", source)
        return _LAYOUT_SUM.sub(lambda found: str(_evaluate(found[0])), source)

    def _assemble(self, sources: list[str]) -> list[wasm.WasmFunction]:
        """Assemble functions against the module's types, adding any that are new."""
        types = "".join(f"(type {signature.text()})" for signature in self.module.types)
        text = "\n".join(map(self._expand, sources))
        assembled = wasm.ModuleEditor(bytes(wasmtime.wat2wasm(f"(module {types}\n{text})")))
        self.module.types = assembled.types
        return assembled.functions


def apply_patches(binary: bytes, patches: str) -> bytes:
    return _Patcher(binary).apply(patches)
