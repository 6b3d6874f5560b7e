"""The tags of AVM2's `Op`. The module has no names for them, so each is known by what it does."""

import functools
import re
from collections import Counter

from support.layout.listing import written
from support.layout.patterns import compiled
from support.layout.ruffle import ruffle

INTERPRETER = "function::exec"
_SHARED = 20  # lines that more arms reach are the loop's own, or handle exceptions
_PLACES = [
    (r"\(\[a1\+\d+\]\+\(v<<4\)\)", "op"),
    (r"\(\[sp\+\d+\]\+\(\[sp\+\d+\]<<4\)\)", "free"),
    (r"\(\[sp\+\d+\]\+\(\[sp\+\d+\]-1<<4\)\)", "top"),
    (r"\(\[sp\+\d+\]\+\(\[sp\+\d+\]-2<<4\)\)", "second"),
    (r"\(\[sp\+\d+\]\+\(\[op\+\d+\]<<4\)\)", "local"),
]
_SHORTER = [
    (r"\[sp\+(\d+)\]=\[sp\+\1\]\+1(?=;|$)", "push"),
    (r"\[sp\+(\d+)\]=\[sp\+\1\]-(\d)(?=;|$)", r"pop\2"),
    (r"(^|; )(if (?!!?\(*\[top\+8\]d>)|panicking::|case )[^;]*", ""),
    # Stores to the frame, but for a last one to the activation, which lies at its start.
    (r"(^|; )\[\(?sp\+(?!\d\d\]=\[(op|sp)\+\d+\]($|; v=v\+1))[^;]*", ""),
    (r"^; ", ""),
    (r"$", "; end"),
]

# Patterns that together fit one arm only. `not` reverses one. The arms lack their branches, and
# their stores to the frame. They have short names for the op, its local and the places on the
# stack, and `push` and `pop1` for moves of the stack pointer.
_NUMBER, _INT, _UINT = "coerce_to_number(", "coerce_to_i32_slow(", "coerce_to_u32_slow("
_CHECK = "<Instant>::elapsed("
_LESS, _NOT_LESS = "[free+1]b=([sp+#]b&1)", "[free+1]b=(([sp+#]b^1)"
_IN_ORDER, _SWAPPED = "abstract_lt(second,top)", "abstract_lt(top,second)"
ARMS = {
    "Add": ["<AvmString>::concat("],
    "AddI": ["=([second+4]+[top+4])", _INT],
    "ApplyType": [",1127,"],
    "AsType": ["is_of_type(~[op+4]); [top+0]b=1"],
    "AsTypeLate": ["is_of_type(~); [second+0]b=1"],
    "BitAnd": ["[free+4]=(v&v)"],
    "BitNot": ["[free+4]=(v^-1)"],
    "BitOr": ["[free+4]=(v|v)"],
    "BitXor": ["[free+4]=(v^v)"],
    "Call": ["<Value>::call(", "not fill_with_runtime_params"],
    "CallMethod": ["call_method_with_args(~[op+4]"],
    "CallNative": ["([op+8])("],
    "CallProperty": ["call_property(", "push"],
    "CallPropLex": ["<Value>::get_property(", "<Value>::call("],
    "CallPropVoid": ["call_property(", "not push"],
    "CallStatic": ["callstatic"],
    "CallSuper": ["call_method_super(", "<Value>::call("],
    "CheckFilter": ["is_of_type(~; ~is_of_type(", "type_error"],
    "Coerce": ["^pop1; <Value>::coerce_to_type(~[op+4])", "push"],
    "CoerceSwapPop": ["^pop2; <Value>::coerce_to_type("],
    "CoerceB": ["[top+0]b=2; [top+1]b=(v&1)"],
    "CoerceD": [f"^pop1; ~{_NUMBER}~); [free+8]d=[sp+#]d"],
    "CoerceDSwapPop": [f"{_NUMBER}~); pop1; [top+8]d=[sp+#]d"],
    "CoerceI": [f"{_INT}~); [free+4]=v; "],
    "CoerceISwapPop": [f"{_INT}~); pop1; [top+4]=v; "],
    "CoerceO": ["[top+0]b=select(1,"],
    "CoerceS": ["^pop1; switch ~; <Value>::coerce_to_string("],
    "CoerceU": [f"{_UINT}~); [free+8]d=v; "],
    "CoerceUSwapPop": [f"{_UINT}~); pop1; [top+8]d=v; "],
    "Construct": ["^<Value>::construct("],
    "ConstructProp": ["fill_with_runtime_params", "call_init("],
    "ConstructSlot": ["^error::make_null_or_undefined_error", "<Value>::construct("],
    "ConstructSuper": ["call_init(", "not fill_with_runtime_params"],
    "ConvertO": ["^pop1; error::make_null_or_undefined_error(~); [top+8]q="],
    "ConvertS": ["^pop1; <Value>::coerce_to_string(~); [free+4]="],
    "DecLocal": ["[local+8]d=(~+-1.0)"],
    "DecLocalI": ["[local+4]=v-1"],
    "Decrement": ["[free+8]d=(~+-1.0)"],
    "DecrementI": ["[free+4]=v-1"],
    "DeleteProperty": ["delete_property("],
    "Divide": ["[free+8]d=(~d/~d)"],
    "Dup": ["[free+0]q=[top+0]q"],
    "Dxns": ["^[sp+#]=[op+4]; end"],
    "DxnsLate": ["^pop1; <Value>::coerce_to_string(~); [sp+#]=[sp+#]; end"],
    "Equals": ["abstract_eq("],
    "EscXAttr": ["escape_attribute_value("],
    "EscXElem": ["escape_element_value("],
    "FindDef": ["get_with_ns_for_multiname("],
    "FindProperty": ["find_definition(", "not make_error_1065"],
    "FindPropStrict": ["find_definition(", "make_error_1065"],
    "GetDescendants": ["xml_descendants("],
    "GetLocal": ["[free+0]q=[local+0]q"],
    "GetOuterScope": ["[free+0]q=[([[sp+#]+#]+([op+4]*#))+0]q"],
    "GetPropertyStatic": ["<Value>::get_property(~[op+4]"],
    "GetPropertyFast": ["get_index_property("],
    "GetPropertySlow": ["^<Activation>::op_get_property_slow("],
    "GetScopeObject": ["[free+0]q=[((~*#))+([op+4]*#))+0]q"],
    "GetScriptGlobals": ["run_script_initializer([op+4]"],
    "GetSlot": ["Cannot get_slot on primitive", "[top+0]q="],
    "GetSuper": [",1069,", "not <Value>::call("],
    "GreaterEquals": [_IN_ORDER, _NOT_LESS],
    "GreaterThan": [_SWAPPED, _LESS],
    "HasNext": ["^pop1", "get_next_enumerant("],
    "HasNext2": ["get_next_enumerant(~[local+4]"],
    "IfFalse": [_CHECK, "if !((([top+8]d>0.0)"],
    "IfTrue": [_CHECK, "if (([top+8]d>0.0)"],
    "In": ["has_own_property(0,"],
    "IncLocal": ["[local+8]d=(~+1.0)"],
    "IncLocalI": ["[local+4]=v+1"],
    "Increment": ["[free+8]d=(~+1.0)"],
    "IncrementI": ["[free+4]=v+1"],
    "InitProperty": ["init_property("],
    "InstanceOf": [",1040,"],
    "IsType": ["[top+1]b=is_of_type()"],
    "IsTypeLate": ["[second+1]b=is_of_type()"],
    "Jump": [_CHECK, "not pop1"],
    "Kill": ["^[local+0]b=0"],
    "LessEquals": [_SWAPPED, _NOT_LESS],
    "LessThan": [_IN_ORDER, _LESS],
    "Lf32": ["[free+8]d=[(~+v)+0]f"],
    "Lf64": ["[free+8]d=[(~+v)+0]d"],
    "Li16": ["[free+4]=[(~+v)+0]h"],
    "Li32": ["[free+4]=[(~+v)+0]; "],
    "Li8": ["[free+4]=[(~+v)+0]b"],
    "LookupSwitch": [_CHECK, "v=[([[op+4]+#]+(v<<2))+0]"],
    "LShift": ["[free+4]=(v<<v)"],
    "Modulo": ["fmod("],
    "Multiply": ["[free+8]d=(~d*~d)"],
    "MultiplyI": ["[free+4]=(v*v)"],
    "Negate": ["[free+8]d=neg("],
    "NegateI": ["[free+4]=(0-v)"],
    "NewActivation": ["custom_object(~,[op+4],"],
    "NewArray": ["from_storage("],
    "NewCatch": ["custom_object(", "new_object("],
    "NewClass": ["from_class_partial("],
    "NewFunction": ["from_method(~,[op+4],"],
    "NewObject": ["set_dynamic_property("],
    "NextName": ["get_enumerant_name("],
    "NextValue": ["get_enumerant_value("],
    "Not": ["[top+1]b=((v^-1)&1)"],
    "Pop": ["^pop1; end"],
    "PopJump": [_CHECK, "pop1", "not switch"],
    "PopScope": ["^[[[sp+#]+#]+#]=[[[sp+#]+#]+#]-1; end"],
    "PushDouble": ["[free+8]d=[op+8]d"],
    "PushFalse": ["^push; [free+0]h=2; "],
    "PushInt": ["[free+4]=[op+4]; [free+0]b=4"],
    "PushNamespace": ["from_namespace("],
    "PushNull": ["^push; [free+0]b=1"],
    "PushScope": ["*#))+16]b=0"],
    "PushString": ["[free+4]=[op+4]; [free+0]b=5"],
    "PushTrue": ["^push; [free+0]h=258"],
    "PushUint": ["[free+8]d=[op+4]; "],
    "PushUndefined": ["^push; [free+0]b=0"],
    "PushWith": ["*#))+16]b=1"],
    "ReturnValue": ["[a0+0]q=[top+0]q"],
    "ReturnVoid": ["[a0+1]b=0; [a0+0]b=v"],
    "RShift": ["[free+4]=(v>>v)", _INT],
    "SetGlobalSlot": ["set_slot([v+8]"],
    "SetLocal": ["pop1; [local+0]q=[top+0]q"],
    "SetPropertyStatic": ["<Value>::set_property(~[op+4]"],
    "SetPropertyFast": ["set_element("],
    "SetPropertySlow": ["^<Activation>::op_set_property_slow("],
    "SetSlot": ["set_slot([sp+#],"],
    "SetSlotCoerceI": ["set_slot_no_coerce(", _INT],
    "SetSlotNoCoerce": ["set_slot_no_coerce(", f"not {_INT}"],
    "SetSuper": [",1056,"],
    "Sf32": ["+v)+0]f="],
    "Sf64": ["+v)+0]d="],
    "Si16": ["to_avm(", "+v)+0]h=v"],
    "Si32": ["to_avm(", "+v)+0]=v"],
    "Si8": [",1506,", "+v)+0]b=v"],
    "StrictEquals": ["PartialEq>::eq(", "[second+1]b=v"],
    "StoreLocal": ["^[local+0]q=[top+0]q"],
    "Subtract": ["=([sp+#]d-[sp+#]d)"],
    "SubtractI": ["=([second+4]-[top+4])"],
    "Swap": ["[top+0]q=[second+0]q"],
    "Sxi1": ["[free+4]=(0-(v&1))"],
    "Sxi16": ["[free+4]=extend16(v)"],
    "Sxi8": ["[free+4]=extend8(v)"],
    "Throw": ["^pop1; ~__rdl_alloc(", "mem::memcpy("],
    "TypeOf": ["^switch [top+0]b", "[top+0]b=5"],
    "URShift": ["[free+8]d=(v>>v)"],
}


def _reached(line):
    reached, pending = set(), [line]
    while pending:
        new = set(pending.pop().successors) - reached
        reached |= new
        pending += new
    return reached


def _shortened(text):
    for old, new in _PLACES:
        text = re.sub(old, new, text)
    if comparison := re.search(r"abstract_lt\([^,]*,([^,]*),([^,]*),[^;]*", text):
        # Its operands are copies in the frame, and only their order tells the comparisons apart.
        sources = dict(re.findall(r"\[(sp\+\d+)\]q=\[(top|second)\+0\]q", text))
        operands = ",".join(sources.get(each, each) for each in comparison.groups())
        text = text.replace(comparison[0], f"abstract_lt({operands})")
    for old, new in _SHORTER:
        text = re.sub(old, new, text)
    return text


def _switch(function, subject, case=None):
    """Return a function's widest switch on a subject. A sparse `match` is several: name a case."""
    pattern = compiled(f"^switch {subject}")
    switches = [
        line
        for lines in ruffle().listings(function)
        for line in lines
        if line.cases and pattern.match(line.statements[0])
        if case is None or any(each.statements[0] == f"case {case}" for each in line.cases)
    ]
    if not switches:
        raise LookupError(f"{function} no longer holds the switch on {subject}")
    return max(switches, key=lambda each: len(each.cases))


@functools.cache
def _arm_texts(function, switch):
    lines = [line for each in ruffle().listings(function) for line in each]
    places = {line: place for place, line in enumerate(lines)}
    reached = {case: _reached(case) for case in switch.cases}
    counts = Counter(line for each in reached.values() for line in each)
    return {
        int(tag): written(sorted((x for x in each if counts[x] < _SHARED), key=places.get))
        for case, each in reached.items()
        if (tag := case.statements[0].removeprefix("case ")).isdigit()
    }


@functools.cache
def arms():
    """Return what the interpreter does for each tag."""
    # The verifier's switch is as wide, but it does not read from the method's list of ops.
    texts = _arm_texts(INTERPRETER, _switch(INTERPRETER, "[([a1+#]+(v<<#))+#]b"))
    return {tag: _shortened(text) for tag, text in texts.items()}


def _translated(function, subject, old):
    """Return the one constant that an arm chooses. An arm may also pass its own tag on."""
    switch = _switch(function, subject, old)
    statements = _arm_texts(function, switch)[old].split("; ")
    tags = {int(each[2:]) for each in statements if re.fullmatch(r"v=\d+", each)}
    if not tags and switch.statements[0].replace("switch ", "v=") in statements:
        return old
    if len(tags) != 1:
        raise LookupError(f"case {old} of {function} chooses each of {sorted(tags)}")
    return tags.pop()


def tag_of_code(code):
    """Follow an instruction's code in the file through the reader and the verifier."""
    return _translated(
        INTERPRETER, "[sp+#]b", _translated("<Reader>::read_op", "[[a1+#]+#]b", code)
    )


_compiled = functools.cache(compiled)


def _fits(name, arm):
    return all(
        bool(_compiled(each.removeprefix("not ")).search(arm)) != each.startswith("not ")
        for each in ARMS[name]
    )


def names_of(arm):
    return [name for name in ARMS if _fits(name, arm)]


def tag(name):
    tags = [tag for tag, arm in arms().items() if _fits(name, arm)]
    if len(tags) != 1:
        raise LookupError(f"the interpreter's arms that hold {ARMS[name]} are {tags}")
    return tags[0]
