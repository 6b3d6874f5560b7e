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


@pytest.mark.parametrize(
    ("keys", "numbers"),
    [
        ("", {"Lv.9": 9, "Lv.10": 10, "Lv. 11": 11, "Wait...3": 3, ".5": 0.5, "Score: 5.": 5}),
        ("", {"SCORE-10": 10, "SCORE - 10": 10, "Score: -10": -10, "\u221210": -10, "-$7": -7, "$-8": -8}),
        ("", {"1 000": 1000, "1\xa0250 m": 1250, "1'000'000": 10**6, "1,00,000": 10**5, "000,250": 250}),
        ("", {"1.000.000": 10**6, "1.250,5": 1250.5, "1,250.5": 1250.5, "1 000,25": 1000.25}),
        ("", {"1,5": 1.5, "0.125": 0.125, "1234.125": 1234.125, "1e+3": 1000, "12M": 12, "3 km": 3}),
        ('decimal = ","', {"999": 999, "1.000": 1000, "1,250": 1.25}),
        ('decimal = "."', {"999": 999, "1.000": 1, "1,250": 1250}),
        ("part = 2", {"1:30": 30, "12/100": 100, "3-1": 1, "Level 2 Score 1,500": 1500}),
        ("abbreviated = true", {"999": 999, "1.1k": 1100, "2 M": 2 * 10**6, "7 Bombs": 7}),
        ("abbreviated = false", {"4K": 4}),
    ],
)  # fmt: skip
def test_ordinary_spellings_read_right(rewards, keys, numbers):
    variable = f'{{ {keys}{"," * bool(keys)} path = "_root.v", default = 0 }}'
    paid = rewards(
        'kind = "frame", of = "v"', ["0 0" if "part" in keys else "0", *numbers], variable
    )
    assert paid == list(numbers.values())


@pytest.mark.parametrize(
    ("text", "remedy"),
    [("1.000", 'decimal = ","'), ("12/100", "part"), ("1.5K", "abbreviated"), ("1.2.3", "not one")],
)
def test_an_ambiguous_text_is_an_error_even_with_a_default(rewards, text, remedy):
    with pytest.raises(flashgym.VariableError, match=f"_root.v is '{text}', .*{remedy}"):
        rewards('of = "v"', ["999", text], '{ path = "_root.v", default = 0 }')


def test_an_ambiguous_text_in_a_menu_does_no_harm(game_folder):
    movie = avm1_movie("v = 'version 1.2, 2009'", "", "v = '7 points'\nstop()")
    manifest = 'game.file = "game.swf"\nvariables.v = "v"\nstart.script = [{ until = "v > 0" }]'
    with flashgym.make(game_folder(manifest, movie)) as env:
        assert env.reset()[1]["v"] == 7


@pytest.mark.parametrize(
    ("weights", "new", "expected"),
    [
        ("weight = 2, fall_weight = 1", 0, [0, 0]),
        ("weight = 2, fall_weight = 1", 4, [12, -8]),
        ("weight = 2, fall_weight = 0", 4, [12, 0]),
        ("weight = 0, fall_weight = 1", 0, [0, 0]),
        ("weight = 0, fall_weight = 1", 5, [0, -20]),
        ("weight = 2, fall_weight = 1", {"weight": 4}, [12, -4]),
        ("weight = 2", {"fall_weight": 0}, [6, 0]),
    ],
)
def test_a_new_weight_is_for_the_whole_term(rewards, weights, new, expected):
    assert rewards(f'of = "v", {weights}', [2, 5, 1], reward_weights={"term": new}) == expected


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
