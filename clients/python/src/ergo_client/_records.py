"""What the client hands to a program. Fields are keyword-only, so that more can be added."""

from dataclasses import dataclass, field
from typing import Any, Final

from ._enums import NoticeKind, ProblemKind, Status, Verdict

UNDECIDED: Final = 0xFFFF
"""In `World.behaviours`, an agent that no tick has decided yet."""


# Not frozen: that would triple the cost of making one, and each caller gets its own.
@dataclass(slots=True, kw_only=True)
class Decision:
    """What one agent should do. `drive` and `action` are empty unless it is running."""

    agent: int
    status: Status
    drive: str
    action: str
    started: bool
    """The action begins on this tick, even if it is the same as the one before."""
    tick: int = field(default=0, compare=False, repr=False)
    """The tick that it was made on."""


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """One answer that a plan can give."""

    status: Status
    drive: str
    action: str


@dataclass(frozen=True, kw_only=True)
class Sense:
    """One input of a plan."""

    name: str
    start: float
    choices: tuple[str, ...]
    """Its named values, if it has any. In an array, each is its index here."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """One version of a plan."""

    name: str
    version: int
    senses: tuple[Sense, ...]
    behaviours: tuple[Behaviour, ...]
    warnings: tuple[str, ...] = ()
    """What the compiler remarked on. Only putting a plan fills this."""


@dataclass(frozen=True, kw_only=True)
class DriveReport:
    """Where a drive stood on a tick. `activation` and `stickiness` are 0 for one without a ramp."""

    name: str
    verdict: Verdict
    armed: bool
    urgent: bool
    activation: float
    stickiness: int


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Why an agent chose as it did. `drives` are in the plan's order."""

    tick: int
    plan: str
    plan_version: int
    decision: Decision
    senses: dict[str, float]
    drives: tuple[DriveReport, ...]


@dataclass(frozen=True, kw_only=True)
class Notice:
    """Something that a programmer should know of, but that stops nothing. `kind` says which fields are filled."""

    kind: NoticeKind
    message: str
    problem: ProblemKind = ProblemKind.UNSPECIFIED
    agent: int = 0
    count: int = 0
    plan: str = ""
    version: int = 0
    sense: str = ""
    value: str = ""
    drive: str = ""
    steps: int = 0
    tick_rate: int = 0
    asked_tick_rate: int = 0

    def __str__(self) -> str:
        return self.message


# The native module uses the rest.

STATUSES: Final = tuple(Status)


def plan_from(
    name: str,
    version: int,
    senses: list[tuple[str, float, list[str]]],
    behaviours: list[tuple[int, str, str]],
    warnings: list[str],
) -> Plan:
    return Plan(
        name=name,
        version=version,
        senses=tuple(Sense(name=sense, start=start, choices=tuple(choices)) for sense, start, choices in senses),
        behaviours=tuple(
            Behaviour(status=Status(status), drive=drive, action=action) for status, drive, action in behaviours
        ),
        warnings=tuple(warnings),
    )


def explanation_from(
    tick: int,
    plan: str,
    plan_version: int,
    chosen: tuple[int, int, str, str, bool],
    senses: dict[str, float],
    drives: list[tuple[str, int, bool, bool, bool, float, int]],
) -> Explanation:
    agent, status, drive, action, started = chosen
    decision = Decision(agent=agent, status=Status(status), drive=drive, action=action, started=started, tick=tick)
    reports = tuple(
        DriveReport(
            name=name,
            verdict=Verdict.UNINTERRUPTIBLE if behind_uninterruptible else Verdict(verdict),
            armed=armed,
            urgent=urgent,
            activation=activation,
            stickiness=stickiness,
        )
        for name, verdict, behind_uninterruptible, armed, urgent, activation, stickiness in drives
    )
    return Explanation(
        tick=tick, plan=plan, plan_version=plan_version, decision=decision, senses=senses, drives=reports
    )


def notice_from(kind: str, message: str, problem: int = 0, **fields: Any) -> Notice:
    return Notice(kind=NoticeKind[kind], message=message, problem=ProblemKind(problem), **fields)
