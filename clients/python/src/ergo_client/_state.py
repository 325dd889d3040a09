"""The calls of a world that never wait, which are the same with and without asyncio."""

import array as packed
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, SupportsFloat, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._enums import SignalKind
from ._errors import MistakeError
from ._records import Decision, Message, Notice, Plan

T = TypeVar("T")
Value = SupportsFloat | str | None


def id_array(sense: str, values: Iterable[Any]) -> NDArray[np.uint64]:
    """NumPy by itself would round a list of large and small ids to floats, and wrap negative ones round."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iu" and values.min(initial=0) >= 0:
        return np.require(values, np.uint64, ("C", "A"))
    try:
        return np.array(packed.array("Q", (0 if value is None else value for value in values)), np.uint64)
    except (TypeError, OverflowError) as error:
        raise MistakeError(f"{sense!r} holds ids, which are integers from 0 to 2**64 - 1: {error}") from None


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

    def replan(self, plan: str, agents: Iterable[SupportsIndex]) -> None:
        """Moves agents to the end of another plan's `agents`. They keep what the plans share, running actions too."""
        self._native.replan(plan, list(agents))

    def set_label(self, agent: SupportsIndex, label: str) -> None:
        """Says what people call an agent, so that they can find it in the inspector. The first 128 bytes are kept."""
        self._native.set_label(agent, label)

    def pause(self, agents: Iterable[SupportsIndex]) -> None:
        """Stops time for these agents. They keep their decisions, and their events and signals wait."""
        self._native.pause(list(agents))

    def resume(self, agents: Iterable[SupportsIndex]) -> None:
        """Has paused agents go on as if no time had passed."""
        self._native.resume(list(agents))

    def export(self, agents: Iterable[SupportsIndex]) -> None:
        """Removes agents as `despawn` does, and has `exported` hold them once that frame is answered.

        Senses and signals that have collected for them since the last frame are dropped.
        """
        self._native.export(list(agents))

    def exported(self) -> dict[int, bytes]:
        """The agents that the latest tick took out, by id, each for `import_agent`. The next tick replaces them."""
        return dict(self._native.exported())

    def import_agent(self, agent: bytes) -> int:
        """Adds an agent that any world exported, and returns its id. This world must have fetched its plan.

        The action that it is in the middle of is listed in `started`.
        """
        return self._native.import_agent(bytes(memoryview(agent)))

    def set(self, agent: SupportsIndex, sense: str, value: Value) -> None:
        """Sets one agent's sense to a number, a boolean or a value's name. It keeps that until it is set again.

        A sense that holds an id takes an integer, with 0 or None for nobody. A name that only earlier versions of the
        plan had gives the sense's starting value.
        """
        self._native.set(agent, sense, value)

    def event(self, agent: SupportsIndex, event: str, /, **fields: Value) -> None:
        """Makes an event true for one tick, and sets its fields, as in `event(3, "hit", by=7, damage=2.5)`."""
        self._native.event(agent, event, list(fields.items()))

    def set_world(self, sense: str, value: SupportsFloat) -> None:
        """Sets a sense that plans have under `[world]`, for every agent."""
        self._native.set_world(sense, value)

    def set_array(self, plan: str, sense: str, values: ArrayLike) -> None:
        """Sets a sense for all of `agents(plan)`, from a copy of `values`: one for each, or a single one for all.

        They are numbers, booleans, which take a quarter of the bytes, names or ids. If the sense has named values, a
        number must be the index of one.
        """
        if self._native.holds_id(plan, sense) and isinstance(values, Iterable) and getattr(values, "ndim", None) != 0:
            self._native.set_ids(plan, sense, id_array(sense, values))
            return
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

    def decision(self, agent: SupportsIndex, layer: str = "") -> Decision | None:
        """What an agent should do, by default in the main layer. None until a tick has decided it there."""
        return self._native.decision(agent, layer)

    def decisions(self, layer: str = "") -> list[Decision]:
        """What every decided agent should do."""
        return self._native.decisions(layer)

    def started(self, layer: str = "") -> list[Decision]:
        """The decisions whose action begins on the latest tick.

        The agents of a resumed or loaded world are already under way, so read `decisions` once, after its first tick.
        """
        return self._native.started(layer)

    def stopped(self, layer: str = "") -> list[Decision]:
        """The running decisions of the tick before that ended on the latest. Read them before `started`.

        The agent began an action, went idle or finished, or has been despawned since.
        """
        return self._native.stopped(layer)

    def emitted(self) -> list[Message]:
        """The latest tick's messages: by agent, and then in the order of their sending."""
        return [Message(agent=agent, name=name, arguments=passed) for agent, name, passed in self._native.emitted()]

    def unhandled(self, plan: str, handled: Iterable[str]) -> list[str]:
        """Those of a plan's actions and messages that are not among these names, sorted.

        Ask at start-up, and again on the notice `PLAN_CHANGED`.
        """
        return self._native.unhandled(plan, [handled] if isinstance(handled, str) else list(handled))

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
