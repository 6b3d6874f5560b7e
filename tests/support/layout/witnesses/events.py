"""Witnesses for `layout.events`. Most are the page's listeners, which make the events."""

_LISTENERS = "<RuffleHandle>::*new_internal::*"
_SENT = "<Player>::handle_event(~,sp+{event})"
_KEY = "<InputManager>::map_to_key_code"
_MOVE = "<EditText>::find_new_position"
WITNESSES = [
    (_LISTENERS, f"[sp+{{event}}]={{PlayerEvent.MouseDown}}; ~; ~; {_SENT}", "set_pointer_capture"),
    (
        _LISTENERS,
        f"[sp+{{event}}]={{PlayerEvent.MouseUp}}; ~; ~; ~; {_SENT}",
        "release_pointer_capture",
    ),
    (_LISTENERS, f"b); [sp+{{event}}]={{PlayerEvent.MouseMove}}; ~offset_y()); ~; {_SENT}"),
    (
        _LISTENERS,
        f"+{{=Player.mouse_in_stage+Mutex.player}}]b=0; [sp+{{event}}]={{PlayerEvent.MouseLeave}}; {_SENT}",
    ),
    (_LISTENERS, f"key_descriptor(~); [sp+{{event}}]={{PlayerEvent.KeyUp}}; {_SENT}"),
    (_LISTENERS, f"[sp+{{event}}]={{PlayerEvent.KeyDown}}; {_SENT}; <KeyboardEvent>::key("),
    (
        _LISTENERS,
        f"[sp+{{event}}]={{PlayerEvent.TextControl}}; [sp+#]b=v; {_SENT}",
        "<KeyboardEvent>::key(",
    ),
    (
        _LISTENERS,
        f"[sp+{{event}}]={{PlayerEvent.TextInput}}; [sp+#]=v; {_SENT}",
        "<KeyboardEvent>::key(",
    ),
    # The page's modes of scrolling are pixels, with the tag 1, and then lines.
    (_LISTENERS, "case 0; v={MouseWheelDelta.Lines=1-n}; case 1; <WheelEvent>::delta_y"),
    (_LISTENERS, f"[sp+{{event}}]={{PlayerEvent.MouseWheel}}; ~deltaY~; {_SENT}"),
    # The page's locations keep their numbers, and the pad's is the last.
    ("input::web_input_to_ruffle_key_descriptor", "()<{KeyLocation.Numpad=n-1})); [a0+0]q="),
    # The listener of `focusin` is the first of two.
    (
        "<RuffleHandle>::*set_up_focus_management::{closure#0}::{closure#0}::*",
        f"[sp+{{event}}]={{PlayerEvent.FocusGained}}; {_SENT}",
    ),
    # A byte for each of the page's buttons: left, middle and right.
    (
        _LISTENERS,
        "b=select(({MouseButton.Left=n&255; MouseButton.Middle=n>>8&255; MouseButton.Right=n>>16}>>((button()",
    ),
    (_KEY, "case {LogicalKey.Character}; switch [a2+4]; ...case {LogicalKey.Named}; if ([a2+1]b<"),
    (_KEY, "if ([a2+1]b<{count})...v=[([a2+1]b<<2)+{NamedKey.$=key_index(n,count,'$')}]"),
    # Moving, selecting and deleting share an arm, in that order.
    (_MOVE, "case {TextControlCode.MoveLeft}; case #; case {TextControlCode.Backspace}; ..v=a2-1"),
    (
        _MOVE,
        "case {TextControlCode.MoveRight}; case #; case {TextControlCode.Delete}; ..next_char_boundary(",
    ),
    (_MOVE, "case {TextControlCode.MoveLeftLine}; case #; ..(v!=10)"),
    (_MOVE, "case {TextControlCode.MoveRightLine}; case #; <EditText>::find_next_line_boundary("),
    ("<EditText>::text_control_input", "case {TextControlCode.Enter}; [sp+#]=13; "),
]
