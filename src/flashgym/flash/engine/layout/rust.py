"""The types of Rust's standard library, and of the crates hashbrown, indexmap and gc-arena."""

from flashgym.flash.engine.layout.structure import structure

WORD, VECTOR = 4, 16  # the bytes of an i32, and of a v128
NONE = 0xFFFFFFFF  # how Rust writes None, or Ok, in a word that holds a tag or a capacity


@structure
class Statics:
    """Addresses. Memory starts with the stack, which grows down, then constants, then statics."""

    STACK_TOP = 2_000_000
    CANVAS_BACKEND_VTABLE = 2210956  # WebCanvasRenderBackend as RenderBackend
    VERSION_MASKS = 2438388  # the attributes that hide an AVM1 property, by SWF version
    MUTABLE_START = 63 << 16  # nothing below it outlives a call, or changes after start-up
    MAX_LEVEL = 4180352  # the most verbose level that `tracing` logs
    RANDOM_STATE_KEYS = 4774656  # the seed that each new HashMap increments


@structure
class LevelFilter:
    WARN = 3


@structure
class TracingEvent:
    metadata = 20


@structure
class TracingMetadata:
    level = 8


@structure
class TracingLevel:
    ERROR = 4


@structure
class WASMLayer:
    report_logs_in_timings = 4


@structure
class Vec:
    capacity = 0  # NONE in a borrowed Cow
    ptr = 4
    len = 8


@structure
class Slice:
    """`&[T]`, `Box<[T]>` or `&str`."""

    ptr = 0
    len = 4
    SIZE = 8


@structure
class DynPointer:
    """A pointer to a `dyn Trait`."""

    data = 0
    vtable = 4


@structure
class DynVtable:
    drop_in_place = 0
    size = 4
    align = 8
    methods = 12


@structure
class ArcInner:
    """What an `Arc` or an `Rc` points to."""

    strong = 0
    data = 8


@structure
class OptionU32:
    is_some = 0
    value = 4


@structure
class Duration:
    """Also `Instant`."""

    secs = 0
    nanos = 8


@structure
class RawTable:
    """A hash table. Its entries lie below its control bytes, in reverse order."""

    ctrl = 0
    bucket_mask = 4


@structure
class IndexMap:
    entries = 0  # a Vec
    indices = 12  # a RawTable of indices of entries


@structure
class Chunk:
    """A block of dlmalloc's heap."""

    head = 4  # its size, with flags in the low three bits
    memory = 8
    IN_USE = 2


@structure
class AvmStringRepr:
    ptr = 0
    meta = 4  # the number of characters, with the top bit set if each takes two bytes
    SIZE = 20


@structure
class AvmValue:
    """Where the `Value` of either virtual machine keeps its parts."""

    tag = 0
    bool = 1
    word = 4  # an integer, a string, an AVM1 object, or the kind of an AVM2 object
    number = 8
    object = 8  # of AVM2
    SIZE = 16


VALUE_SHIFT = AvmValue.SIZE.bit_length() - 1


@structure
class GcHeader:
    """It lies just before each object of the garbage collector."""

    tagged_vtable = 4
    SIZE = 8
    LIVE = 8  # among the bits of `tagged_vtable`


@structure
class GcContext:
    metrics = 36


@structure
class GcMetrics:
    artificial_debt = 72
    total_gcs = 80
    allocated_gcs = 84  # since the last collection
