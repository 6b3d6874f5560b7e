import subprocess

import pytest

from flashgym.contest.client import Server
from support.commands import FLASHGYM
from support.contests import write_contest


@pytest.fixture
def serve(home):
    """Start the site, with the contest `walk`. The result has its process too."""
    processes = []
    write_contest(home / "contests")

    def start(*arguments, token=None):
        command = [
            *FLASHGYM,
            "serve",
            "--port",
            "0",
            *arguments,
            *(["--token", token] if token else []),
        ]
        processes.append(process := subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        server = Server(process.stderr.readline().split()[2].partition("/?")[0], token)
        server.process = process
        return server

    yield start
    for process in processes:
        process.terminate()
        assert "Traceback" not in process.communicate()[1]
