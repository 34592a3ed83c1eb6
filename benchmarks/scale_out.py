"""One worker and then four, on one Redis and one PostgreSQL, against providers that are slow to answer."""

import sys

from benchmarks.batching import UNPACED, job, stores
from benchmarks.faults.truth import STORES
from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.simulator.runner import simulator_process
from tests.fixtures.postgres_server import PostgresServer
from tests.fixtures.waiting import wait_until

# With quicker providers or more threads, four workers and their stores would be bound by two cores' CPU.
LATENCY = 1  # second
THREADS = 16
LINKS_PER_WORKER = 350
TARGET = 3.5


def links_per_second(simulator: SimulatorClient, postgres: PostgresServer, workers: int, links: int) -> float:
    """Deezer cannot batch, so each link holds a thread for the length of a call."""
    with stores(simulator, STORES, UNPACED, DATABASE_URL=postgres.create_database()) as service:
        service.start("scheduler")
        for _ in range(workers):
            service.start("worker", "--threads", str(THREADS))
        with service.redis.client() as client:
            wait_until(lambda: client.hlen("heartbeats") == workers + 1)
        run = job(service, simulator, links)
        for process in service.processes[:-1]:
            if process.output:
                print(f"{process.log.name} says:\n{process.output}")
    asked = [(call.provider, call.operation, value) for call in simulator.log() for value in call.values]
    if repeated := len(asked) - len(set(asked)):
        print(f"With {workers} running, {repeated} values were asked for again")
    return run.rate


def main(quick: bool) -> None:
    each = LINKS_PER_WORKER // (5 if quick else 1)
    with simulator_process("--tidy", "--size", str(4 * each)) as simulator, PostgresServer() as postgres:
        simulator.latency(LATENCY)
        one, four = (links_per_second(simulator, postgres, workers, workers * each) for workers in (1, 4))
    print(f"A file of {each} links for each worker of {THREADS} threads; {LATENCY} s a call, no rate limit")
    print(f"  1 worker:  {one:.1f} links/s")
    print(f"  4 workers: {four:.1f} links/s, {four / one:.2f}x (target: at least {TARGET}x)")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
