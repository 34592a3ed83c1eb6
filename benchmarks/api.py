"""Cached lookups a second beside stock Django set-ups, and how prompt the server stays while callers wait."""

import asyncio
import itertools
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from urllib.parse import urlencode, urlsplit

import psutil
import uvloop

from benchmarks.idle import cpu_seconds
from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.simulator.runner import simulator_process
from bridgebeats.supervisor import ports
from bridgebeats.supervisor.child import CODE_ROOT
from tests.fixtures.service import Process, Service
from tests.fixtures.waiting import wait_until

STORES = ("spotify", "applemusic", "tidal", "deezer")
CONNECTIONS = 32
CACHED_LINKS = 50
WAITERS = 200

UVICORN = ["uvicorn", "--no-access-log", "--no-server-header", "--no-proxy-headers"]
GRANIAN = ["granian", "--no-ws", "--interface"]
STOCK_SETUPS = {  # each is one process, and the fastest counts
    "uvicorn, ASGI": ([*UVICORN, "benchmarks.stock_view:asgi"], ["sync", "async"]),
    "uvicorn, a2wsgi": ([*UVICORN, "benchmarks.stock_view:wsgi_as_asgi"], ["sync"]),
    "Granian, ASGI": ([*GRANIAN, "asginl", "benchmarks.stock_view:asgi"], ["async"]),
    "Granian, WSGI, 1 thread": (
        [*GRANIAN, "wsgi", "--blocking-threads=1", "benchmarks.stock_view:wsgi"],
        ["sync"],
    ),
    "Granian, WSGI, 4 threads": (
        [*GRANIAN, "wsgi", "--blocking-threads=4", "benchmarks.stock_view:wsgi"],
        ["sync"],
    ),
}


class Connection:
    """A bare HTTP client, which costs a small part of what either server does."""

    def __init__(self, url: str, authorization: str) -> None:
        self._address = urlsplit(url)
        self._headers = f"Host: {self._address.netloc}\r\nAuthorization: {authorization}\r\n\r\n"

    async def __aenter__(self) -> "Connection":
        self._reader, self._writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._writer.close()

    async def get(self, path: str) -> float:
        """Seconds taken."""
        started = time.perf_counter()
        self._writer.write(f"GET {path} HTTP/1.1\r\n{self._headers}".encode())
        head = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        assert head.startswith(b"http/1.1 200"), head
        await self._reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        return time.perf_counter() - started


async def throughput(
    url: str, key: str, paths: Sequence[str], pid: int, seconds: float
) -> tuple[float, float]:
    """Requests a second, and the server's CPU seconds for each."""
    turns, parent = itertools.cycle(paths), psutil.Process(pid)
    server = [parent, *parent.children(recursive=True)]

    async def hammer(until: float) -> int:
        count = 0
        async with Connection(url, key) as connection:
            while time.monotonic() < until:
                await connection.get(next(turns))
                count += 1
        return count

    await hammer(time.monotonic() + 0.3)
    started, spent = time.monotonic(), sum(map(cpu_seconds, server))
    count = sum(await asyncio.gather(*(hammer(started + seconds) for _ in range(CONNECTIONS))))
    return count / (time.monotonic() - started), (sum(map(cpu_seconds, server)) - spent) / count


async def latencies(url: str, key: str, paths: dict[str, str], samples: int) -> dict[str, str]:
    seconds: dict[str, list[float]] = {name: [] for name in paths}
    async with Connection(url, key) as connection:
        for _, (name, path) in itertools.product(range(samples), paths.items()):
            seconds[name].append(await connection.get(path))
            await asyncio.sleep(0.01)
    return {
        name: f"median {statistics.median(taken) * 1000:.1f} ms,"
        f" p95 {statistics.quantiles(taken, n=20)[-1] * 1000:.1f} ms"
        for name, taken in seconds.items()
    }


async def while_waiting(
    simulator: SimulatorClient, url: str, key: str, paths: dict[str, str], pid: int, samples: int
) -> None:
    async def wait_for(link: str) -> None:
        async with Connection(url, key) as connection:
            await connection.get(lookup_path(link, wait=30))

    idle = await latencies(url, key, paths, samples)
    catalogue = simulator.catalogue
    simulator.stall("tidal")
    links = [catalogue.track(CACHED_LINKS + number).url("spotify") for number in range(WAITERS)]
    waiters = [asyncio.create_task(wait_for(link)) for link in links]
    await asyncio.sleep(4)  # the other providers answer
    busy = await latencies(url, key, paths, samples)
    waiting, threads = sum(not waiter.done() for waiter in waiters), psutil.Process(pid).num_threads()
    print(f"With {waiting} callers waiting on a stalled provider, on {threads} threads (target: prompt):")
    for name in paths:
        print(f"  {name:<16}{busy[name]} (with none: {idle[name]})")
    for waiter in waiters:
        waiter.cancel()
    simulator.clear()


def lookup_path(link: str, **more: int) -> str:
    return f"/api/v1/lookup?{urlencode({'q': link, **more})}"


def measure(name: str, url: str, key: str, paths: Sequence[str], pid: int, seconds: float) -> float:
    rate, cpu = uvloop.run(throughput(url, key, paths, pid, seconds))
    print(f"{name:<44}{rate:7,.0f} requests/s, {cpu * 1000:.2f} ms of CPU each")
    return rate


def stock_rates(service: Service, key: str, answer: bytes, seconds: float) -> Iterator[float]:
    with service.redis.client() as client:
        client.set("benchmark:answer", answer)
    options = {"cwd": CODE_ROOT, "env": service.environment | {"DJANGO_SETTINGS_MODULE": "settings"}}
    for name, (command, views) in STOCK_SETUPS.items():
        port = ports.free_port()
        server = Process(
            [sys.executable, "-m", *command, f"--port={port}"], service.root / "stock.log", **options
        )
        service.processes.append(server)
        wait_until(lambda: ports.http_status(port, "/sync") == 200, interval=0.1)  # noqa: B023
        for view in views:
            url = f"http://{ports.LOOPBACK}:{port}"
            yield measure(f"Stock {view} view: {name}", url, key, [f"/{view}"], server.pid, seconds)
        server.kill()


def main(quick: bool) -> None:
    seconds, samples = (2, 30) if quick else (7, 80)
    with simulator_process("--tidy") as simulator:
        variables = simulator.environment() | {"BRIDGEBEATS_PROVIDERS": ",".join(STORES)}
        with Service(
            variables | {f"{name.upper()}_REQUESTS_PER_SECOND": "1000" for name in STORES}
        ) as service:
            web = service.start("web")
            service.start("worker")
            service.wait_until_healthy()
            session, catalogue = service.client(), simulator.catalogue
            key = str(session.headers["Authorization"])
            paths = [lookup_path(catalogue.track(number).url("spotify")) for number in range(CACHED_LINKS)]
            answers = [session.get(service.url + path) for path in paths]
            assert all(answer.json()["status"] == "complete" for answer in answers)

            ours = measure("Cached lookup", service.url, key, paths, web.pid, seconds)
            fastest = max(stock_rates(service, key, answers[0].content, seconds))
            print(f"  {ours / fastest:.1f}x the fastest stock set-up (target: ahead, aiming at 2x)")

            probes = {"cached lookup": paths[0], "/healthz": "/healthz", "console sign-in": "/admin/login/"}
            probes["share page"] = urlsplit(answers[0].json()["page_url"]).path
            uvloop.run(while_waiting(simulator, service.url, key, probes, web.pid, samples))


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
