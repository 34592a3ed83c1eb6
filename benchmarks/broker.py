"""Draining no-op messages and picking one up when idle, beside stock Dramatiq and Celery."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bridgebeats.supervisor.child import CODE_ROOT
from tests.fixtures.service import Process, Service

MODULE = "benchmarks.workers.noop"


def dramatiq_worker(threads: int) -> list[str]:
    return ["dramatiq", MODULE, "--processes", "1", "--threads", str(threads)]


def celery_worker(*options: str) -> list[str]:
    return ["celery", "--app", MODULE, "worker", "--without-gossip", "--without-mingle", *options]


WORKERS = {  # a peer's best setting counts
    "bridgebeats": [dramatiq_worker(32)],
    "dramatiq": [dramatiq_worker(1), dramatiq_worker(8), dramatiq_worker(32)],
    "celery": [celery_worker("--pool=solo"), celery_worker("--pool=solo", "--prefetch-multiplier=64")],
}


@contextmanager
def rig(
    system: str,
) -> Iterator[tuple[Callable[[int], None], Callable[[list[str]], None], Callable[[], float]]]:
    """Gives `send`, `work` and `report`, on a Redis of their own."""
    with Service({"BENCHMARK_SYSTEM": system, "DJANGO_SETTINGS_MODULE": "settings"}) as service:
        service.release()
        service.environment["BRIDGEBEATS_BULK_GATE_SIZE"] = "0"  # or the last few would wait out the gate
        options = {"cwd": CODE_ROOT, "env": service.environment}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-m", MODULE], **options, **pipes) as sender:

            def send(count: int) -> None:
                print(count, file=sender.stdin, flush=True)
                sender.stdout.readline()

            def work(command: list[str]) -> None:
                log = service.root / "worker.log"
                service.processes.append(Process([sys.executable, "-m", *command], log, **options))

            with service.redis.client(socket_timeout=300) as client:
                yield send, work, lambda: float(client.blpop("reports", 120)[1])


def drain_rate(system: str, command: list[str], count: int) -> float:
    with rig(system) as (send, work, report):
        send(count)
        work(command)
        first, last = report(), report()
    return count / (last - first)


def pick_up(system: str, samples: int) -> float:
    gaps = random.Random(1)
    with rig(system) as (send, work, report):
        work(dramatiq_worker(32 if system == "bridgebeats" else 8))
        delays = []
        for _ in range(samples + 1):
            send(0)
            delays.append(report())
            time.sleep(gaps.uniform(1.5, 2.5) if system == "dramatiq" else gaps.uniform(0.2, 1.2))
    return statistics.median(delays[1:])  # the first waited for the worker to start


def main(quick: bool) -> None:
    count, samples = (5_000, 5) if quick else (30_000, 15)
    rates = {
        system: max(
            drain_rate(system, command, count // (3 if system == "celery" else 1)) for command in commands
        )
        for system, commands in WORKERS.items()
    }
    ours = rates.pop("bridgebeats")
    print(f"Draining no-op messages, one worker process: {ours:,.0f}/s")
    for (system, rate), target in zip(rates.items(), ("2x, aiming at 3x", "3x"), strict=True):
        print(f"  {system}: {rate:,.0f}/s; ours is {ours / rate:.1f}x (target: at least {target})")
    ours, stock = pick_up("bridgebeats", samples), pick_up("dramatiq", samples)
    print(f"Pick-up when idle, median: {ours * 1000:.1f} ms")
    print(f"  dramatiq: {stock * 1000:.0f} ms; ours is 1/{stock / ours:.0f} (target: at most 1/50)")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
