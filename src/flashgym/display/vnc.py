"""Show a game to a VNC client, in place of a window. The protocol is RFC 6143."""

import contextlib
import hmac
import secrets
import socket
import struct
import sys
import threading
import time
from collections.abc import Collection
from typing import Any

import numpy as np

from flashgym._util.sockets import listen
from flashgym.display.keyboard import Keyboard, Wheel
from flashgym.display.keysyms import keys_of
from flashgym.errors import Error, needs_extra
from flashgym.machine import Pixels, Point, Size
from flashgym.task.actions import Controls

_VERSION = b"RFB 003.008\n"
_NO_PASSWORD, _PASSWORD = 1, 2
_PIXEL_FORMAT = struct.Struct(">BB??HHHBBB3x")
_USUAL_FORMAT = 32, 24, False, True, 255, 255, 255, 16, 8, 0
_PALETTE_FORMAT = 7, 7, 3, 0, 3, 6  # for a client that wants one, its indices are these bits
_HANDSHAKE_SECONDS, _PENALTY_SECONDS, _MOST_CLIENTS = 60, 1, 8
_MOUSE = {1: "MouseLeft", 2: "MouseMiddle", 4: "MouseRight"}
_NOTCHES = {8: 1, 16: -1}  # by the bits of the wheel


def _encrypted(challenge: bytes, password: str) -> bytes:
    """Return the response to a VNC challenge.

    It is DES, keyed by the password with the bits of each byte reversed.
    """
    with needs_extra("web", "A VNC password"):
        from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
        from cryptography.hazmat.primitives.ciphers import Cipher, modes

    key = bytes(int(f"{byte:08b}"[::-1], 2) for byte in password.encode().ljust(8, b"\0"))
    return Cipher(TripleDES(key * 3), modes.ECB()).encryptor().update(challenge)


class VncScreen:
    """A VNC server with the interface of `Window`. The game waits while nobody is connected."""

    def __init__(
        self,
        title: str,
        size: Size,
        buttons: Collection[str],
        host: str,
        port: int,
        password: str | None,
    ) -> None:
        if password and not (len(password) <= 8 and password.isascii()):
            raise Error("VNC takes a password of up to 8 ASCII characters.")
        if password:
            _encrypted(bytes(8), password)
        self._listener = listen(host, port, password, "--password")
        self.title, self.size, self.password = title, size, password
        self._keyboard, self.wheel = Keyboard(buttons), Wheel()
        self.changed, self.password_lock = threading.Condition(), threading.Lock()
        self.picture: Pixels = np.zeros((size[1], size[0], 3), np.uint8)
        self.clients: set[_Client] = set()
        self.tapped: set[str] = set()
        self.pointer: Point | None = None
        self.is_closing = self.wants_restart = False
        self._due, self._client_slots = 0.0, threading.Semaphore(_MOST_CLIENTS)
        threading.Thread(target=self._accept, daemon=True).start()
        print(f"VNC at {host}, port {self._listener.getsockname()[1]}", file=sys.stderr, flush=True)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while self._client_slots.acquire():
                connection = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        client = _Client(self, connection)
        with connection, contextlib.suppress(OSError, EOFError, ValueError):
            client.serve()
        with self.changed:
            self.clients.discard(client)
            self.changed.notify_all()
        self._client_slots.release()

    def set_title(self, title: str) -> None:
        """Do nothing, since a client is told the title only when it connects."""

    def show(self, picture: Pixels, frames_a_second: float) -> None:
        """Publish a picture, wait until a client is connected, and keep the frame rate."""
        with self.changed:
            self.picture = picture
            self.changed.notify_all()
            while not (self.clients or self.is_closing):
                self.changed.wait(0.5)
        self._due = max(self._due + 1 / frames_a_second, now := time.monotonic())
        time.sleep(self._due - now)

    def read_controls(self) -> Controls:
        """Return the pointer, and the buttons that are down or were tapped since the last call."""
        with self.changed:
            keys, self.tapped = self.tapped.union(*(each.down for each in self.clients)), set()
            keys.update(self.wheel.keys())
        return Controls(self._keyboard.buttons(*keys), self.pointer)

    def close(self) -> None:
        self._listener.close()


class _Client:
    """The connection to one VNC client."""

    def __init__(self, screen: VncScreen, connection: socket.socket) -> None:
        self._screen, self._connection = screen, connection
        self._format: Any = _USUAL_FORMAT
        self._last_picture: Any = None  # the picture that the client has, if any
        self._wants_update = False
        self._keys: dict[str, tuple[str, ...]] = {}  # that are down, each with any Shift it implies
        self._mask = 0  # of the mouse's buttons

    @property
    def down(self) -> set[str]:
        buttons = {name for bit, name in _MOUSE.items() if self._mask & bit}
        return buttons.union(*self._keys.values())

    def _read(self, layout: str) -> Any:
        """Receive and unpack the fields of a `struct` layout."""
        data, size = b"", struct.calcsize(layout)
        while len(data) < size:
            if not (more := self._connection.recv(size - len(data))):
                raise EOFError
            data += more
        return struct.unpack(layout, data)

    def _skip(self, size: int) -> None:
        for done in range(0, size, 1 << 16):
            self._read(f"{min(size - done, 1 << 16)}x")

    def _handshake(self) -> None:
        """Do the RFB handshake, and check any password.

        A browser cannot begin as RFB does, so no web page gets past this.
        """
        send, screen = self._connection.sendall, self._screen
        send(_VERSION)
        (version,) = self._read("12s")
        if not version.startswith(_VERSION[:8]):
            raise ValueError
        minor, kind = int(version[8:]), _PASSWORD if screen.password else _NO_PASSWORD
        if minor not in (7, 8):
            send(struct.pack(">I", kind))
        else:
            send(bytes([1, kind]))
            if self._read("B") != (kind,):
                raise ValueError
        if screen.password:
            send(challenge := secrets.token_bytes(16))
            (response,) = self._read("16s")
            with screen.password_lock:
                if not hmac.compare_digest(response, _encrypted(challenge, screen.password)):
                    time.sleep(_PENALTY_SECONDS)
                    send(
                        struct.pack(">I", 1)
                        + struct.pack(">I14s", 14, b"Wrong password") * (minor == 8)
                    )
                    raise ValueError
        if screen.password or minor == 8:
            send(bytes(4))
        self._read("B")
        name = screen.title.encode()
        send(struct.pack(">HH", *screen.size) + _PIXEL_FORMAT.pack(*_USUAL_FORMAT))
        send(struct.pack(">I", len(name)) + name)

    def serve(self) -> None:
        """Do the handshake, and then handle the client's messages until it disconnects."""
        self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection.settimeout(_HANDSHAKE_SECONDS)
        self._handshake()
        self._connection.settimeout(None)
        with self._screen.changed:
            self._screen.clients.add(self)
            self._screen.changed.notify_all()
        threading.Thread(target=self._send_updates, daemon=True).start()
        layouts = {0: "3x16s", 2: ">xH", 3: ">?8x", 4: ">?2xI", 5: ">BHH", 6: ">3xI"}
        while (kind := self._read("B")[0]) in layouts:
            fields = self._read(layouts[kind])
            if kind in (2, 6):  # encodings, of which raw will do, and the clipboard
                self._skip(fields[0] * (4 if kind == 2 else 1))
            with self._screen.changed:
                self._handle_message(kind, *fields)
                self._screen.changed.notify_all()

    def _handle_message(self, kind: int, *fields: Any) -> None:
        """Apply one message: a pixel format, a request for an update, a key or the pointer."""
        screen, before = self._screen, self.down
        if kind == 0:
            self._format, self._last_picture = _PIXEL_FORMAT.unpack(fields[0]), None
            if self._format[0] not in (8, 16, 32):
                raise ValueError
        elif kind == 3:
            self._wants_update, self._last_picture = True, self._last_picture if fields[0] else None
        elif kind == 4 and (keys := keys_of(fields[1])):
            if not fields[0]:
                self._keys.pop(keys[0], None)
            elif keys[0] in ("F4", "F5") and "Shift" not in before:
                screen.is_closing |= keys[0] == "F4"
                screen.wants_restart |= keys[0] == "F5"
            else:
                self._keys[keys[0]] = keys
        elif kind == 5:
            mask, x, y = fields
            screen.wheel.turn(sum(way for bit, way in _NOTCHES.items() if mask & ~self._mask & bit))
            screen.pointer, self._mask = (float(x), float(y)), mask
        screen.tapped |= self.down - before

    def _send_updates(self) -> None:
        """Send the picture whenever it has changed and the client has asked for an update."""
        screen = self._screen
        while True:
            with screen.changed:
                screen.changed.wait_for(
                    lambda: (
                        self not in screen.clients
                        or (
                            self._wants_update
                            and not np.array_equal(self._last_picture, screen.picture)
                        )
                    )
                )
                if self not in screen.clients:
                    return
                before, picture, form = self._last_picture, screen.picture, self._format
                self._last_picture, self._wants_update = picture, False
            try:
                self._connection.sendall(_update(before, picture, form))
            except OSError:
                return


def _palette() -> bytes:
    """Return the message that sets the client's map of 256 colours."""
    brightest, shifts = np.array(_PALETTE_FORMAT).reshape(2, 3)
    colors = (np.arange(256)[:, None] >> shifts & brightest) * 65535 // brightest
    return struct.pack(">BxHH", 1, 0, 256) + bytes(colors.astype(">u2").tobytes())


def _update(before: Pixels | None, picture: Pixels, form: Any) -> bytes:
    """Return a framebuffer update: one raw rectangle, of the rows that have changed."""
    palette = b""
    if not form[3]:
        form, palette = (*form[:4], *_PALETTE_FORMAT), _palette() if before is None else b""
    rows = (
        np.arange(len(picture))
        if before is None
        else np.flatnonzero((before != picture).any((1, 2)))
    )
    part = picture[rows[0] : rows[-1] + 1].astype(np.uint32)
    words = np.zeros(part.shape[:2], np.uint32)
    for color, (brightest, shift) in enumerate(zip(form[4:7], form[7:], strict=True)):
        words |= (part[..., color] * brightest + 127) // 255 << shift
    header = struct.pack(">BxHHHHHi", 0, 1, 0, rows[0], part.shape[1], len(part), 0)
    return palette + header + words.astype(f"{'>' if form[2] else '<'}u{form[0] // 8}").tobytes()
