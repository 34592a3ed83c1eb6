"""The faults: which happen when, and how each is done."""

import signal
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from random import Random
from threading import Lock

import psutil

from benchmarks.faults.load import Load
from benchmarks.faults.scale import Scale
from benchmarks.faults.stack import PACES, PROCESSES, Stack
from benchmarks.faults.throttles import Throttle, watch_throttle
from benchmarks.faults.truth import BATCHING, Question

WORKERS = PROCESSES[:2]
GARBAGE = (
    "server_error",
    "bad_gateway",
    "html",
    "empty",
    "wrong_shape",
    "disconnect",
    "truncated",
    "garbled",
)

KINDS: dict[str, tuple[int, Sequence[str]]] = {
    "kill": (18, (*WORKERS, *PROCESSES)),
    "freeze": (22, (*WORKERS, *PROCESSES)),
    "restart Redis": (3, ["redis"]),
    "kill Redis": (3, ["redis"]),
    "wipe Redis": (4, ["redis"]),
    "flush Redis": (2, ["redis"]),
    "restart PostgreSQL": (4, ["postgres"]),
    "kill PostgreSQL": (3, ["postgres"]),
    "lock SQLite": (3, ["sqlite"]),
    "stop reading": (3, ["downloads"]),
    "drip": (4, list(PACES)),
    "bad values": (4, ["deezer"]),
    "stall": (10, list(PACES)),
    "throttle": (9, BATCHING),
    "garbage": (22, list(PACES)),
}
"""How often each kind happens, and to what."""


@dataclass(frozen=True)
class Mishap:
    at: float
    kind: str
    target: str
    length: float
    """From 0 to 1: how long it lasts, or which garbage is sent."""


def plan(scale: Scale, draw: Random, *, postgres: bool) -> list[Mishap]:
    """Every kind at least once. They overlap, unless they have the same target."""
    unused = "sqlite" if postgres else "postgres"
    weights = {kind: weight for kind, (weight, on) in KINDS.items() if unused not in on}
    kinds = [
        *weights,
        *draw.choices(list(weights), list(weights.values()), k=max(0, scale.faults - len(weights))),
    ]
    mishaps = [
        Mishap(draw.uniform(0, scale.seconds), kind, draw.choice(KINDS[kind][1]), draw.random())
        for kind in kinds
    ]
    return sorted(mishaps, key=lambda mishap: mishap.at)


class Saboteur:
    def __init__(self, stack: Stack, scale: Scale, load: Load) -> None:
        self.done: Counter[str] = Counter()
        self._stack = stack
        self._scale = scale
        self._load = load
        self._busy: dict[str, Lock] = defaultdict(Lock, {name: Lock() for name in PROCESSES})
        self._throttles: list[Throttle] = []
        self._workers_hit: list[tuple[float, float]] = []

    @property
    def throttles(self) -> list[Throttle]:
        """Those that every worker was able to heed. A killed or frozen one cannot pass a throttle on."""
        return [
            throttle
            for throttle in self._throttles
            if not any(start < throttle.until and throttle.since < end for start, end in self._workers_hit)
        ]

    def carry_out(self, mishaps: Sequence[Mishap]) -> None:
        start = time.monotonic()
        with ThreadPoolExecutor(32) as pool:
            started = []
            for mishap in mishaps:
                time.sleep(max(0, start + mishap.at - time.monotonic()))
                self.revive()
                started.append(pool.submit(self._strike, mishap, self._busy[mishap.target]))
            self.done.update(future.result() for future in started)

    def revive(self) -> None:
        for name in list(self._stack.processes):
            if self._busy[name].acquire(blocking=False):
                self._stack.revive(name)
                self._busy[name].release()

    def _strike(self, mishap: Mishap, target: Lock) -> str:
        with target:
            since = time.monotonic()
            self._do(mishap.kind, mishap.target, mishap.length)
            if mishap.target in WORKERS:
                self._workers_hit.append((since, time.monotonic()))
        return mishap.kind

    def _do(self, kind: str, target: str, length: float) -> None:
        stack, redis, postgres = self._stack, self._stack.service.redis, self._stack.postgres
        long = length * self._scale.seconds / 10  # in a full run, some outlast the 30 s deadlines
        match kind:
            case "kill":
                stack.processes[target].kill()
                stack.start(target)
            case "freeze":
                with suppress(psutil.NoSuchProcess):
                    stack.processes[target].signal_all(signal.SIGSTOP)
                    time.sleep(4.5 * length)  # a third outlast the worker's leases
                    stack.processes[target].signal_all(signal.SIGCONT)
            case "restart Redis":
                _interrupt(redis.stop, length, redis.start)
            case "kill Redis":
                _interrupt(redis.kill, length, redis.start)
            case "wipe Redis":
                redis.wipe()
            case "flush Redis":
                redis.client().flushall()  # unlike a wipe, this breaks no connection
            case "restart PostgreSQL":
                _interrupt(postgres.stop, 2 * length, postgres.start)
            case "kill PostgreSQL":
                _interrupt(postgres.kill, 2 * length, postgres.start)
            case "lock SQLite":
                with closing(sqlite3.connect(stack.database_url.removeprefix("sqlite:///"), 60)) as other:
                    other.execute("BEGIN IMMEDIATE")
                    time.sleep(long / 2)
            case "stop reading":
                with self._load.unread_downloads():
                    time.sleep(long)
            case "drip":
                self._spoil(target, "drip_headers", long)
            case "bad values":
                self._spoil_values(target, Random(length), long)
            case "stall":
                self._spoil(target, "stall", 3 * length)
            case "garbage":
                self._spoil(target, GARBAGE[int(length * len(GARBAGE))], 1)
            case "throttle":
                if throttle := watch_throttle(stack.simulator, target, self._scale.reaction):
                    self._throttles.append(throttle)

    def _spoil_values(self, provider: str, draw: Random, seconds: float) -> None:
        """Three ids get a 500 and one a 403, and a caller asks for each."""
        simulator = self._stack.simulator
        catalogue = simulator.catalogue
        tracks = (catalogue.track(draw.randrange(catalogue.size)) for _ in range(100))
        listed = (track for track in tracks if track.is_on(provider))
        for fault, track in zip(("blocked", *["server_error"] * 3), listed, strict=False):
            simulator.inject(provider, fault, value=track.id(provider))
            self._load.call(0, Question(track.url(provider), track, provider))
        time.sleep(seconds)
        simulator.clear(provider)

    def _spoil(self, provider: str, fault: str, seconds: float) -> None:
        simulator = self._stack.simulator
        _interrupt(lambda: simulator.inject(provider, fault), seconds, lambda: simulator.clear(provider))


def _interrupt(begin: Callable[[], object], seconds: float, end: Callable[[], object]) -> None:
    begin()
    time.sleep(seconds)
    end()
