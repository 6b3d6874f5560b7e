"""Write pictures as a GIF or an MP4, in constant memory."""

import contextlib
import itertools
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import imageio_ffmpeg

from flashgym._util.folders import move_into_place, writing
from flashgym.errors import Error
from flashgym.machine import Pixels

_FASTEST_GIF = 50  # viewers slow down one that is faster


def _ffmpeg(*arguments: str | Path, frames: Iterable[Pixels] = ()) -> None:
    """Run ffmpeg with `frames` on its standard input. Raise `OSError` if it fails."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", "-y", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdin
        for frame in frames:
            try:
                process.stdin.write(frame.tobytes())
            except OSError:  # it has given up, and will say why
                break
        complaint = process.communicate()[1].decode(errors="replace")
    if process.returncode:
        raise OSError(complaint.strip().partition("\n")[0].rpartition(": ")[2].rstrip("."))


def save_video(frames: Iterable[Pixels], frames_a_second: float, path: Path) -> None:
    """Write RGB frames as a GIF or an MP4. The file appears only when it is complete."""
    if (kind := path.suffix.lower()) not in (".gif", ".mp4"):
        raise Error(f"A video's name must end in .gif or .mp4, which {path} does not.")
    frames = iter(frames)
    first = next(frames)
    frames = itertools.chain([first], frames)
    size = f"{first.shape[1]}x{first.shape[0]}"
    source = f"-f rawvideo -pix_fmt rgb24 -s {size} -r {frames_a_second} -i -".split()
    with writing(path), contextlib.ExitStack() as stack:
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(dir=path.absolute().parent, prefix=".")
        )
        result, lossless, palette = (Path(folder, name) for name in (f"a{kind}", "b.mov", "c.png"))
        if kind == ".mp4":
            # Most players need halved colour planes, and those need even sides.
            colors = "yuv444p" if first.shape[0] % 2 or first.shape[1] % 2 else "yuv420p"
            _ffmpeg(*source, "-pix_fmt", colors, "-preset", "veryfast", result, frames=frames)
        else:
            # One palette for all frames, or flat colours would flicker.
            _ffmpeg(*source, "-c:v", "qtrle", lossless, frames=frames)
            _ffmpeg("-i", lossless, "-vf", "palettegen", "-update", "1", palette)
            chain = f"[0]fps={min(frames_a_second, _FASTEST_GIF)}[a];[a][1]paletteuse=dither=none"
            _ffmpeg("-i", lossless, "-i", palette, "-lavfi", chain, result)
        move_into_place(result, path)
