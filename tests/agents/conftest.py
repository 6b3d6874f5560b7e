import pytest

from support.games import SIGNPOST_MANIFEST, signpost


@pytest.fixture
def game(game_folder):
    """Perfect play scores 20, and random play 0."""
    return game_folder(SIGNPOST_MANIFEST, signpost())


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"
