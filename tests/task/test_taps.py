import pytest

import flashgym
from support.swf import avm1_movie

MOVIE = avm1_movie("""
clicks = 0; place = 0
def onMouseUp():
    clicks += 1
    place = _xmouse
Mouse.addListener({"onMouseUp": onMouseUp})
onMouseUp = None
""")
MANIFEST = """
game.file = "game.swf"
variables = { clicks = "clicks", place = "place" }
actions = { discrete = ["MouseLeft"], mouse = { grid = [2, 1] }, tap = true }
"""


def test_each_tap_is_a_whole_click_at_its_own_place(game_folder):
    with flashgym.make(folder := game_folder(MANIFEST, MOVIE)) as env:
        env.reset()
        infos = [env.step(action)[4] for action in (0, 0, 1)]
    assert [(info["clicks"], info["place"]) for info in infos] == [(1, 25), (2, 25), (3, 75)]
    with pytest.raises(flashgym.Error, match="frameskip of 3"):
        flashgym.make(folder, frameskip=2)
