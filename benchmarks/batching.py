"""A file of Spotify tracks through `lookup --file`, beside plain Dramatiq and batching only ids."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.simulator.runner import simulator_process
from bridgebeats.supervisor.child import CODE_ROOT
from tests.fixtures.service import Process, Service
from tests.fixtures.waiting import wait_until

BATCHED = ("spotify", "applemusic", "tidal")
UNPACED = 1_000_000
EQUAL_PACE = 10
BASELINE = "benchmarks.workers.baseline"


@dataclass
class Run:
    links: int
    seconds: float
    calls: int
    megabytes: float = 0

    @property
    def rate(self) -> float:
        return self.links / self.seconds

    @property
    def cost(self) -> float:
        return self.calls / self.links


@contextmanager
def stores(
    simulator: SimulatorClient, providers: tuple[str, ...], pace: float, **more: str
) -> Iterator[Service]:
    variables = simulator.environment() | {
        f"{name.upper()}_REQUESTS_PER_SECOND": str(pace) for name in providers
    }
    variables |= {"BRIDGEBEATS_PROVIDERS": ",".join(providers), "SPOTIFY_DAILY_BUDGET": "0"}
    with Service(variables | {"DJANGO_SETTINGS_MODULE": "settings"} | more) as service:
        service.release()
        yield service


@contextmanager
def ours(
    simulator: SimulatorClient, providers: tuple[str, ...] = BATCHED, pace: float = UNPACED
) -> Iterator[Service]:
    with stores(simulator, providers, pace) as service:
        service.start("worker")
        service.start("scheduler")
        with service.redis.client() as client:
            wait_until(lambda: client.hlen("heartbeats") == 2)
        yield service


def job(service: Service, simulator: SimulatorClient, count: int) -> Run:
    """Timed from the command's start to its exit. Every link is checked against the simulator's truth."""
    catalogue, links, output = simulator.catalogue, service.root / "links.txt", service.root / "out.jsonl"
    tracks = [track for track in map(catalogue.track, range(count)) if track.id("spotify")]
    links.write_text("\n".join(track.url("spotify") for track in tracks))
    output.unlink(missing_ok=True)
    simulator.reset_counts()
    started, peak = time.monotonic(), 0.0
    command = service.spawn("lookup", "--file", str(links), "--output", str(output))
    while command.running:
        peak = max(peak, resident_megabytes(service))
        time.sleep(0.1)
    seconds = time.monotonic() - started
    providers = service.environment["BRIDGEBEATS_PROVIDERS"].split(",")
    with output.open() as results:
        for track, line in zip(tracks, results, strict=True):
            found = {name: link["id"] for name, link in json.loads(line)["links"].items()}
            assert found == {name: track.id(name) for name in providers if track.id(name)}, line
    return Run(len(tracks), seconds, simulator.calls(), peak)


def resident_megabytes(service: Service) -> float:
    try:
        running = [process for process in service.processes if process.running]
        return sum(one.memory_info().rss for process in running for one in process.family()) / 1e6
    except psutil.Error:
        return 0


def baseline(simulator: SimulatorClient, count: int, batch_size: int, pace: float, threads: int = 8) -> Run:
    """Timed from the first message to the last stored row, with the worker already up."""
    catalogue = simulator.catalogue
    with stores(simulator, BATCHED, pace) as service, service.redis.client() as client:
        options = {"cwd": CODE_ROOT, "env": service.environment}
        command = [sys.executable, "-m", "dramatiq", BASELINE, "--processes=1", f"--threads={threads}"]
        worker = Process(command, service.root / "worker.log", **options)
        service.processes.append(worker)
        wait_until(lambda: client.exists("dramatiq:__heartbeats__"))
        simulator.reset_counts()
        ids = " ".join(catalogue.track(number).id("spotify") for number in range(count))
        subprocess.run(
            [sys.executable, "-m", BASELINE, str(batch_size)], input=ids, text=True, check=True, **options
        )
        wait_until(lambda: int(client.get("stored") or 0) >= 2 * count, timeout=600, interval=0.05)
        return Run(count, time.time() - float(client.get("started")), simulator.calls())


def main(quick: bool) -> None:
    count = 2_000 if quick else 10_000
    with simulator_process("--tidy", "--size", str(10 * count)) as simulator:
        with ours(simulator) as service:
            first, again = job(service, simulator, count), job(service, simulator, count)
        plain = max(
            (baseline(simulator, count // 4, 1, UNPACED, n) for n in (1, 2, 8)), key=lambda run: run.rate
        )
        print(f"No rate limit, {count:,} links: {first.rate:,.0f} links/s, {first.cost:.4f} calls a link")
        print(f"  plain Dramatiq: {plain.rate:,.0f} links/s, {plain.cost:.2f} calls a link")
        print(f"  ours is {first.rate / plain.rate:.1f}x (target: at least 4x)")
        print(f"The same job again: {again.calls} calls, {again.rate:,.0f} links/s (target: no call)")

        with ours(simulator, pace=EQUAL_PACE) as service:
            paced = job(service, simulator, count)
        ids_only = baseline(simulator, count // 40, 50, EQUAL_PACE)
        print(f"{EQUAL_PACE} calls/s: {paced.rate:.0f} links/s, {paced.cost:.4f} calls a link (floor: 0.11)")
        print(f"  only Spotify ids batched: {ids_only.rate:.1f} links/s, {ids_only.cost:.2f} calls a link")
        print(f"  ours is {paced.rate / ids_only.rate:.1f}x (target: at least 17x)")

        with ours(simulator) as service:
            large = job(service, simulator, 10 * count)
        print(f"{large.links:,} rows: {first.rate / large.rate:.2f}x the time per row (target: within 1.3x)")
        print(f"  peak memory of all processes: {large.megabytes:.0f} MB, against {first.megabytes:.0f} MB")

        with ours(simulator, (*BATCHED, "deezer")) as service:
            print(f"With Deezer, which cannot batch: {job(service, simulator, count).cost:.3f} calls a link")
        simulator.use(Catalogue.tidy(count, missing={"applemusic": 0.05, "tidal": 0.05}))
        with ours(simulator) as service:
            print(f"With 5% missing on the others: {job(service, simulator, count).cost:.3f} calls a link")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
