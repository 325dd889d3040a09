"""A world whose calls wait in the caller's thread."""

import time
from datetime import timedelta
from functools import partial

from ._errors import DeadlineError
from ._state import WorldState

# The longest that a notice waits for its handler while a tick waits for the server.
NOTICE_DELAY = timedelta(milliseconds=20)


class World(WorldState):
    """An open world, as `Client.open` returns it. Use it from one thread at a time."""

    def use_plan(self, name: str, version: int = 0) -> None:
        """Fetches a plan to spawn with, or moves its agents to another version. It waits for the server.

        Version 0 means the latest; any other is kept to.
        """
        self._notifying(partial(self._native.use_plan, name, version))

    def tick(self) -> None:
        """Sends what has collected and waits for the decisions.

        If frames are in flight already, as after a `DeadlineError`, it waits for the oldest instead. After a
        `RejectedError` that frame's spawns, imports, exports and replans are undone, or else its plan changes. The
        rest of it, and all of the frames behind it, go with the next tick.
        """
        if not self.in_flight:
            self._native.send()
        due = time.monotonic() + self._deadline
        while not self._notifying(partial(self._native.wait, NOTICE_DELAY)) and self.in_flight:
            if time.monotonic() >= due:
                raise DeadlineError(f"no answer within {self._deadline:g} s")

    def save(self) -> bytes:
        """The world at `latest_tick`, without what has collected since. It waits for a server that is away.

        No frame may be in flight, so first `tick` until none is.
        """
        return self._notifying(self._native.save)

    def close(self) -> None:
        """Waits until every tick sent is durable. What has collected since the last is not sent.

        The world is over even if this fails, and closing it again does nothing.
        """
        if not self._closed:
            try:
                self._notifying(self._native.finish)
            finally:
                self._let_go()

    def __enter__(self) -> "World":
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        """After an exception it waits for nothing: the server may be the trouble."""
        if kind is None:
            self.close()
        else:
            self._let_go()
