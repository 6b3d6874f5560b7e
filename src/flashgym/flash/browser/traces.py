"""The lines that a movie has traced."""

from typing import NamedTuple

MAX_TRACES = 100_000
MAX_TRACED_TEXT = 16 << 20
_CHUNK_LINES, _CHUNK_TEXT = 256, 1 << 16


class _Chunk(NamedTuple):
    lines: tuple[str, ...] = ()
    characters: int = 0


class Traces(NamedTuple):
    """A log that never changes. It is kept in chunks, which it shares with its earlier states."""

    older: tuple[_Chunk, ...] = ()
    newest: _Chunk = _Chunk()

    def plus(self, line: str) -> "Traces":
        """Return the log with one more line, and without the chunks that lie beyond the limits."""
        newest = _Chunk((*self.newest.lines, line), self.newest.characters + len(line))
        if len(newest.lines) < _CHUNK_LINES and newest.characters < _CHUNK_TEXT:
            return Traces(self.older, newest)
        kept, lines, characters = [], 0, 0
        for chunk in (newest, *reversed(self.older)):
            if lines < MAX_TRACES and characters <= MAX_TRACED_TEXT:
                kept.append(chunk)
                lines, characters = lines + len(chunk.lines), characters + chunk.characters
        return Traces(tuple(reversed(kept)))

    def latest(self) -> list[str]:
        """Return as many of the latest lines as the limits allow."""
        lines = [line for chunk in (*self.older, self.newest) for line in chunk.lines][-MAX_TRACES:]
        first, characters = 0, sum(map(len, lines))
        while characters > MAX_TRACED_TEXT:
            first, characters = first + 1, characters - len(lines[first])
        return lines[first:]
