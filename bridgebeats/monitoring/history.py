"""Samples of the running totals for the charts. A longer window keeps them further apart."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import orjson

from bridgebeats.monitoring import latency
from bridgebeats.monitoring.queues import report_on_queues
from bridgebeats.queueing.broker import get_broker


@dataclass(frozen=True, slots=True)
class Window:
    label: str
    seconds: int
    step: int

    @property
    def key(self) -> str:
        return f"monitoring:history:{self.step}"


WINDOWS = {
    "10m": Window("10 minutes", 600, 10),
    "2h": Window("2 hours", 7200, 120),
    "24h": Window("24 hours", 86_400, 1200),
}


@dataclass(frozen=True, slots=True)
class Interval:
    """What happened between two samples."""

    end: float
    seconds: float
    counts: Mapping[str, int]
    """By how much each of `latency.totals` and `calls:{provider}` rose."""
    waiting: Mapping[str, int]
    """By provider, at the end."""

    def per_minute(self, prefix: str) -> float:
        count = sum(count for name, count in self.counts.items() if f"{name}:".startswith(f"{prefix}:"))
        return count * 60 / self.seconds if self.seconds > 0 else 0


def joined(parts: Sequence[Interval]) -> Interval:
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part.counts)
    end, waiting = (parts[-1].end, parts[-1].waiting) if parts else (time.time(), {})
    return Interval(end, sum(part.seconds for part in parts), counts, waiting)


def take_sample() -> None:
    """Each window keeps only the latest sample of each of its steps."""
    now, providers = time.time(), [queue for queue in report_on_queues() if queue.is_provider]
    calls = {f"calls:{queue.name}": queue.totals.get("calls", 0) for queue in providers}
    waiting = {queue.name: queue.waiting for queue in providers}
    sample = orjson.dumps({"at": now, "totals": latency.totals() | calls, "waiting": waiting})
    with get_broker().client.pipeline() as pipe:
        for window in WINDOWS.values():
            slot = now // window.step
            pipe.zremrangebyscore(window.key, slot, slot)
            pipe.zadd(window.key, {sample: slot})
            pipe.zremrangebyscore(window.key, "-inf", slot - window.seconds // window.step - 2)
        pipe.execute()


def intervals(window: Window) -> list[Interval]:
    """Oldest first."""
    first_slot = (time.time() - window.seconds) // window.step - 1
    stored: Any = get_broker().client.zrangebyscore(window.key, first_slot, "+inf")
    return [
        Interval(
            after["at"],
            after["at"] - before["at"],
            {name: max(0, count - before["totals"].get(name, 0)) for name, count in after["totals"].items()},
            after["waiting"],
        )
        for before, after in pairwise(map(orjson.loads, stored))
    ]
