"""Small games that several test modules play."""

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
