import pytest
from hypothesis import given
from hypothesis import strategies as st

import flashgym
from flashgym.consoles.addresses import RamType
from support.cartridges import game_boy_walker, mega_drive_walker, write_cartridge
from support.extras import need_stable_retro


@pytest.mark.parametrize(
    ("kind", "stored", "value"),
    [
        (">u2", "0102", 258), ("|i1", "81", -127), ("|d1", "81", 81), ("|d1", "1f", 15),
        ("|n1", "81", 1), (">d2", "1234", 1234), (">n4", "01020304", 1234),
        ("=n4", "04030201", 1234), ("<u3", "030201", 0x010203), ("><u4", "02010403", 0x01020304),
        ("<>u4", "03040102", 0x01020304), (">=u4", "02010403", 0x01020304),
        ("<=u4", "04030201", 0x01020304),
    ],
)  # fmt: skip
def test_types_decode_as_in_gym_retro(kind, stored, value):
    assert RamType.parse(kind).decode(bytes.fromhex(stored)) == value


@given(
    st.sampled_from([">", "<", "><", "<>"]),
    st.sampled_from("uidn"),
    st.sampled_from("2468"),
    st.data(),
)
def test_what_is_encoded_decodes(order, form, width, data):
    kind = RamType.parse(order + form + width)
    value = data.draw(st.integers(kind.values.start, kind.values.stop - 1))
    assert kind.decode(kind.encode(value)) == value


@pytest.fixture(params=[("w.gbc", 0xC101), ("w.md", 0xFF0101)], ids=["game boy", "mega drive"])
def console(request, tmp_path):
    if "w.md" in request.param:
        need_stable_retro()
    name, address = request.param
    data = mega_drive_walker() if name == "w.md" else game_boy_walker(color=True)
    with flashgym.load(write_cartridge(tmp_path, name, data)) as machine:
        yield machine, address


def test_bytes_lie_in_the_consoles_own_order_at_odd_addresses_too(console):
    machine, at = console
    machine.write(f"0x{at:x}:>u3", 0x123456)
    assert [machine.read(f"${at:X} + {offset}") for offset in range(3)] == [0x12, 0x34, 0x56]
    assert machine.read(f"0x{at:X}:<u2") == 0x3412
    assert machine.read(f"0x{at:X}:>d3") == 123456
    assert machine.read(f"0x{at:X}:>u20") == 0x123456 << 17 * 8
    assert machine.read(f"0x{at:X}:>u2&0x0FF0") == 0x0230
    machine.write(f"0x{at:X}&0x0F", 0xAB)
    assert machine.variables()[f"0x{at:X}"] == 0x1B
    assert machine.variables(":>u2")[f"0x{at:X}:>u2"] == 0x1B34


def test_search_finds_a_position(console):
    machine, at = console
    machine.advance(2)
    search = flashgym.Search(machine)
    for button, test in (("Right", search.rose), ("Left", search.fell)):
        machine.hold(button)
        machine.advance(3)
        test(by=3)
    assert set(search.candidates) == {"x", f"0x{at - 0x100:X}"}


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("0x10", "does not lie in this console's RAM"),
        ("C000", "starts with 0x"),
        ("x:u2", "needs a byte order"),
        ("x:>f4", "is not a type"),
        ("x:>u9999", "is not a type"),
        ("x+y", "is not a path"),
    ],
)
def test_a_bad_path_is_explained(console, path, cause):
    with pytest.raises(flashgym.VariableError, match=cause):
        console[0].read(path)


@pytest.mark.parametrize("value", [256, -1, 1.5, "7", float("nan")])
def test_a_value_that_does_not_fit_is_refused(console, value):
    with pytest.raises(flashgym.Error, match="from 0 to 255"):
        console[0].write("x", value)
