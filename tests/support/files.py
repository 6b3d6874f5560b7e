"""Zips, and a web server on the loopback address."""

import contextlib
import functools
import gzip
import http.server
import io
import threading
import zipfile
from pathlib import Path


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


class _Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def copyfile(self, source, destination):
        destination.write(source.read(20 if "cut" in self.path else -1))

    def do_GET(self):
        file = Path(self.directory, self.path.lstrip("/"))
        if not file.stem.isdigit() and "gzipped" not in self.path:
            return super().do_GET()
        data = gzip.compress(file.read_bytes()) if "gzipped" in self.path else file.read_bytes()
        self.send_response(int(file.stem) if file.stem.isdigit() else 200, "")
        self.send_header("Content-Length", len(data))
        self.send_header("Content-Encoding", "gzip" if "gzipped" in self.path else "identity")
        self.end_headers()
        return self.wfile.write(data)


@contextlib.contextmanager
def serving(folder):
    """Yield the folder's address. A file with "cut" in its name is not sent whole, one with
    "gzipped" is sent so, and one named as a number gets that status, without its words."""
    handler = functools.partial(_Quiet, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
