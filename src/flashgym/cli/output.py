"""The commands' output: results on standard output, progress and errors on standard error."""

import contextlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any

import typer

from flashgym._util.progress import Report

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def plain(text: object) -> str:
    """Escape control characters, which a file's name could use on the terminal, and line breaks."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))


def print_error(message: str) -> None:
    print(f"error: {plain(message)}", file=sys.stderr)


def print_warning(message: str | None) -> None:
    if message:
        print(f"warning: {plain(message)}", file=sys.stderr)


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Not rich's tables, which take seconds for a large library.
    lines = [list(header), *([plain(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


@contextlib.contextmanager
def progress() -> Iterator[Report]:
    """Yield a callback that shows progress: as a bar on a terminal, or else a line each 10%."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:
        tenths = -1

        def log(message: str, share: float) -> None:
            nonlocal tenths
            if int(share * 10) > tenths:
                tenths = int(share * 10)
                print(f"{min(share, 1):4.0%} {plain(message)}", file=sys.stderr, flush=True)

        yield log
        return
    columns = (
        progress.SpinnerColumn(),
        progress.BarColumn(20),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda message, share: bar.update(task, description=plain(message), completed=share)
