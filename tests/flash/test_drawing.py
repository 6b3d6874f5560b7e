import numpy as np
import pytest

from support.swf import avm2_movie

WHITE, BLACK, RED, GREEN, BLUE = [255] * 3, [0] * 3, [255, 0, 0], [0, 255, 0], [0, 0, 255]
CHECKERS = "var tile = new BitmapData(2, 1, false, 0xFF0000); tile.setPixel(1, 0, 0x0000FF);"
RAMP = "var box = new Matrix(); box.createGradientBox(40, 40, 0, 0, 0);"
GRADIENT = (
    RAMP
    + "graphics.beginGradientFill(%s, [0xFF0000, 0x0000FF], [1, 1], [0, 255], box, %s); graphics.drawRect(0, 0, 100, 80);"
)
BLEND = "box(0x804020, 0, 0, 50, 50); box(0x404040, 10, 10, 10, 10).blendMode = BlendMode.%s;"
FILTER = "box(0xFF0000, 20, 20, 30, 30).filters = [new %s];"
LINE = "graphics.lineStyle(10, 0, 1, false, LineScaleMode.NORMAL, CapsStyle.%s, JointStyle.%s); graphics.moveTo(20, 20); graphics.lineTo(60, 20); graphics.lineTo(60, 60);"

SCENES = {
    "fill": ("box(0xFF8000, 10, 10, 20, 20);", {(10, 10): [255, 128, 0], (9, 10): WHITE, (30, 29): WHITE}),
    "alpha": ("box(0, 0, 0, 9, 9).alpha = 0.5;", {(4, 4): [128] * 3}),
    "colour transform": ("box(0xFF0000, 0, 0, 9, 9).transform.colorTransform = new ColorTransform(0.5, 1, 1, 1, 0, 0, 200);", {(4, 4): [127, 0, 200]}),
    "hole": ("graphics.beginFill(0); graphics.drawRect(0, 0, 30, 30); graphics.drawRect(10, 10, 10, 10);", {(5, 5): BLACK, (15, 15): WHITE}),
    "curve": ("graphics.beginFill(0); graphics.moveTo(0, 40); graphics.cubicCurveTo(0, 0, 40, 0, 40, 40);", {(20, 12): BLACK, (20, 8): WHITE}),
    "round pen": (LINE % ("ROUND", "ROUND"), {(16, 20): BLACK, (15, 15): WHITE, (64, 15): WHITE, (62, 17): BLACK}),
    "square pen": (LINE % ("SQUARE", "MITER"), {(15, 15): BLACK, (64, 15): BLACK}),
    "butt pen": (LINE % ("NONE", "BEVEL"), {(19, 20): WHITE, (20, 20): BLACK, (63, 16): WHITE}),
    "hairline": ("graphics.lineStyle(0); graphics.moveTo(0, 1.05); graphics.lineTo(9, 1.05); scaleX = scaleY = 10;", {(5, 10): BLACK, (5, 12): WHITE}),
    "linear": (GRADIENT % ("GradientType.LINEAR", "SpreadMethod.PAD"), {(10, 5): [188, 0, 67], (70, 5): BLUE}),
    "reflected": (GRADIENT % ("GradientType.LINEAR", "SpreadMethod.REFLECT"), {(69, 5): [188, 0, 67]}),
    "repeated": (GRADIENT % ("GradientType.LINEAR", "SpreadMethod.REPEAT"), {(50, 5): [188, 0, 67]}),
    "linear light": (GRADIENT % ("GradientType.LINEAR", "SpreadMethod.PAD, InterpolationMethod.LINEAR_RGB"), {(20, 5): [184, 0, 188]}),
    "radial": (GRADIENT % ("GradientType.RADIAL", "SpreadMethod.PAD"), {(30, 20): [121, 0, 134], (0, 0): BLUE}),
    "focal": (GRADIENT % ("GradientType.RADIAL", "SpreadMethod.PAD, InterpolationMethod.RGB, 0.5"), {(10, 20): [89, 0, 166]}),
    "bitmap": (CHECKERS + "addChild(new Bitmap(tile)); scaleX = scaleY = 10;", {(9, 5): RED, (10, 5): BLUE, (20, 5): WHITE}),
    "smoothed": (CHECKERS + "addChild(new Bitmap(tile, PixelSnapping.AUTO, true)); scaleX = scaleY = 16;", {(15, 5): [143, 0, 112]}),
    "tinted bitmap": (CHECKERS + "addChild(new Bitmap(tile)); transform.colorTransform = new ColorTransform(0, 1, 1, 1, 0, 255);", {(0, 0): GREEN}),
    "tiled fill": (CHECKERS + "graphics.beginBitmapFill(tile); graphics.drawRect(0, 0, 9, 9);", {(4, 4): RED, (5, 4): BLUE}),
    "clamped fill": (CHECKERS + "graphics.beginBitmapFill(tile, null, false); graphics.drawRect(0, 0, 9, 9);", {(0, 4): RED, (4, 4): BLUE}),
    "bitmap pen": (CHECKERS + "graphics.lineStyle(4); graphics.lineBitmapStyle(tile); graphics.moveTo(0, 5); graphics.lineTo(20, 5);", {(4, 4): RED, (5, 4): BLUE}),
    "mask": ("box(0, 0, 0, 50, 50).mask = box(0xFF, 10, 10, 10, 10);", {(15, 15): BLACK, (5, 5): WHITE}),
    "united mask": ("var shape = box(0, 10, 10, 20, 20); box(0, 30, 0, 20, 20, shape).scaleX = -1; box(0xFF, 0, 0, 80, 50).mask = shape;", {(15, 15): BLUE, (25, 15): BLUE, (35, 15): BLUE, (5, 5): WHITE}),
    "nested masks": ("var outer = box(0, 0, 0, 0, 0); box(0, 0, 0, 50, 50, outer).mask = box(0, 10, 0, 20, 50, outer); outer.mask = box(0, 0, 10, 50, 20);", {(15, 15): BLACK, (5, 15): WHITE, (15, 5): WHITE}),
    "empty mask": ("box(0, 0, 0, 50, 50).mask = addChild(new Sprite());", {(15, 15): WHITE}),
    "alpha mask": ("var shape = box(0, 0, 0, 20, 20), art = box(0, 0, 0, 50, 50); shape.alpha = 0.5; shape.cacheAsBitmap = art.cacheAsBitmap = true; art.mask = shape;", {(5, 5): [128] * 3, (30, 30): WHITE}),
    "scroll rectangle": ("var clip = box(0, 0, 0, 50, 50); box(0xFF, 10, 0, 5, 5, clip); clip.scrollRect = new Rectangle(10, 0, 20, 20);", {(2, 2): BLUE, (10, 10): BLACK, (25, 5): WHITE}),
    "one-colour gradient": (RAMP + "graphics.beginGradientFill(GradientType.LINEAR, [0xFF], [1], [0], box); graphics.drawRect(0, 0, 9, 9);", {(4, 4): BLUE}),
    "blur": (FILTER % "BlurFilter(8, 0, 1)", {(20, 35): [255, 106, 106], (35, 19): WHITE, (35, 35): RED}),
    "glow": (FILTER % "GlowFilter(0xFF, 1, 8, 8, 9)", {(19, 35): BLUE, (21, 35): RED, (9, 35): WHITE}),
    "inner glow": (FILTER % "GlowFilter(0xFF, 1, 8, 8, 9, 1, true)", {(19, 35): WHITE, (20, 35): BLUE, (35, 35): RED}),
    "knockout": (FILTER % "GlowFilter(0xFF, 1, 8, 8, 9, 1, false, true)", {(19, 35): BLUE, (35, 35): WHITE}),
    "shadow": (FILTER % "DropShadowFilter(10, 0, 0x00FF00, 1, 0, 0)", {(55, 35): GREEN, (45, 35): RED, (61, 35): WHITE}),
    "shadow from off stage": ("box(0, -19, 0, 20, 20).filters = [new DropShadowFilter(25, 0, 0xFF, 1, 0, 0)];", {(7, 5): BLUE}),
    "bevel": (FILTER % "BevelFilter(4, 0, 0x00FF00, 1, 0xFF, 1, 0, 0)", {(21, 35): GREEN, (35, 35): RED, (48, 35): BLUE}),
    "gradient glow": (FILTER % "GradientGlowFilter(10, 0, [0, 0xFF], [0, 1], [0, 255], 0, 0, 1, 1, cast 'outer')", {(55, 35): BLUE, (35, 35): RED, (15, 35): WHITE}),
    "colour matrix": (FILTER % "ColorMatrixFilter([0, 0, 0, 0, 0,  0, 0, 0, 0, 128,  1, 0, 0, 0, 0,  0, 0, 0, 1, 0])", {(35, 35): [0, 128, 255]}),
    "convolution": (FILTER % "ConvolutionFilter(3, 3, [0, 0, 0, 0, 1, 0, 0, 0, 0], 2)", {(35, 35): [128, 0, 0]}),
    "alpha after filters": (FILTER % "DropShadowFilter(10, 0, 0, 1, 0, 0)" + "alpha = 0.5;", {(45, 35): [255, 128, 128], (55, 35): [128] * 3}),
    "nested filters": (FILTER % "DropShadowFilter(10, 0, 0, 1, 0, 0)" + "filters = [new DropShadowFilter(10, 90, 0xFF, 1, 0, 0)];", {(55, 35): BLACK, (55, 55): BLUE}),
    "applyFilter": ("var art = new BitmapData(60, 60, true, 0); art.fillRect(new Rectangle(20, 20, 9, 9), 0xFFFF0000); art.applyFilter(art, art.rect, new Point(), new DropShadowFilter(10, 0, 0xFF, 1, 0, 0)); addChild(new Bitmap(art));", {(24, 24): RED, (34, 24): BLUE}),
    "add": (BLEND % "ADD", {(15, 15): [192, 128, 96], (5, 5): [128, 64, 32]}),
    "subtract": (BLEND % "SUBTRACT", {(15, 15): [64, 0, 0], (9, 9): [128, 64, 32]}),
    "multiply": (BLEND % "MULTIPLY", {(15, 15): [32, 16, 8]}),
    "invert": (BLEND % "INVERT", {(15, 15): [127, 191, 223], (9, 9): [128, 64, 32]}),
    "erase": (BLEND % "ERASE" + "blendMode = BlendMode.LAYER;", {(15, 15): WHITE, (5, 5): [128, 64, 32]}),
    "erase without a layer": (BLEND % "ERASE", {(15, 15): [128, 64, 32]}),
    "alpha blend": (BLEND % "ALPHA" + "getChildAt(1).alpha = 0.5; blendMode = BlendMode.LAYER;", {(15, 15): [191, 159, 143], (9, 9): [128, 64, 32]}),
}  # fmt: skip


@pytest.mark.parametrize("name", SCENES)
def test_scene(play, name):
    source, expected = SCENES[name]
    picture = play(avm2_movie(source)).screen()
    np.testing.assert_allclose(
        [picture[y, x] for x, y in expected], list(expected.values()), atol=5
    )


@pytest.mark.parametrize("name", SCENES)
def test_bitmap_data_draw_gives_what_the_screen_does(play, name):
    movie = avm2_movie(
        SCENES[name][0]
        + """var ticks = 0;
        each(() -> if (++ticks == 1) {
            var copy = new BitmapData(100, 80, false, 0xFFFFFF);
            copy.draw(Lib.current, null, null, null, null, true);
            visible = false;
            Lib.current.addChild(new Bitmap(copy));
        });"""
    )
    machine = play(movie)
    on_screen = machine.screen()
    machine.advance()
    if name != "erase without a layer":  # a bitmap is a layer
        np.testing.assert_allclose(machine.screen(), on_screen, atol=1)
    assert machine.read("root[0].visible") is False


def test_drawn_pixels_can_be_read_back_and_mixed_with_other_changes(play):
    movie = avm2_movie("""
        var bitmap = new BitmapData(20, 20, true, 0), brush = box(0x00FF00, 0, 0, 10, 10);
        bitmap.setPixel32(15, 15, 0xFF0000FF);
        bitmap.draw(brush, null, new ColorTransform(1, 0, 1, 1, 255), null, new Rectangle(0, 0, 5, 20));
        bitmap.setPixel32(1, 1, 0xFFFFFFFF);
        bitmap.draw(brush, new Matrix(0.1, 0, 0, 0.1, 2, 2), null, BlendMode.ERASE);
        bitmap.draw(bitmap, new Matrix(1, 0, 0, 1, 0, 1));
        for (at in [[0, 0], [7, 0], [15, 16], [1, 2], [2, 2], [0, 10], [0, 11]])
            say(StringTools.hex(bitmap.getPixel32(at[0], at[1]), 8));
    """)
    assert play(movie).traces == [
        "FFFF0000",
        "00000000",
        "FF0000FF",
        "FFFFFFFF",
        "FFFF0000",
        "FFFF0000",
        "00000000",
    ]


def test_a_fill_follows_its_bitmap_and_outlives_it(play):
    movie = avm2_movie("""
        var tile = new BitmapData(64, 64, false, 0xFF0000), ticks = 0;
        graphics.beginBitmapFill(tile); graphics.drawRect(0, 0, 100, 80);
        each(() -> switch ++ticks {
            case 1: tile.fillRect(tile.rect, 0x00FF00);
            case 2: tile.dispose(); new BitmapData(64, 64, false, 0x0000FF);
            case _:
        });
    """)
    machine, seen = play(movie), []
    for _ in range(4):
        seen.append(machine.screen((10, 8))[4, 4].tolist())
        machine.advance()
    assert seen == [RED, GREEN, GREEN, GREEN]


def test_small_pictures_lose_no_detail_of_a_bitmap(play):
    movie = avm2_movie("""
        var bitmap = new BitmapData(100, 80, false, 0), ticks = 0;
        addChild(new Bitmap(bitmap));
        each(() -> { bitmap.fillRect(bitmap.rect, 0); bitmap.fillRect(new Rectangle(ticks++, 0, 1, 80), 0xFFFFFF); });
    """)
    machine = play(movie)
    for _ in range(30):
        machine.advance()
        assert machine.screen((13, 10), grayscale=True)[5].sum() > 15


def test_text_shows_without_any_font_on_the_system(play):
    machine = play(
        avm2_movie('var field = new TextField(); field.text = "HELLO"; addChild(field);')
    )
    assert 40 < (machine.screen(grayscale=True)[:20, :50] < 128).sum() < 300


@pytest.mark.parametrize("size", [(100, 80), (37, 23)])
@pytest.mark.parametrize("seed", range(3))
def test_drawing_only_what_changed_gives_the_picture_drawn_afresh(play, size, seed):
    movie = avm2_movie(
        CHECKERS
        + RAMP
        + """
        var clips = [], modes = [BlendMode.NORMAL, BlendMode.ADD, BlendMode.LAYER, BlendMode.SUBTRACT, BlendMode.ERASE];
        for (i in 0...24) {
            var clip = this.box(Std.random(0xFFFFFF), Std.random(100), Std.random(80), 12, 7, i > 15 ? clips[i - 12] : null);
            clip.graphics.lineStyle(i % 4, 0xFF00FF, 1, false, null, null, i % 2 == 0 ? JointStyle.MITER : null, 9);
            if (i % 3 == 0) clip.graphics.beginBitmapFill(tile);
            if (i % 3 == 1) clip.graphics.beginGradientFill(GradientType.RADIAL, [0, 0xFF], [1, 0.2], [0, 255], box);
            clip.graphics.lineTo(20, 3); clip.graphics.curveTo(9, 9, 0, 5);
            if (i > 15) clip.x = clip.y = 3;
            clips.push(clip);
        }
        clips[1].mask = clips[2];
        clips[3].scrollRect = new Rectangle(2, 2, 14, 14);
        each(() -> {
            var clip = clips[Std.random(24)];
            switch Std.random(7) {
                case 0: clip.x += Math.random() * 9 - 4;
                case 1: clip.rotation = Std.random(360);
                case 2: clip.visible = !clip.visible;
                case 3: clip.blendMode = modes[Std.random(5)];
                case 4: clip.parent.addChild(clip);
                case 5: tile.setPixel(0, 0, Std.random(0xFFFFFF));
                case _: clip.alpha = Math.random();
            }
        });"""
    )
    machine, other = play(movie, seed=seed), play(movie, seed=seed)
    for _ in range(150):
        machine.advance()
        other.advance()
        for side in (1, 2, 3):  # only three sizes are remembered
            other.screen((side, side))
        np.testing.assert_array_equal(machine.screen(size), other.screen(size))


@pytest.mark.parametrize("transparent", ["true", "false"])
def test_copying_with_alpha_gives_what_ruffle_gives_within_one_bitmap(play, transparent):
    # Within one bitmap Ruffle copies by itself; between two, a patch does.
    movie = avm2_movie(f"""
        var both = new BitmapData(46, 90, true), art = new BitmapData(23, 90, true);
        both.noise(7, 0, 255, 15);
        art.copyPixels(both, new Rectangle(23, 0, 23, 90), new Point());
        var part = new Rectangle(0, 0, 23, 90), target = new BitmapData(23, 90, {transparent}, 0xFF808080);
        if (target.transparent) target.copyPixels(both, part, new Point()) else both.fillRect(part, 0xFF808080);
        var before = target.clone();
        both.copyPixels(both, new Rectangle(25, 3, 19, 80), new Point(1, 2), null, null, true);
        target.copyPixels(art, new Rectangle(2, 3, 19, 80), new Point(1, 2), null, null, true);
        say(target.getVector(part).join(",") == both.getVector(part).join(","));
        say(target.getVector(part).join(",") == before.getVector(part).join(","));
    """)
    assert play(movie).traces == ["true", "false"]
