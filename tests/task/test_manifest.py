import codecs
import itertools
import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import flashgym
from flashgym.library import catalog
from flashgym.task.manifest_files import parse_manifest
from support.games import WALKER_MANIFEST

HEAD = '[game]\nfile = "game.swf"\n[variables]\nx = "_root.x"\nname = { path = "_root.name", type = "text" }\n'


def parse(text):
    return parse_manifest(text if isinstance(text, bytes) else text.encode(), "game.toml")


formula = parse(HEAD + 's = { path = "_root.s", type = "text" }').expression


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "game is missing"),
        ("[game\n", r"not valid TOML.*line 1"),
        ("format = 2", "Upgrade flashgym"),
        ('game = "a.swf"', "game should be a table"),
        ('[game]\nfile = "a"\nsha256 = "abc"', r"game.sha256\[0\] should match"),
        (HEAD + "[option]", "no key 'option'. Did you mean 'options'"),
        (
            HEAD + "[options]\nframeskip = 0",
            "options.frameskip should be greater than or equal to 1, not 0",
        ),
        (HEAD + "[options]\nframeskip = true", "options.frameskip should be a number"),
        (HEAD + "[options]\nsticky = nan", "options.sticky"),
        (HEAD + "[options]\nsize = 1\nSize = 2", "options has the key 'size' twice"),
        (HEAD + '"high score" = "a"', "variables.high score: this name"),
        (HEAD + 'y = { path = "a", default = "none" }', "variables.y has the type 'number'"),
        (
            HEAD + "[start]\nscript = [{ wait = 1 }, { wiat = 1 }]",
            r"start.script\[1\] has no key 'wiat'. Did you mean 'wait'",
        ),
        (HEAD + '[start]\nscript = [{ wait = 1, key = "A" }]', "exactly one of"),
        (
            HEAD + '[start]\nscript = [{ until = "y > 1" }]',
            r"start.script\[0\].until: 'y' is not listed",
        ),
        (HEAD + '[rewards.a]\nkind = "most"\nof = "x"', "rewards.a.kind should be 'change'"),
        (HEAD + "[rewards.a]\nweight = 1", "rewards.a needs to say what it is of"),
        (HEAD + '[rewards.a]\nof = "name"', "rewards.a.of: .* is text"),
        (HEAD + '[end]\nover = "x = 1"', "end.over: 'x = 1' is not a formula"),
        (HEAD + "[end]\nover = 'x == \"1\"'", "compares text with a number"),
        (HEAD + '[scenarios.s.end]\nover = "xx"', "scenarios.s.end.over: .*Did you mean 'x'"),
        (HEAD + "[actions]\ndiscrete = []", "actions.discrete"),
        (
            HEAD + '[actions]\ndiscrete = ["A"]\nmouse = { continuous = true }',
            "only with multi_binary",
        ),
    ],
)
def test_a_mistake_is_named_by_its_key(text, message):
    with pytest.raises(flashgym.Error, match=f"game.toml.*{message}"):
        parse(text)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: (
            text.replace("[game]\nfile", "[Game]\nFILE")
            .replace("[start]", "[START]")
            .replace("wait", "Wait")
        ),
    ],
)
def test_manifests_as_people_save_them(save):
    assert parse(save(WALKER_MANIFEST)) == parse(WALKER_MANIFEST)


def test_another_encoding_is_named():
    with pytest.raises(flashgym.Error, match="encoding UTF-8"):
        parse(WALKER_MANIFEST.encode("utf-16"))


@pytest.mark.parametrize(
    "text",
    [
        "x.real",
        "open('f')",
        "x ** 99",
        "[x]",
        "(1, 2) == (1, 2)",
        "x in (1, 2) * 99",
        "x in [*s]",
        "x in ('1', '2')",
        "(lambda: 1)()",
        "'a' * 9999",
        "__import__",
        "x[0]",
        "f'{x}'",
        "1 << 99",
        "min(x, key=x)",
    ],
)
def test_a_formula_runs_no_code(text):
    with pytest.raises(flashgym.Error):
        formula(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x // 4 + 1", 2),
        ("not x or x >= 7", True),
        ("max(abs(-x), 9)", 9),
        ("'ver' in s", True),
        ("x & 2", 2),
        ("x in (1, 7)", True),
        ("x not in [1, x - 1]", True),
        ("s in {'won', 'over'}", True),
        ("1 if s == 'over' else 0", 1),
        ("(x > 1) == true", True),
    ],
)
def test_formulas(text, value):
    assert formula(text)({"x": 7, "s": "over"}) == value


def test_a_formula_that_fails_shows_its_values():
    with pytest.raises(flashgym.Error, match="'1 / x' fails with x = 0"):
        formula("1 / x")({"x": 0})


@given(st.text(alphabet="xs01 ()+-*/<=&.,'notadrif\0\n", max_size=14))
def test_any_formula_works_or_is_refused(text):
    try:
        result = formula(text)({"x": 3, "s": "a"})
    except flashgym.Error as error:
        assert str(error)
    else:
        assert isinstance(result, int | float)


def test_damaged_manifests_load_or_are_refused():
    chance, refused = random.Random(0), 0
    lines = (catalog.FOLDER / "Flash.Multitask-v0.toml").read_bytes().splitlines(keepends=True)
    values = [
        b"0",
        b"-1",
        b"1e999",
        b'""',
        b"[]",
        b"{}",
        b"[[]]",
        b"true",
        b"1979-05-27",
        b"[{}]",
        b'"\xff"',
    ]
    for _ in range(600):
        damaged, at = list(lines), chance.randrange(len(lines))
        damaged[at] = chance.choice(
            [
                b"",
                chance.choice(lines),
                lines[at].partition(b"=")[0] + b"= " + chance.choice(values) + b"\n",
            ]
        )
        try:
            parse(b"".join(damaged))
        except flashgym.Error:
            refused += 1
    assert 200 < refused < 600


@pytest.mark.parametrize("game_id", catalog.shipped_ids())
def test_shipped_manifests_have_the_id_of_their_file(game_id):
    assert catalog.shipped_manifest(game_id).id == game_id


def test_loading_many_formulas_takes_steps_in_proportion():
    def count_lines_run(formulas):
        text = HEAD + "".join(f'f{n} = {{ formula = "x + {n} > 3" }}\n' for n in range(formulas))
        lines = itertools.count()

        def trace(*_):
            next(lines)
            return trace

        sys.settrace(trace)
        try:
            parse(text)
        finally:
            sys.settrace(None)
        return next(lines)

    assert count_lines_run(600) < 2.2 * count_lines_run(300)
