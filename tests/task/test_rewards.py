import pytest

import flashgym
from support.swf import avm1_movie


@pytest.fixture
def rewards(game_folder):
    """The reward for each frame of a game in which `v` takes these values, after the first."""

    def play(term, values, variable='"_root.v"', **options):
        movie = avm1_movie(
            f"values = {values!r}; i = 0; v = values[0]\ndef onEnterFrame():\n i += 1; v = values[i]"
        )
        manifest = f'[game]\nfile = "game.swf"\n[variables]\nv = {variable}\n[rewards]\nterm = {{ {term} }}'
        options.setdefault("frameskip", 1)
        with flashgym.make(game_folder(manifest, movie), **options) as env:
            episodes = []
            for _ in range(2):
                env.reset()
                episodes.append(
                    [
                        env.step(env.action_space.sample())[1]
                        for _ in values[1 :: options["frameskip"]]
                    ]
                )
        assert episodes[0] == episodes[1]
        return episodes[0]

    return play


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ('of = "v"', [3, 0, -4, 2, 2]),
        ('of = "v", weight = 2, fall_weight = 0', [6, 0, 0, 4, 4]),
        ('of = "v", weight = 0, fall_weight = 0.5', [0, 0, -2, 0, 0]),
        ('of = "v", when = "v < 5"', [0, 0, -4, 2, 0]),
        ('kind = "best", of = "-v"', [0, 0, 1, 0, 0]),
        ('kind = "visit", of = ["v", "v > 2"]', [1, 0, 1, 1, 0]),
        ('kind = "bits", of = "v", weight = 10', [20, 0, 0, 0, 0]),
        ('kind = "step", weight = -0.5', [-0.5] * 5),
        ('kind = "frame", of = "v"', [5, 5, 1, 3, 5]),
    ],
)
def test_terms(rewards, term, expected):
    assert rewards(term, [2, 5, 5, 1, 3, 5]) == expected


@pytest.mark.parametrize(
    ("term", "expected"),
    [('kind = "best", of = "v"', [9]), ('kind = "step"', [1]), ('kind = "frame"', [3])],
)
def test_terms_see_the_skipped_frames(rewards, term, expected):
    assert rewards(term, [0, 9, 1, 2], frameskip=3) == expected


def test_scores_kept_as_text_are_numbers(rewards):
    assert rewards('of = "v"', ["0", "007", "Score: 1,250", "-3.5 m"]) == [7, 1243, -1253.5]


def test_a_score_that_vanishes_has_not_fallen(rewards):
    assert rewards('of = "v"', [0, 5, None, "", 6], '{ path = "_root.v", default = 0 }') == [
        5,
        0,
        0,
        1,
    ]


@pytest.mark.parametrize("value", [None, "1:30", "none"])
def test_without_a_default_it_is_an_error(rewards, value):
    with pytest.raises(
        flashgym.VariableError, match=f"variables.v: _root.v is {value!r}.*give it a default"
    ):
        rewards('of = "v"', [0, value])


def test_weights_and_functions_can_be_given_to_make(rewards):
    options = {
        "reward_weights": {"term": 10},
        "reward_function": lambda before, after: after["v"] / before["v"],
    }
    assert rewards('of = "v"', [1, 2, 6], **options) == [12, 43]
    with pytest.raises(flashgym.Error, match="finite number, not None"):
        rewards('of = "v"', [1, 2], reward_function=lambda *_: None)
