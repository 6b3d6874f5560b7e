"""Store contest entries, and rank the verified ones on leaderboards."""

import hashlib
import json
import unicodedata
from pathlib import Path
from typing import Any

from flashgym._util.folders import write_atomically
from flashgym.contest.entry import SUFFIX
from flashgym.contest.rules import Contest
from flashgym.errors import Error
from flashgym.web.database import Database

KINDS = {
    "refereed": "The server ran the games, on seeds that it keeps secret, and counted every"
    " episode.",
    "replayed": "The inputs earn the score. How they were found is unknown: the seeds are public.",
    "human": "Played in the browser, one episode a level. The server ran the games.",
}
"""What each kind of entry proves."""
MAX_NAME, MAX_PENDING = 40, 100
_BOARD = """
    SELECT *, rank() OVER (ORDER BY score DESC) AS rank, count(*) OVER () AS entrants FROM (
        SELECT id, entrant, agent, created, max({score}) AS score FROM entries {join}
        WHERE contest = ? AND rules = ? AND kind = ? AND status = 'verified' GROUP BY entrant
    )
"""


def check_name(name: str) -> str:
    """Return an entrant's or agent's name, normalized. Raise `Error` if it is not allowed."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise Error(f"A name has 1 to {MAX_NAME} characters, all of them printable.")
    return name


class Leaderboards:
    """The entries and scores in the site's database, with their files and videos."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def file(self, digest: str) -> Path:
        return self._database.folder / "entries" / f"{digest}{SUFFIX}"

    def video(self, entry: int) -> Path:
        return self._database.folder / "videos" / f"{entry}.mp4"

    def submit(self, contest: Contest, entrant: str, data: bytes) -> int:
        """Store an uploaded entry, queue its verification, and return its id.

        Once this returns, the entry will be verified, even if the server is killed first.
        """
        entrant, digest = check_name(entrant), hashlib.sha256(data).hexdigest()
        with self._database.transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            known = database.execute("SELECT * FROM entries WHERE digest = ?", [digest]).fetchone()
            if known and known["status"] != "refused":
                if known["entrant"].lower() != entrant.lower():
                    raise Error("Another entrant has sent this very file.")
                return int(known["id"])
            (pending,) = database.execute(
                "SELECT count(*) FROM entries WHERE status = 'pending'"
            ).fetchone()
            if pending >= MAX_PENDING:
                raise Error(f"{pending} entries are waiting to be verified. Try again later.")
            write_atomically(self.file(digest), data)
            database.execute("UPDATE entries SET digest = NULL WHERE digest = ?", [digest])
            (entry,) = database.execute(
                "INSERT INTO entries (contest, rules, kind, entrant, agent, status, digest)"
                " VALUES (?, ?, 'replayed', ?, '', 'pending', ?) RETURNING id",
                [contest.id, contest.digest, entrant, digest],
            ).fetchone()
            settings = json.dumps({"contest": contest.id, "digest": digest})
            database.execute(
                "INSERT INTO jobs (kind, subject, settings) VALUES ('verify', ?, ?)",
                [entry, settings],
            )
        return int(entry)

    def begin(self, contest: Contest, kind: str, entrant: str, agent: str) -> int:
        """Create an entry whose games run on this server, and return its id."""
        (row,) = self._database.rows(
            "INSERT INTO entries (contest, rules, kind, entrant, agent, status)"
            " VALUES (?, ?, ?, ?, ?, 'playing') RETURNING id",
            *(contest.id, contest.digest, kind, check_name(entrant), check_name(agent[:MAX_NAME])),
        )
        return int(row["id"])

    def save_scores(
        self,
        entry: int,
        score: float,
        levels: dict[str, float],
        status: str,
        agent: str | None = None,
        warning: str | None = None,
    ) -> None:
        """Store an entry's overall score, level scores and status."""
        with self._database.transaction() as database:
            rows = ((entry, *each) for each in levels.items())
            database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", rows)
            database.execute(
                "UPDATE entries SET score = ?, status = ?, reason = ?, agent = coalesce(?, agent)"
                " WHERE id = ?",
                [score, status, warning, agent and agent[:MAX_NAME], entry],
            )

    def refuse(self, entry: int, reason: str) -> None:
        query = "UPDATE entries SET status = 'refused', reason = ? WHERE id = ?"
        self._database.rows(query, reason, entry)

    def close_abandoned(self) -> None:
        """Mark entries that a restart cut off as verified, with the levels that they finished."""
        self._database.rows("UPDATE entries SET status = 'verified' WHERE status = 'playing'")

    def entry(self, entry: int) -> dict[str, Any] | None:
        """Return an entry with its level scores and rank, or None if there is no such entry."""
        if not (row := self._database.row("SELECT * FROM entries WHERE id = ?", entry)):
            return None
        scores = self._database.rows("SELECT * FROM scores WHERE entry = ?", entry)
        ahead = self._database.rows(
            "SELECT count(DISTINCT entrant) AS count FROM entries WHERE contest = ? AND rules = ?"
            " AND kind = ? AND status = 'verified' AND score > ? AND entrant != ?",
            *(row[key] for key in ("contest", "rules", "kind", "score", "entrant")),
        )
        del row["digest"], row["rules"]
        return row | {
            "levels": {each["level"]: each["score"] for each in scores},
            "rank": ahead[0]["count"] + 1 if row["status"] == "verified" else None,
            "has_video": self.video(entry).exists(),
        }

    def board(
        self,
        contest: Contest,
        kind: str,
        level: str | None = None,
        limit: int = -1,
        offset: int = 0,
    ) -> list[dict[str, Any]]:
        """Return a leaderboard: each entrant's best entry, overall or on one level, by rank."""
        query = _BOARD.format(score="score", join="")
        if level:
            query = _BOARD.format(
                score="scores.score", join="JOIN scores ON entry = id AND level = ?"
            )
        values = *filter(None, [level]), contest.id, contest.digest, kind, limit, offset
        return self._database.rows(f"{query} ORDER BY rank, id LIMIT ? OFFSET ?", *values)

    def best(self, contest: Contest, kind: str) -> float | None:
        """Return the top score of a leaderboard, or None if it is empty."""
        (row,) = self._database.rows(
            "SELECT max(score) AS best FROM entries"
            " WHERE contest = ? AND rules = ? AND kind = ? AND status = 'verified'",
            *(contest.id, contest.digest, kind),
        )
        return row["best"]  # type: ignore[no-any-return]

    def entries_of(self, entrant: str) -> list[dict[str, Any]]:
        """Return an entrant's latest 200 entries, newest first."""
        query = "SELECT * FROM entries WHERE entrant = ? ORDER BY id DESC LIMIT 200"
        return self._database.rows(query, entrant)

    def standing(self, contest: Contest, kind: str, entrant: str) -> dict[str, Any] | None:
        """Return an entrant's row of a leaderboard, or None if they are not on it."""
        query = (
            f"SELECT * FROM ({_BOARD.format(score='score', join='')})"
            " WHERE entrant = ? COLLATE NOCASE"
        )
        return self._database.row(query, contest.id, contest.digest, kind, entrant)


def badges(standing: dict[str, Any], kind: str, human: float | None) -> list[str]:
    """Return the badges that a leaderboard's row earns. `human` is the best human score."""
    earned = {
        "Champion": standing["rank"] == 1 and standing["entrants"] > 1,
        "Podium": 1 < standing["rank"] <= 3 < standing["entrants"],
        "Top tenth": 3 < standing["rank"] <= standing["entrants"] / 10,
        "Beats the humans": kind != "human" and human is not None and standing["score"] > human,
    }
    return [name for name, holds in earned.items() if holds]
