"""The client under asyncio."""

import asyncio
import signal

import ergo_client as ergo
import pytest
from ergo_client import aio
from test_connection import freeze


@pytest.mark.parametrize("remote", [True, False])
def test_many_worlds_tick_side_by_side(server, remote):
    order = []

    async def play(client, number):
        async with await client.open(f"w{number}", plans="guard") as world:
            world.spawn("guard", [1])
            for tick in range(50):
                world.set(1, "sees_fire", tick == number)
                await world.tick()
                order.append(number)
                if tick == number:
                    assert [it.action for it in world.started()] == ["extinguish"]
            return await client.load(f"copy{number}", await world.save())

    async def main():
        async with await (aio.connect(server.variables["ERGO_SERVER"]) if remote else aio.embedded()) as client:
            return await asyncio.gather(*(play(client, number) for number in range(40)))

    assert asyncio.run(main()) == [50] * 40
    assert order != sorted(order)


def test_a_tick_that_is_cancelled_or_late_loses_nothing(server):
    async def main():
        client = await aio.connect(server.variables["ERGO_SERVER"])
        world = await client.open("w", plans="guard", deadline=1)
        world.spawn("guard", [1])
        freeze(server)
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(world.tick(), 0.01)
        with pytest.raises(ergo.DeadlineError):
            await world.tick()
        server.process.send_signal(signal.SIGCONT)
        await world.tick()
        return world.latest_tick, [it.action for it in world.started()]

    assert asyncio.run(main()) == (1, ["patrol"])


def test_a_worlds_coroutines_take_turns(server):
    async def main():
        client = await aio.connect(server.variables["ERGO_SERVER"])
        world = await client.open("w", deadline=1e6)
        _, _, saved, _ = await asyncio.gather(world.tick(), world.tick(), world.save(), world.tick())
        return await client.load("copy", saved), world.latest_tick

    assert asyncio.run(main()) == (2, 3)


@pytest.mark.parametrize("call", ["save", "close", "use_plan", "explain", "open"])
def test_a_call_that_would_wait_for_ever_can_be_cancelled(server, call):
    arguments = {"use_plan": ["guard"], "explain": ["w", 1], "open": ["other"]}.get(call, [])

    async def main():
        client = await aio.connect(server.variables["ERGO_SERVER"], deadline=1e6)
        world = await client.open("w", deadline=1e6, patience=1e6)
        await world.tick()
        freeze(server)
        options = {"deadline": 1e6} if call == "open" else {}
        waiting = getattr(client if call in ("explain", "open") else world, call)(*arguments, **options)
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(waiting, 0.01)
        return world.latest_tick

    # It returns only once its worker threads have.
    assert asyncio.run(main()) == 1
