"""Cartridges that mix the console's registers and their own RAM into the console's RAM.

Each function takes a `random.Random`, and returns a cartridge whose program is one long loop of
random reads and writes. Whatever the emulator forgets or leaves to chance soon shows in RAM.
"""

import struct

from support.cartridges import game_boy, mega_drive_walker


def _word(address):
    return address.to_bytes(2, "little").hex()


def _program(chance, mix_in, write_out, reads, writes, count=200):
    """Hex. The two functions take a register and an offset in RAM, and the second a byte too."""
    return " ".join(
        mix_in(chance.choice(reads), chance.randrange(64))
        if chance.random() < 0.6
        else write_out(chance.choice(writes), chance.randrange(64), chance.randrange(256))
        for _ in range(count)
    )


def _image(size, parts, start=b""):
    rom = bytearray(start.ljust(size, b"\0"))
    for at, code in parts.items():
        rom[at : at + len(bytes.fromhex(code))] = bytes.fromhex(code)
    return bytes(rom)


def _for_6502(chance, ram, reads, writes):
    return _program(
        chance,
        lambda register, at: f"ad{_word(register)} 6d{_word(ram + at)} 8d{_word(ram + at)}",
        lambda register, at, byte: f"ad{_word(ram + at)} 69{byte:02x} 8d{_word(register)}",
        reads,
        writes,
    )


def nes(chance):
    registers = [*range(0x2001, 0x2008)] * 3 + [*range(0x4000, 0x4018), *range(0x6000, 0x6010)]
    code = f"78 {_for_6502(chance, 0x10, registers, registers)} 4c00c0"
    return _image(0x4010, {0: "4e45531a 010002", 16: code, 0x400A: "00c0" * 3})


def atari(chance):
    reads = [*range(0x30, 0x3E), *range(0x280, 0x286)]
    body = _for_6502(chance, 0x80, reads, [*range(4, 0x2D), *range(0x294, 0x298)])
    sync = "a902 8500 8502 8502 8502 a900 8500"
    return _image(0x1000, {0: f"{sync} a20a {body} ca f003 4c10f0 4c00f0", 0xFFC: "00f0" * 2})


def snes(chance):
    reads = [*range(0x2134, 0x2144), *range(0x4210, 0x4220), 0x4016]
    body = _for_6502(chance, 0x10, reads, [*range(0x2100, 0x2133), *range(0x4202, 0x420B)])
    code = f"78 {body} af000070 1a 8f000070 8590 4c0080"  # it also counts in the cartridge's RAM
    return _image(0x20000, {0: code, 0x7FD5: "20020703", 0x7FDC: "ffff0000", 0x7FFC: "0080"})


def pc_engine(chance):
    reads = [*range(4), 0x404, 0x405, 0xC00, 0x1000, 0x1402, 0x1403]
    writes = [*range(0x402, 0x406), *range(0x800, 0x80A), 0xC00, 0xC01, 0x1000]
    code = f"78 a9ff 5301 a9f8 5302 {_for_6502(chance, 0x2010, reads, writes)} 4c00e0"
    return _image(0x2000, {0: code, 0x1FF6: "00e0" * 5})


def master_system(chance):
    body = _program(
        chance,
        lambda port, at: f"db{port:02x} 21{_word(0xC010 + at)} 8e 77",
        lambda port, at, byte: f"3a{_word(0xC010 + at)} c6{byte:02x} d3{port:02x}",
        [0x7E, 0x7F, 0xBE, 0xBF, 0xDC, 0xDD],
        [0x7F, 0xBE],
    )
    display = "3e04d3bf 3e80d3bf 3e40d3bf 3e81d3bf"
    count = "3e08 32fcff 210080 34 7e 3200c1"  # in the cartridge's RAM
    return _image(0x10000, {0: f"f3 {display} {count} {body} c30000"})


def game_boy_busy(chance):
    registers = [0xA000, *range(0xFF00, 0xFF08), *range(0xFF10, 0xFF27), 0xFF41, 0xFF42, 0xFF47]
    body = _program(
        chance,
        lambda register, at: f"fa{_word(register)} 21{_word(0xC010 + at)} 8e 77",
        lambda register, at, byte: f"fa{_word(0xC010 + at)} c6{byte:02x} ea{_word(register)}",
        registers,
        registers,
    )
    return game_boy(f"f3 3e0a ea0000 {body} c35001")


def _for_68000(chance):
    shared = [0xA10003, 0xA04000, 0xA00010, 0x200001]  # the pad, sound, and two kinds of RAM
    return "33fc8144 00c00004 33fc0100 00a11100 33fc0100 00a11200 " + _program(
        chance,
        lambda register, at: f"1039{register:08x} d139{0xFF0010 + at:08x}",
        lambda register, at, byte: f"1039{0xFF0010 + at:08x} 060000{byte:02x} 13c0{register:08x}",
        [*shared, 0xC00004, 0xC00005, 0xC00008, 0xC00009],
        [*shared, 0xC00000, 0xC00011, 0xA10009, 0xA04001],
    )


def _sega(parts):
    header = {0x1A4: "00003fff", 0x1B0: "5241f820 00200001 00203fff"}  # its size, and its RAM
    return _image(0x4000, header | parts, mega_drive_walker()[:0x200])


def mega_drive(chance):
    return _sega({0x200: f"{_for_68000(chance)} 4ef900000200"})


def sega_32x(chance):
    """One of the 32X's processors counts in a register, which the Mega Drive's adds up."""
    add_up = "3039 00a1512c d179 00ff0100 42b9 00a15120 42b9 00a15124"
    return _sega(
        {
            0x200: "13fc0001 00a15101 13fc0003 00a15101 4ef900880800",
            0x3D4: "00003800 00000000 00000100 06000000 06000010 06000000 06000000",
            0x800: f"{add_up} {_for_68000(chance)} 4ef900880800",
            0x3800: "d102 7001 2101 affc 0009 0009 2000402c affe 0009",
        }
    )


def game_boy_advance(chance):
    def arm(*instructions):
        return struct.pack(f"<{len(instructions)}I", *instructions).hex()

    body = _program(
        chance,
        lambda port, at: arm(0xE5D10000 | port, 0xE5D24000 | at, 0xE0800004, 0xE5C20000 | at),
        lambda port, at, byte: arm(0xE5D20000 | at, 0xE2800000 | byte, 0xE5C10000 | port),
        [4, 6, 0x84, 0x100, 0x101, 0x130],
        [0x10, 0x50, 0x62, 0x84, 0x100, 0x102],
    )
    count = arm(0xE5D30000, 0xE2800001, 0xE5C30000, 0xE5C20080)  # in the cartridge's RAM
    code = arm(0xE3A01301, 0xE3A02402, 0xE3A0340E) + count + body
    back = arm(0xEA000000 | (-len(bytes.fromhex(code)) // 4 - 2) & 0xFFFFFF)
    return _image(0x8000, {0: arm(0xEA00002E), 0xB2: "96", 0xC0: code + back})


BUSY = {
    "nes": nes,
    "a26": atari,
    "sfc": snes,
    "pce": pc_engine,
    "sms": master_system,
    "gg": master_system,
    "gb": game_boy_busy,
    "md": mega_drive,
    "32x": sega_32x,
    "gba": game_boy_advance,
}
