"""A client for the ERGO behaviour selection service.

It reconnects and replays by itself, so a server's restart costs a simulation a pause and nothing else.
Start with `connect`, or with `embedded` for no server. `ergo_client.aio` is the same for asyncio.
"""

from ._client import Client, connect, embedded
from ._enums import NoticeKind, ProblemKind, RejectReason, SenseKind, SignalKind, Status, Verdict
from ._errors import (
    DeadlineError,
    EndedError,
    ErgoError,
    MistakeError,
    RefusedError,
    RejectedError,
    TakenOverError,
    UnreachableError,
    WentBackError,
)
from ._records import UNDECIDED, Behaviour, Decision, DriveReport, Explanation, Message, Notice, Plan, Sense
from ._world import World

__all__ = [
    "UNDECIDED",
    "Behaviour",
    "Client",
    "DeadlineError",
    "Decision",
    "DriveReport",
    "EndedError",
    "ErgoError",
    "Explanation",
    "Message",
    "MistakeError",
    "Notice",
    "NoticeKind",
    "Plan",
    "ProblemKind",
    "RefusedError",
    "RejectReason",
    "RejectedError",
    "Sense",
    "SenseKind",
    "SignalKind",
    "Status",
    "TakenOverError",
    "UnreachableError",
    "Verdict",
    "WentBackError",
    "World",
    "connect",
    "embedded",
]
