"""The protocol's enums under their short names, and the kinds of notice."""

from enum import Enum, IntEnum, auto


class _FromServer(IntEnum):
    """A value that only a newer server knows reads as UNSPECIFIED."""

    @classmethod
    def _missing_(cls, value: object) -> "_FromServer":
        return cls["UNSPECIFIED"]


class Status(_FromServer):
    """Whether an agent has something to do."""

    UNSPECIFIED = 0
    RUNNING = 1
    IDLE = 2
    FINISHED = 3
    NO_SUCH_AGENT = 4


class SignalKind(IntEnum):
    """What a game can tell a drive."""

    URGENT = 1
    CALM = 2
    GOAL_REACHED = 3
    INTERRUPTED = 4
    CANCELLED = 5
    ACTION_DONE = 6
    ACTION_FAILED = 7


class ProblemKind(_FromServer):
    """Why the server skipped a part of a frame."""

    UNSPECIFIED = 0
    NO_SUCH_AGENT = 1
    AGENT_EXISTS = 2
    NO_SUCH_SENSE = 3
    NOT_A_NUMBER = 4
    BAD_SIGNAL = 5
    STALE_SIGNAL = 6


class RejectReason(_FromServer):
    """Why the server could not use a frame."""

    UNSPECIFIED = 0
    WRONG_TICK = 1
    NO_SUCH_PLAN = 2
    MALFORMED = 3
    OVER_LIMIT = 4


class Verdict(_FromServer):
    """Why a drive was or was not selected."""

    UNSPECIFIED = 0
    SELECTED = 1
    NOT_ARMED = 2
    WAITING = 3
    ONLY_IF_FALSE = 4
    NO_ACTION = 5
    LOWER_PRIORITY = 6
    SUPPRESSED = 7
    UNINTERRUPTIBLE = 8
    NO_TICKET = 9


class SenseKind(_FromServer):
    """What a plan declares a sense as. An ordinary one is UNSPECIFIED."""

    UNSPECIFIED = 0
    WORLD = 1
    EVENT = 2
    MEMORY = 3


class NoticeKind(Enum):
    """What a `Notice` is about."""

    PROBLEM = auto()
    """The server skipped a part of a frame. Fills `problem` and `agent`."""
    MORE_PROBLEMS = auto()
    """The server skipped more parts than it listed. Fills `count`."""
    DISCONNECTED = auto()
    """The stream broke, and the client is reconnecting."""
    RECONNECTED = auto()
    """The stream is back, and the world is where it was."""
    LOG_FULL = auto()
    """The replay log is full, so a server's crash now would end the world."""
    PLAN_CHANGED = auto()
    """The next frame moves a plan to another version. Fills `plan` and `version`."""
    SENSE_REMOVED = auto()
    """That version lacks a sense. Setting it is no error, and does nothing. Fills `plan` and `sense`."""
    VALUE_REMOVED = auto()
    """That version lacks a named value. Setting it gives the starting value. Fills `plan`, `sense` and `value`."""
    DRIVE_REMOVED = auto()
    """That version lacks a drive. Signalling it is no error, and does nothing. Fills `plan` and `drive`."""
    STEPS_LOST = auto()
    """`send` found too many frames in flight, so durations stretch. Fills `count`, of how many `steps`."""
    TICK_RATE_DIFFERS = auto()
    """The world keeps the tick rate that it was created with. Fills `tick_rate` and `asked_tick_rate`."""
    ONE_FRAME_AT_A_TIME = auto()
    """The server is too old to have several frames in flight."""
    RELOAD_RESTARTS = auto()
    """The server is too old to keep actions running through a new version of a plan."""
