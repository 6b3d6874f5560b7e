"""What the patches, the compiler and compiled code agree on."""

from flashgym.flash.engine.layout.structure import structure

# A method gets one of these slots by the hash of its description. The first two never hold code,
# and the third holds that of the latest long loop.
METHOD_SLOTS = 8192
NEW_METHOD, UNCOMPILABLE, LOOP_SLOT = range(3)
MAX_PROBES = 64
MAX_INSTRUCTIONS = 8000
MAX_FRAME_VALUES = 500  # a method's locals and stack
MAX_DEPTH = 128  # of calls; beyond it, Ruffle interprets
# Of Ruffle's own stack. It is generous, so that this stack overflows before the native one.
STACK_A_CALL = 5632


@structure
class Status:
    """What compiled code and its helpers return. Any other number is a pointer to an error."""

    CONTINUE = 0  # Ruffle has run one instruction, or a loop's code has gone back to it
    REFUSED = 1  # nothing has happened: Ruffle must make this call
    FINISHED = 2  # the method's result is at the start of its frame


@structure
class InterpreterMode:
    RESUME = 0
    CALL = 1  # like RESUME, and it counts as a call
    STEP = 2
    STEPPED = 4


@structure
class Position:
    """A place in a method, as the bits of one word. These are the shifts of its parts."""

    height = 14  # the values in the frame; the instruction's index lies below this
    has_scopes = 23
    failed_guard = 24  # 1 for this instruction, 2 for the next, and so on; or 0
    INDEX_MASK, HEIGHT_MASK = 0x3FFF, 0x1FF


@structure
class Feedback:
    """Bytes that Ruffle does not use in an `Op`. Each has a bit for each type that it has met."""

    top = 2
    under = 3  # the value under the top of the stack
    GUARD_FAILED = 128  # among the bits of `top`


@structure
class CallRecord:
    """A compiled method that is running."""

    bound_method = 0  # a pointer to a ClassBoundMethod
    scope_depth = 4  # as it was at the start, if the method changes it
    SIZE = 8


@structure
class CallChain:
    """What the compiled methods since the latest call from Ruffle have in common."""

    context = 0
    default_xml_namespace = 4
    first_record = 8


@structure
class Link:
    """What this instance has in a slot."""

    key = 0
    budget = 8  # instructions to interpret before Python is asked
    stage = 12  # 0 at first, and then for Python to set
    SIZE = 16


@structure
class DescriptionHeader:
    """A description has this, a word for each parameter's type, and then 16 bytes for each `Op`."""

    abc_method = 0
    num_locals = 4
    max_stack = 8
    parameters = 12
    is_variadic = 16
    has_handlers = 20
    entry = 24  # the Position at which the code takes over from the interpreter, or 0 for a call
    SIZE = 28


ANY_TYPE = 256  # in a description, in place of a class's BuiltinType
PREPARED = -1  # in place of a call's number of arguments: Ruffle has set them all up
