"""What Ruffle hands to a renderer: commands, shapes, filters and bitmaps."""

from flashgym.flash.engine.layout.structure import structure


@structure
class RenderBackend:
    """Its vtable."""

    apply_filter = 36
    is_filter_supported = 40


@structure
class BitmapSource:
    """Its vtable."""

    bitmap_handle = 16


@structure
class HandleResult:
    """`Result<_, Error>` of a bitmap's, a shader's or a dialog's handle."""

    tag = 0  # NONE for Ok
    handle = 4  # a DynPointer


@structure
class RenderContext:
    commands = 0  # a CommandList
    renderer = 16
    gc_context = 28
    library = 32
    ui = 36
    transform_stack = 44  # a pointer to a Vec of Transforms
    stage = 48
    SIZE = 64  # or less


@structure
class RenderOptions:
    DEFAULT = 0x10101  # its three flags, as one argument


@structure
class Transform:
    color_transform = 56
    SIZE = 72


@structure
class CommandList:
    commands = 0  # a Vec
    maskers_in_progress = 12


@structure
class RenderCommand:
    """Ruffle's `Command`. The classes that follow have its variants' fields."""

    RenderBitmap = 1  # or 0
    RenderShape = 3
    RenderAlphaMask = 4
    DrawRect = 5
    DrawLine = 6
    DrawLineRect = 7
    PushMask = 8
    ActivateMask = 9
    DeactivateMask = 10
    PopMask = 11
    Blend = 12
    SIZE = 104


@structure
class RenderBitmap:
    matrix = 32  # this and the next are of `transform`
    color_transform = 56
    bitmap = 72
    region = 80
    smoothing = 96
    pixel_snapping = 97


@structure
class PixelSnapping:
    Always = 0
    Auto = 1


@structure
class RenderShape:
    matrix = 40  # this and the next are of `transform`
    color_transform = 64
    shape = 80


@structure
class DrawRect:
    """Also DrawLine and DrawLineRect."""

    matrix = 8
    color = 32


@structure
class RenderAlphaMask:
    """Its `maskee_commands` lie where the commands of a Blend do."""

    mask_commands = 24


@structure
class Blend:
    commands = 8
    shader = 24  # 0 for a built-in mode
    mode = 28


@structure
class BlendMode:
    Layer = 2
    Multiply = 3
    Screen = 4
    Lighten = 5
    Darken = 6
    Difference = 7
    Add = 8
    Subtract = 9
    Invert = 10
    Alpha = 11
    Erase = 12
    Overlay = 13
    HardLight = 14


@structure
class PixelRegion:
    x_min, y_min, x_max, y_max = 0, 4, 8, 12


@structure
class Filter:
    BevelFilter = 0
    BlurFilter = 1
    ColorMatrixFilter = 2
    ConvolutionFilter = 3
    DisplacementMapFilter = 4
    DropShadowFilter = 5
    GlowFilter = 6
    GradientBevelFilter = 7
    GradientGlowFilter = 8
    ShaderFilter = 9
    value = 4
    SIZE = 84


@structure
class FilterBlurX:
    """Where in a `Filter` of each kind `blur_x` lies. The blur's other fields follow it."""

    bevel, blur, drop_shadow, glow, gradient = 12, 4, 8, 8, 16


@structure
class GradientFilterSlots:
    """The slots of AVM2's GradientGlowFilter and GradientBevelFilter."""

    ALPHAS = 0
    RATIOS = 8


@structure
class PixelBenderShader:
    SIZE = 52


@structure
class DrawPath:
    is_fill = 0  # the tag
    flag = 1  # a stroke's `is_closed`, or a fill's `winding_rule`: 1 for non-zero
    style = 4
    commands = 8  # a Vec
    SIZE = 20


@structure
class DrawCommand:
    MoveTo, LineTo, QuadraticCurveTo = 0, 1, 2
    CubicCurveTo = 3
    points = 4  # up to three, in twips
    SIZE = 28


@structure
class FillStyle:
    """The first word is TAGGED with the variant. A focal gradient has no tag: its `Gradient`
    starts there."""

    TAGGED = 0x80000000
    Color = 0
    LinearGradient = 1
    RadialGradient = 2
    FocalGradient = 3
    Bitmap = 4
    value = 4  # the colour, the gradient, or a bitmap's matrix
    id = 28
    is_smoothed = 30
    is_repeating = 31
    focal_point = 40
    SIZE = 44


@structure
class Gradient:
    records = 0  # a Vec
    matrix = 12
    interpolation = 36
    spread = 37


@structure
class GradientRecord:
    alpha = 3  # of `color`
    ratio = 4
    SIZE = 5


@structure
class LineStyle:
    """It starts with its `FillStyle`."""

    width = 44
    flags = 48
    miter_limit = 50
    SIZE = 52


@structure
class LineStyleFlag:
    NO_V_SCALE = 2
    NO_H_SCALE = 4
    JOIN_SHIFT = 4
    START_CAP_SHIFT = 6


@structure
class RenderedBitmap:
    """`ruffle_render::Bitmap`."""

    data = 0  # a Cow of bytes, which has the shape of a Vec
    width = 12
    height = 16


@structure
class BitmapRawData:
    dirty_state = 0
    pixels = 28  # a Vec
    width = 52
    height = 56
    transparency = 72


@structure
class BitmapCell:
    """The `RefLock` around a `BitmapRawData`."""

    borrow = 0
    value = 4


@structure
class DirtyState:
    Clean = 0
    CpuModified = 1


@structure
class DefineBitsLossless:
    data = 0  # a Cow of bytes
    format = 12
    width = 16  # the height follows
    version = 20


# By the kind of filter: where its blur's fields start, and the size of an item of the Vec that it
# starts with. Kinds that have neither are left out.
FILTER_BLURS = {
    Filter.BevelFilter: FilterBlurX.bevel,
    Filter.BlurFilter: FilterBlurX.blur,
    Filter.DropShadowFilter: FilterBlurX.drop_shadow,
    Filter.GlowFilter: FilterBlurX.glow,
    Filter.GradientBevelFilter: FilterBlurX.gradient,
    Filter.GradientGlowFilter: FilterBlurX.gradient,
}
FILTER_ITEM_SIZES = {
    Filter.ConvolutionFilter: 4,
    Filter.GradientBevelFilter: GradientRecord.SIZE,
    Filter.GradientGlowFilter: GradientRecord.SIZE,
}
