"""Ruffle in headless Chromium under a fake clock: the alternative that flashgym is measured
against."""

import base64
import contextlib
import io
import json
import queue
import shutil
import subprocess
import tarfile
import threading
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from websockets.datastructures import Headers
from websockets.http11 import Response
from websockets.sync.server import serve

from flashgym._util.folders import cache_folder
from flashgym.flash.engine.module import RUFFLE_VERSION
from flashgym.flash.movie import Movie
from flashgym.task.manifest import Step

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-accelerated-2d-canvas",  # reading pixels back from an emulated GPU is far slower
    "--enable-unsafe-swiftshader",  # for comparing pictures with the default renderer
    "--js-flags=--no-liftoff",  # optimised code from the start
]
TYPES = {".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm"}


def ruffle_package() -> dict[str, bytes]:
    archive = cache_folder() / f"ruffle-rs-ruffle-{RUFFLE_VERSION}.tgz"
    if not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        command = ["npm", "pack", "--silent", f"@ruffle-rs/ruffle@{RUFFLE_VERSION}"]
        subprocess.run(command, cwd=archive.parent, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(archive) as files:
        return {Path(each.name).name: files.extractfile(each).read() for each in files}


class Browser:
    def __init__(self, page, socket, files: dict[str, bytes]) -> None:
        self._page, self._socket, self._files = page, socket, files

    def start(
        self, movie: Movie, script: Sequence[Step], size: tuple[int, int], renderer: str | None
    ) -> None:
        """Load a movie afresh, in the page whose compiled code is already warm, and play a
        script."""
        self._files["game.swf"] = movie.data
        steps = [step.model_dump(exclude_none=True) for step in script]
        self._page.set_viewport_size({"width": max(size[0], 100), "height": max(size[1], 100)})
        self._page.evaluate("options => start(options)", {
            "stage": movie.size, "size": size, "renderer": renderer, "script": steps,
        })  # fmt: skip

    def step_by_playwright(self, key: str) -> np.ndarray:
        """The usual way: one `evaluate` a step, and every frame drawn."""
        encoded = self._page.evaluate("key => step(key, false).toBase64()", key)
        return np.frombuffer(base64.b64decode(encoded), np.uint8).reshape(84, 84, 1)

    def step_by_socket(self, key: str) -> np.ndarray:
        """The tuned way: a WebSocket straight to the page, and no drawing on skipped frames."""
        self._socket.send(json.dumps(key))
        return np.frombuffer(self._socket.recv(timeout=60), np.uint8).reshape(84, 84, 1)

    def screenshot(self, size: tuple[int, int]) -> np.ndarray:
        data = self._page.screenshot(clip={"x": 0, "y": 0, "width": size[0], "height": size[1]})
        return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


@contextlib.contextmanager
def open_browser() -> Iterator[Browser]:
    files = ruffle_package() | {"page.html": Path(__file__).with_name("page.html").read_bytes()}
    sockets, finished = queue.Queue(), threading.Event()

    def serve_file(_connection, request):
        if request.path == "/socket":
            return None
        body = files.get(request.path[1:])
        status = HTTPStatus.NOT_FOUND if body is None else HTTPStatus.OK
        kind = TYPES.get(Path(request.path).suffix, "application/octet-stream")
        headers = {
            "Content-Type": kind,
            "Content-Length": str(len(body or b"")),
            "Cache-Control": "no-store",
        }
        # The policy keeps games from reaching any server but this one.
        headers["Content-Security-Policy"] = (
            "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:"
        )
        return Response(status, status.phrase, Headers(headers), body or b"")

    def keep(socket):
        sockets.put(socket)
        finished.wait()

    with (
        serve(
            keep, "127.0.0.1", 0, process_request=serve_file, compression=None, ping_interval=None
        ) as server,
        sync_playwright() as playwright,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        try:
            page = chromium.new_page()
            page.goto(f"http://127.0.0.1:{server.socket.getsockname()[1]}/page.html")
            yield Browser(page, sockets.get(timeout=30), files)
        finally:
            finished.set()
            chromium.close()
