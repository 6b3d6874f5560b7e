"""Assemble SWF files."""

import functools
import struct
import subprocess
import tempfile
from pathlib import Path

from support.avm1 import compile_avm1
from support.avm2 import assemble_abc


def tag(code, payload=b""):
    return struct.pack("<HI", code << 6 | 63, len(payload)) + payload


def rectangle(width, height):
    bits = "10100" + "".join(f"{20 * side:020b}" for side in (0, width, 0, height))
    return int(bits + "000", 2).to_bytes(11)


def silent_sound(name, seconds):
    """Tags that define a sound of this length, and export it by name."""
    samples = int(seconds * 11025)
    return tag(14, struct.pack("<HBI", 1, 0x34, samples) + b"\x80" * samples) + tag(
        56, struct.pack("<HH", 1, 1) + name.encode() + b"\0"
    )


def movie_of(frames, version, size=(100, 80), rate=20, first=b""):
    """A white movie with these tags in each frame."""
    header = rectangle(*size) + struct.pack("<HH", int(rate * 256), len(frames))
    body = header + first + tag(9, b"\xff\xff\xff") + b"".join(each + b"\x40\0" for each in frames)
    return b"FWS" + struct.pack("<BI", version, len(body) + 10) + body + b"\0\0"


def avm1_movie(*frames, version=8, size=(100, 80), rate=20, tags=b""):
    """A movie with a script, or bytecode, for each frame. A single frame runs its script once."""
    scripts = [
        tag(12, each if isinstance(each, bytes) else compile_avm1(each, version)) for each in frames
    ]
    return movie_of([tags + each for each in scripts[:1]] + scripts[1:], version, size, rate)


def abc_movie(classes, main, tags=b""):
    """An ActionScript 3 movie from assembly code. See `support.avm2`."""
    code = tag(82, bytes(5) + assemble_abc(classes, main))
    return movie_of([tags + code], 11, first=tag(69, b"\x08\0\0\0"))


_HAXE_PROGRAM = """
import flash.display.*;
import flash.events.*;
import flash.filters.*;
import flash.geom.*;
import flash.net.*;
import flash.text.*;
import flash.utils.*;
import flash.Lib;

class Main extends Sprite {
    static function main() { var game = new Main(); Lib.current.addChild(game); game.start(); }
    static function say(value:Dynamic) { Lib.trace(Std.string(value)); }
    function each(action:() -> Void) { addEventListener(Event.ENTER_FRAME, _ -> action()); }
    function box(color:Int, x:Float, y:Float, width:Float, height:Float, ?into:Sprite):Sprite {
        var shape = new Sprite();
        shape.graphics.beginFill(color);
        shape.graphics.drawRect(0, 0, width, height);
        shape.x = x;
        shape.y = y;
        (into == null ? this : into).addChild(shape);
        return shape;
    }
    function start() { %s }
    %s
}
"""


@functools.cache
def avm2_movie(start, members="", size=(100, 80), rate=20, modules=()):
    """Compile Haxe: the body of `Main.start`, further members of `Main`, and (file, text) pairs."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("Main.hx", _HAXE_PROGRAM % (start, members)), *modules):
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text, "utf-8")
        command = f"haxe -main Main -swf out.swf -swf-version 11 -swf-header {size[0]}:{size[1]}:{rate}:FFFFFF"
        result = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return Path(folder, "out.swf").read_bytes()
