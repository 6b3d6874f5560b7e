"""The virtual machine of ActionScript 3. Its instructions are in `ops`."""

from flashgym.flash.engine.layout.structure import structure


@structure
class Avm2:
    scope_stack = 8  # a Vec
    stack = 28
    call_stack = 32  # a pointer to a CallStack
    stage_domain = 40
    CHECK_INTERVAL = 10_000  # jumps between looks at the clock


@structure
class Avm2Value:
    """The tag of Undefined is 0."""

    Null = 1
    Bool = 2
    Number = 3
    Integer = 4
    String = 5
    Object = 6
    ABSENT = 255  # None in an Option, or Err in a Result


@structure
class Avm2Result:
    """`Result<Value, Error>`. If its tag is ABSENT, it holds an error."""

    error = 4


@structure
class CallStack:
    """In its `RefLock`."""

    stack = 4  # a Vec of methods


@structure
class StackData:
    stack = 0  # a Slice of values
    stack_pointer = 8


@structure
class Avm2Activation:
    outer_domain = 0  # this and the next are of the ScopeChain `outer`
    outer_scopes = 4
    stack_data = 8  # of the StackFrame `stack`, which starts with the locals
    stack_len = 12
    stack_pointer = 16
    context = 20
    num_locals = 24
    caller_domain = 28
    caller_movie = 32
    bound_superclass_object = 36
    scope_depth = 40
    default_xml_namespace = 44
    is_interpreter = 48
    SIZE = 56


@structure
class Avm2Scope:
    """It starts with its value."""

    SIZE = 24


@structure
class FunctionArgs:
    tag = 0
    slice = 4
    AsArgs = 1


@structure
class Avm2Object:
    """A pair of words: the kind, and a pointer to data that starts with `ScriptObjectData`."""

    ScriptObject = 0
    FunctionObject = 1
    NamespaceObject = 2
    ArrayObject = 3
    StageObject = 4
    XmlObject = 8
    XmlListObject = 9
    ClassObject = 13
    VectorObject = 14
    QNameObject = 20


@structure
class ScriptObjectData:
    slots = 0  # a Slice of values
    instance_class = 8
    values = 16  # a RawTable of DynamicEntry
    vtable = 64


@structure
class DynamicEntry:
    """A `DynamicKey` and its `DynamicProperty`. A key that is an object has that object's kind."""

    key_kind = 0
    key = 4
    value = 8
    SIZE = 32


@structure
class DynamicKey:
    String = 51
    Uint = 52


@structure
class StageObjectData:
    display_object = 72


@structure
class ArrayObjectData:
    """The fields of its `ArrayStorage`."""

    is_sparse = 76  # the tag
    storage = 84  # a Vec, if it is dense
    length = 92  # of either kind


@structure
class VectorObjectData:
    """The fields of its `VectorStorage`."""

    storage = 76  # a Vec
    value_type = 88


@structure
class ClassObjectData:
    class_ = 72
    instance_vtable = 124


@structure
class ClassData:
    local_name = 20  # this and the next are of the QName `name`
    namespace = 24
    super_class = 36
    builtin_type = 113


@structure
class BuiltinType:
    Int = 0
    Uint = 1
    Number = 2
    Boolean = 3
    Void = 4
    Object = 5
    String = 6


@structure
class NamespaceData:
    uri = 4


@structure
class Multiname:
    ns = 4  # a namespace, or a set of them
    name = 16
    flags = 20
    HAS_LAZY_PARTS = 3  # among the flags
    ATTRIBUTE = 4


@structure
class VTableData:
    resolved_traits = 8  # a RawTable of TraitEntry
    slot_table = 88  # a Slice of SlotInfo
    method_table = 96  # a Slice of ClassBoundMethod


@structure
class TraitEntry:
    """A name, and a SmallVec of the namespaces that have it, each followed by a `Property`."""

    name = 0
    items = 4  # or a pointer to them, if there are more than two
    len = 44
    SIZE = 48


@structure
class Avm2Property:
    """Lower tags are accessors, and higher ones are slots too."""

    id = 4  # of the slot, the method or the getter
    Method = 2
    Slot = 3
    ConstSlot = 4


@structure
class SlotInfo:
    class_kind = 16  # the tag of `property_class`: 0 for any
    property_class = 20
    SIZE = 32
    RESOLVED = 1  # the tag of PropertyClass::Class


@structure
class ClassBoundMethod:
    method = 0
    super_class_obj = 4
    domain = 8  # this and the next are of the ScopeChain `scope`
    scopes = 12
    SIZE = 16


@structure
class MethodData:
    abc_method_body = 4
    is_native = 20  # the tag of `method_kind`
    parsed_code = 24  # a Vec of Op, or NONE until the method is verified
    native_method = 24  # in its place, for a native method
    exceptions = 36  # a Vec
    txunit = 48
    abc = 52
    abc_method = 56
    resolved_info = 64  # NONE until the next is there
    param_config = 68  # a Slice of ResolvedParamConfig
    is_interpreted = 88
    is_unchecked = 93
    padding = 94  # two bytes that Ruffle does not use


@structure
class ExecFrame:
    """What the interpreter's function `exec` takes from Ruffle's stack."""

    SIZE = 768


@structure
class Avm2Exception:
    target_offset = 8
    SIZE = 20


@structure
class TranslationUnitData:
    movie = 56


@structure
class ResolvedParamConfig:
    """It starts with its default value."""

    param_type = 16
    SIZE = 24


@structure
class AbcFile:
    """In its Rc. These are the pointers of two Vecs."""

    methods = 96
    method_bodies = 156


@structure
class AbcMethod:
    flags = 28
    SIZE = 32
    VARIADIC = 5  # the flags NEED_ARGUMENTS and NEED_REST
    SET_DXNS = 64


@structure
class MethodBody:
    max_stack = 40
    num_locals = 44
    SIZE = 56


@structure
class DomainData:
    domain_memory = 40  # a ByteArrayObjectData, or 0


@structure
class ByteArrayObjectData:
    borrow = 72
    bytes = 76  # a Vec


@structure
class ScriptData:
    globals = 0  # an Avm2Object
    initialized = 20


@structure
class NativeMethod:
    """Places in the table of functions."""

    array_length, string_length, vector_length = 3227, 3268, 3292
    abs, acos, asin, atan, ceil, cos, exp, floor, log, round = range(3473, 3483)
    sin, sqrt, tan, atan2, pow, max, min = range(3483, 3490)
