"""The way in: connecting, opening worlds, and the calls that need no open world."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import SupportsIndex

from . import _native
from ._errors import DeadlineError, MistakeError, RefusedError, UnreachableError
from ._records import Explanation, Notice, Plan
from ._world import World

Pem = bytes | str | os.PathLike[str]

# Stands for "for ever".
LONGEST_WAIT = 1e6

logger = logging.getLogger("ergo_client")


def connect(
    address: str,
    *,
    token: str | None = None,
    ca: Pem | None = None,
    identity: tuple[Pem, Pem] | None = None,
    deadline: float = 30.0,
) -> "Client":
    """Connects to `host:port`, `http://host:port` or `https://host:port`.

    Args:
        token: A bearer token, sent with every call.
        ca: Uses TLS, and trusts this certificate in place of the system's. PEM, or the path of a PEM file.
        identity: Uses mutual TLS, with this certificate and key, each given as `ca` is.
        deadline: The seconds that each of the client's calls waits. A world has a deadline of its own.
    """
    authority = None if ca is None else read_pem(ca)
    own = None if identity is None else (read_pem(identity[0]), read_pem(identity[1]))
    dial = partial(_native.Client.connect, address, token, authority, own, wait("deadline", deadline))
    # Only a call shows whether both sides agree about TLS. Any answer will do, even a refusal.
    try:
        native = dial()
        native.probe()
    except (DeadlineError, RefusedError) as error:
        if isinstance(error, DeadlineError) or error.code.name in ("UNAVAILABLE", "INTERNAL"):
            heading = f"cannot reach the server at {address}: "
            raise UnreachableError(heading + str(error).removeprefix(heading)) from None
    return Client(native, dial)


def embedded(
    *, watch_plans: str | os.PathLike[str] | None = None, inspector: str | None = None, max_agents: int | None = None
) -> "Client":
    """In place of `connect`: a client that runs ERGO in this process, and stores nothing.

    Args:
        watch_plans: Loads the plans in this folder, and again when they change. Mistakes go to standard error.
        inspector: Serves the inspector on this loopback address, such as `127.0.0.1:50052`.
        max_agents: The most agents in a world. The default is 2,000,000.
    """
    return Client(_native.Client.embedded(watch_plans, inspector, max_agents), None)


def read_pem(source: Pem) -> bytes:
    # Taken as a path, a key's text would end up in an error message.
    if isinstance(source, str) and "-----BEGIN" in source:
        return source.encode()
    pem = source if isinstance(source, bytes) else Path(source).read_bytes()
    if b"-----BEGIN" not in pem:
        raise MistakeError("a certificate or key is not in the PEM format")
    return pem


def wait(name: str, seconds: float) -> timedelta:
    if not seconds > 0:
        raise MistakeError(f"{name} must be more than 0")
    return timedelta(seconds=min(seconds, LONGEST_WAIT))


def whole(name: str, number: object, bits: int) -> int:
    if not isinstance(number, SupportsIndex):
        raise TypeError(f"{name} must be an integer, not {number!r}")
    if not 0 <= number.__index__() < 1 << bits:
        raise MistakeError(f"{name} is from 0 to 2**{bits} - 1, not {number}")
    return number.__index__()


def logged(plan: Plan) -> Plan:
    for warning in plan.warnings:
        logger.warning("%s", warning)
    return plan


class Client:
    """What `connect` or `embedded` returns. Threads may share one."""

    def __init__(self, native: _native.Client, dial: Callable[[], _native.Client] | None) -> None:
        self._connected: _native.Client | None = native
        self._dial = dial

    @property
    def _native(self) -> _native.Client:
        native = self._connected
        if native is None:
            if self._dial is None:
                raise MistakeError("the embedded client has been closed")
            native = self._connected = self._dial()
        return native

    @property
    def inspector_url(self) -> str | None:
        """Where an embedded client's inspector is."""
        return self._native.inspector_url

    def open(
        self,
        world: str,
        *,
        plans: str | Iterable[str] | Mapping[str, int] = (),
        fresh: bool = False,
        existing: bool = False,
        ephemeral: bool = False,
        seed: int = 0,
        tick_rate: int = 30,
        follow_plans: bool = True,
        keep_running: bool = True,
        max_in_flight: int = 1,
        deadline: float = 30.0,
        patience: float = 10.0,
        log_bytes: int = 256 << 20,
        on_notice: Callable[[Notice], object] | None = None,
    ) -> World:
        """Resumes a world or creates it, and takes it over from any client that has it open.

        Args:
            plans: The plans to spawn with. A mapping gives each a version to keep to, or 0 for the latest.
            fresh: Discards any world of this name.
            existing: Fails if there is no world of this name.
            ephemeral: For a new world: never stored, so it does not outlive its server.
            seed: For a new world: the seed that settles ties.
            tick_rate: For a new world: the ticks per second that turn a plan's durations into ticks.
            follow_plans: Moves to each new version of a plan as it appears.
            keep_running: On such a move, actions that the new version still has go on, and do not start again.
            max_in_flight: How many frames may await their answers, up to 64. A loop of `send` and `poll` wants 16.
            deadline: The seconds that opening, a tick, saving or closing waits, reconnecting included.
            patience: The seconds that a server may leave a request unanswered before the client reconnects.
            log_bytes: The most bytes of frames to keep for a replay.
            on_notice: Gets notices in place of the `ergo_client` logger. It runs inside the world's own calls.
        """
        if fresh and existing:
            raise MistakeError("a world cannot be both fresh and existing")
        names = [plans] if isinstance(plans, str) else plans
        versions = names if isinstance(names, Mapping) else dict.fromkeys(names, 0)
        options: dict[str, object] = {
            "plans": [(name, whole("a plan's version", version, 64)) for name, version in versions.items()],
            "fresh": bool(fresh),
            "existing": bool(existing),
            "ephemeral": bool(ephemeral),
            "seed": whole("seed", seed, 64),
            "tick_rate": whole("tick_rate", tick_rate, 32),
            "follow_plans": bool(follow_plans),
            "keep_running": bool(keep_running),
            "max_in_flight": whole("max_in_flight", max(max_in_flight, 0), 32),
            "deadline": wait("deadline", deadline),
            "patience": wait("patience", patience),
            "log_bytes": int(min(max(log_bytes, 0), sys.maxsize)),
        }
        notify = partial(logger.warning, "world %r: %s", world) if on_notice is None else on_notice
        return World(self._native.open(world, options), min(deadline, LONGEST_WAIT), notify)

    def put_plan(self, source: str, file_name: str = "plan.toml") -> Plan:
        """Adds a plan, or a new version of one, and logs any warnings.

        `file_name` is what messages call it. One that ends in `.lap` selects the POSH format.
        """
        return self.put_plan_with(source, file_name, {})

    def put_plan_with(self, source: str, file_name: str, files: Mapping[str, str]) -> Plan:
        """As `put_plan`, with the text of each file that the plan uses, directly or not.

        The keys are paths from the plan's folder, with `/` between the parts and `..` only at the start.
        """
        return logged(self._native.put_plan(source, file_name, dict(files)))

    def put_plan_file(self, path: str | os.PathLike[str]) -> Plan:
        """As `put_plan`, for a file. It reads those that the plan uses too; an unreadable one is a `MistakeError`."""
        return logged(self._native.put_plan_file(path))

    def explain(self, world: str, agent: SupportsIndex) -> Explanation:
        """Why an agent chose as it did on its world's latest tick, which may be one that is still in flight."""
        return self._native.explain(world, agent)

    def save(self, world: str) -> bytes:
        """A world between two ticks, with the plans that it uses.

        If this client has it open, that is the tick which the game has seen, or else the call fails.
        """
        return self._native.save(world)

    def load(self, world: str, saved: bytes, *, replace: bool = False) -> int:
        """Stores a saved world, ready to be opened, and returns its tick. Without `replace`, the name must be free."""
        return self._native.load(world, bytes(memoryview(saved)), bool(replace))

    def delete_world(self, world: str) -> None:
        """Removes a world, and ends it for any client that has it open."""
        self._native.delete_world(world)

    def close(self) -> None:
        """Lets go of the connection, or of all that an embedded client has, once its `World` objects are gone."""
        self._connected = None

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
