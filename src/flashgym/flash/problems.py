"""The log of compatibility problems: what a game needs and does not get. None may pass silently."""

import re
import warnings

from flashgym.errors import CompatibilityWarning, GameCrash
from flashgym.flash.engine.layout import control

MAX_PROBLEMS = 100
_MAX_LENGTH = 300
_FEATURES = {
    control.LACKS_STAGE_3D: "Stage3D",
    control.LACKS_SHADERS: "Pixel Bender shaders",
    control.LACKS_DISPLACEMENT: "DisplacementMapFilter",
    control.LACKS_DEEP_FILTERS: f"filters nested more than {control.MAX_FILTER_DEPTH} deep",
    control.LACKS_FILE_DIALOG: "a file dialog",
}
_LOG_LINE = re.compile(r"\s*(WARN|ERROR)\s+\S+\s+(.*)")

_HARMLESS_STUB = re.compile(r"allow(Insecure)?Domain|loadPolicyFile|Menu|SharedObject\.close")
_BLOCKED_HOST = re.compile(r'BlockedHost\("(?:\*\.)?([^"]+)')
_FAILED_REQUEST = re.compile(r"Asynchronous error|Error during .*load")  # `network` reports these


class ProblemLog:
    """The compatibility problems that a machine has met. A restore does not clear them."""

    def __init__(self) -> None:
        self.seen: dict[str, None] = {}
        self.to_announce: list[str] = []
        self._last_error = ""

    def add(self, problem: str, *, serious: bool = False) -> None:
        """Log a problem once. A serious one also becomes a warning at the next `announce`."""
        problem = problem[:_MAX_LENGTH]
        if problem not in self.seen and len(self.seen) < MAX_PROBLEMS * (1 + serious):
            self.seen[problem] = None
            if serious:
                self.to_announce.append(problem)

    def add_feature(self, feature: int, _: int) -> None:
        self.add(f"The game needs {_FEATURES[feature]}, which flashgym lacks.", serious=True)

    def add_letter(self, letter: int, has_fonts: bool) -> None:
        if has_fonts:
            self.add(f"The game shows the letter U+{letter:04X}, which no font has.")
        else:
            remedy = 'Run: pip install "flashgym[fonts]"'
            self.add(f"The game shows letters that need more fonts. {remedy}", serious=True)

    def add_missing_file(self, name: str) -> None:
        remedy = "Put it into the game's folder, and import that whole folder."
        self.add(f"The game asks for {name}, which is not with it. {remedy}", serious=True)

    def add_server(self, host: str | None) -> None:
        self.add(f"The game asks the server {host}, which it cannot reach.")

    def add_log_line(self, line: str) -> None:
        """Log any problem in a line of Ruffle's log. Raise `GameCrash` if scripts were stopped."""
        if not (parts := _LOG_LINE.match(line)):
            return
        level, message = parts.groups()
        if stub := message.partition("Encountered stub: ")[2]:
            if not _HARMLESS_STUB.search(stub):
                self.add(f"The engine only pretends to have {stub}.")
        elif blocked := _BLOCKED_HOST.search(message):
            self.add_server(blocked[1])
        elif message.startswith("No more actions will be executed"):
            # Flash would carry on with the scripts turned off, and an agent would never know.
            raise GameCrash(f"The game was stopped: {self._last_error.rstrip('.')}.")
        elif level == "ERROR" and not _FAILED_REQUEST.match(message):
            self._last_error = message
            self.add(f"The engine reports: {message}")

    def announce(self) -> None:
        """Issue the pending warnings. Call it between frames: a warning filter may raise."""
        while self.to_announce:
            warnings.warn(self.to_announce.pop(0), CompatibilityWarning, stacklevel=4)
