"""Train and evaluate the agents of docs/training.md, one at a time, and draw their curves.

The games must be in the library. Runs that the folder has already are not made again.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from common import print_markdown

from flashgym.agents.reporting import plots
from flashgym.agents.reporting.csv_logs import read_columns

RUNS = {
    **{f"multitask-ppo-{seed}": f"Multitask --minutes 7 --seed {seed}" for seed in (1, 2, 3)},
    "multitask-dqn": "Multitask --algo dqn --minutes 3",
    "juggle": "Juggle --minutes 2",
    "helicopter": "Helicopter --minutes 2",
    "nanotube": "Nanotube --minutes 2",
    "snake": "FlxSnake --minutes 3",
    "sonic": "UltimateSonic -o max_steps=200 --envs 16 --minutes 1.5",
    "mountains": "Voxel/Mountains-v0 --minutes 10",
    "hills": "Voxel/Hills-v0 --minutes 1",
    "hills-rllib": "Voxel/Hills-v0 --ray local --envs 32 --set batch=256 --minutes 4",
    "labirinth": "Labirinth --envs 24 --minutes 2",
    "dragons-castle": "DragonsCastle --algo jerk --set jump=C --minutes 0.5",
    "multitask-paper": "Multitask --algo dqn --preset paper --minutes 15",
}


def flashgym(*arguments: object) -> dict:
    command = [sys.executable, "-m", "flashgym", *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(command))


def measure(run: Path, arguments: str) -> dict:
    if not (result := run / "result.json").exists():
        flashgym("train", *arguments.split(), "--out", run, "--resume")
        episodes = 1000 if arguments.startswith("Voxel") else 100
        result.write_text(
            json.dumps(flashgym("eval", run, "--episodes", episodes, "--seed", 10_000))
        )
    return json.loads(result.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(RUNS))
    options = parser.parse_args()
    rows, figure = [], plots.new_figure(len(options.names), 3, (3.6, 2.4))
    for name, axes in zip(options.names, figure.axes, strict=True):
        result = measure(options.folder / name, RUNS[name])
        agent, random = result["agent"], result["random"]
        scores = (f"{it['mean']:.3g} ± {it['high'] - it['mean']:.2g}" for it in (agent, random))
        rows.append((f"`{RUNS[name]}`", f"{result['trained_steps']:,}", *scores))
        episodes = read_columns(options.folder / name / "episodes.csv")
        plots.plot_trend(axes, episodes["seconds"] / 60, episodes["score"], name)
        axes.axhline(random["mean"], color=plots.RED, linestyle="--", linewidth=1)
        axes.set_xlim(0, np.max(episodes["seconds"]) / 60)
    figure.supxlabel("Minutes of training. The dashed line is random play.", fontsize="medium")
    figure.supylabel("Score of an episode", fontsize="medium")
    plots.save_figure(figure, options.folder / "baselines.png")
    print_markdown(("`flashgym train`", "Steps", "Score", "Random"), rows)


if __name__ == "__main__":
    main()
