"""The consoles against the environments that people write by hand, on one core, in turns.

All play the same actions from the same state. Each row says whether they end up the same.
"""

import argparse
import io
import statistics
import time
from pathlib import Path

import gymnasium
import numpy as np
import stable_retro
from common import corpus
from pyboy import PyBoy
from skimage.transform import resize

import flashgym
from flashgym.library.catalog import shipped_manifest
from flashgym.library.games import FoundGame
from flashgym.task.manifest import GameFile, Start, Step

ROUNDS = 5


def race(name, steppers, actions, is_same):
    """Each stepper takes a step; the first is the usual one. Return the others' speed-ups."""
    rates, stayed_same = [[] for _ in steppers], True
    for part in np.array_split(actions, ROUNDS):
        for step, measured in zip(steppers, rates, strict=True):
            started = time.perf_counter()
            for action in part:
                step(action)
            measured.append(len(part) / (time.perf_counter() - started))
        stayed_same &= np.array(is_same())
    usual, *ours = map(statistics.median, rates)
    cells = (
        f"{rate:,.0f} ({rate / usual:.2f}x, {'same' if same else 'DIFFERS'})"
        for rate, same in zip(ours, stayed_same, strict=True)
    )
    print(f"| {name} | {usual:,.0f} | {' | '.join(cells)} |", flush=True)
    return [rate / usual for rate in ours]


def game_boy(path: Path, steps: int) -> list[float]:
    """Pokémon Gold's recipe, with all its variables and terms, on whatever cartridge this is."""
    script = [Step(wait=450), *[Step(key="Start", frames=5), Step(wait=120)] * 3]
    changes = {"game": GameFile(file=path.name), "start": Start(script=script)}
    manifest = shipped_manifest("GameBoy/PokemonGold-v0").model_copy(update=changes)
    game = FoundGame(path.name, manifest, path)
    env, _ = envs = [flashgym.make(game, idle_frames=0, sound_chip=on) for on in (True, False)]
    for each in envs:
        each.reset(seed=0)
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

    def is_same(machine):
        ram = machine.variables()
        ours = [ram[f"0x{at:X}"] for at in range(0xC000, 0xE000)]
        picture = pyboy.screen.ndarray[..., :3]
        return pyboy.memory[0xC000:0xE000] == ours and np.array_equal(picture, machine.screen())

    actions = np.random.default_rng(0).integers(6, size=steps)
    steppers = [usual, *(each.step for each in envs)]
    return race(path.name, steppers, actions, lambda: [is_same(each.machine) for each in envs])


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

    def is_same():
        picture = env.machine.screen() & [0xF8, 0xFC, 0xF8]
        return [totals[0] == totals[1] and np.array_equal(picture, theirs.unwrapped.get_screen())]

    actions = np.random.default_rng(0).integers(2, size=(steps, 12), dtype=np.int8)
    race("Airstriker", [stepper(0, theirs), stepper(1, env)], actions, is_same)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    steps = parser.parse_args().steps
    print("| Steps a second | Usual | flashgym | Without the sound chip |")
    gains = [game_boy(path, steps) for path in sorted(corpus().glob("*.gb*"))]
    means = (f"{statistics.geometric_mean(each):.2f}x" for each in zip(*gains, strict=True))
    print(f"| Geometric mean | | {' | '.join(means)} |")
    airstriker(4 * steps)


if __name__ == "__main__":
    main()
