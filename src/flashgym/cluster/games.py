"""Send a game's files to the nodes of a cluster."""

import dataclasses
import hashlib
from typing import Any

from flashgym._util.folders import cache_folder, write_atomically
from flashgym.cluster.connection import ray
from flashgym.errors import Error
from flashgym.library.games import FoundGame

MAX_SIZE = 1 << 30


@dataclasses.dataclass(frozen=True)
class PackagedGame:
    """A game whose files lie in the cluster's object store."""

    game: FoundGame
    digest: str
    files: Any

    @classmethod
    def of(cls, game: FoundGame) -> "PackagedGame":
        """Put a game's files into the object store."""
        files: dict[str, bytes] = {}
        size, digest = 0, hashlib.sha256()
        for path in game.own_files():
            if (size := size + path.stat().st_size) > MAX_SIZE:
                raise Error(
                    f"{game.path.parent} holds more than the {MAX_SIZE >> 20:,} MB that are sent"
                    " to a cluster. Put the game in a folder of its own."
                )
            files[name := path.relative_to(game.path.parent).as_posix()] = data = path.read_bytes()
            digest.update(f"{name}\0{len(data)}\0".encode() + data)
        return cls(game, digest.hexdigest(), ray.put(files))

    def open(self) -> FoundGame:
        """Write the files into this node's cache, and return the game with its path there."""
        folder = cache_folder() / "cluster-games" / self.digest
        for name, data in ray.get(self.files).items():
            if not (folder / name).exists():
                write_atomically(folder / name, data)
        return dataclasses.replace(self.game, path=folder / self.game.path.name)
