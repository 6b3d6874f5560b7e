"""Large values that are kept once in a process, however often they are unpickled."""

import uuid
import weakref
from typing import Any, Generic, TypeVar

Content = TypeVar("Content")
_alive: weakref.WeakValueDictionary[bytes, "Shared[Any]"] = weakref.WeakValueDictionary()


class Shared(Generic[Content]):
    """A value that never changes, with a token that is the same in all of its copies."""

    is_common = False
    """Whether many messages will hold it, so that it pays to send it to a process only once."""

    def __init__(self, content: Content, token: bytes | None = None) -> None:
        self.content, self.token = content, token or uuid.uuid4().bytes
        _alive[self.token] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _revive, (type(self), self.content, self.token)


def _revive(kind: type[Shared[Content]], content: Content, token: bytes) -> Shared[Content]:
    return _alive.get(token) or kind(content, token)


def shared_by_token(token: bytes) -> Shared[Any]:
    """Return a value that this process is known to hold."""
    return _alive[token]
