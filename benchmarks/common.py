"""What the benchmarks share."""

import os
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from flashgym.library import catalog
from flashgym.library.games import FoundGame


def corpus() -> Path:
    folder = Path(os.environ.get("FLASHGYM_CORPUS", ""))
    if not (folder / "multitask.swf").is_file():
        sys.exit("Set FLASHGYM_CORPUS to the folder of real games; see docs/development.md.")
    return folder


def multitask() -> FoundGame:
    game_id = "Flash/Multitask-v0"
    return FoundGame(game_id, catalog.shipped_manifest(game_id), corpus() / "multitask.swf")


def hardware() -> str:
    return f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def print_markdown(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def save_contact_sheet(
    pictures: Sequence[tuple[str, np.ndarray]],
    path: Path,
    columns: int = 8,
    cell: tuple[int, int] = (240, 180),
) -> None:
    sheet = Image.new("RGB", (columns * cell[0], -(-len(pictures) // columns) * cell[1]), "#303040")
    for index, (label, pixels) in enumerate(pictures):
        x, y = index % columns * cell[0], index // columns * cell[1]
        image = Image.fromarray(pixels.squeeze()).convert("RGB")
        scale = min((cell[0] - 2) / image.width, (cell[1] - 14) / image.height)
        sheet.paste(image.resize([max(1, round(side * scale)) for side in image.size]), (x, y + 12))
        ImageDraw.Draw(sheet).text((x + 2, y), label, fill="yellow")
    sheet.save(path)
