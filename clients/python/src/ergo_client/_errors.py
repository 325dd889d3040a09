"""What can go wrong."""

from typing import TYPE_CHECKING

from ._enums import RejectReason

if TYPE_CHECKING:
    import grpc


class ErgoError(Exception):
    """A call failed. Unless this is an `EndedError`, the world can go on."""

    # Subclasses keep their details in `args` after the message, so that they survive pickling.
    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""


class MistakeError(ErgoError, ValueError):
    """The call names something that there is not, or gives a value that cannot be used. Nothing changed."""


class UnreachableError(ErgoError):
    """The server cannot be reached, to connect or to open a world."""


class RefusedError(ErgoError):
    """A call ended with the gRPC status `code`."""

    def __init__(self, message: str, code: "grpc.StatusCode") -> None:
        super().__init__(message, code)
        self.code = code


class DeadlineError(ErgoError):
    """No answer came by the deadline. Frames stay in flight, and agents keep their behaviour."""


class RejectedError(ErgoError):
    """The server could not use a frame, and applied none of it."""

    def __init__(self, message: str, reason: RejectReason) -> None:
        super().__init__(message, reason)
        self.reason = reason


class EndedError(ErgoError):
    """The world is over for this client: it was closed, or reconnecting cannot mend it."""


class TakenOverError(EndedError):
    """Another client opened the world, or it was deleted or replaced."""


class WentBackError(EndedError):
    """The server lost the ticks after `tick`, and the client's log no longer holds them."""

    def __init__(self, message: str, tick: int) -> None:
        super().__init__(message, tick)
        self.tick = tick


def error_from(kind: str, message: str, number: int) -> ErgoError:
    """The native module calls this."""
    match kind:
        case "refused":
            # Only now, since importing it is slow and most programs never need it.
            import grpc

            return RefusedError(message, list(grpc.StatusCode)[number])
        case "rejected":
            return RejectedError(message, RejectReason(number))
        case "went back":
            return WentBackError(message, number)
    plain = {
        "mistake": MistakeError,
        "unreachable": UnreachableError,
        "timeout": DeadlineError,
        "taken over": TakenOverError,
    }
    return plain.get(kind, EndedError)(message)
