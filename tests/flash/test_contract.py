import pytest

from support.contract import MachineContract
from support.games import walker_avm1, walker_avm2


class TestAvm1(MachineContract):
    counter, position, chance = "_root.ticks", "_root.x", "_root.luck"
    buttons = ("ArrowLeft", "ArrowRight")

    @pytest.fixture
    def game(self, game_folder):
        return game_folder(movie=walker_avm1()) / "game.swf"


class TestAvm2(MachineContract):
    counter, position, chance = "Main.ticks", "Main.place", "Main.luck"
    buttons = ("ArrowLeft", "ArrowRight")

    @pytest.fixture
    def game(self, game_folder):
        return game_folder(movie=walker_avm2()) / "game.swf"
