"""The Gymnasium vector environment. It checks its arguments, and a `Batch` does the work."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from flashgym._util.processes import usable_cores
from flashgym.env.game_env import GameEnv, Info
from flashgym.env.keywords import EnvOptions
from flashgym.env.observations import Observer
from flashgym.env.options import configure
from flashgym.env.vector.arguments import check_snapshots, parse_autoreset_mode, reset_seeds
from flashgym.env.vector.batch import Batch, Steps
from flashgym.env.vector.buffers import ObservationBuffer
from flashgym.env.vector.pool import EnvPool
from flashgym.errors import Error
from flashgym.library import catalog
from flashgym.library.games import FoundGame, GameName, find_game
from flashgym.machine import check_whole_number
from flashgym.task.actions import check_actions
from flashgym.task.manifest import Manifest

# With any of these options, each world needs an environment of its own.
_SEPARATE = ("state", "record", "reward_function", "render_mode", "full_action_space")
_TASK: Any = {
    "options": {"obs", "frameskip", "sticky"},
    "rewards": {"__all__": {"kind", "of", "when", "fall_weight"}},
    **dict.fromkeys(("variables", "start", "prompts", "actions", "end", "lua"), True),
}


def _fits_terrain_batch(manifest: Manifest, options: Mapping[str, Any]) -> bool:
    """Return whether this is a Voxel game with the usual task, whatever its reward weights."""
    if not manifest.voxel or any(map(options.get, _SEPARATE)):
        return False
    usual = catalog.shipped_manifest("Voxel/Flat-v0")
    return manifest.model_dump(include=_TASK) == usual.model_dump(include=_TASK)


def call_or_get(
    env: GameEnv, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    attribute = getattr(env, name)
    return attribute(*arguments, **keywords) if callable(attribute) else attribute


def _check_alike(
    what: str, games: Sequence[FoundGame], each: Sequence[spaces.Space[Any]], remedy: str
) -> None:
    """Raise `Error` unless all the games have the same space."""
    for game, space in zip(games, each, strict=True):
        if space != each[0]:
            raise Error(
                f"The {what} of {games[0].name} are {each[0]}, and those of {game.name} are"
                f" {space}. {remedy}"
            )


class GameVectorEnv(VectorEnv[Any, Any, Any]):
    """Several environments that are stepped together. `make_vec` describes the arguments.

    If a game crashes, its episode is truncated with the reason in `info["error"]`, and the others
    go on. Every method raises `Error` for a wrong argument, after `close`, or if a worker has died.
    """

    def __init__(
        self,
        game: GameName | Sequence[GameName],
        num_envs: int | None = None,
        *,
        workers: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        frame_stack: int = 1,
        **options: Unpack[EnvOptions],
    ) -> None:
        self.closed = True  # Gymnasium closes even one whose making has failed
        names = game if isinstance(game, Sequence) and not isinstance(game, str) else [game]
        distinct = [find_game(name) for name in names]
        self.num_envs = count = check_whole_number(
            "num_envs", len(distinct) if num_envs is None else num_envs, minimum=1
        )
        if not 0 < len(distinct) <= count:
            raise Error(
                f"There are {len(distinct)} games for {count} environments. Each game needs one."
            )
        games = [distinct[index % len(distinct)] for index in range(count)]
        processes = check_whole_number(
            "workers", usable_cores() if workers is None else workers, minimum=0
        )
        depth = check_whole_number("frame_stack", frame_stack, minimum=1)
        mode = parse_autoreset_mode(autoreset_mode)

        manifests = [configure(each, options) for each in distinct]
        seen = [Observer(each).space for each in manifests]
        _check_alike("observations", distinct, seen, "Give all the same obs, size and grayscale.")
        self.single_observation_space = batch_space(seen[0], depth) if depth > 1 else seen[0]
        self.observation_space = batch_space(self.single_observation_space, count)
        self.render_mode = options.get("render_mode")

        self._batch: Batch
        if names is not game and not workers and _fits_terrain_batch(manifests[0], options):
            from flashgym.env.vector.terrain import TerrainBatch  # which loads Numba

            self._batch = TerrainBatch(games[0], options, count, mode, depth)
        else:
            buffer = ObservationBuffer(seen[0], count, depth)
            self._batch = EnvPool(games, options, buffer, mode, processes)
        self.closed = False
        self._sent: set[int] = set()
        try:
            action_spaces, metadata = self._batch.describe()
            self._adopt_action_spaces(games, action_spaces)
        except BaseException:
            self.close()
            raise
        self.metadata = {**metadata, "autoreset_mode": mode}

    def _adopt_action_spaces(
        self, games: list[FoundGame], each: Sequence[spaces.Space[Any]]
    ) -> None:
        """Set the action space that all games share. Of discrete ones, it is the largest."""
        self._action_counts = None
        self.single_action_space = each[0]
        counts = [int(space.n) for space in each if isinstance(space, spaces.Discrete)]
        if len(counts) < len(each):
            remedy = "Give full_action_space=True, or the same actions=... to all."
            _check_alike("actions", games, each, remedy)
        elif min(counts) < max(counts):
            self._action_counts = np.array(counts)
            self.single_action_space = spaces.Discrete(max(counts))
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def _open_batch(self) -> Batch:
        """Return the batch, or raise `Error` if this environment has been closed."""
        if self.closed:
            raise Error("This vector environment has been closed. Make a new one to go on.")
        return self._batch

    def _idle_batch(self) -> Batch:
        """Return the batch, or raise `Error` if it is closed or has steps that await `recv`."""
        if self._sent:
            raise Error(
                f"Environments {sorted(self._sent)} are still stepping. Call recv() for them first."
            )
        return self._open_batch()

    def _checked_actions(self, actions: Any, count: int, which: slice | list[int]) -> NDArray[Any]:
        checked = check_actions(self.single_action_space, actions, count)
        if self._action_counts is None:
            return checked
        # In a game with fewer actions, those beyond its own become action 0.
        return np.where(checked < self._action_counts[which], checked, 0)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        """Begin new episodes, and return the observations of all environments and the info.

        Args:
            seed: A seed for each environment, or one seed, which gives them that seed and the ones
                after it.
            options: `{"reset_mask": flags}` resets only some environments. Steps that `send` has
                started in the others are kept for `recv`.
        """
        seeds = reset_seeds(self.num_envs, seed, options)
        super().reset(seed=seeds.get(0))  # wrappers draw on this generator
        self._sent -= seeds.keys()
        return self._open_batch().reset(seeds)

    def step(self, actions: Any) -> Steps:
        """Take one action in each environment.

        Returns:
            Arrays of the observations, the rewards, `terminated` and `truncated`, and the info. It
                has an array for each key, and under `_key` a mask of the environments that have it.
        """
        return self._idle_batch().step(self._checked_actions(actions, self.num_envs, slice(None)))

    def send(self, actions: Any, env_ids: Sequence[int] | None = None) -> None:
        """Start a step, and return without waiting for it. `recv` gets the results.

        Args:
            actions: One action for each of `env_ids`.
            env_ids: The indices of environments that are not stepping. By default, all.
        """
        everyone = range(self.num_envs)
        indices = list(everyone) if env_ids is None else np.asarray(env_ids).reshape(-1).tolist()
        idle = set(everyone) - self._sent
        if not idle.issuperset(indices) or len(set(indices)) < len(indices):
            raise Error(
                f"send() takes each of the idle environments, {sorted(idle)}, once at most; not"
                f" {indices}."
            )
        self._open_batch().send(self._checked_actions(actions, len(indices), indices), indices)
        self._sent.update(indices)

    def recv(self, count: int | None = None) -> Steps:
        """Wait for steps that `send` has started.

        Args:
            count: How many to wait for and return. By default, this waits for one, and returns all
                that have finished by then.

        Returns:
            What `step` returns, for those environments. `info["env_id"]` has their indices.
        """
        needed = 1 if count is None else check_whole_number("count", count, minimum=1)
        if needed > len(self._sent):
            raise Error(
                f"recv() would wait for {needed} environments, but {len(self._sent)} are"
                f" stepping. Call send()."
            )
        indices, steps = self._open_batch().recv(needed, count)
        self._sent.difference_update(indices)
        if isinstance(steps, Exception):
            raise steps
        steps[4].update(env_id=np.array(indices), _env_id=np.ones(len(indices), np.bool_))
        return steps

    def snapshot(self) -> list[Any]:
        """Return a snapshot of each environment, for `restore`."""
        return self._idle_batch().snapshot()

    def restore(self, snapshots: Sequence[Any]) -> tuple[Any, Info]:
        """Go back to snapshots, and return the observations and the info of that moment.

        Args:
            snapshots: What `snapshot` returned, or any list of its items with one for each
                environment. So one moment can be copied into all of them.
        """
        check_snapshots(snapshots, self._batch.snapshot_type, self.num_envs)
        return self._idle_batch().restore(snapshots)

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Call the method `name` of each `GameEnv`, and return the results.

        If `name` is an attribute that cannot be called, its values are returned.
        """
        return tuple(self.apply(call_or_get, name, arguments, keywords))

    def apply(
        self, function: Callable[..., Any], *arguments: Any, env_ids: Sequence[int] | None = None
    ) -> list[Any]:
        """Return `function(env, *arguments)` for each `GameEnv`, or for those in `env_ids`."""
        everyone = range(self.num_envs)
        chosen = everyone if env_ids is None else env_ids
        if not (wanted := set(chosen)) <= set(everyone):
            raise Error(f"env_ids must lie between 0 and {self.num_envs - 1}, not {env_ids}.")
        calls = [(function, arguments) if each in wanted else (bool, ()) for each in everyone]
        results = self._idle_batch().apply(calls)
        return [results[each] for each in chosen]

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Return the attribute `name` of each `GameEnv`. As in Gymnasium, a method is called."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set the attribute `name` of each `GameEnv`.

        Args:
            name: The attribute's name.
            values: A list or a tuple with a value for each environment, or one value for all.
        """
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise Error(f"set_attr() takes one value or {self.num_envs}, not {len(values)}.")
        self._idle_batch().apply([(setattr, (name, each)) for each in values])

    def render(self) -> tuple[Any, ...] | None:
        """Return each environment's picture, if `render_mode` was given."""
        return self.call("render") if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        """End the workers, after they have saved any recordings. `close` calls this."""
        self._batch.close()
