"""Host one level for an agent: answer its calls, enforce its budget, and record every episode."""

import base64
import json
import statistics
import time
import zlib
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from flashgym.contest.entry import Attempt, Outcome, RecordedEpisode
from flashgym.contest.level import LevelEnv
from flashgym.contest.rules import Contest, Level
from flashgym.env.replay.playback import step_checksum
from flashgym.errors import Error, GameCrash
from flashgym.task.actions import check_actions

MAX_REQUEST = 1 << 16


class Referee:
    """The host of one level and seed, which plays an agent's actions and scores them."""

    def __init__(self, contest: Contest, level: Level, seed: int, record: bool = False) -> None:
        self.level_env = LevelEnv(contest, level, seed, record)
        self._budget, self._seed = contest.rules.budget, seed
        self._space = self.level_env.env.action_space
        self._dtype = np.dtype("<f4" if isinstance(self._space, spaces.Box) else "<i4")
        self._actions = bytearray()
        self._deadline = time.monotonic() + 60 * self._budget.minutes
        self.episodes: list[RecordedEpisode] = []
        self.steps = 0
        self._is_playing = False
        self._length, self._score, self._checksum = 0, 0.0, 0

    def describe(self) -> dict[str, Any]:
        """Return all that an agent is told: the spaces, the buttons and the budget."""
        env, space = self.level_env.env, self._space
        return {
            "pixels": env.observation_space.shape,
            "actions": type(space).__name__,
            "sizes": np.asarray(getattr(space, "nvec", getattr(space, "n", space.shape))).tolist(),
            "buttons": [[sorted(choice) for choice in group] for group in env.actions.groups],
            **self._budget.model_dump(),
        }

    def _close_episode(self, error: str | None = None) -> None:
        if self._length:
            played = RecordedEpisode(
                steps=self._length, score=self._score, checksum=self._checksum, error=error
            )
            self.episodes.append(played)
        self._is_playing, self._length, self._score, self._checksum = False, 0, 0.0, 0

    def reset(self) -> None:
        """Start the next episode.

        An abandoned episode counts with its score so far. One without a step is started again with
        the same seed.
        """
        self._close_episode()
        self.level_env.begin(len(self.episodes))
        self._is_playing = True

    def step(self, action: Any) -> tuple[float, bool, bool]:
        """Play and record an action. Return the reward, `terminated` and `truncated`."""
        if not self._is_playing:
            raise Error("No episode is under way. Call reset() first.")
        checked = check_actions(self._space, action)
        stored = (checked.clip(-1, 1) if self._dtype.kind == "f" else checked).astype(self._dtype)
        error = None
        try:
            reward, terminated, truncated = self.level_env.act(stored)
            state = step_checksum(self.level_env.env.task)
        except GameCrash as crash:
            reward, terminated, truncated, state, error = 0.0, False, True, 0, str(crash)
        self._actions += stored.tobytes()
        self._checksum = zlib.crc32(stored.tobytes() + state.to_bytes(4), self._checksum)
        self.steps += 1
        self._length += 1
        self._score += reward
        if terminated or truncated:
            self._close_episode(error)
        return reward, terminated, truncated

    @property
    def spent(self) -> Outcome | None:
        """The limit that has been reached: "spent" for steps, "out of time" for time, or None."""
        if self.steps >= self._budget.steps:
            return "spent"
        return "out of time" if time.monotonic() > self._deadline else None

    def answer(self, request: bytes) -> bytes:
        """Carry out an agent's JSON request. Return a line of JSON, followed by any pixels."""
        pixels, reply = b"", dict[str, Any]()
        try:
            if self.spent:
                return json.dumps({"spent": self.spent}).encode()
            match _parse(request):
                case {"call": "reset"}:
                    self.reset()
                case {"call": "step", "action": action}:
                    reply["result"] = self.step(action)
                case _:
                    raise Error("The remote environment has only reset and step.")
            pixels = self._picture()
        except Error as error:
            reply = {"error": str(error)}
        return json.dumps(reply).encode() + b"\n" + pixels

    def _picture(self) -> bytes:
        """Return the observation's bytes, or a black picture if the game has crashed."""
        env = self.level_env.env
        try:
            return bytes(env.observe().tobytes())
        except GameCrash:
            return bytes(int(np.prod(env.observation_space.shape or ())))

    def unpack_actions(self, attempt: Attempt) -> NDArray[Any]:
        """Decode an attempt's actions. Raise `Error` if they do not fit its steps or the budget."""
        shape, steps = self._space.shape or (), sum(each.steps for each in attempt.episodes)
        if steps > self._budget.steps:
            raise Error(f"it has {steps:,} steps, and the budget is {self._budget.steps:,}")
        size = steps * int(np.prod(shape)) * self._dtype.itemsize
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(attempt.actions), size + 1)
        except (ValueError, zlib.error):
            data = b"?"
        if len(data) != size:
            raise Error(f"its actions are not those of {steps:,} steps")
        return np.frombuffer(data, self._dtype).reshape(steps, *shape)

    def finish(self, outcome: Outcome) -> Attempt:
        """End the level, and return the scored attempt.

        The score is the mean over all episodes, except a last one that was cut short, unless it is
        the only one. Stopping early must not pay, so a gain is multiplied by the share of the steps
        that were used, and a loss is divided by it.
        """
        whole = len(self.episodes)
        self._close_episode()
        scores = [each.score for each in self.episodes[: whole or 1]] or [0.0]
        mean, share = statistics.fmean(scores), self.steps / self._budget.steps
        return Attempt(
            level=self.level_env.level.name,
            seed=self._seed,
            outcome="spent" if self.spent == "spent" else outcome,
            score=mean * share if mean >= 0 else mean / share,
            episodes=self.episodes,
            actions=base64.b64encode(zlib.compress(self._actions)).decode(),
        )

    def close(self) -> None:
        self.level_env.close()


def _parse(request: bytes) -> Any:
    try:
        return json.loads(request[:MAX_REQUEST])
    except (ValueError, RecursionError):
        return None
