"""The way in: connecting, opening worlds, and the calls that need no open world."""

import logging
import operator
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import SupportsIndex

from . import _wire as wire
from ._connection import Connector, Pem
from ._errors import MistakeError
from ._link import Link
from ._plan_files import read_plan
from ._records import Explanation, Notice, Plan, explanation_from, plan_from
from ._world import World

CHUNK_BYTES = 1 << 20
# Stands for "for ever", which locks and gRPC do not take.
LONGEST_WAIT = 1e6

logger = logging.getLogger("ergo_client")


def connect(
    address: str, *, token: str | None = None, ca: Pem | None = None, identity: tuple[Pem, Pem] | None = None
) -> "Client":
    """Connects to `host:port`, `http://host:port` or `https://host:port`.

    Args:
        token: A bearer token, sent with every call.
        ca: Uses TLS, and trusts this certificate in place of gRPC's own roots. PEM, or the path of a PEM file.
        identity: Uses mutual TLS, with this certificate and key, each given as `ca` is.
    """
    connector = Connector(address, token, ca, identity)
    connector.check_reachable()
    return Client(connector)


class Client:
    """A server, as `connect` returns it. Threads may share one."""

    def __init__(self, connector: Connector) -> None:
        self._connector = connector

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
            deadline: The seconds that opening, a tick or closing waits, reconnecting included.
            patience: The seconds that a server may leave a request unanswered before the client reconnects.
            log_bytes: The most bytes of frames to keep for a replay.
            on_notice: Gets notices in place of the `ergo_client` logger. It runs inside the world's own calls.
        """
        if fresh and existing:
            raise MistakeError("a world cannot be both fresh and existing")
        if not (deadline > 0 and patience > 0):
            raise MistakeError("deadline and patience must be more than 0")
        deadline, patience = min(deadline, LONGEST_WAIT), min(patience, LONGEST_WAIT)
        request = wire.Open(
            world=world,
            mode=wire.OPEN_MODE_FRESH if fresh else wire.OPEN_MODE_RESUME if existing else wire.OPEN_MODE_UNSPECIFIED,
            seed=seed,
            tick_rate=tick_rate,
            ephemeral=ephemeral,
            # Not from `random`, which simulations seed alike.
            lease=secrets.randbits(64) or 1,
            list_agents=True,
            describe_newer_plans=follow_plans,
        )
        names = [plans] if isinstance(plans, str) else plans
        versions = names if isinstance(names, Mapping) else dict.fromkeys(names, 0)
        fetch = partial(self._connector.get_plan, deadline=deadline)
        # Fetched first, so that a misspelt plan does not cost another client its world.
        fetched = [(fetch(name, version), version != 0) for name, version in versions.items()]
        link = Link(self._connector, request, patience, log_bytes)
        notify = partial(logger.warning, "world %r: %s", world) if on_notice is None else on_notice
        return World(link, fetched, fetch, deadline, notify)

    def put_plan(self, source: str, file_name: str = "plan.toml") -> Plan:
        """Adds a plan, or a new version of one, and logs any warnings.

        `file_name` is what messages call it. One that ends in `.lap` selects the POSH format.
        """
        return self.put_plan_with(source, file_name, {})

    def put_plan_with(self, source: str, file_name: str, files: Mapping[str, str]) -> Plan:
        """As `put_plan`, with the text of each file that the plan uses, directly or not.

        The keys are paths from the plan's folder, with `/` between the parts and `..` only at the start.
        """
        request = wire.PutPlanRequest(source=source, file_name=file_name, files=dict(files))
        put = wire.PutPlanResponse.FromString(self._connector.upload("PutPlan", iter([request.SerializeToString()])))
        for warning in put.warnings:
            logger.warning("%s", warning)
        return plan_from(put.plan, tuple(put.warnings))

    def put_plan_file(self, path: str | os.PathLike[str]) -> Plan:
        """As `put_plan`, for a file. It reads those that the plan uses too; an unreadable one is a `MistakeError`."""
        source, files = read_plan(Path(path))
        return self.put_plan_with(source, os.fspath(path), files)

    def explain(self, world: str, agent: SupportsIndex) -> Explanation:
        """Why an agent chose as it did on its world's latest tick."""
        request = wire.ExplainRequest(world=world, agent=operator.index(agent))
        said = self._connector.ask("Explain", request.SerializeToString())
        return explanation_from(wire.ExplainResponse.FromString(said))

    def save(self, world: str) -> bytes:
        """A world between two ticks, with the plans that it uses."""
        parts = self._connector.download("ExportWorld", wire.ExportWorldRequest(world=world).SerializeToString())
        return b"".join(wire.ExportWorldResponse.FromString(part).chunk for part in parts)

    def load(self, world: str, saved: bytes, *, replace: bool = False) -> int:
        """Stores a saved world, ready to be opened, and returns its tick. Without `replace`, the name must be free."""
        heading = wire.ImportWorldRequest(world=world, replace=replace).SerializeToString()
        whole = memoryview(saved)

        def requests() -> Iterator[bytes]:
            yield heading
            for at in range(0, len(whole), CHUNK_BYTES):
                yield wire.ImportWorldRequest(chunk=bytes(whole[at : at + CHUNK_BYTES])).SerializeToString()

        return wire.ImportWorldResponse.FromString(self._connector.upload("ImportWorld", requests())).world.tick

    def close(self) -> None:
        """Lets go of the client's connection. Each open world has its own, and carries on."""
        self._connector.release()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
