"""What the client hands to a program. Fields are keyword-only, so that more can be added."""

from dataclasses import dataclass, field
from typing import Any, Final

from ._enums import NoticeKind, ProblemKind, SenseKind, Status, Verdict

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
    layer: str = ""
    """Empty for the main layer."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """What the plan passes to the action: a float, an id as an int, or a str. A stopped decision has none."""


@dataclass(slots=True, kw_only=True)
class Message:
    """Something that an agent says or plays without stopping. `arguments` are as a decision's."""

    agent: int
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """One answer that a plan can give."""

    status: Status
    drive: str
    action: str
    layer: str = ""


@dataclass(frozen=True, kw_only=True)
class Sense:
    """One input of a plan."""

    name: str
    start: float
    choices: tuple[str, ...]
    """Its named values, if it has any. In an array, each is its index here."""
    kind: SenseKind = SenseKind.UNSPECIFIED


@dataclass(frozen=True, kw_only=True)
class Plan:
    """One version of a plan."""

    name: str
    version: int
    senses: tuple[Sense, ...]
    behaviours: tuple[Behaviour, ...]
    warnings: tuple[str, ...] = ()
    """What the compiler remarked on. Only putting a plan fills this."""
    ids: tuple[Sense, ...] = ()
    """The senses that hold ids, which are not among `senses`."""
    layers: tuple[str, ...] = ()
    """Those besides the main one."""
    messages: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class DriveReport:
    """Where a drive stood on a tick. `activation` and `stickiness` are 0 for one without a ramp."""

    name: str
    verdict: Verdict
    armed: bool
    urgent: bool
    activation: float
    stickiness: int
    has_ticket: bool = False
    layer: str = ""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Why an agent chose as it did. `drives` are in the plan's order."""

    tick: int
    plan: str
    plan_version: int
    decision: Decision
    senses: dict[str, float]
    drives: tuple[DriveReport, ...]
    ids: dict[str, int] = field(default_factory=dict)
    layers: tuple[Decision, ...] = ()
    """The decisions of the layers besides the main one."""
    paused: bool = False
    label: str = ""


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


def senses_from(senses: list[tuple[str, float, list[str], int]]) -> tuple[Sense, ...]:
    return tuple(
        Sense(name=name, start=start, choices=tuple(choices), kind=SenseKind(kind))
        for name, start, choices, kind in senses
    )


def plan_from(
    name: str,
    version: int,
    senses: list[tuple[str, float, list[str], int]],
    ids: list[tuple[str, float, list[str], int]],
    behaviours: list[tuple[int, str, str, str]],
    layers: list[str],
    messages: list[str],
    warnings: list[str],
) -> Plan:
    return Plan(
        name=name,
        version=version,
        senses=senses_from(senses),
        behaviours=tuple(
            Behaviour(status=Status(status), drive=drive, action=action, layer=layer)
            for status, drive, action, layer in behaviours
        ),
        warnings=tuple(warnings),
        ids=senses_from(ids),
        layers=tuple(layers),
        messages=tuple(messages),
    )


def explanation_from(
    tick: int,
    plan: str,
    plan_version: int,
    chosen: list[tuple[int, int, str, str, bool, str, dict[str, Any]]],
    senses: dict[str, float],
    ids: dict[str, int],
    drives: list[tuple[str, int, bool, bool, float, int, bool, str]],
    paused: bool,
    label: str,
) -> Explanation:
    decision, *layers = (
        Decision(
            agent=agent,
            status=Status(status),
            drive=drive,
            action=action,
            started=started,
            tick=tick,
            layer=layer,
            arguments=arguments,
        )
        for agent, status, drive, action, started, layer, arguments in chosen
    )
    reports = tuple(
        DriveReport(
            name=name,
            verdict=Verdict(verdict),
            armed=armed,
            urgent=urgent,
            activation=activation,
            stickiness=stickiness,
            has_ticket=has_ticket,
            layer=layer,
        )
        for name, verdict, armed, urgent, activation, stickiness, has_ticket, layer in drives
    )
    return Explanation(
        tick=tick,
        plan=plan,
        plan_version=plan_version,
        decision=decision,
        senses=senses,
        drives=reports,
        ids=ids,
        layers=tuple(layers),
        paused=paused,
        label=label,
    )


def notice_from(kind: str, message: str, problem: int = 0, **fields: Any) -> Notice:
    return Notice(kind=NoticeKind[kind], message=message, problem=ProblemKind(problem), **fields)
