"""The same client for asyncio: each call that waits is a coroutine. A tick uses no thread of Python's."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import cached_property, partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _client, _world
from ._cancelling import in_thread
from ._errors import DeadlineError
from ._state import WorldState

__all__ = ["Client", "World", "connect", "embedded"]

P = ParamSpec("P")
T = TypeVar("T")


class World(WorldState):
    """As `ergo_client.World`. Its coroutines take turns, and each can be cancelled.

    Other tasks may make its plain calls during a `tick`. During another coroutine, those stop the loop until it ends.
    """

    @cached_property
    def _turn(self) -> asyncio.Lock:
        return asyncio.Lock()

    async def use_plan(self, name: str, version: int = 0) -> None:
        """As `ergo_client.World.use_plan`."""
        await self._in_thread(partial(self._native.use_plan, name, version))

    async def tick(self) -> None:
        """As `ergo_client.World.tick`. If it is cancelled, its frame stays in flight, and no decision is lost."""
        async with self._turn:
            await self._tick()

    async def _tick(self) -> None:
        if not self.in_flight:
            self._native.send()
        loop, news = asyncio.get_running_loop(), asyncio.Event()
        due = loop.time() + self._deadline
        timer = loop.call_at(due, news.set)
        try:
            # In-process the answer is there already, and a loop of ticks would let no other task run.
            await asyncio.sleep(0)
            while True:
                self._native.wake_once(partial(loop.call_soon_threadsafe, news.set))
                if self.poll() or not self.in_flight:
                    return
                if loop.time() >= due:
                    raise DeadlineError(f"no answer within {self._deadline:g} s")
                await news.wait()
                news.clear()
        finally:
            timer.cancel()

    async def save(self) -> bytes:
        """As `ergo_client.World.save`."""
        return await self._in_thread(self._native.save)

    async def close(self) -> None:
        """As `ergo_client.World.close`."""
        await self._in_thread(self._finish)

    def _finish(self) -> None:
        try:
            if not self._closed:
                self._native.finish()
        finally:
            self._let_go()

    async def __aenter__(self) -> "World":
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        """After an exception it waits for nothing: the server may be the trouble."""
        if kind is None:
            await self.close()
        else:
            asyncio.get_running_loop().run_in_executor(None, self._let_go)

    async def _in_thread(self, call: Callable[[], T]) -> T:
        async with self._turn:
            try:
                return await in_thread(call)
            finally:
                self._give_notices()


def _awaitable(
    method: Callable[Concatenate[_client.Client, P], T],
) -> Callable[Concatenate["Client", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: "Client", /, *arguments: P.args, **options: P.kwargs) -> T:
        return await in_thread(partial(method, self._client, *arguments, **options))

    return call


def _opening(
    method: Callable[Concatenate[_client.Client, P], _world.World],
) -> Callable[Concatenate["Client", P], Coroutine[Any, Any, World]]:
    @wraps(method)
    async def call(self: "Client", /, *arguments: P.args, **options: P.kwargs) -> World:
        world = await in_thread(partial(method, self._client, *arguments, **options))
        return World(world._native, world._deadline, world._notify)

    return call


class Client:
    """As `ergo_client.Client`. The notices that opening a world brings are handled in a worker thread."""

    def __init__(self, client: _client.Client) -> None:
        self._client = client

    open = _opening(_client.Client.open)
    put_plan = _awaitable(_client.Client.put_plan)
    put_plan_with = _awaitable(_client.Client.put_plan_with)
    put_plan_file = _awaitable(_client.Client.put_plan_file)
    explain = _awaitable(_client.Client.explain)
    save = _awaitable(_client.Client.save)
    load = _awaitable(_client.Client.load)
    delete_world = _awaitable(_client.Client.delete_world)

    @property
    def inspector_url(self) -> str | None:
        """Where an embedded client's inspector is."""
        return self._client.inspector_url

    def close(self) -> None:
        """As `ergo_client.Client.close`."""
        self._client.close()

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()


def _starting(function: Callable[P, _client.Client]) -> Callable[P, Coroutine[Any, Any, Client]]:
    @wraps(function)
    async def call(*arguments: P.args, **options: P.kwargs) -> Client:
        return Client(await in_thread(partial(function, *arguments, **options)))

    return call


connect = _starting(_client.connect)
embedded = _starting(_client.embedded)
