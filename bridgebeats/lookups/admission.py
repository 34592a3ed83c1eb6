"""Bounds the lookups that the firehose and the radio start. They find more than providers can take."""

from collections.abc import Collection, Mapping
from typing import Any

from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.inspection import inspect_queue
from bridgebeats.queueing.lanes import Lane

DAY = 86_400
MOST_WAITING = 100_000  # in one queue, however much the providers could take
SHED = "discovery:shed"


def daily_capacity(provider: str) -> int:
    """The discovered lookups that a provider can take in a day, if each costs one call."""
    limits = get_broker().policy.limits(provider)
    calls = limits.requests_per_second * limits.bulk_share * DAY
    return int(min(calls, limits.daily_budget // 2 or calls))


def room(provider: str, window: int, lane: Lane | None = None) -> int:
    """How many more discovered lookups to start now, keeping at most `window` in the provider's queue.

    With a `lane`, what waits in the others does not count against the window.
    """
    broker = get_broker()
    queue = inspect_queue(broker.store(provider), broker.policy.limits(provider))
    elsewhere = sum(state.waiting for state in queue.streams if lane not in (None, state.stream.lane))
    most = min(window + elsewhere, daily_capacity(provider), queue.budget_left(discovered=True))
    return max(0, int(most) - queue.waiting)


class AdmissionQueue:
    """Lookups that have not been started, most wanted first. It lives in Redis, so it is best effort."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._key = f"discovery:{name}"
        self._client = get_broker().client

    def __len__(self) -> int:
        return self._client.zcard(self._key)

    def add(self, weights: Mapping[str, float], providers: Collection[str]) -> None:
        """Raise each item's weight. Past a day's capacity of these providers, the least wanted are shed."""
        most = min(MOST_WAITING, max(map(daily_capacity, providers), default=0))
        with self._client.pipeline(transaction=False) as pipe:
            for item, weight in weights.items():
                pipe.zincrby(self._key, weight, item)
            pipe.zremrangebyrank(self._key, 0, -most - 1)
            shed = pipe.execute()[-1]
        if shed:
            self._client.hincrby(SHED, self.name, shed)

    def clear(self) -> None:
        self._client.delete(self._key)

    def take(self, count: int) -> dict[str, float]:
        items: Any = self._client.zpopmax(self._key, count) if count > 0 else []
        return {item.decode(): weight for item, weight in items}


def shed_counts() -> dict[str, int]:
    """By the queue's name."""
    counts: Any = get_broker().client.hgetall(SHED)
    return {name.decode(): int(count) for name, count in counts.items()}
