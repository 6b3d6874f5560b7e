"""Talk to a contest's server: submit an entry, or be refereed."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import httpx2

from flashgym.contest.agent_process import AgentExit, play_level
from flashgym.contest.entry import Entry
from flashgym.errors import Error, needs_extra
from flashgym.library.importing.downloads import describe_status, is_url

_TIMEOUT = 300  # seconds of silence


class ContestClient:
    """A client of the contest API of `flashgym serve`."""

    def __init__(self, url: str, token: str | None) -> None:
        if not is_url(url):
            raise Error(f"{url} is not an address that starts with http:// or https://.")
        self.url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def request(self, path: str, data: bytes | None = None) -> Any:
        """GET a path, or POST `data` to it, and return the parsed JSON.

        Raise `Error` on failure.
        """
        method = "GET" if data is None else "POST"
        try:
            # The token does not follow a redirect to another host.
            answer = httpx2.request(
                method,
                self.url + path,
                content=data,
                headers=self._headers,
                timeout=_TIMEOUT,
                follow_redirects=True,
            )
            if answer.is_success:
                return answer.json()
            is_ours = answer.headers.get("Content-Type", "").startswith("application/json")
            reason = answer.json().get("error") if is_ours else None
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as cause:
            raise Error(f"No flashgym server answers at {self.url}: {cause}.") from None
        raise Error(f"{self.url} refuses: {reason or describe_status(answer)}")

    def submit(self, file: Path, entrant: str) -> Any:
        """Upload an entry's file, and return the server's record of it."""
        contest = quote(Entry.load(file).contest, safe="")
        query = urlencode({"entrant": entrant})
        return self.request(f"/api/contests/{contest}/entries?{query}", file.read_bytes())

    def run_refereed(
        self,
        contest: str,
        agent: Path,
        names: dict[str, str],
        patience: float,
        on_level: Callable[[int, int, AgentExit | None], None],
    ) -> Any:
        """Run an agent here against games on the server, and return the server's entry.

        `names` has the keys "entrant" and "agent". `on_level` is called as each level starts and
        ends, with its index, the number of levels, and the agent's exit or at the start None.
        """
        with needs_extra("web", "A refereed run"):
            from websockets.exceptions import WebSocketException
            from websockets.sync.client import connect

        path = f"/api/contests/{quote(contest, safe='')}"
        self.request(path)  # for a clear message if it is not there
        address = f"ws{self.url[4:]}{path}/referee?{urlencode(names)}"
        try:
            with connect(
                address, additional_headers=self._headers, compression=None, max_size=None
            ) as line:

                def answer(request: bytes) -> bytes:
                    line.send(request)
                    if isinstance(reply := line.recv(_TIMEOUT), str):
                        raise Error(
                            f"{self.url} has stopped the run: {json.loads(reply).get('error')}"
                        )
                    return reply

                while "description" in (message := json.loads(line.recv(_TIMEOUT))):
                    on_level(message["part"], message["parts"], None)
                    ending = play_level(agent, message["description"], answer, patience)
                    on_level(message["part"], message["parts"], ending)
                    line.send("next")
        except (WebSocketException, OSError) as cause:
            raise Error(f"The connection to {self.url} broke: {cause}.") from None
        if "error" in message:
            raise Error(f"{self.url} refuses: {message['error']}")
        return message
