import pytest

from support.swf import avm1_movie, avm2_movie

KEY_CODES = {
    "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Space": 32, "Enter": 13,
    "Escape": 27, "Tab": 9, "Backspace": 8, "Delete": 46, "Insert": 45, "Home": 36, "End": 35,
    "PageUp": 33, "PageDown": 34, "Shift": 16, "Control": 17, "Alt": 18, "CapsLock": 20, "Pause": 19,
    "A": 65, "Z": 90, "0": 48, "9": 57, "F1": 112, "F12": 123, ",": 188, "/": 191, "-": 189,
}  # fmt: skip
KEY_LOGGER = """
for (type in [KeyboardEvent.KEY_DOWN, KeyboardEvent.KEY_UP])
    stage.addEventListener(type, event -> say('$type ${event.keyCode}'));
"""


def test_every_kind_of_key_has_its_code(play):
    machine = play(avm2_movie(KEY_LOGGER))
    for key in KEY_CODES:
        machine.hold(key)
        machine.hold(key)
        machine.hold()
    assert machine.traces == [
        f"{kind} {code}" for code in KEY_CODES.values() for kind in ("keyDown", "keyUp")
    ]


def test_avm1_listeners_get_keys_and_characters(play):
    machine = play(
        avm1_movie("""
            def down(): trace(Key.getCode() + " " + Key.getAscii())
            Key.addListener({"onKeyDown": down})
        """)
    )
    machine.hold("q")
    machine.hold("A", "Shift")
    assert machine.traces == ["81 113", "16 0", "65 65"]


def test_keys_type_into_a_field(play):
    movie = avm2_movie(
        "field = new TextField(); field.type = TextFieldType.INPUT; addChild(field); stage.focus = field;",
        "static var field:TextField;",
    )
    machine = play(movie)
    for keys in [["Shift", "H"], ["I"], ["X"], ["Backspace"], ["Space"], ["Shift", "1"]]:
        machine.hold(*keys)
        machine.hold()
    machine.type("é猫")
    assert machine.read("Main.field.text") == "Hi !é猫"


def test_the_mouse_hovers_and_clicks_in_stage_pixels(play):
    movie = avm2_movie("""
        var button = box(0, 20, 20, 10, 10);
        for (type in [MouseEvent.MOUSE_OVER, MouseEvent.CLICK, MouseEvent.MOUSE_OUT])
            button.addEventListener(type, event -> say('$type ${event.stageX} ${event.stageY}'));
    """)
    machine = play(movie)
    for place in [(5, 5), (25, 22)]:
        machine.point(*place)
        machine.hold("MouseLeft")
        machine.hold()
    machine.point(60, 70)
    assert machine.traces == ["mouseOver 25 22", "click 25 22", "mouseOut 60 70"]


@pytest.mark.parametrize("pointing", [False, True])
def test_the_mouse_starts_off_the_stage(play, pointing):
    machine = play(
        avm2_movie("box(0, -5, -5, 200, 200).addEventListener(MouseEvent.MOUSE_OVER, _ -> say(1));")
    )
    if pointing:
        machine.point(0, 0)
    machine.advance(3)
    assert machine.traces == ["1"] * pointing


def test_a_clip_that_moves_under_a_still_mouse_is_hovered_in_that_frame(play):
    movie = avm2_movie("""
        var button = box(0, 0, 0, 10, 10);
        button.addEventListener(MouseEvent.MOUSE_OVER, _ -> say(button.x));
        each(() -> button.x += 10);
    """)
    machine = play(movie)
    machine.point(45, 5)
    machine.advance(8)
    assert machine.traces == ["40"]
