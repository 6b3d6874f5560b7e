import pytest

import flashgym
from support.swf import avm1_movie

MOVIE = avm1_movie("""
bricks = [{"alive": True}, {"alive": True}, {"alive": True}]; n = 0
def onEnterFrame():
    bricks[n].alive = False
    n += 1
""")
MANIFEST = """
game.file = "game.swf"
variables.left = { path = "bricks[*].alive", sum_over = 9 }
rewards.broken = { of = "-left" }
end.cleared = "left == 0"
"""


def test_a_variable_sums_over_the_elements_that_exist(game_folder):
    with flashgym.make(game_folder(MANIFEST, MOVIE), frameskip=1) as env:
        assert env.reset()[1]["left"] == 3
        assert [env.step(env.action_space.sample())[1:3] for _ in range(3)] == [
            (1, False),
            (1, False),
            (1, True),
        ]


@pytest.mark.parametrize("count", [800, 1000])
def test_a_sum_may_be_as_long_as_the_limit_says(game_folder, count):
    movie = avm1_movie("""
        level = {"wall": {"bricks": []}}; n = 0
        while n < 1000:
            level.wall.bricks[n] = {"strength": n}
            n += 1
    """)
    variable = f'{{ path = "_root.level.wall.bricks[*].strength", sum_over = {count} }}'
    manifest = f'game.file = "game.swf"\nvariables.total = {variable}'
    with flashgym.make(game_folder(manifest, movie)) as env:
        assert env.reset()[1]["total"] == sum(range(count))
