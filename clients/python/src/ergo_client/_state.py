"""The calls of a world that never wait, which are the same with and without asyncio."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import SupportsFloat, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._enums import SignalKind
from ._errors import MistakeError
from ._records import Decision, Notice, Plan

T = TypeVar("T")


class WorldState:
    """Spawns, senses and signals collect here, and go to the server with the next tick."""

    def __init__(self, native: _native.World, deadline: float, notify: Callable[[Notice], object]) -> None:
        self._native = native
        self._deadline = deadline
        self._notify = notify
        self._notices: deque[Notice] = deque()
        self._plans: dict[str, Plan] = {}
        self._closed = False
        self._give_notices()

    @property
    def latest_tick(self) -> int:
        """The tick of the latest decisions."""
        return self._native.progress()[0]

    @property
    def durable_tick(self) -> int:
        """Ticks up to this one would survive the loss of both server and game. In-process it is 0."""
        return self._native.progress()[1]

    @property
    def in_flight(self) -> int:
        """How many frames have been sent whose decisions the game has not taken."""
        return self._native.progress()[2]

    def spawn(self, plan: str, agents: Iterable[SupportsIndex]) -> None:
        """Adds agents, by the game's own ids, at the end of `agents(plan)`. If any id is taken, none is added."""
        self._native.spawn(plan, list(agents))

    def despawn(self, agent: SupportsIndex) -> None:
        """Removes an agent. The last of its plan's `agents` takes its position."""
        self._native.despawn(agent)

    def set(self, agent: SupportsIndex, sense: str, value: SupportsFloat | str) -> None:
        """Sets one agent's sense to a number, a boolean or a value's name. It keeps that until it is set again.

        A name that only earlier versions of the plan had gives the sense's starting value.
        """
        self._native.set(agent, sense, value)

    def set_array(self, plan: str, sense: str, values: ArrayLike) -> None:
        """Sets a sense for all of `agents(plan)`, from a copy of `values`: one for each, or a single one for all.

        They are numbers, booleans, which take a quarter of the bytes, or names. If the sense has named values, a number
        must be the index of one.
        """
        try:
            array = np.asarray(values)
        except ValueError as error:
            raise MistakeError(f"the values of {sense!r} are not an array: {error}") from None
        kind = array.dtype.kind if array.ndim == 1 else None
        if kind in ("f", "i", "u"):
            self._native.set_floats(plan, sense, np.require(array, np.float32, ("C", "A")))
        elif kind == "b":
            self._native.set_bytes(plan, sense, np.ascontiguousarray(array).view(np.uint8))
        elif array.ndim == 0:
            self._native.set_all(plan, sense, array.item())
        elif kind and all(isinstance(name, str) for name in array.tolist()):
            self._native.set_names(plan, sense, array.tolist())
        else:
            given = f"{array.dtype} in the shape {array.shape}"
            raise MistakeError(f"the values of {sense!r} must be one row of numbers, booleans or names, not {given}")

    def signal(self, agent: SupportsIndex | Decision, kind: SignalKind, drive: str | None = None) -> None:
        """Signals a drive: by default that of the agent's latest decision, which only a running agent has.

        For an action's result, pass its `Decision` in place of the agent. Once its drive has left that action, the
        result is skipped, with a notice, and cannot complete the next; for an agent that is gone, it does nothing.
        So does naming a drive that only earlier versions of the plan had.
        """
        if isinstance(agent, Decision):
            self._native.signal_for(agent.agent, drive or agent.drive, agent.tick, kind)
        else:
            self._native.signal(agent, kind, drive)

    def send(self) -> bool:
        """Sends what has collected as one tick, without waiting for a server.

        Returns false, and keeps it for later, while `max_in_flight` frames are in flight.
        """
        return self._notifying(self._native.send)

    def poll(self) -> bool:
        """Takes the next tick's decisions, if they have come. Never waits: until they do, agents keep their last ones.

        Call it until it returns false, and read `stopped` and `started` each time.
        """
        return self._notifying(self._native.poll)

    def decision(self, agent: SupportsIndex) -> Decision | None:
        """What an agent should do. None until a tick has decided it."""
        return self._native.decision(agent)

    def decisions(self) -> list[Decision]:
        """What every decided agent should do."""
        return self._native.decisions()

    def started(self) -> list[Decision]:
        """The decisions whose action begins on the latest tick.

        The agents of a resumed or loaded world are already under way, so read `decisions` once, after its first tick.
        """
        return self._native.started()

    def stopped(self) -> list[Decision]:
        """The running decisions of the tick before that ended on the latest. Read them before `started`.

        The agent began an action, went idle or finished, or has been despawned since.
        """
        return self._native.stopped()

    def agents(self, plan: str) -> NDArray[np.uint64]:
        """A copy of the ids of a plan's agents, in the order of its arrays."""
        return self._native.agents(plan)

    def behaviours(self, plan: str) -> NDArray[np.uint16]:
        """For each of `agents(plan)`, its decision as an index into `plan(plan).behaviours`, or `UNDECIDED`."""
        return self._native.behaviours(plan)

    def plan(self, name: str) -> Plan:
        """The version of a plan that made the latest decisions."""
        if changed := self._native.plan(name, self._plans[name].version if name in self._plans else 0):
            self._plans[name] = changed
        return self._plans[name]

    def _let_go(self) -> None:
        self._closed = True
        self._native.abandon()

    def _notifying(self, call: Callable[[], T]) -> T:
        try:
            return call()
        finally:
            self._give_notices()

    def _give_notices(self) -> None:
        """Only once the world is in order, since a handler may read it or raise. What is left waits for later."""
        self._notices += self._native.take_notices()
        while self._notices:
            self._notify(self._notices.popleft())
