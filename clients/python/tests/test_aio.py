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
