"""What the client hands to a program. Fields are keyword-only, so that more can be added."""

from dataclasses import dataclass
from typing import Final

from . import _wire as wire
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

    def __str__(self) -> str:
        return self.message


def plan_from(info: wire.PlanInfo, warnings: tuple[str, ...] = ()) -> Plan:
    senses = (Sense(name=it.name, start=it.start, choices=tuple(it.choices)) for it in info.senses)
    behaviours = (Behaviour(status=Status(it.status), drive=it.drive, action=it.action) for it in info.behaviours)
    return Plan(
        name=info.name, version=info.version, senses=tuple(senses), behaviours=tuple(behaviours), warnings=warnings
    )


def explanation_from(said: wire.ExplainResponse) -> Explanation:
    chosen = said.decision
    decision = Decision(
        agent=chosen.agent,
        status=Status(chosen.status),
        drive=chosen.drive,
        action=chosen.action,
        started=chosen.started,
    )
    drives = (
        DriveReport(
            name=it.name,
            verdict=Verdict.UNINTERRUPTIBLE if it.behind_uninterruptible else Verdict(it.verdict),
            armed=it.armed,
            urgent=it.urgent,
            activation=it.activation,
            stickiness=it.stickiness,
        )
        for it in said.drives
    )
    return Explanation(
        tick=said.tick,
        plan=said.plan,
        plan_version=said.plan_version,
        decision=decision,
        senses=dict(sorted(said.senses.items())),
        drives=tuple(drives),
    )


def problems_in(decisions: wire.Decisions) -> list[Notice]:
    notices = [
        Notice(kind=NoticeKind.PROBLEM, message=it.message, problem=ProblemKind(it.kind), agent=it.agent)
        for it in decisions.problems
    ]
    unlisted = decisions.problem_count - len(notices)
    if unlisted > 0:
        notices.append(Notice(kind=NoticeKind.MORE_PROBLEMS, message=f"and {unlisted} more problems", count=unlisted))
    return notices


def drives_of(plan: Plan) -> list[str]:
    """Each once, in the order of its behaviours."""
    return list(dict.fromkeys(it.drive for it in plan.behaviours if it.drive))


def changes_between(old: Plan, new: Plan) -> list[Notice]:
    moving = f"moving to version {new.version} of the plan {new.name!r}"
    notices = [Notice(kind=NoticeKind.PLAN_CHANGED, message=moving, plan=new.name, version=new.version)]
    kept = {sense.name: sense.choices for sense in new.senses}
    for sense in old.senses:
        if sense.name not in kept:
            message = f"the plan {new.name!r} no longer has the sense {sense.name!r}"
            notices.append(Notice(kind=NoticeKind.SENSE_REMOVED, message=message, plan=new.name, sense=sense.name))
            continue
        for value in sense.choices:
            if value not in kept[sense.name]:
                message = f"the sense {sense.name!r} of the plan {new.name!r} no longer has the value {value!r}"
                notices.append(
                    Notice(kind=NoticeKind.VALUE_REMOVED, message=message, plan=new.name, sense=sense.name, value=value)
                )
    kept_drives = set(drives_of(new))
    for drive in drives_of(old):
        if drive not in kept_drives:
            message = f"the plan {new.name!r} no longer has the drive {drive!r}"
            notices.append(Notice(kind=NoticeKind.DRIVE_REMOVED, message=message, plan=new.name, drive=drive))
    return notices
