"""The Pokémon Gold recipe, on a cartridge that plays its addresses through a story."""

import re

import pytest

import flashgym
from flashgym.library import catalog
from support.cartridges import game_boy_story, write_cartridge

A = 4


def word(address, value):
    return {address: value >> 8, address + 1: value & 255}


def member(index, level, hp, max_hp):
    at = 0x30 * index
    return {0xDA49 + at: level} | word(0xDA4C + at, hp) | word(0xDA4E + at, max_hp)


def enemy(species, level, hp, max_hp):
    return {0xD0EF: species, 0xD0FC: level} | word(0xD0FF, hp) | word(0xD101, max_hp)


# The introduction leaves start-up flags, and rubbish where no member and no enemy is.
OPENING = [
    {0xDA00: 1},
    {0xDA00: 24, 0xDA01: 7, 0xD7C0: 0xFF} | member(3, 99, 5, 9) | enemy(9, 80, 1, 9),
]
STORY = [
    ({}, {}),
    ({0xDA03: 1}, {"squares": 0.02}),
    ({0xDA02: 1}, {"squares": 0.02}),
    ({0xDA02: 0}, {}),
    ({0xDA01: 4}, {"squares": 0.02, "maps": 1}),
    ({0xD7B7: 0xFF}, {}),  # the flags that each map clears
    ({0xD7B8: 0b101, 0xD8B6: 0x80}, {"events": 0.03}),
    ({0xD7B8: 0}, {}),
    ({0xD7B8: 0b111}, {"events": 0.01}),
    (
        {0xDA22: 1, 0xDC04: 1, 0xDBE4: 1} | member(0, 5, 300, 300),
        {"levels": 5, "seen": 1, "caught": 1},
    ),
    ({0xD5B7: 2}, {"items": 0.1}),
    ({0xD5FC: 1, 0xD5FE: 99}, {"items": 0.1}),
    ({0xD5E1: 1}, {"items": 2}),
    ({0xD116: 1, 0xDC23: 3} | enemy(16, 3, 400, 400), {"opponent_level": 3, "seen": 2}),
    (word(0xD0FF, 100) | word(0xDA4C, 150), {"damage": 0.75}),
    (word(0xD0FF, 200), {}),  # the enemy heals
    (enemy(19, 2, 10, 40), {}),  # and another comes in, already hurt
    (word(0xDA4C, 225), {"healing": 0.25}),
    ({0xD116: 0} | word(0xD0FF, 0), {}),
    (member(0, 6, 325, 400), {"levels": 1}),  # a new level is no healing
    ({0xDA22: 2, 0xDC03: 1} | member(1, 4, 100, 100), {"levels": 4, "caught": 1}),
    ({0xDA22: 1}, {}),  # to the PC,
    ({0xDA22: 2}, {}),  # and back
    (word(0xDA4C, 0), {}),
    (word(0xDA7C, 0), {"faint_out": -1}),
    (word(0xDA4C, 400) | word(0xDA7C, 100), {}),  # waking is no healing
]


@pytest.fixture
def game(tmp_path):
    rom = game_boy_story(OPENING + [writes for writes, _ in STORY])
    write_cartridge(tmp_path, "pokemon-gold.gbc", rom)
    manifest = catalog.manifest_path("GameBoy/PokemonGold-v0").read_text("utf-8")
    (tmp_path / "game.toml").write_text(re.sub("sha1 = .*", "", manifest), "utf-8")
    return tmp_path


def test_each_term_pays_as_the_story_goes(game):
    with flashgym.make(game) as env:
        picture, info = env.reset(seed=0)
        assert picture.shape == (36, 40, 3)
        assert set().union(*env.actions.groups[0]) == {"Up", "Down", "Left", "Right", "A", "B"}
        assert (env.options.max_steps, len(info["reward_terms"])) == (20_480, 12)
        start = env.machine.frames
        for chapter, (_, paid) in enumerate(STORY):
            _, reward, _, _, info = env.step(A)
            expected = dict.fromkeys(info["reward_terms"], 0) | paid | {"step": -0.001}
            assert info["reward_terms"] == pytest.approx(expected), chapter
            assert reward == pytest.approx(sum(expected.values()))
        assert env.machine.frames - start == 24 * len(STORY)
        assert (info["seen"], info["levels"]) == (3, 10)
    assert set().union(*(paid for _, paid in STORY)) | {"step"} == set(info["reward_terms"])


def test_every_weight_can_be_overridden(game):
    manifest = catalog.shipped_manifest("GameBoy/PokemonGold-v0")
    weights = {name: 3 * term.weight for name, term in manifest.rewards.items()}
    with flashgym.make(game, reward_weights=weights) as env:
        env.reset(seed=0)
        for _, paid in STORY:
            assert env.step(A)[1] == pytest.approx(3 * (sum(paid.values()) - 0.001))
