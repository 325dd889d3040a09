"""Runs a call that waits in a worker thread, and ends it when its coroutine is cancelled."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")

cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


def raise_if_cancelled() -> None:
    """The native module calls this now and then while it waits."""
    if (event := cancelled.get()) and event.is_set():
        raise asyncio.CancelledError


async def in_thread(call: Callable[[], T]) -> T:
    context, event = copy_context(), threading.Event()
    context.run(cancelled.set, event)
    work = asyncio.get_running_loop().run_in_executor(None, context.run, call)
    try:
        await asyncio.wait([work])
    except asyncio.CancelledError:
        event.set()
        # Until the call has ended it holds its world, and the next use of that would stop the event loop.
        with suppress(Exception):
            await work
        raise
    return work.result()
