"""Queues of long jobs. Each job runs a `flashgym` command in a process of its own."""

import contextlib
import json
import logging
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import psutil

from flashgym._util.processes import kill_tree
from flashgym.contest.rules import find_contest
from flashgym.contest.running import schedule
from flashgym.errors import Error
from flashgym.web.database import Database
from flashgym.web.leaderboards import Leaderboards

Job = dict[str, Any]
_LANES = (("train",), ("verify",), ("probe",))  # so that an hour's training holds up no entry
_PROBE_SECONDS, _STARTING_SECONDS, _STOPPING_SECONDS = 300, 120, 30
MAX_QUEUED = 100


class Jobs:
    """The job queues, stored in the database. Each kind of job runs one at a time."""

    def __init__(self, database: Database, boards: Leaderboards) -> None:
        self._database, self._boards = database, boards
        self._changed, self._is_closing = threading.Condition(), False
        self._running: dict[int, psutil.Popen] = {}
        self._threads = [
            threading.Thread(target=self._work, args=lane, daemon=True) for lane in _LANES
        ]

    def start(self) -> None:
        """Start the queues. Jobs left running by the last server are killed and queued again."""
        for job in self._database.rows("SELECT * FROM jobs WHERE status = 'running'"):
            with contextlib.suppress(psutil.Error):
                if job["pid"] and psutil.Process(job["pid"]).create_time() == job["started"]:
                    kill_tree(job["pid"])
        self._database.rows("UPDATE jobs SET status = 'queued' WHERE status = 'running'")
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """Terminate the running jobs, and stop the queues."""
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()
            running = list(self._running.values())
        for process in running:
            with contextlib.suppress(psutil.Error):
                process.terminate()  # training then saves a checkpoint
        for thread in self._threads:
            thread.join(_STOPPING_SECONDS)

    def wake(self) -> None:
        """Make the queues check the database for new jobs."""
        with self._changed:
            self._changed.notify_all()

    def add(self, kind: str, subject: str, settings: dict[str, Any]) -> int:
        """Queue a job, and return its id. `subject` is the id of a game or of an entry."""
        query = "SELECT id FROM jobs WHERE status = 'queued' AND kind = ?"
        if len(self._database.rows(query, kind)) >= MAX_QUEUED:
            raise Error(f"{MAX_QUEUED} such jobs are waiting already. Try again later.")
        query = "INSERT INTO jobs (kind, subject, settings) VALUES (?, ?, ?) RETURNING id"
        (row,) = self._database.rows(query, kind, subject, json.dumps(settings))
        self.wake()
        return int(row["id"])

    def find(self, condition: str, *values: object) -> list[Job]:
        """Return the latest 200 jobs that match an SQL condition, newest first."""
        query = (
            f"SELECT id, subject, settings, status, message, created FROM jobs WHERE {condition}"
        )
        rows = self._database.rows(f"{query} ORDER BY id DESC LIMIT 200", *values)
        return [row | {"settings": json.loads(row["settings"])} for row in rows]

    def stop(self, job: int) -> None:
        with self._changed:
            query = (
                "UPDATE jobs SET status = 'stopped'"
                " WHERE id = ? AND status IN ('queued', 'running')"
            )
            self._database.rows(query, job)
            if process := self._running.get(job):
                with contextlib.suppress(psutil.Error):
                    process.terminate()

    def resume(self, job: int) -> None:
        query = (
            "UPDATE jobs SET status = 'queued', message = NULL"
            " WHERE id = ? AND status IN ('stopped', 'failed')"
        )
        self._database.rows(query, job)
        self.wake()

    def run_folder(self, job: int) -> Path:
        return self._database.folder / "runs" / str(job)

    def _command(self, job: Job) -> tuple[list[object], float | None]:
        """Return a job's command-line arguments, and its time limit in seconds."""
        settings = json.loads(job["settings"])
        if job["kind"] == "probe":
            return ["games", "probe", "--json", "--again", job["subject"]], _PROBE_SECONDS
        if job["kind"] == "train":
            options = [f"--{name}={value}" for name, value in settings.items()]
            folder = ["--out", self.run_folder(job["id"]), "--resume", "--checkpoint-seconds", 10]
            return ["train", "--json", *options, *folder, job["subject"]], None
        contest = find_contest(settings["contest"])
        video, file = self._boards.video(int(job["subject"])), self._boards.file(settings["digest"])
        # Replaying cannot take longer than playing was allowed to.
        limit = _STARTING_SECONDS + 60 * contest.rules.budget.minutes * len(schedule(contest))
        options = [f"--contest={contest.path}", f"--video={video}"]
        return ["contest", "verify", "--json", file, *options], limit

    def _work(self, kind: str) -> None:
        """Run the queued jobs of one kind, oldest first, until the server closes."""
        query = "SELECT * FROM jobs WHERE kind = ? AND status = 'queued' ORDER BY id LIMIT 1"
        while True:
            with self._changed:
                while not self._is_closing and not (job := self._database.row(query, kind)):
                    self._changed.wait()
                if self._is_closing:
                    return
            assert job
            try:
                self._finish(job, *self._run(job))
            except Exception as error:  # one job must not stop the queue
                logging.getLogger(__name__).exception("Job %s failed", job["id"])
                self._finish(
                    job, None, str(error) if isinstance(error, Error) else "The server failed."
                )

    def _run(self, job: Job) -> tuple[Any, str | None]:
        """Run a job's command, and return its JSON result and its error message.

        Both are None if the job was not started.
        """
        arguments, limit = self._command(job)
        command = [sys.executable, "-X", "utf8", "-m", "flashgym", *map(str, arguments)]
        with self._changed:
            query = (
                "UPDATE jobs SET status = 'running' WHERE id = ? AND status = 'queued' RETURNING id"
            )
            if self._is_closing or not self._database.rows(query, job["id"]):
                return None, None
            pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
            process = self._running[job["id"]] = psutil.Popen(
                command,
                stdin=subprocess.DEVNULL,
                cwd=self._database.folder,
                start_new_session=True,
                **pipes,
            )
            query = "UPDATE jobs SET pid = ?, started = ? WHERE id = ?"
            self._database.rows(query, process.pid, process.create_time(), job["id"])
        try:
            output, errors = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            kill_tree(process.pid)
            process.communicate()
            return None, f"It took longer than the limit of {limit:,.0f} seconds."
        finally:
            del self._running[job["id"]]
        if not process.returncode:
            return json.loads(output), None
        if job["kind"] == "probe" and output:
            return None, json.loads(output)[0]["error"]
        last = errors.decode(errors="replace").strip().rpartition("\n")[2]
        if last.startswith("error: "):
            return None, last.removeprefix("error: ")
        return None, f"It ended with the status {process.returncode}."

    def _finish(self, job: Job, result: Any, error: str | None) -> None:
        """Store a job's outcome, and for a verification its entry's scores or refusal."""
        if result is None and (self._is_closing or error is None):
            return  # it is done again at the next start
        if job["kind"] == "verify" and error:
            self._boards.refuse(int(job["subject"]), error)
        elif job["kind"] == "verify":
            self._boards.save_scores(
                int(job["subject"]),
                result["score"],
                result["levels"],
                "verified",
                result["agent"],
                result["warning"],
            )
        message = error or (result.get("warning") if job["kind"] == "train" else None)
        # A run that was stopped, and perhaps queued again since, stays as it is.
        query = (
            "UPDATE jobs SET status = ?, message = ?"
            " WHERE id = ? AND (status = 'running' OR (kind != 'train' AND status = 'queued'))"
        )
        self._database.rows(query, "failed" if error else "done", message, job["id"])
