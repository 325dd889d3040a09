"""The agents of one plan, in the order of their arrays, with their senses and latest decisions."""

from array import array
from collections.abc import Callable, Iterable

import numpy as np

from . import _wire as wire
from ._errors import unknown
from ._records import UNDECIDED, Decision, Plan, drives_of
from ._senses import PendingSense


class Crowd:
    def __init__(self, plan: Plan) -> None:
        # The versions: of the next frame, of the frame in flight, and the one that made `behaviours`.
        self.plan = plan
        self.sent_plan = plan
        self.server_plan: Plan | None = None
        # The game chose the version, so newer ones are not followed.
        self.pinned = False
        self.refused_version = 0
        # Every sense that any version has had.
        self.senses = {sense.name: PendingSense(sense) for sense in plan.senses}
        # Those of earlier versions, which a running game may go on signalling.
        self.former_drives: set[str] = set()
        self.agents = array("Q")
        self.behaviours = array("H")
        self._started = bytearray()
        # The ids of the last batch sent, and whether `agents` still equals them.
        self.sent_agents = np.empty(0, "<u8")
        self.order_as_sent = False

    def sense(self, name: str) -> PendingSense:
        if name not in self.senses:
            raise unknown(f"the plan {self.plan.name!r}", "sense", name, (it.name for it in self.plan.senses))
        return self.senses[name]

    def follow(self, plan: Plan) -> None:
        self.former_drives.update(drives_of(self.plan))
        self.plan = plan
        for sense in self.senses.values():
            sense.in_plan = False
        for info in plan.senses:
            self.senses.setdefault(info.name, PendingSense(info)).follow(info)

    def extend(self, agents: list[int]) -> None:
        for sense in self.senses.values():
            if sense.column is not None:
                for position, agent in enumerate(agents, len(self.agents)):
                    sense.set_one(agent, position, sense.info.start)
        self.agents.extend(agents)
        self.behaviours.extend([UNDECIDED] * len(agents))
        self._started.extend(bytes(len(agents)))
        if agents:
            self.order_as_sent = False

    def swap_remove(self, position: int) -> int | None:
        """Returns the agent that takes the position."""
        for sense in self.senses.values():
            sense.singles.pop(self.agents[position], None)
        columns = [sense.column for sense in self.senses.values() if sense.column is not None]
        for values in (self.agents, self.behaviours, self._started, *columns):
            values[position] = values[-1]
            values.pop()
        self.order_as_sent = False
        return self.agents[position] if position < len(self.agents) else None

    def takes_part(self) -> bool:
        """A world takes up a plan only when it first has agents for it."""
        return self.server_plan is not None or len(self.agents) > 0

    def write(self, frame: wire.Frame, rows: dict[int, dict[str, float]]) -> None:
        if self.server_plan is None or self.server_plan.version != self.plan.version:
            frame.plans.add(name=self.plan.name, version=self.plan.version)
        batch = frame.batches.add(plan=self.plan.name, same_agents=self.order_as_sent)
        if not self.order_as_sent:
            self.sent_agents = np.array(self.agents, "<u8")
            batch.agents = self.sent_agents.tobytes()
        self.sent_plan, self.order_as_sent = self.plan, True
        for sense in self.senses.values():
            sense.write(batch, rows)

    def take_decisions(self, batch: wire.BatchDecisions, position_of: Callable[[int], int | None]) -> None:
        """`position_of` finds an agent that is still the one that was sent."""
        self.server_plan = self.sent_plan
        behaviours = np.frombuffer(batch.behaviours, "<u2").astype(np.uint16, copy=False)
        if self.order_as_sent:
            self.behaviours, self._started = array("H", behaviours.tobytes()), bytearray(batch.started)
            return
        # Few agents move while a frame is in flight, so only those are looked up.
        started = np.frombuffer(batch.started, np.uint8)
        own_behaviours, own_started = np.array(self.behaviours), np.array(self._started, np.uint8)
        shared = min(len(self.agents), len(self.sent_agents))
        unmoved = np.zeros(len(self.sent_agents), np.bool_)
        unmoved[:shared] = np.array(self.agents)[:shared] == self.sent_agents[:shared]
        unmoved[:shared] &= own_behaviours[:shared] != UNDECIDED
        kept = np.flatnonzero(unmoved)
        own_behaviours[kept], own_started[kept] = behaviours[kept], started[kept]
        for index in np.flatnonzero(~unmoved):
            if (position := position_of(int(self.sent_agents[index]))) is not None:
                own_behaviours[position], own_started[position] = behaviours[index], started[index]
        self.behaviours, self._started = array("H", own_behaviours.tobytes()), bytearray(own_started.tobytes())

    def decisions(self, positions: Iterable[int]) -> list[Decision]:
        """Leaves out the agents that are not yet decided."""
        table = self.server_plan.behaviours if self.server_plan else ()
        agents, started = self.agents, self._started
        return [
            Decision(agent=agents[at], status=it.status, drive=it.drive, action=it.action, started=started[at] != 0)
            for at in positions
            if (number := self.behaviours[at]) != UNDECIDED and (it := table[number])
        ]

    def started(self) -> list[Decision]:
        return self.decisions(np.flatnonzero(np.frombuffer(self._started, np.bool_)).tolist())
