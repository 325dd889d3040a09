"""A world as a game sees it."""

import copy
import operator
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from queue import Empty
from typing import SupportsFloat, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _wire as wire
from ._crowd import Crowd
from ._enums import RejectReason, SignalKind
from ._errors import DeadlineError, EndedError, ErgoError, MistakeError, RejectedError, unknown
from ._link import Closed, Event, Link
from ._outbox import Outbox, Signal
from ._records import Decision, Notice, Plan, changes_between, drives_of, plan_from, problems_in
from ._senses import numbers_in


class World:
    """An open world, as `Client.open` returns it. Use it from one thread at a time.

    Spawns, senses and signals collect here, and go to the server with the next tick.
    """

    def __init__(
        self,
        link: Link,
        plans: list[tuple[Plan, bool]],
        fetch_plan: Callable[[str, int], Plan],
        deadline: float,
        notify: Callable[[Notice], object],
    ) -> None:
        self._link = link
        self._fetch_plan = fetch_plan
        self._deadline = deadline
        self._notify = notify
        self._notices: deque[Notice] = deque()
        self._in_flight: wire.Frame | None = None
        self._ended: ErgoError | None = None
        self._closed = False
        opened = link.open(deadline)
        self._abandon = weakref.finalize(self, link.abandon)
        self._outbox = Outbox(opened.populations)
        self._opened_tick = self._tick = opened.tick
        self._durable_tick = opened.durable_tick
        for plan, pinned in plans:
            # A resumed world goes on with the version that it has, until it hears of a newer one.
            if pinned or plan.name not in self._outbox.crowds:
                self._adopt(plan, pinned)
        self._give_notices()

    @property
    def latest_tick(self) -> int:
        """The tick of the latest decisions."""
        return self._tick

    @property
    def durable_tick(self) -> int:
        """Ticks up to this one would survive the loss of both server and game."""
        return self._durable_tick

    def use_plan(self, name: str, version: int = 0) -> None:
        """Fetches a plan to spawn with, or moves its agents to another version. It waits for the server.

        Version 0 means the latest; any other is kept to.
        """
        self._adopt(self._fetch_plan(name, version), pinned=version != 0)
        self._give_notices()

    def spawn(self, plan: str, agents: Iterable[SupportsIndex]) -> None:
        """Adds agents, by the game's own ids, at the end of `agents(plan)`. If any id is taken, none is added."""
        self._outbox.spawn(self._crowd(plan), [operator.index(agent) for agent in agents])

    def despawn(self, agent: SupportsIndex) -> None:
        """Removes an agent. The last of its plan's `agents` takes its position."""
        self._outbox.despawn(self._outbox.seat(agent))

    def set(self, agent: SupportsIndex, sense: str, value: SupportsFloat | str) -> None:
        """Sets one agent's sense to a number, a boolean or a value's name. It keeps that until it is set again.

        A name that only earlier versions of the plan had gives the sense's starting value.
        """
        seat = self._outbox.seat(agent)
        pending = seat.crowd.sense(sense)
        pending.set_one(seat.agent, seat.position, pending.number_for(value))

    def set_array(self, plan: str, sense: str, values: ArrayLike) -> None:
        """Sets a sense for all of `agents(plan)`, from a copy of `values`. Booleans take a quarter of the bytes."""
        crowd = self._crowd(plan)
        pending, numbers = crowd.sense(sense), numbers_in(values, sense)
        if len(numbers) != len(crowd.agents):
            given = f"{len(numbers)} values of {sense!r} were given"
            raise MistakeError(f"{given} for the {len(crowd.agents)} agents of {plan!r}")
        pending.set_all(numbers)

    def signal(self, agent: SupportsIndex, kind: SignalKind, drive: str | None = None) -> None:
        """Signals a drive: by default that of the agent's latest decision, which only a running agent has.

        Naming a drive that only earlier versions of the plan had does nothing.
        """
        seat = self._outbox.seat(agent)
        if drive is not None:
            plan = seat.crowd.plan
            if drive not in (drives := drives_of(plan)):
                if drive in seat.crowd.former_drives:
                    return
                raise unknown(f"the plan {plan.name!r}", "drive", drive, drives)
        elif (decision := self.decision(agent)) and decision.drive:
            drive = decision.drive
        elif self._tick == self._opened_tick != 0:
            # Just resumed: only the server knows what the agent was doing.
            drive = ""
        else:
            return
        self._outbox.signal(seat.agent, Signal(SignalKind(kind), drive, self._tick))

    def tick(self) -> None:
        """Sends what has collected and waits for the decisions.

        If a frame is in flight already, as after a `DeadlineError`, it waits for that one instead. After a
        `RejectedError` the frame's spawns are undone, or else its plan changes, and the rest goes with the next tick.
        """
        self.send()
        self._wait_for(wire.Decisions)

    def send(self) -> bool:
        """Sends what has collected, without waiting. Returns false, and keeps it, while a frame is in flight."""
        self._check_open()
        if self._in_flight is not None:
            return False
        request = wire.RunRequest()
        self._outbox.write(request.frame)
        self._in_flight = request.frame
        self._link.send(request)
        return True

    def poll(self) -> bool:
        """Returns true if new decisions have come. Never waits: until they do, agents keep their last ones."""
        self._check_open()
        while not self._link.events.empty():
            event = self._link.events.get()
            self._take(event)
            if isinstance(event, wire.Decisions):
                return True
        return False

    def decision(self, agent: SupportsIndex) -> Decision | None:
        """What an agent should do. None until a tick has decided it."""
        seat = self._outbox.seats.get(agent)
        found = seat.crowd.decisions([seat.position]) if seat else []
        return found[0] if found else None

    def decisions(self) -> list[Decision]:
        """What every decided agent should do."""
        return [it for crowd in self._outbox.crowds.values() for it in crowd.decisions(range(len(crowd.agents)))]

    def started(self) -> list[Decision]:
        """The decisions whose action begins on the latest tick.

        The agents of a resumed or loaded world are already under way, so read `decisions` once, after its first tick.
        """
        return [it for crowd in self._outbox.crowds.values() for it in crowd.started()]

    def agents(self, plan: str) -> NDArray[np.uint64]:
        """A copy of the ids of a plan's agents, in the order of its arrays."""
        return np.array(self._crowd(plan).agents, np.uint64)

    def behaviours(self, plan: str) -> NDArray[np.uint16]:
        """For each of `agents(plan)`, its decision as an index into `plan(plan).behaviours`, or `UNDECIDED`."""
        return np.array(self._crowd(plan).behaviours, np.uint16)

    def plan(self, name: str) -> Plan:
        """The version of a plan that made the latest decisions."""
        crowd = self._crowd(name)
        return crowd.server_plan or crowd.plan

    def close(self) -> None:
        """Waits until every tick sent is durable. What has collected since the last is not sent."""
        if self._closed:
            return
        try:
            self._check_open()
            self._link.finish()
            try:
                self._wait_for(Closed)
            except RejectedError:
                self._wait_for(Closed)
                raise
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

    def _let_go(self) -> None:
        self._closed = True
        self._ended = self._ended or EndedError("the world has been closed")
        self._abandon()

    def _crowd(self, plan: str) -> Crowd:
        if plan not in self._outbox.crowds:
            raise MistakeError(f"this world has not fetched the plan {plan!r}; name it in `plans`, or call use_plan")
        return self._outbox.crowds[plan]

    def _adopt(self, plan: Plan, pinned: bool) -> None:
        crowd = self._outbox.crowd_for(plan)
        crowd.pinned = pinned
        if crowd.plan.version != plan.version:
            self._notices += changes_between(crowd.plan, plan)
            crowd.follow(plan)

    def _check_open(self) -> None:
        self._give_notices()
        if self._ended:
            # A copy, or the one traceback would grow with each call.
            raise copy.copy(self._ended)

    def _wait_for(self, wanted: type) -> None:
        due = time.monotonic() + self._deadline
        event = None
        while not isinstance(event, wanted):
            try:
                event = self._link.events.get(timeout=max(due - time.monotonic(), 0))
            except Empty:
                raise DeadlineError(f"no answer within {self._deadline:g} s") from None
            self._take(event)

    def _take(self, event: Event) -> None:
        frame = self._in_flight
        if isinstance(event, wire.Decisions) and frame is not None:
            self._in_flight = None
            self._take_decisions(frame, event)
        elif isinstance(event, wire.Rejected) and frame is not None:
            self._in_flight = None
            self._outbox.take_back(frame)
            raise RejectedError(f"the frame was rejected: {event.message}", RejectReason(event.reason))
        elif isinstance(event, Notice):
            self._notices.append(event)
        elif isinstance(event, ErgoError):
            self._ended = copy.copy(event)
            raise event
        self._give_notices()

    def _take_decisions(self, frame: wire.Frame, decisions: wire.Decisions) -> None:
        self._tick, self._durable_tick = decisions.tick, decisions.durable_tick
        self._outbox.take_decisions(frame, decisions)
        self._notices += problems_in(decisions)
        for newer in decisions.newer_plan_details:
            crowd = self._outbox.crowds.get(newer.name)
            if crowd and not crowd.pinned and crowd.refused_version != newer.version > crowd.plan.version:
                self._adopt(plan_from(newer), pinned=False)

    def _give_notices(self) -> None:
        """Only once the world is in order, since a handler may read it or raise. What is left waits for later."""
        while self._notices:
            self._notify(self._notices.popleft())
