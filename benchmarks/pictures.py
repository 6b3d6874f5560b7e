"""Compare still screens, at native size, with Ruffle's default renderer in Chromium."""

import argparse
import warnings
from pathlib import Path

import numpy as np
from browser import open_browser
from common import corpus, print_markdown, save_contact_sheet

import flashgym
from flashgym.flash.movie import parse_movie
from flashgym.task.manifest import Step

GAMES = 20
FRAMES = 60  # the browser draws each one on an emulated GPU
VISIBLE = 48  # of 255, in any channel


def still_screen(path: Path) -> np.ndarray | None:
    """The screen after a few frames, if it has stopped changing and is not almost blank."""
    with flashgym.load(path) as machine:
        machine.advance(FRAMES - 10)
        before = machine.screen()
        machine.advance(10)
        picture = machine.screen()
        machine.advance(10)
        is_still = np.array_equal(before, picture) and np.array_equal(picture, machine.screen())
    return picture if is_still and (picture != picture[0, 0]).any(axis=2).mean() > 0.1 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sheet", type=Path, help="a PNG of each pair and its difference")
    sheet = parser.parse_args().sheet
    warnings.simplefilter("ignore")
    shares, pictures = {}, []
    with open_browser() as browser:
        for path in sorted(corpus().glob("*.swf")):
            if len(shares) == GAMES or (ours := still_screen(path)) is None:
                continue
            movie = parse_movie(path.read_bytes(), path.stem)
            browser.start(movie, [Step(wait=FRAMES)], movie.size, None)
            theirs = browser.screenshot(movie.size)
            differs = np.abs(ours.astype(int) - theirs).max(axis=2) > VISIBLE
            shares[path.stem] = differs.mean()
            pictures += [(path.stem, ours), ("Chromium", theirs), ("", differs * np.uint8(255))]
    rows = [(name, f"{share:.2%}") for name, share in shares.items()]
    median = f"{np.median(list(shares.values())):.2%}"
    print_markdown(("Game", "Pixels that differ"), [*rows, ("Median", median)])
    if sheet:
        save_contact_sheet(pictures, sheet, columns=9, cell=(220, 170))


if __name__ == "__main__":
    main()
