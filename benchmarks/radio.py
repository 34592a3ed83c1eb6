"""The whole radio pipeline under 20,000 stations a minute: its CPU, and how soon listeners hear.

`--minutes N` sets the length of the steady run. It is 10 by default. Several hosts need Linux.
"""

import asyncio
import random
import sqlite3
import time
from argparse import ArgumentParser
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from datetime import datetime
from typing import Any

import aiohttp
import orjson
import psutil
import uvloop

from benchmarks import prober as prober_alone
from benchmarks.idle import MEGABYTE, cpu_seconds
from benchmarks.prober import INTERVAL, probing
from bridgebeats.radio.events import SHARDS, probe_stream
from bridgebeats.simulator.runner import simulator_process
from bridgebeats.simulator.stations import set_title
from bridgebeats.supervisor.ports import allow_many_connections
from tests.fixtures.service import Service

FULL_LOAD = replace(prober_alone.FULL_LOAD, stations=20_000)
WATCHED = 3000  # stations whose changes are timed, a hundred to a connection
FOLLOWED = 20
CROWD = 5000
CROWD_CHANGES = 5


class Listener(asyncio.Protocol):
    """One event stream. It only notes when bytes arrive, so that thousands of them time the server."""

    def __init__(self) -> None:
        self.arrivals: list[tuple[float, bytes]] = []

    def data_received(self, data: bytes) -> None:
        self.arrivals.append((time.time(), data))

    def tracks(self) -> Iterable[tuple[float, dict[str, Any]]]:
        rest = b""
        for at, data in self.arrivals:
            *events, rest = (rest + data).split(b"\n\n")
            for event in events:
                if b"event: track" in event:
                    yield at, orjson.loads(event.partition(b"data: ")[2])

    def delays(self, since: float) -> list[float]:
        """From each probe's result to its event."""
        probed = ((at, track["updated_at"]) for at, track in self.tracks() if track["updated_at"])
        times = ((at, datetime.fromisoformat(stamp).timestamp()) for at, stamp in probed)
        return [at - result for at, result in times if result > since]


class Run:
    def __init__(self, service: Service, processes: dict[str, list[psutil.Process]]) -> None:
        self.service = service
        self.processes = processes
        self.authorization = str(service.client().headers["Authorization"])
        with closing(sqlite3.connect(service.folder.database)) as database:
            self.urls = dict(database.execute("SELECT id, url FROM radio_station"))
        self.playing = [
            id for id, url in self.urls.items() if FULL_LOAD.health(int(url.rpartition("/")[2])) == "playing"
        ]

    @asynccontextmanager
    async def listening(self, paths: list[str]) -> AsyncIterator[list[Listener]]:
        loop, transports, listeners = asyncio.get_running_loop(), [], []
        for path in paths:
            transport, listener = await loop.create_connection(Listener, "127.0.0.1", self.service.port)
            headers = f"Host: localhost\r\nAuthorization: {self.authorization}"
            transport.write(f"GET /api/v1/radios/{path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
            transports.append(transport)
            listeners.append(listener)
            if len(listeners) % 100 == 0 or len(listeners) == len(paths):
                async with asyncio.timeout(60):
                    while not all(any(one.tracks()) for one in listeners[-100:]):
                        await asyncio.sleep(0.02)
        yield listeners
        for transport in transports:
            transport.close()

    def cpu(self) -> dict[str, float]:
        return {name: sum(map(cpu_seconds, family)) for name, family in self.processes.items()}

    def backlog(self) -> int:
        with self.service.redis.client() as client:
            return sum(client.xlen(probe_stream(shard)) for shard in range(SHARDS))

    async def steady(self, seconds: float) -> None:
        ids = [str(id) for id in list(self.urls)[:WATCHED]]
        walls = [f"events?ids={','.join(ids[start : start + 100])}" for start in range(0, len(ids), 100)]
        async with self.listening(walls) as listeners:
            before, started = self.cpu(), time.time()
            await asyncio.sleep(seconds)
            shares = {name: (spent - before[name]) / seconds for name, spent in self.cpu().items()}
        delays = [delay for listener in listeners for delay in listener.delays(started)]
        print(f"{FULL_LOAD.stations:,} stations a minute, for {seconds:.0f} s")
        print(f"  CPU               {sum(shares.values()):.0%} of a core (target: under 100%)")
        print(f"                    {', '.join(f'{name} {share:.0%}' for name, share in shares.items())}")
        print(f"  unwritten probes  {self.backlog()} at the end")
        print(f"  probe to browser  {summary(delays, 99)} (target: p99 under 250 ms)")

    async def followed(self, rounds: int) -> None:
        ids, chance, changed = self.playing[:FOLLOWED], random.Random(1), {}
        async with self.listening([f"{id}/events" for id in ids]) as listeners:
            await asyncio.sleep(3)  # for the prober to tune in
            for number, id in enumerate(ids * rounds):
                await asyncio.sleep(chance.uniform(0, 8 / FOLLOWED))
                changed[f"Change {number}"] = time.time()
                await asyncio.to_thread(set_title, self.urls[id], f"Benchmark - Change {number}")
            await asyncio.sleep(3)
        heard = {track["title"]: at for listener in listeners for at, track in listener.tracks()}
        delays = [heard.get(title, float("inf")) - at for title, at in changed.items()]
        print(
            f"  stream to browser {summary(delays, 95)} (target: p95 under 2,000 ms; polling averages 30 s)"
        )

    async def crowd(self) -> None:
        """All on one station, so that every event goes to every connection at once."""
        id = self.playing[FOLLOWED]
        async with self.listening([f"{id}/events"] * CROWD) as listeners:
            await asyncio.sleep(2)
            started = time.time()
            for number in range(CROWD_CHANGES):
                await asyncio.to_thread(set_title, self.urls[id], f"Benchmark - Crowd {number}")
                await asyncio.sleep(2.5)
            memory = sum(process.memory_info().rss for process in self.processes["web"]) / MEGABYTE
        titles = [{track["title"] or "" for _, track in listener.tracks()} for listener in listeners]
        delivered = sum(title.startswith("Crowd") for heard in titles for title in heard)
        delays = [delay for listener in listeners for delay in listener.delays(started)]
        print(f"{CROWD:,} connections to one web process, of {memory:.0f} MB")
        print(f"  delivered         {delivered:,} of {CROWD * CROWD_CHANGES:,} (target: all)")
        print(f"  probe to browser  {summary(delays, 99)} (target: p99 under 500 ms)")

    async def reads(self, count: int, ids: list[int]) -> list[float]:
        seconds = []
        async with aiohttp.ClientSession(headers={"Authorization": self.authorization}) as session:
            for id in random.Random(1).choices(ids, k=count):
                started = time.perf_counter()
                async with session.get(f"{self.service.url}/api/v1/radios/{id}/now-playing") as response:
                    assert (await response.json())["radio_id"] == str(id)
                seconds.append(time.perf_counter() - started)
                await asyncio.sleep(0.002)
        return seconds

    async def compare_reads(self, count: int) -> None:
        """Last, because it stops the prober."""
        with self.service.redis.client() as client:
            ids = [int(key.partition(b":")[2]) for key in client.keys("now-playing:*")]
        await asyncio.sleep(10)  # for the web process to finish closing the crowd's connections
        loaded = await self.reads(count, ids)
        [prober] = self.processes["prober"]
        prober.suspend()
        await asyncio.sleep(2)
        idle = await self.reads(count, ids)
        prober.resume()
        print("Now-playing reads")
        print(f"  idle              {summary(idle, 95)}")
        print(f"  at full load      {summary(loaded, 95)}")
        print(
            f"  ratio of p95      {percentile(loaded, 95) / percentile(idle, 95):.2f} (target: at most 1.5)"
        )

    async def measure(self, seconds: float, *, quick: bool) -> None:
        while self.backlog() > 100:
            await asyncio.sleep(0.2)
        await self.steady(seconds)
        await self.followed(rounds=1 if quick else 4)
        await self.crowd()
        await self.compare_reads(1000 if quick else 3000)


def percentile(values: list[float], rank: int) -> float:
    return sorted(values)[len(values) * rank // 100]


def summary(seconds: list[float], rank: int) -> str:
    median, tail = (percentile(seconds, one) * 1000 for one in (50, rank))
    return f"median {median:,.1f} ms, p{rank} {tail:,.1f} ms of {len(seconds):,}"


def main(quick: bool, minutes: float | None = None) -> None:
    allow_many_connections()
    with simulator_process("--tidy") as simulator, probing(FULL_LOAD, INTERVAL) as (service, prober):
        service.environment.update(simulator.environment())
        started = {name: service.start(name) for name in ("worker", "scheduler", "web")}
        service.wait_until_healthy()
        with service.redis.client() as client:
            processes = {"prober": [prober], "redis": [psutil.Process(client.info()["process_id"])]}
        processes |= {name: process.family() for name, process in started.items()}
        seconds = 60 * minutes if minutes else 10 if quick else 600
        uvloop.run(Run(service, processes).measure(seconds, quick=quick))
        for name, process in started.items():
            if process.output:
                print(f"The {name} logged:\n{process.output}")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--minutes", type=float)
    main(**vars(parser.parse_args()))
