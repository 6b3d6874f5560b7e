"""The virtual machine of ActionScript 1 and 2."""

from flashgym.flash.engine.layout.structure import structure


@structure
class Avm1:
    registers = 0
    constant_pool = 68
    case_sensitive_scope = 100  # the `global_scope` of `env_case_sensitive`
    case_insensitive_scope = 224
    display_properties = 320  # an IndexMap
    stack = 348  # a Vec
    REGISTERS = 4
    CHECK_INTERVAL = 2000  # actions between looks at the clock


@structure
class Avm1Value:
    Undefined = 0
    Null = 1
    Bool = 2
    Number = 3
    String = 4
    Object = 5
    MovieClip = 6
    ABSENT = 255  # None, in an Option


@structure
class Avm1Result:
    """`Result<Value, Error>`."""

    is_error = 0
    value = 8


@structure
class Avm1Activation:
    this = 0
    local_registers = 16  # a Slice
    target_clip = 24
    base_clip = 32
    scope = 44
    constant_pool = 48
    context = 52
    id = 56
    swf_version = 84
    SIZE = 88


@structure
class ActivationIdentifier:
    reason = 0
    name = 8  # a Slice
    SPECIAL = 3  # the reason of an activation that no script has called


@structure
class RunActions:
    """The locals of `Activation::run_actions`, on Ruffle's own stack."""

    reader = 708  # it starts with a Slice of the bytes still to be read


@structure
class Avm1Scope:
    values = 0
    parent = 4
    scope_class = 8


@structure
class ScopeClass:
    Target = 1
    Local = 2


@structure
class CallableValue:
    this = 4
    value = 8
    Callable = 1


@structure
class ObjectData:
    """In its `RefLock`."""

    properties = 4  # an IndexMap
    watchers = 32  # likewise
    native = 72  # the data of a display object, for the kinds that have one
    native_kind = 77  # the tag of `native`


@structure
class NativeObject:
    """The tag of `Super` is 0. The kinds from MovieClip to Video are display objects."""

    NONE = 1
    Array = 6
    Function = 7
    MovieClip = 8
    Button = 9
    EditText = 10
    Video = 11


@structure
class Avm1Property:
    """An entry of `ObjectData.properties`: a `Property`, then its key."""

    data = 0
    getter = 20
    setter = 24
    attributes = 28
    name = 32
    hash = 36
    SIZE = 40


@structure
class Attribute:
    DONT_ENUM = 1
    READ_ONLY = 4
    VERSION_MASK = 0xFFF8
    MASKED_VERSIONS = 10  # the length of VERSION_MASKS


@structure
class DisplayProperty:
    """The functions behind a name such as `_x`."""

    get = 0
    set = 4


@structure
class DisplayPropertyEntry:
    value = 4
    SIZE = 16


@structure
class Avm1TextFieldBinding:
    variable_name = 4
    SIZE = 8


@structure
class MovieClipReferenceData:
    cached_object = 16
