"""Small games that several test modules play."""

import flashgym
from flashgym.env.replay.playback import Playback
from flashgym.env.replay.states import start_game_of
from support.swf import avm1_movie, avm2_movie

# In both, a square follows the arrow keys and the mouse, and another jumps about at random.
WALKER_AVM1 = """
def square(name, color, depth):
    clip = _root.createEmptyMovieClip(name, depth)
    clip.beginFill(color)
    clip.moveTo(0, 0); clip.lineTo(9, 0); clip.lineTo(9, 9); clip.lineTo(0, 9)
square("player", 0xFF0000, 1)
square("fly", 0x0000FF, 2)
x = 40; ticks = 0; luck = 0; mouse = 0
def onEnterFrame():
    ticks += 1
    if Key.isDown(39): x += 1
    if Key.isDown(37): x -= 1
    luck = random(1000000)
    mouse = _xmouse
    player._x = x; player._y = _ymouse
    fly._x = luck % 90; fly._rotation = luck % 37
"""


def walker_avm1():
    return avm1_movie(WALKER_AVM1)


def crashing_walker(condition="ticks == 6"):
    """It recurses without end on the first frame for which this holds."""
    first = f"stop(){WALKER_AVM1}    if {condition}: _root.gotoAndStop(2)"
    return avm1_movie(first, "def fall():\n    fall()\nfall()")


def walker_avm2():
    return avm2_movie(
        """
        var player = box(0xFF0000, 0, 0, 9, 9), fly = box(0x0000FF, 0, 0, 9, 9), held = new Map<Int, Bool>();
        stage.addEventListener(KeyboardEvent.KEY_DOWN, event -> held[event.keyCode] = true);
        stage.addEventListener(KeyboardEvent.KEY_UP, event -> held[event.keyCode] = false);
        each(() -> {
            ticks++;
            if (held[39]) place++;
            if (held[37]) place--;
            luck = Std.random(1000000);
            player.x = place; player.y = mouseY;
            fly.x = luck % 90; fly.rotation = luck % 37;
        });
        """,
        "static var place = 40; static var ticks = 0; static var luck = 0;",
    )


WALKER_MANIFEST = """
[game]
file = "game.swf"

[variables]
x = "_root.x"
ticks = "_root.ticks"
luck = "_root.luck"

[start]
script = [{ wait = 1 }]

[actions]
discrete = [[], "ArrowLeft", "ArrowRight"]

[rewards.progress]
of = "x"

[end]
arrived = "x >= 70"
"""


def level_reader():
    """It loads its `gain` from level.txt, and earns that on every frame."""
    return avm1_movie(
        """
level = new(LoadVars); level.load("level.txt"); score = 0; gain = 1
def onEnterFrame():
    if level.gain: gain = level.gain * 1
    score += gain
"""
    )


LEVEL_MANIFEST = """
game.file = "game.swf"
variables.score = "_root.score"
start.script = [{ wait = 3 }]
actions.discrete = [[]]
rewards.score.of = "score"
"""


# A logo, a menu with a decoy and a real button, a page of help, and then a game of catching drops.
CATCHER = """
def square(name, color, depth, x, y, width, height):
    clip = _root.createEmptyMovieClip(name, depth)
    clip.beginFill(color)
    clip.moveTo(0, 0); clip.lineTo(width, 0); clip.lineTo(width, height); clip.lineTo(0, height)
    clip._x = x; clip._y = y
    return clip
def nothing():
    _root.ignored = 1
def show_help():
    _root.screen = "help"
    _root.a.removeMovieClip(); _root.b.removeMovieClip()
    square("back", 0x00FF00, 1, 0, 0, 100, 80)
square("back", 0x000000, 1, 0, 0, 100, 80)
screen = "logo"; ticks = 0; score = 0; highScore = 900; lives = 3
def onEnterFrame():
    ticks += 1
    if ticks == 70:
        screen = "menu"
        square("back", 0x808080, 1, 0, 0, 100, 80)
        square("a", 0xFFFF00, 2, 30, 10, 40, 12).onRelease = nothing
        square("b", 0xFFFF00, 3, 76, 62, 20, 12).onRelease = show_help
    if screen == "help":
        if Key.isDown(32):
            screen = "play"
            square("back", 0xFFFFFF, 1, 0, 0, 100, 80)
            square("player", 0xFF0000, 2, 30, 70, 40, 8)
            square("drop", 0x0000FF, 3, random(90), 0, 8, 8)
    if screen == "play":
        if Key.isDown(39): player._x = Math.min(player._x + 2, 60)
        if Key.isDown(37): player._x = Math.max(player._x - 2, 0)
        drop._y += 2
        if drop._y > 66:
            if drop.hitTest(player): score += 10
            else: lives -= 1
            drop._y = 0; drop._x = random(90)
"""


def catcher():
    return avm1_movie(CATCHER)


def signpost():
    """Each frame a square shows on one side, and the arrow key of that side earns a point."""
    return avm1_movie(
        """
sign = _root.createEmptyMovieClip("sign", 1)
sign.beginFill(0)
sign.moveTo(0, 0); sign.lineTo(40, 0); sign.lineTo(40, 40); sign.lineTo(0, 40)
side = 0; score = 0; ticks = 0
def onEnterFrame():
    if Key.isDown(37 + 2 * side): score += 1
    if Key.isDown(39 - 2 * side): score -= 1
    side = random(2); sign._x = 60 * side; ticks += 1
"""
    )


SIGNPOST_MANIFEST = """
[game]
file = "game.swf"
[options]
frameskip = 1
size = [16, 12]
[variables]
score = "_root.score"
side = "_root.side"
ticks = "_root.ticks"
[start]
script = [{ wait = 1 }, { seed = true }, { wait = 1 }]
[actions]
discrete = [[], "ArrowLeft", "ArrowRight"]
[rewards.score]
of = "score"
[end]
over = "ticks > 20"
"""


def hurdles():
    """Every tenth place is a wall, which only a runner who holds Z gets over."""
    return avm1_movie(
        """
x = 0
def onEnterFrame():
    if Key.isDown(65): x -= 1
    if Key.isDown(68):
        if Key.isDown(90): x += 1
        elif x % 10 != 9: x += 1
"""
    )


HURDLES_MANIFEST = """
[game]
file = "game.swf"
[options]
frameskip = 1
max_steps = 100
[variables]
x = "_root.x"
[rewards.progress]
of = "x"
"""


def input_logger():
    """Its `log` has each key's code, with "+" under Shift, and each turn of the wheel. Q ends it."""
    script = """
        log = ''
        def down():
            if Key.getCode() != 16: log += Key.getCode() + ['', '+'][Key.isDown(16) * 1] + ' '
            if Key.getCode() == 81: done = 1
        def turn(lines): log += 'wheel' + lines + ' '
        def opened(): log += 'menu '
        Key.addListener({'onKeyDown': down}); Mouse.addListener({'onMouseWheel': turn})
        menu = new(ContextMenu, opened)
        done = 0
        _root.beginFill(0xFF0000); _root.lineTo(50, 0); _root.lineTo(50, 50); _root.lineTo(0, 50)
    """
    manifest = 'game.file = "game.swf"\nvariables = { done = "done", log = { path = "log", type = "text" } }\nend.done = "done"'
    return manifest, avm1_movie(script, rate=60)


def logged(replay_file, game):
    replay = flashgym.Replay.load(replay_file)
    with start_game_of(replay, game) as machine:
        Playback(replay, machine).finish()
        return machine.read("log").split()
