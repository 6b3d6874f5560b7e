"""Small cartridges, assembled here."""

import re
import struct


def assemble(source, origin, order):
    """Bytes in hex, with comments after `;`. `name:` is a label, `@name` its 16-bit address, and
    `%name` the distance to it from the end of this byte."""
    words, labels, place = re.sub(";.*", "", source).split(), {}, origin
    for word in words:
        if word.endswith(":"):
            labels[word[:-1]] = place
        else:
            place += {"@": 2, "%": 1}.get(word[0], len(word) // 2)
    code = b""
    for word in words:
        if word[0] == "@":
            code += labels[word[1:]].to_bytes(2, order)
        elif word[0] == "%":
            code += struct.pack("b", labels[word[1:]] - origin - len(code) - 1)
        elif not word.endswith(":"):
            code += bytes.fromhex(word)
    return code


def game_boy(source, color=False):
    """It has a battery, 32 KB of RAM and a clock, as Pokémon Gold has."""
    rom = bytearray(0x8000)
    rom[0x100:0x104] = bytes.fromhex("00 c3 50 01")
    rom[0x134:0x138] = b"TEST"
    rom[0x143], rom[0x147], rom[0x149] = 0x80 * color, 0x10, 3
    rom[0x14D] = -sum(rom[0x134:0x14D], 25) % 256
    code = assemble(source, 0x150, "little")
    rom[0x150 : 0x150 + len(code)] = code
    return bytes(rom)


NEXT_FRAME = """
frame: f044 fe40 28 %frame   ; wait until the scan line is no longer 64,
line:  f044 fe40 20 %line    ; and until it is again
"""
WALKER_SYMBOLS = "00:c000 ticks\n00:c001 x\n00:c002 luck\n00:c003 seconds\n"


def game_boy_walker(color=False):
    """The picture scrolls with time and with x."""
    return game_boy(
        f"""
        f3 3e28 ea01c0              ; no interrupts; x = 40
        3e0a ea0000 3e08 ea0040     ; show the clock's seconds at A000
        3e91 e040 3ee4 e047         ; the screen is on, with four shades
        {NEXT_FRAME}
        2100c0 34 7e e043           ; ticks += 1, and is the scroll
        23 3e20 e000 f000           ; read the arrows
        cb47 20 %left 34
        left: cb4f 20 %moved 35
        moved: 7e e042
        23 f004 86 77               ; luck += the divider
        af ea0060 3c ea0060 fa00a0 ea03c0   ; latch the clock, and read it
        18 %frame
        """,
        color,
    )


def game_boy_story(chapters):
    """Each press of A writes the next chapter, a dict of bytes by address, into RAM."""
    table = b"".join(
        b"".join(struct.pack(">HB", *pair) for pair in chapter.items()) + b"\0"
        for chapter in chapters
    )
    return game_boy(
        f"""
        f3 3e91 e040 21 @table 0600         ; hl walks through the table; b is whether A was down
        {NEXT_FRAME}
        3e10 e000 f000 2f e601 4f a8 a1 41  ; is A newly down?
        28 %frame
        next: 7e feff 28 %frame             ; the story is over
        23 b7 28 %frame                     ; the chapter is
        57 2a 5f 2a 12 18 %next
        table: {table.hex()} ff
        """,
        color=True,
    )


def mega_drive_walker():
    """The same variables, at FF0000 on. The screen's colour changes with time."""
    rom = bytearray(0x1000)
    rom[:8] = struct.pack(">II", 0xFFFE00, 0x200)
    rom[0x100:0x110], rom[0x1F0:0x1F3] = b"SEGA MEGA DRIVE ", b"JUE"
    rom[0x1A0:0x1A8] = struct.pack(">II", 0, len(rom) - 1)
    code = assemble(
        """
        41f900ff0000 43f900c00004 45f900a10003  ; a0 is RAM, a1 the video chip, a2 the pad
        32bc8004 32bc8144 32bc8c81              ; the display is on, 320 pixels wide
        157c00400006 14bc0040 117c00280001      ; the pad shows its arrows; x = 40
        frame: 3011 08000003 66 %frame          ; wait for the vertical blank to end
        5210 1012                               ; ticks += 1
        08000003 66 %left 52280001
        left: 08000002 66 %moved 53280001
        moved: 1010 d1280002                    ; luck += ticks
        22bcc0000000 1010 e348 33c000c00000     ; the background's colour
        blank: 3011 08000003 67 %blank
        60 %frame
        """,
        0x200,
        "big",
    )
    rom[0x200 : 0x200 + len(code)] = code
    return bytes(rom)


def write_cartridge(folder, name, data, manifest=None):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(data)
    symbols = WALKER_SYMBOLS.replace("00:c", "ff:0") if name.endswith(".md") else WALKER_SYMBOLS
    (folder / name).with_suffix(".sym").write_text(symbols)
    if manifest is not None:
        (folder / "game.toml").write_text(f'[game]\nfile = "{name}"\n{manifest}', "utf-8")
    return folder / name


def _rom(size, parts):
    rom = bytearray(size)
    for at, code in parts.items():
        rom[at : at + len(bytes.fromhex(code))] = bytes.fromhex(code)
    return bytes(rom)


# Each does little but count in one byte of RAM.
COUNTERS = {
    "gb": (game_boy_walker(), 0xC000),
    "sms": (_rom(0x8000, {0: "f3 2110c0 34 18fd"}), 0xC010),
    "nes": (_rom(0x6010, {0: "4e45531a0101", 16: "e610 4c00c0", 0x400A: "00c000c000c0"}), 0x10),
    "sfc": (_rom(0x20000, {0: "78 e610 80fc", 0x7FD5: "20 00 07", 0x7FDC: "ffff0000", 0x7FFC: "0080"}), 0x7E0010),
    "a26": (_rom(0x1000, {0: "a902 8500 8502 8502 8502 a900 8500 e690 a200 8502 8609 ca d0f9 4c00f0", 0xFFC: "00f000f0"}), 0x90),
}  # fmt: skip
