"""The player, its contexts, its movies, and its backends for sound and the user interface."""

from flashgym.flash.engine.layout.structure import structure


@structure
class Player:
    renderer = 240  # this and the next two are DynPointers
    audio = 248
    ui = 280
    frame_rate = 320
    frame_accumulator = 328
    transform_stack = 344
    gc_arena = 444
    rng = 452
    actions_since_timeout_check = 456
    needs_render = 474
    mouse_in_stage = 476
    run_state = 478


@structure
class RunState:
    Suspended = 1


@structure
class GcArena:
    """In its `Rc<RefCell<_>>`. `callstack` and `data` are the fields of its root."""

    context = 12
    callstack = 16
    data = 20


@structure
class GcRootData:
    hovered = 8  # of `mouse_data`: an InteractiveObject, or NONE
    library = 1368
    stage = 3652


@structure
class UpdateContext:
    strings = 68
    library = 148
    root_swf = 156
    timers = 220
    avm1 = 228
    avm2 = 232
    actions_since_timeout_check = 252


@structure
class Timers:
    timers = 8  # a Vec


@structure
class CommonStrings:
    proto = 520  # "__proto__"
    resolve = 524  # "__resolve"
    length = 1124


@structure
class MovieLibrary:
    avm2_domain = 80


@structure
class SwfMovie:
    """In its Arc."""

    data = 8  # a Vec
    file_attributes = 84  # of `header`
    compressed_len = 96
    IS_ACTION_SCRIPT_3 = 8  # among the attributes


@structure
class SwfSlice:
    movie = 0
    end = 8


@structure
class WebUiBackend:
    dialog_open = 49


@structure
class ExternalValue:
    Null = 0x80000001


@structure
class AudioBackend:
    """Its vtable."""

    stop_sound = 44
    stop_all_sounds = 48


@structure
class NullSound:
    """A slot of the slot map that `NullAudioBackend` starts with."""

    duration = 0
    size = 8
    SIZE = 32


@structure
class SoundResult:
    """`Result<SoundHandle, _>` and `Result<SoundInstanceHandle, _>`."""

    version = 4
    index = 8
    Ok = 255


@structure
class OptionDuration:
    """`Option<FloatDuration>`."""

    is_some = 0
    value = 8


@structure
class SoundInfo:
    in_sample = 0  # this and the next are OptionU32
    out_sample = 8
    num_loops = 28
