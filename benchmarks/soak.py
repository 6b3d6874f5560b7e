"""Play 24 environments of mixed games for 20 minutes, and watch their memory."""

import argparse
import time
import warnings

import numpy as np
import psutil
from common import print_markdown

import flashgym

# All but the last two must be in the library.
GAMES = """
    Flash/Multitask-v0 Flash/PacMan-v0 Flash/Tetris-v0 Flash/FlxSnake-v0 Flash/FlxInvaders-v0
    Flash/Helicopter-v0 Flash/Canabalt-v0 Flash/UltimateSonic-v0 GameBoy/Labirinth-v0
    GameBoy/ShockLobster-v0 Flash/Juggle-v0 Voxel/Mountains-v0
""".split()  # noqa: SIM905
COUNT, STRETCHES, STEPS_A_SNAPSHOT = 24, 10, 500


def megabytes() -> float:
    here = psutil.Process()
    return sum(each.memory_info().rss for each in [here, *here.children(recursive=True)]) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", flashgym.CompatibilityWarning)
    pixels = {"obs": "pixels", "size": (84, 84), "grayscale": True}
    envs = flashgym.make_vec(GAMES, COUNT, workers=options.workers, **pixels)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    started, steps, episodes, crashes, rows = time.monotonic(), 0, 0, 0, []
    for minutes in np.linspace(0, options.minutes, STRETCHES + 1)[1:]:
        readings = []
        while time.monotonic() < started + 60 * minutes:
            _, _, terminated, truncated, info = envs.step(envs.action_space.sample())
            steps += 1
            episodes += (terminated | truncated).sum()
            crashes += np.sum(info.get("_error", 0))
            if steps % STEPS_A_SNAPSHOT == 0:
                envs.restore(envs.snapshot())
            elif steps % 50 == 25:
                readings.append(megabytes())
        memory = f"{np.median(readings):,.0f}"
        rows.append((f"{minutes:g}", f"{steps * COUNT:,}", f"{episodes:,}", crashes, memory))
    envs.close()
    print_markdown(("Minutes", "Steps", "Episodes", "Crashes", "MB"), rows)


if __name__ == "__main__":
    main()
