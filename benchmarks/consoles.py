"""The consoles against the environments that people write by hand, on one core, in turns.

Each pair plays the same actions from the same state, and must end with the same RAM and picture.
"""

import argparse
import io
import os
import statistics
import time
from pathlib import Path

import gymnasium
import numpy as np
import stable_retro
from pyboy import PyBoy
from skimage.transform import resize

import flashgym

ROUNDS = 5


def race(name, usual, ours, actions, check):
    """`usual` and `ours` each take a step."""
    rates = [], []
    for part in np.array_split(actions, ROUNDS):
        for step, measured in zip((usual, ours), rates, strict=True):
            started = time.perf_counter()
            for action in part:
                step(action)
            measured.append(len(part) / (time.perf_counter() - started))
        check()
    before, after = map(statistics.median, rates)
    print(f"{name:28} {before:7,.0f} {after:9,.0f} {after / before:6.2f}x", flush=True)


def game_boy(path: Path, steps: int) -> None:
    """Pokémon Gold's recipe, with all its variables and terms, on whatever cartridge this is."""
    from flashgym.library.catalog import shipped_manifest
    from flashgym.library.games import FoundGame
    from flashgym.task.manifest import GameFile, Start, Step

    script = [Step(wait=450), *[Step(key="Start", frames=5), Step(wait=120)] * 3]
    changes = {"game": GameFile(file=path.name), "start": Start(script=script)}
    manifest = shipped_manifest("GameBoy/PokemonGold-v0").model_copy(update=changes)
    env = flashgym.make(FoundGame(path.name, manifest, path), idle_frames=0)
    env.reset(seed=0)
    buttons = [min(each) for each in env.actions.groups[0]]
    pyboy = PyBoy(io.BytesIO(path.read_bytes()), window="null", log_level=99)
    pyboy.set_emulation_speed(0)
    pyboy.load_state(io.BytesIO(env.machine.snapshot().state[0]))

    def usual(action):
        pyboy.button_press(buttons[action])
        for frame in range(24):
            if frame == 8:
                pyboy.button_release(buttons[action])
            pyboy.tick()
        return (255 * resize(pyboy.screen.ndarray[..., :3], (36, 40, 3))).astype(np.uint8)

    def check():
        ram = env.machine.variables()
        assert pyboy.memory[0xC000:0xE000] == [ram[f"0x{at:X}"] for at in range(0xC000, 0xE000)]
        assert np.array_equal(pyboy.screen.ndarray[..., :3], env.machine.screen())

    race(path.name, usual, env.step, np.random.default_rng(0).integers(6, size=steps), check)


class SkipFrames(gymnasium.Wrapper):
    def step(self, action):
        total = 0.0
        for _ in range(4):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += reward
            if terminated:
                break
        return observation, total, terminated, truncated, info


def airstriker(steps: int) -> None:
    from stable_baselines3.common.atari_wrappers import WarpFrame

    theirs = WarpFrame(SkipFrames(stable_retro.make("Airstriker-Genesis-v0", render_mode=None)))
    env, totals = flashgym.make("Retro/Airstriker-Genesis-v0", idle_frames=0), [0.0, 0.0]

    def stepper(index, each):
        each.reset()

        def step(action):
            _, reward, terminated, _, _ = each.step(action)
            totals[index] += reward
            if terminated:
                each.reset()

        return step

    def check():
        assert totals[0] == totals[1]
        picture = env.machine.screen() & [0xF8, 0xFC, 0xF8]
        assert np.array_equal(picture, theirs.unwrapped.get_screen())

    actions = np.random.default_rng(0).integers(2, size=(steps, 12), dtype=np.int8)
    race("Airstriker", stepper(0, theirs), stepper(1, env), actions, check)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    steps = parser.parse_args().steps
    print(f"{'Steps a second':28} {'usual':>7} {'flashgym':>9}")
    for path in sorted(Path(os.environ["FLASHGYM_CORPUS"]).glob("*.gb*")):
        game_boy(path, steps)
    airstriker(4 * steps)


if __name__ == "__main__":
    main()
