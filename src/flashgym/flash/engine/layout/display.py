"""Display objects. The data of each kind starts with a `DisplayObjectBase`."""

from flashgym.flash.engine.layout.structure import structure


@structure
class DisplayObject:
    """A pair of words. `InteractiveObject` and `DisplayObjectContainer` have the same shape."""

    kind = 0  # NONE in an empty Option
    data = 4
    SIZE = 8

    Stage = 0
    Bitmap = 1
    Avm1Button = 2
    Avm2Button = 3
    EditText = 4
    TextLine = 5
    Graphic = 6
    MorphShape = 7
    MovieClip = 8
    Text = 9
    LoaderDisplay = 11


@structure
class DisplayObjectContainer:
    MovieClip = 2


@structure
class DisplayObjectBase:
    next_scroll_rect = 48
    filters = 92  # a Slice
    parent = 152
    depth = 240
    name = 244
    flags = 272
    scroll_rect = 276  # an OptionRectangle


@structure
class DisplayObjectFlags:
    AVM1_REMOVED = 1
    HAS_SCROLL_RECT = 512
    SKIP_NEXT_ENTER_FRAME = 2048


@structure
class OptionRectangle:
    is_some = 0
    value = 4


@structure
class ChildContainer:
    render_list = 12  # an Rc of a Vec of DisplayObjects
    has_pending_removals = 16


@structure
class StageData:
    child = 348  # a ChildContainer
    avm2_object = 368
    focus_tracker = 392
    background_color = 476  # an OptionColor
    invalidated = 498


@structure
class OptionColor:
    is_some = 0
    value = 1


@structure
class FocusTrackerData:
    focus = 0  # an InteractiveObject, or NONE
    highlight = 8  # 0 while it shows


@structure
class MovieClipData:
    frame_scripts = 348  # a Vec of FrameScript, by frame
    text_field_bindings = 360  # a Vec
    container = 372
    object1 = 408
    object2 = 412
    queued_tags_len = 452
    last_queued_script_frame = 500  # an OptionFrame
    queued_script_frame = 504
    queued_goto_frame = 506  # an OptionFrame
    current_frame = 510
    flags = 512
    clip_event_flags = 517
    has_pending_script = 520
    button_mode = 521


@structure
class MovieClipFlags:
    PLAYING = 2
    LOOP_QUEUED = 16


@structure
class OptionFrame:
    is_some = 0
    value = 2


@structure
class FrameScript:
    SIZE = 8  # an object, or NONE


@structure
class ClipEventFlag:
    BUTTON_EVENTS = 1020  # those among its two middle bytes


@structure
class EditTextData:
    object_kind = 348  # the tag of `object`: 1 for AVM2
    object = 352
    text = 588  # it starts as an AvmStringRepr does
    bounds = 784
    autosize_lazy_bounds = 832  # an OptionRectangle
    flags = 854


@structure
class EditTextFlag:
    USE_OUTLINES = 256


@structure
class LoaderDisplayData:
    container = 348
    avm2_object = 368


@structure
class Avm1ButtonData:
    container = 360


@structure
class Avm2ButtonData:
    object = 384


@structure
class BitmapGraphicData:
    avm2_object = 316


@structure
class TextLineData:
    avm2_object = 344


@structure
class GraphicData:
    avm2_object = 320


@structure
class MorphShapeData:
    object = 316


@structure
class TextData:
    avm2_object = 332


# By the kind of display object: where its children are, and where its AVM2 object is.
CHILDREN = {
    DisplayObject.Stage: StageData.child,
    DisplayObject.Avm1Button: Avm1ButtonData.container,
    DisplayObject.MovieClip: MovieClipData.container,
    DisplayObject.LoaderDisplay: LoaderDisplayData.container,
}
AVM2_OBJECTS = {
    DisplayObject.Stage: StageData.avm2_object,
    DisplayObject.Bitmap: BitmapGraphicData.avm2_object,
    DisplayObject.Avm2Button: Avm2ButtonData.object,
    DisplayObject.EditText: EditTextData.object,
    DisplayObject.TextLine: TextLineData.avm2_object,
    DisplayObject.Graphic: GraphicData.avm2_object,
    DisplayObject.MorphShape: MorphShapeData.object,
    DisplayObject.MovieClip: MovieClipData.object2,
    DisplayObject.Text: TextData.avm2_object,
    DisplayObject.LoaderDisplay: LoaderDisplayData.avm2_object,
}
