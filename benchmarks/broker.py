"""Draining no-op messages and picking one up when idle, beside Dramatiq and Celery, treated alike."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bridgebeats.runtime.middleware import OBJECTS_BETWEEN_COLLECTIONS
from bridgebeats.supervisor.child import CODE_ROOT
from tests.fixtures.service import Process, Service

MODULE = "benchmarks.workers.noop"


IDLE_GAP = (0.2, 2.0)  # seconds, the same for every system


@dataclass(frozen=True)
class Setup:
    name: str
    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)


def dramatiq_worker(threads: int, prefetch: int = 0) -> Setup:
    """With no `prefetch`, Dramatiq's own: twice the threads."""
    command = ["dramatiq", MODULE, "--processes", "1", "--threads", str(threads)]
    name = f"threads: {threads}" + f", prefetch: {prefetch}" * bool(prefetch)
    return Setup(name, command, {"dramatiq_queue_prefetch": str(prefetch)})


def celery_worker(prefetch: int) -> Setup:
    options = ["--without-gossip", "--without-mingle", "--pool=solo", f"--prefetch-multiplier={prefetch}"]
    return Setup(f"prefetch: {prefetch}", ["celery", "--app", MODULE, "worker", *options])


SETUPS = {  # a peer's best counts
    "bridgebeats": [dramatiq_worker(32)],
    "dramatiq": [dramatiq_worker(1), dramatiq_worker(8), dramatiq_worker(32), dramatiq_worker(1, 256)],
    "celery": [celery_worker(4), celery_worker(64)],
}


@contextmanager
def rig(
    system: str,
) -> Iterator[tuple[Callable[[int], None], Callable[[Setup], None], Callable[[], float]]]:
    """Gives `send`, `work` and `report`, on a Redis of their own."""
    with Service({"BENCHMARK_SYSTEM": system, "DJANGO_SETTINGS_MODULE": "settings"}) as service:
        service.release()
        service.environment["BRIDGEBEATS_BULK_GATE_SIZE"] = "0"  # or the last few would wait out the gate
        service.environment["BENCHMARK_GC_THRESHOLD"] = str(OBJECTS_BETWEEN_COLLECTIONS)
        options = {"cwd": CODE_ROOT, "env": service.environment}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-m", MODULE], **options, **pipes) as sender:

            def send(count: int) -> None:
                print(count, file=sender.stdin, flush=True)
                sender.stdout.readline()

            def work(setup: Setup) -> None:
                service.environment.update(setup.variables)
                log = service.root / "worker.log"
                service.processes.append(Process([sys.executable, "-m", *setup.command], log, **options))

            with service.redis.client(socket_timeout=300) as client:
                yield send, work, lambda: float(client.blpop("reports", 120)[1])


def drain_rate(system: str, setup: Setup, count: int) -> float:
    with rig(system) as (send, work, report):
        send(count)
        work(setup)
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
            time.sleep(gaps.uniform(*IDLE_GAP))
    return statistics.median(delays[1:])  # the first waited for the worker to start


def main(quick: bool) -> None:
    count, samples = (3_000, 3) if quick else (20_000, 15)
    print("Draining no-op messages, one worker process:")
    best = dict.fromkeys(SETUPS, 0.0)
    for system, setups in SETUPS.items():
        for setup in setups:
            rate = drain_rate(system, setup, count // (4 if system == "celery" else 1))
            print(f"  {f'{system} ({setup.name})':<40}{rate:7,.0f}/s")
            best[system] = max(best[system], rate)
    for peer, target in (("dramatiq", 2), ("celery", 3)):
        ratio = best["bridgebeats"] / best[peer]
        print(f"  Ours is {ratio:.1f}x the best of {peer} (target: at least {target}x)")
    ours, stock = pick_up("bridgebeats", samples), pick_up("dramatiq", samples)
    print(f"Pick-up when idle, median: {ours * 1000:.1f} ms")
    print(f"  dramatiq: {stock * 1000:.0f} ms; ours is 1/{stock / ours:.0f} (target: at most 1/50)")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
