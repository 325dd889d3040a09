"""A link to a server on loopback, which can delay what it carries, lose it, or break."""

import asyncio
import threading


class Relay:
    def __init__(self, server_port: int, round_trip_seconds: float = 0) -> None:
        self.server_port = server_port
        self.delay = round_trip_seconds / 2
        self.to_clients: set[asyncio.StreamWriter] = set()
        self.muted: set[asyncio.StreamWriter] = set()
        self.loop = asyncio.new_event_loop()
        self.listener = self.loop.run_until_complete(asyncio.start_server(self.join, "127.0.0.1", 0))
        self.port: int = self.listener.sockets[0].getsockname()[1]
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

    async def join(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        try:
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self.server_port)
        except OSError:
            to_client.close()
            return
        self.to_clients.add(to_client)
        await asyncio.gather(self.carry(from_client, to_server), self.carry(from_server, to_client))
        self.to_clients.discard(to_client)

    async def carry(self, source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        queue: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()
        delivery = asyncio.create_task(self.deliver(queue, target))
        try:
            while data := await source.read(1 << 16):
                if target not in self.muted:
                    queue.put_nowait((self.loop.time() + self.delay, data))
        except OSError:
            pass
        queue.put_nowait((0, b""))
        await delivery

    async def deliver(self, queue: asyncio.Queue[tuple[float, bytes]], target: asyncio.StreamWriter) -> None:
        while (entry := await queue.get())[1] and not target.is_closing():
            await asyncio.sleep(entry[0] - self.loop.time())
            target.write(entry[1])
        target.close()

    def mute(self) -> None:
        async def mute() -> None:
            self.muted |= self.to_clients

        asyncio.run_coroutine_threadsafe(mute(), self.loop).result()

    def cut(self) -> None:
        async def cut() -> None:
            for writer in self.to_clients:
                writer.close()

        asyncio.run_coroutine_threadsafe(cut(), self.loop).result()

    def stop(self) -> None:
        async def stop() -> None:
            self.listener.close()
            await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}))

        self.cut()
        asyncio.run_coroutine_threadsafe(stop(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()
