import ast
import io
import tokenize
from pathlib import Path

import pytest

import flashgym
from flashgym._util.caches import without_comments


def code_of(source):
    """Python's own view of what is neither comment nor docstring."""
    lines = source.splitlines()
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column]
    for node in filter(is_docstring, ast.walk(ast.parse(source))):
        for row in range(node.lineno, node.end_lineno + 1):
            lines[row - 1] = ""
    return "\n".join(lines)


def squeezed(text):
    return "".join(text.replace("\\n", "").split())


def is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def test_only_comments_and_docstrings_are_left_out_of_a_digest():
    paths = list(Path(flashgym.__file__).parent.glob("flash/**/*.py"))
    assert len(paths) > 30
    for path in paths:
        source = path.read_text("utf-8")
        assert squeezed(without_comments(source, ".py")) == squeezed(code_of(source)), path


@pytest.mark.parametrize(
    ("suffix", "source", "code"),
    [
        (".py", 'def f():\n    """It\'s # so."""\n\n    x = "#"  # "y\n', 'def f():\n    x = "#"'),
        (".py", 'f(\n    """kept"""\n)\nx = """too"""', 'f(\n    """kept"""\n)\nx = """too"""'),
        (".py", 'x = \')\'  # (\n"""Gone."""', "x = ')'"),
        (".wat", ';; it\'s\n(call $"a;;b") ;; "c\n', '(call $"a;;b")'),
    ],
)
def test_strings_and_comments_are_told_apart(suffix, source, code):
    assert without_comments(source, suffix) == code
