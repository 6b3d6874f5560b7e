"""Talk to a contest's server: submit an entry, or be refereed."""

import http.client
import json
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from flashgym.contest.agent_process import Ending, play_level
from flashgym.contest.entry import Entry
from flashgym.errors import Error, needs_extra
from flashgym.library.downloads import is_url

_TIMEOUT = 300  # seconds of silence


class Server:
    def __init__(self, url: str, token: str | None) -> None:
        if not is_url(url):
            raise Error(f"{url} is not an address that starts with http:// or https://.")
        self.url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def request(self, path: str, data: bytes | None = None) -> Any:
        try:
            request = urllib.request.Request(self.url + path, data)
            for header in self._headers.items():
                request.add_unredirected_header(*header)  # a token must not follow a redirect
            with urllib.request.urlopen(request, timeout=_TIMEOUT) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as refusal:
            with refusal:
                is_ours = refusal.headers.get_content_type() == "application/json"
                reason = json.load(refusal).get("error") if is_ours else None
            raise Error(f"{self.url} refuses: {reason or refusal.reason}") from None
        except (OSError, ValueError, http.client.HTTPException) as cause:
            reason = getattr(cause, "reason", cause)
            raise Error(f"No flashgym server answers at {self.url}: {reason}.") from None

    def submit(self, file: Path, entrant: str) -> Any:
        contest = quote(Entry.load(file).contest, safe="")
        query = urlencode({"entrant": entrant})
        return self.request(f"/api/contests/{contest}/entries?{query}", file.read_bytes())

    def be_refereed(
        self,
        contest: str,
        agent: Path,
        names: dict[str, str],
        patience: float,
        on_level: Callable[[int, int, Ending | None], None],
    ) -> Any:
        """`names` has the entrant's and the agent's. `on_level` is told of each start and end."""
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
