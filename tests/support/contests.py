"""A small contest on the walker, whose x starts at 40 and follows the arrows."""

from support.games import WALKER_MANIFEST, walker_avm1

RULES = """
title = "Walk"
seeds = [1, 2]
max_steps = 10
size = [20, 16]
[budget]
steps = 60
minutes = 1
[[train]]
game = "walker"
[[test]]
game = "walker"
progress = "x"
goal = 60
"""
RUNNER = """
def run(env):
    while True:
        env.reset()
        while not any(env.step(2)[2:4]):
            pass
"""
RUNNERS_SCORE = 9000 + 1000 * (1 - 20 / 40)


def write_contest(folder, rules=RULES):
    (folder / "walker").mkdir(parents=True, exist_ok=True)
    (folder / "walker/game.swf").write_bytes(walker_avm1())
    (folder / "walker/game.toml").write_text(WALKER_MANIFEST)
    (folder / "runner.py").write_text(RUNNER)
    (folder / "walk.toml").write_text(rules)
    return folder / "walk.toml"
