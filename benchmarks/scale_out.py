"""One worker and then four, on one Redis and one PostgreSQL, against providers that are slow to answer."""

import sys

from benchmarks.batching import UNPACED, job, stores
from benchmarks.faults.truth import STORES
from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.simulator.runner import simulator_process
from tests.fixtures.postgres_server import PostgresServer
from tests.fixtures.waiting import wait_until

LATENCY = 1
"""Seconds. With much less, four workers and their stores would be bound by a small machine's CPU."""
LINKS_PER_WORKER = 500
TARGET = 3.5


def links_per_second(simulator: SimulatorClient, postgres: PostgresServer, workers: int, links: int) -> float:
    """Deezer cannot batch, so each link holds a thread for the length of a call."""
    with stores(simulator, STORES, UNPACED, DATABASE_URL=postgres.create_database()) as service:
        for name in ("scheduler", *["worker"] * workers):
            service.start(name)
        with service.redis.client() as client:
            wait_until(lambda: client.hlen("heartbeats") == workers + 1)
        run = job(service, simulator, links)
        for process in service.processes[:-1]:
            if process.output:
                print(f"{process.log.name} says:\n{process.output}")
    if repeated := simulator.values() - links * len(STORES):
        print(f"With {workers} running, {repeated} values were asked for again")
    return run.rate


def main(quick: bool) -> None:
    each = LINKS_PER_WORKER // (5 if quick else 1)
    with simulator_process("--size", str(4 * each)) as simulator, PostgresServer() as postgres:
        simulator.latency(LATENCY)
        one, four = (links_per_second(simulator, postgres, workers, workers * each) for workers in (1, 4))
    print(f"A file of {each} links for each worker, with {LATENCY} s a call and no rate limit")
    print(f"  1 worker:  {one:.1f} links/s")
    print(f"  4 workers: {four:.1f} links/s, {four / one:.2f}x (target: at least {TARGET}x)")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
