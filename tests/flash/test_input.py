import pytest

import flashgym
from support.swf import avm1_movie, avm2_movie

KEY_CODES = {
    "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Space": 32, "Enter": 13,
    "Escape": 27, "Tab": 9, "Backspace": 8, "Delete": 46, "Insert": 45, "Home": 36, "End": 35,
    "PageUp": 33, "PageDown": 34, "Shift": 16, "Control": 17, "Alt": 18, "CapsLock": 20, "Pause": 19,
    "A": 65, "Z": 90, "0": 48, "9": 57, "F1": 112, "F12": 123, ",": 188, "/": 191, "-": 189,
    "Numpad0": 96, "Numpad8": 104, "NumpadMultiply": 106, "NumpadAdd": 107, "NumpadSubtract": 109,
    "NumpadDecimal": 110, "NumpadDivide": 111, "NumpadEnter": 13, "NumLock": 144, "ScrollLock": 145,
    "F15": 126,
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


def test_the_pad_and_the_main_block_are_held_apart(play):
    machine = play(avm1_movie("def onEnterFrame(): trace(Key.isDown(104) + ' ' + Key.isDown(56))"))
    for keys in ["Numpad8", "8"], ["8"], ["Numpad8"]:
        machine.hold(*keys)
        machine.advance()
    assert machine.traces == ["true true", "false true", "true false"]


WHEELS = {
    "avm1": lambda: avm1_movie(
        "def turn(by): trace(by)\nMouse.addListener({'onMouseWheel': turn})"
    ),
    "avm2": lambda: avm2_movie(
        "stage.addEventListener(MouseEvent.MOUSE_WHEEL, it -> say(it.delta));"
    ),
}


@pytest.mark.parametrize("kind", WHEELS)
def test_the_wheel_turns_by_lines_and_by_notches(play, kind):
    machine = play(WHEELS[kind]())
    machine.scroll(-2)
    for buttons in ["WheelUp"], ["WheelUp"], ["WheelDown"], []:
        machine.hold(*buttons)
    assert machine.traces == ["-2", "3", "-3"]
    with pytest.raises(flashgym.Error, match="lines must be a finite number"):
        machine.scroll("up")


def test_a_held_key_repeats_only_if_asked_to_and_across_a_restore(tmp_path):
    (tmp_path / "a.swf").write_bytes(avm2_movie(KEY_LOGGER))
    for repeats, presses in (False, 1), (True, 1 + 1 + 28):
        with flashgym.load(tmp_path / "a.swf", flash={"key_repeat": repeats}) as machine:
            machine.advance()
            machine.hold("A")
            saved = machine.snapshot()
            machine.hold()
            machine.restore(saved)
            machine.advance(30)  # a second and a half, of which the last frame's are still due
            machine.hold()
            machine.advance(30)
            assert machine.traces == ["keyDown 65"] * presses + ["keyUp 65"]


MENUS = {
    "avm1": lambda: avm1_movie(
        """
        def opened(): trace('opened')
        def chosen(_, item): trace(item.caption)
        def onMouseUp(): trace('click')
        menu = new(ContextMenu, opened)
        for_ = ['Sell', 'Upgrade', 'Locked']
        while for_.length: menu.customItems.push(new(ContextMenuItem, for_.shift(), chosen))
        menu.customItems[2].enabled = False
        """,
        size=(300, 200),
    ),
    "avm2": lambda: avm2_movie(
        """
        box(0xFFFFFF, 0, 0, 300, 200);
        var menu = new flash.ui.ContextMenu();
        menu.addEventListener("menuSelect", _ -> say("opened"));
        addEventListener(MouseEvent.MOUSE_UP, _ -> say("click"));
        for (name in ["Sell", "Upgrade", "Locked"]) {
            var item = new flash.ui.ContextMenuItem(name, false, name != "Locked");
            item.addEventListener("menuItemSelect", _ -> say(name));
            menu.customItems.push(item);
        }
        Lib.current.contextMenu = menu;
        """,
        size=(300, 200),
    ),
}


def click(machine, button, x, y):
    machine.point(x, y)
    machine.hold(button)
    machine.hold()


@pytest.mark.parametrize("kind", MENUS)
def test_a_context_menu_is_shown_and_chosen_from(play, kind):
    machine = play(MENUS[kind]())
    click(machine, "MouseRight", 290, 10)
    saved, picture = machine.snapshot(), machine.screen()
    assert machine.menu == ["Sell", "Upgrade"]
    assert (picture[10:70, 120:] != 255).all() and (picture[:, :120] == 255).all()
    assert machine.screen((30, 20), grayscale=True)[3, 25] < 255
    with pytest.raises(flashgym.Error, match="no item 'Sel'. Did you mean 'Sell'"):
        machine.choose("Sel")
    machine.choose("Sell")
    assert (machine.traces, machine.menu, machine.screen().min()) == (["opened", "Sell"], [], 255)
    for y, chosen in (40, ["Upgrade"]), (60, []), (150, []):
        machine.restore(saved)
        click(machine, "MouseLeft", 200, y)
        click(machine, "MouseLeft", 200, y)
        assert machine.traces == ["opened", *chosen, "click"]


def test_a_game_that_takes_right_clicks_gets_no_menu(play):
    code = """
        box(0, 0, 0, 100, 80);
        Lib.current.contextMenu = new flash.ui.ContextMenu();
        Lib.current.contextMenu.customItems.push(new flash.ui.ContextMenuItem("More"));
        stage.addEventListener("rightMouseDown", _ -> say("right"));
    """
    machine = play(avm2_movie(code))
    click(machine, "MouseRight", 9, 9)
    assert (machine.traces, machine.menu) == (["right"], [])


def test_scripts_and_replays_drag_scroll_type_and_choose(game_folder):
    script = """
        def grab(): this.startDrag()
        def drop(): this.stopDrag()
        def turn(by): _root.lines += by
        def chosen(): _root.lines += 100
        lines = 0
        box = _root.createEmptyMovieClip('box', 1)
        box.beginFill(0); box.lineTo(9, 0); box.lineTo(9, 9); box.lineTo(0, 9)
        box.onPress = grab; box.onRelease = drop
        Mouse.addListener({'onMouseWheel': turn})
        menu = new(ContextMenu)
        menu.customItems.push(new(ContextMenuItem, 'Go', chosen))
        _root.createTextField('field', 2, 0, 60, 90, 20)
        field.type = 'input'
    """
    manifest = """
        game.file = "game.swf"
        variables = { x = "box._x", lines = "lines", text = { path = "field.text", type = "text" } }
        actions = { discrete = [[], "WheelDown"], tap = true }
        start.script = [
            { wait = 1 }, { drag = [5, 5, 45, 25], frames = 4 }, { point = [70, 9] }, { scroll = 7 },
            { key = "MouseRight" }, { choose = "Go" }, { click = [9, 70] }, { type = "Zoë" },
        ]
    """
    game = game_folder(manifest, avm1_movie(script))
    with flashgym.make(game, record=True) as env:
        info = env.reset(seed=0)[1]
        assert (info["x"], info["lines"], info["text"]) == (40, 107, "Zoë")
        env.step(1)
        env.machine.scroll(10)
        assert env.step(1)[4]["lines"] == 111
        replay = env.replay()
    with flashgym.make(game, state=replay) as env:
        assert env.reset()[1]["lines"] == 111


def test_a_replay_of_format_1_meets_no_menu(game_folder, tmp_path):
    game = game_folder('game.file = "game.swf"\nactions.discrete = ["MouseRight"]', MENUS["avm1"]())
    with flashgym.make(game, record=True) as env:
        env.reset(seed=0)
        env.step(0)
        replay = env.replay().model_copy(update={"last_checksum": None})
    for version, traces in (1, []), (2, ["opened"]):
        replay.model_copy(update={"format": version}).save(tmp_path / "a.replay")
        with flashgym.make(game, state=tmp_path / "a.replay") as env:
            env.reset()
            assert env.machine.traces == traces
