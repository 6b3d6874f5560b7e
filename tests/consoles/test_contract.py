import pytest

from support.cartridges import game_boy_walker, mega_drive_walker, write_cartridge
from support.contract import MachineContract
from support.extras import need_stable_retro


class Walker(MachineContract):
    counter, position, chance = "ticks", "x", "luck"
    buttons = ("Left", "Right")


class TestGameBoy(Walker):
    @pytest.fixture
    def game(self, tmp_path):
        return write_cartridge(tmp_path, "walker.gb", game_boy_walker())


class TestMegaDrive(Walker):
    @pytest.fixture
    def game(self, tmp_path):
        need_stable_retro()
        return write_cartridge(tmp_path, "walker.md", mega_drive_walker())
