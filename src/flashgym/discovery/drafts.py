"""Probe games of the library, and write what was found as a draft manifest and a thumbnail."""

import contextlib
import dataclasses
import hashlib
import io
import itertools
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import tomli_w
from PIL import Image

from flashgym._util.folders import write_atomically
from flashgym.discovery.copies import recognise
from flashgym.discovery.menus import SURE
from flashgym.discovery.probe import Findings, probe
from flashgym.discovery.surroundings import find_remedy
from flashgym.errors import Error
from flashgym.library import catalog, store
from flashgym.library.games import FoundGame
from flashgym.library.importing.downloads import is_url
from flashgym.library.importing.importer import import_games
from flashgym.library.index import MANIFEST_NAME
from flashgym.library.listing import find_listed, list_games
from flashgym.library.zips import plain_manifest
from flashgym.task.manifest import FORMAT, Manifest, Step
from flashgym.task.manifest_files import parse_manifest, read_manifest

RECORD_NAME = "probe.json"
_THUMBNAIL = (320, 240)
_HEADER = (
    "# A draft by `flashgym games probe`. Correct it, and prove it with `flashgym games check`.\n"
)
_SURE_ENOUGH_TO_END = 0.5
_KEPT_KEYS = {"format", "made_by", "title", "labels", "game", "source", "flash"}
_SHARE_FOR_A_REMEDY = 0.15  # of the time


@dataclass
class ProbeResult:
    """The outcome of probing one game, as `flashgym games probe` reports it."""

    id: str
    status: Literal["probed", "probed before", "has a manifest", "failed"]
    manifest: str | None = None
    labels: list[str] = field(default_factory=list)
    confidence: dict[str, float] = field(default_factory=dict)
    score: str | None = None
    frames_per_second: float | None = None
    problems: list[str] = field(default_factory=list)
    error: str | None = None


@dataclass(frozen=True)
class ProbeJob:
    """A game to probe, with its time limit and the folder for its draft."""

    entry: store.LibraryEntry
    game: FoundGame
    folder: Path
    seconds: float

    @property
    def id(self) -> str:
        return self.entry.id

    def failed(self, error: Error) -> ProbeResult:
        """Return the result that reports this job's error."""
        return ProbeResult(self.id, "failed", error=str(error))


def plan_jobs(
    names: Sequence[str], seconds: float, out: Path | None, again: bool
) -> tuple[list[ProbeJob], list[ProbeResult]]:
    """Return the jobs for the games that need probing, and the results for the others."""
    entries, jobs, results = _choose(names), [], []
    if not entries[0] and not entries[1]:
        raise Error("There are no games to probe. Run `flashgym games import` first.")
    for entry in entries[0]:
        folder = out / entry.id.replace("/", ".") if out else entry.folder
        manifest, earlier = folder / MANIFEST_NAME, _earlier_draft(folder)
        if earlier and not again:
            results.append(earlier)
        elif not out and entry.id in catalog.shipped_ids():
            results.append(
                ProbeResult(entry.id, "has a manifest", str(catalog.manifest_path(entry.id)))
            )
        elif _has_task(folder):
            results.append(ProbeResult(entry.id, "has a manifest", str(manifest)))
        else:
            jobs.append(ProbeJob(entry, _without_task(entry), folder, seconds))
    return jobs, results + entries[1]


def _has_task(folder: Path) -> bool:
    """Return whether a folder has a manifest that a draft must not replace."""
    if not (path := folder / MANIFEST_NAME).exists() or _earlier_draft(folder):
        return False
    with contextlib.suppress(Error):
        manifest = read_manifest(path)
        return manifest.made_by != "importer" or not manifest.model_fields_set <= _KEPT_KEYS
    return True


def _without_task(entry: store.LibraryEntry) -> FoundGame:
    """Return an entry's game, with what its manifest, if any, says of its file and its page."""
    tables = {}
    with contextlib.suppress(Error):
        known = read_manifest(entry.manifest_path)
        tables = known.model_dump(include=_KEPT_KEYS, exclude_defaults=True)
        tables["source"] = known.source.model_dump(exclude_defaults=True)
    bare = Manifest(**plain_manifest(entry.file_name, tables))
    return FoundGame(entry.id, bare, entry.path, stands_for=entry.stands_for)


def _choose(names: Sequence[str]) -> tuple[list[store.LibraryEntry], list[ProbeResult]]:
    """Return the library entries to probe, and a failure for each name that cannot be probed.

    Files and addresses are imported first. With no names, every game that has no manifest or only a
    draft is chosen.
    """
    ids, failures, games = [], [], list_games(everything=True)
    for name in names:
        if is_url(name) or Path(name).exists():
            for outcome in import_games(name, recognise):
                ids.append(outcome.id)
                if outcome.status == "failed":
                    failures.append(ProbeResult(outcome.source, "failed", error=outcome.error))
        elif (listed := find_listed(name, games)).status == "imported":
            ids.append(getattr(store.by_hash(listed.sha256 or "", listed.id), "id", None))
        else:
            raise Error(f"{listed.id} is {listed.status}. Only imported games can be probed.")
    if not names:
        ids = [game.id for game in games if game.made_by in (None, "probe")]
    known = {entry.id: entry for entry in store.entries()}
    chosen = [known[each] for each in dict.fromkeys(ids) if each in known]
    reason = "The probe is for Flash games. Find a cartridge's variables with `flashgym search`."
    failures += [
        ProbeResult(each.id, "failed", error=reason) for each in chosen if each.sha1 and names
    ]
    return [each for each in chosen if not each.sha1], failures


def _earlier_draft(folder: Path) -> ProbeResult | None:
    """Return the result of an earlier probe, or None if there is none or its draft was edited."""
    try:
        record = json.loads((folder / RECORD_NAME).read_bytes())
        if (
            record["draft_sha256"]
            == hashlib.sha256((folder / MANIFEST_NAME).read_bytes()).hexdigest()
        ):
            return ProbeResult(
                **record["result"]
                | {"status": "probed before", "manifest": str(folder / MANIFEST_NAME)}
            )
    except (OSError, ValueError, LookupError, TypeError):
        pass
    return None


def run_job(job: ProbeJob) -> Findings:
    """Probe a job's game. If it is stalled, probe it again with whatever helps."""
    with job.game.start(seed=0) as machine:
        findings = probe(machine, job.seconds)
        may_be_stalled = findings.response.in_play < SURE and machine.remedies()
    if may_be_stalled and (remedy := find_remedy(job.game, _SHARE_FOR_A_REMEDY * job.seconds)):
        with job.game.with_flash(remedy).start(seed=0) as machine:
            return dataclasses.replace(probe(machine, job.seconds), remedy=remedy)
    return findings


def save_findings(job: ProbeJob, findings: Findings) -> ProbeResult:
    """Write a probe's draft manifest, thumbnail and record, and return its result."""
    entry, path = job.entry, job.folder / MANIFEST_NAME
    text = write_draft(entry, job.game.manifest, findings).encode()
    manifest, score = parse_manifest(text, "The draft"), findings.guesses.score
    result = ProbeResult(
        entry.id,
        "probed",
        labels=manifest.labels,
        confidence=manifest.confidence,
        score=score.path if score else None,
        frames_per_second=round(findings.frames_per_second),
        problems=findings.problems,
    )
    if _has_task(job.folder):
        return ProbeResult(entry.id, "has a manifest", str(path))  # written in the meantime
    thumbnail, image = io.BytesIO(), Image.fromarray(findings.picture)
    image.thumbnail(_THUMBNAIL)
    image.save(thumbnail, "PNG")
    write_atomically(job.folder / store.THUMBNAIL_NAME, thumbnail.getvalue())
    record = {
        "format": 1,
        "draft_sha256": hashlib.sha256(text).hexdigest(),
        "result": asdict(result),
    }
    path.unlink(missing_ok=True)  # so that an interruption cannot make an old draft look edited
    write_atomically(job.folder / RECORD_NAME, json.dumps(record, indent=1).encode())
    write_atomically(path, text)
    result.manifest = str(path)
    return result


def _labels(findings: Findings) -> dict[str, object]:
    """Return the probe's labels, each with whether it applies."""
    response, guesses, speed = findings.response, findings.guesses, findings.frames_per_second
    return {
        "in-play": response.in_play >= 0.5,
        "keyboard": bool(set(response.keys) - {"MouseLeft"}),
        "mouse": response.uses_mouse or "MouseLeft" in response.keys,
        "score": guesses.score,
        "lives": guesses.lives,
        "chance": findings.has_chance,
        "fast": speed >= 3000,
        "slow": speed < 300,
    }


def write_draft(entry: store.LibraryEntry, bare: Manifest, findings: Findings) -> str:
    """Return the TOML text of a draft manifest, which keeps what `bare` says of the game."""
    response, guesses = findings.response, findings.guesses
    found = {name: guess for name, guess in vars(guesses).items() if guess}
    variables = {
        name: {"path": each.path, "default": each.start_value} for name, each in found.items()
    }
    endings = {}
    if guesses.lives and guesses.lives.confidence >= _SURE_ENOUGH_TO_END:
        endings["no_lives"] = "lives <= 0"
    if guesses.game_over and guesses.game_over.confidence >= _SURE_ENOUGH_TO_END:
        endings["over"] = "not game_over" if guesses.game_over.start_value else "game_over"
    actions: dict[str, Any] = {}
    if keys := list(dict.fromkeys(response.keys + ["MouseLeft"] * response.uses_mouse)):
        actions = {"discrete": [[], *keys]}
    if response.uses_mouse:
        actions |= {"mouse": {"grid": [16, 12]}, "tap": response.keys in ([], ["MouseLeft"])}
    name = entry.id.partition("/")[2].rpartition("-v")[0]
    probed = _labels(findings)
    labels = [each for each in bare.labels if each not in probed]
    labels += [each for each, holds in probed.items() if holds]
    tables: dict[str, dict[str, Any]] = {
        "": {"format": FORMAT, "id": entry.id, "title": bare.title or name}
        | {"labels": labels, "made_by": "probe"},
        "confidence": {"start": response.in_play}
        | {name: each.confidence for name, each in found.items()},
        "game": {"file": f"{name}.swf", "sha256": entry.sha256}
        | bare.game.model_dump(include={"movie"}, exclude_none=True),
        "source": bare.source.model_dump(exclude_defaults=True),
        "flash": bare.flash.model_dump(exclude_defaults=True) | findings.remedy,
        "options": {"max_steps": 4500},
        "variables": variables,
        "start": {"script": _tidy_script(findings.script)},
        "actions": actions,
        "rewards.score": {"of": "score", "kind": "best"} if guesses.score else {},
        "end": endings,
        "check": {"chance": False} if findings.has_chance is False else {},
    }
    return _HEADER + "\n".join(_table(name, table) for name, table in tables.items() if table)


def _tidy_script(script: list[Step]) -> list[dict[str, Any]]:
    """Return a script as tables for TOML, with consecutive waits merged."""
    steps: list[dict[str, Any]] = []
    for waits, run in itertools.groupby(script, lambda step: bool(step.wait)):
        if waits:
            steps.append({"wait": sum(step.wait or 0 for step in run)})
        else:
            steps += [step.model_dump(exclude_unset=True) for step in run]
    return steps


def _table(name: str, table: dict[str, Any]) -> str:
    """Format a TOML table with its inner tables inline, which tomli-w would spread out."""
    lines = [f"[{name}]"] if name else []
    for key, value in table.items():
        if key == "script":
            lines += ["script = [", *(f"    {_inline(step)}," for step in value), "]"]
        else:
            lines.append(f"{key} = {_inline(value)}")
    return "\n".join(lines) + "\n"


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{_key(key)} = {_inline(each)}" for key, each in value.items()) + " }"
        )
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    plain = int(value) if isinstance(value, float) and value.is_integer() else value
    return tomli_w.dumps({"v": plain}).removeprefix("v = ").rstrip("\n")
