"""The Gymnasium `VectorEnv`."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from flashgym._util.processes import usable_cores
from flashgym.env.game_env import Info
from flashgym.env.observations import Observer
from flashgym.env.options import configure
from flashgym.env.vector.arguments import Steps, check_snapshots, parse_autoreset_mode, reset_seeds
from flashgym.env.vector.buffers import ObservationBuffer
from flashgym.env.vector.group import Answers, SlotSnapshot, StepResult, WorkerRequest
from flashgym.env.vector.workers import MAX_WORKERS, InProcess, Processes
from flashgym.errors import Error
from flashgym.library.games import FoundGame, GameName, find_game
from flashgym.machine import check_whole_number
from flashgym.task.actions import check_actions


def collate(infos: Sequence[Info]) -> Info:
    """Gymnasium's form: an array for each key, and under `_key` which environments have it."""
    columns: Info = {}
    for key, example in {key: value for info in infos for key, value in info.items()}.items():
        if isinstance(example, dict) and key != "final_obs":
            columns[key] = collate([info.get(key, {}) for info in infos])
        elif isinstance(example, bool | float):
            columns[key] = np.array([info.get(key, False) for info in infos])
        else:
            columns[key] = np.fromiter((info.get(key) for info in infos), object, len(infos))
        columns[f"_{key}"] = np.array([key in info for info in infos])
    return columns


class GameVectorEnv(VectorEnv[Any, Any, Any]):
    """See `flashgym.make_vec`."""

    _close_runner: Callable[[], object] | None = None  # Gymnasium closes even a half-made one

    def __init__(
        self,
        game: GameName | Sequence[GameName],
        num_envs: int | None = None,
        *,
        workers: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        frame_stack: int = 1,
        **options: Any,
    ) -> None:
        names = game if isinstance(game, Sequence) and not isinstance(game, str) else [game]
        distinct = [find_game(name) for name in names]
        self.num_envs = check_whole_number(
            "num_envs", len(distinct) if num_envs is None else num_envs, minimum=1
        )
        if not 0 < len(distinct) <= self.num_envs:
            raise Error(
                f"There are {len(distinct)} games for {self.num_envs} environments."
                f" Each game needs one."
            )
        games = [distinct[index % len(distinct)] for index in range(self.num_envs)]
        workers = check_whole_number(
            "workers", usable_cores() if workers is None else workers, minimum=0
        )
        depth = check_whole_number("frame_stack", frame_stack, minimum=1)
        mode = parse_autoreset_mode(autoreset_mode)

        observed = [Observer(configure(each, options)).space for each in distinct]
        _check_alike(
            "observations", distinct, observed, "Give all the same obs, size and grayscale."
        )
        self.single_observation_space = (
            batch_space(observed[0], depth) if depth > 1 else observed[0]
        )
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._buffer = ObservationBuffer(observed[0], self.num_envs, depth)
        self._runner: InProcess | Processes = (
            Processes(games, options, self._buffer, mode, min(workers, self.num_envs, MAX_WORKERS))
            if workers
            else InProcess(games, options, self._buffer, mode)
        )
        self._close_runner = weakref.finalize(self, self._runner.close)
        self._stepping: set[int] = set()
        self._stepped: Answers = {}
        try:
            self._adopt_action_spaces(games, self.call("action_space"))
            self.metadata = {**self.call("metadata")[0], "autoreset_mode": mode}
        except BaseException:
            self.close()
            raise
        self.render_mode = options.get("render_mode")

    def _adopt_action_spaces(
        self, games: list[FoundGame], each: Sequence[spaces.Space[Any]]
    ) -> None:
        self._action_counts = None
        self.single_action_space = each[0]
        counts = [int(space.n) for space in each if isinstance(space, spaces.Discrete)]
        if len(counts) == len(each):
            self._action_counts = np.array(counts)
            self.single_action_space = spaces.Discrete(max(counts))
        else:
            _check_alike(
                "actions", games, each, "Give all the same with actions=..., or make all discrete."
            )
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def _exchange(self, request: WorkerRequest | None, until: int, answers: Answers) -> None:
        """Hand out a request, and gather answers until there are so many."""
        if self.closed:
            raise Error("This vector environment has been closed. Make a new one to go on.")
        try:
            if request:
                self._runner.submit(request)
            while len(answers) < until:
                answers |= self._runner.collect(block=True)
            if not request:
                while more := self._runner.collect(block=False):
                    answers |= more
        except BaseException:
            self.close()  # interrupted, or a worker has died: the conversation cannot be resumed
            raise

    def _ask(self, method: str, arguments: dict[int, Any], is_bulky: bool = False) -> list[Any]:
        """A pipe slows down with the size of a message, so bulky ones go one at a time."""
        if self._stepping and (busy := self._stepping & arguments.keys()):
            raise Error(
                f"Environments {sorted(busy)} are still stepping. Call recv() for them first."
            )
        answers: Answers = {}
        parts = [dict([each]) for each in arguments.items()] if is_bulky else [arguments]
        for part in parts:
            self._exchange(WorkerRequest(method, part), len(answers) + len(part), answers)
        return _checked([answers[index] for index in arguments])

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        """A single seed gives the environments that seed and the ones after it. Steps that `send`
        has started in environments that a mask leaves out are kept for `recv`."""
        seeds = reset_seeds(self.num_envs, seed, options)
        super().reset(seed=seeds.get(0))  # wrappers draw on this generator
        self._exchange(None, len(self._stepping), self._stepped)
        self._stepping -= seeds.keys()
        self._stepped = {index: each for index, each in self._stepped.items() if index not in seeds}
        infos = dict(zip(seeds, self._ask("reset", seeds), strict=True))
        return self._buffer.read(slice(None)), collate(
            [infos.get(index, {}) for index in range(self.num_envs)]
        )

    def _by_environment(self, actions: Any, indices: Sequence[int]) -> dict[int, Any]:
        checked = check_actions(self.single_action_space, actions, len(indices))
        if self._action_counts is not None:
            # A game with fewer choices takes the rest for its first.
            checked = np.where(checked < self._action_counts[list(indices)], checked, 0)
        return dict(zip(indices, checked.tolist(), strict=True))

    def _steps(self, which: slice | list[int], outcomes: list[StepResult]) -> Steps:
        rewards, terminations, truncations, infos = zip(*outcomes, strict=True)
        return (
            self._buffer.read(which),
            np.array(rewards),
            np.array(terminations),
            np.array(truncations),
            collate(infos),
        )

    def step(self, actions: Any) -> Steps:
        return self._steps(
            slice(None), self._ask("step", self._by_environment(actions, range(self.num_envs)))
        )

    def send(self, actions: Any, env_ids: Sequence[int] | None = None) -> None:
        """Start a step of these environments, by default all, and return without waiting."""
        indices = (
            list(range(self.num_envs))
            if env_ids is None
            else np.asarray(env_ids).reshape(-1).tolist()
        )
        idle = set(range(self.num_envs)) - self._stepping
        if not idle.issuperset(indices) or len(set(indices)) < len(indices):
            raise Error(
                f"send() takes each of the idle environments, {sorted(idle)}, once at most; not"
                f" {indices}."
            )
        self._exchange(
            WorkerRequest("step", self._by_environment(actions, indices), one_by_one=True),
            0,
            self._stepped,
        )
        self._stepping.update(indices)

    def recv(self, count: int | None = None) -> Steps:
        """Return the steps of the first `count` environments to finish; by default, of all that
        have, once one has. `info["env_id"]` says which they are."""
        needed = 1 if count is None else check_whole_number("count", count, minimum=1)
        if needed > len(self._stepping):
            raise Error(
                f"recv() would wait for {needed} environments, but {len(self._stepping)} are"
                f" stepping. Call send()."
            )
        self._exchange(None, needed, self._stepped)
        indices = sorted(list(self._stepped)[:count])
        # An error is raised alone, so that the others' steps are there for the next call.
        indices = [each for each in indices if isinstance(self._stepped[each], Exception)][
            :1
        ] or indices
        self._stepping.difference_update(indices)
        steps = self._steps(indices, _checked([self._stepped.pop(index) for index in indices]))
        steps[4].update(env_id=np.array(indices), _env_id=np.ones(len(indices), np.bool_))
        return steps

    def snapshot(self) -> list[SlotSnapshot]:
        return self._ask("snapshot", dict.fromkeys(range(self.num_envs)), is_bulky=True)

    def restore(self, snapshots: Sequence[SlotSnapshot]) -> tuple[Any, Info]:
        """Takes what `snapshot` returned, or any list of its items: one for each environment."""
        check_snapshots(snapshots, SlotSnapshot, self.num_envs)
        infos = self._ask("restore", dict(enumerate(snapshots)), is_bulky=True)
        return self._buffer.read(slice(None)), collate(infos)

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Call a method of each environment, or get an attribute of each."""
        return tuple(
            self._ask("call", dict.fromkeys(range(self.num_envs), (name, arguments, keywords)))
        )

    get_attr = call

    def render(self) -> tuple[Any, ...] | None:
        return self.call("render") if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        if self._close_runner:
            self._close_runner()


def _checked(answers: list[Any]) -> list[Any]:
    for answer in answers:
        if isinstance(answer, Exception):
            raise answer
    return answers


def _check_alike(
    what: str, games: Sequence[FoundGame], each: Sequence[spaces.Space[Any]], remedy: str
) -> None:
    for game, space in zip(games, each, strict=True):
        if space != each[0]:
            raise Error(
                f"The {what} of {games[0].name} are {each[0]}, and those of {game.name} are"
                f" {space}. {remedy}"
            )
