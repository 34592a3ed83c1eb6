"""Counts lookups as they finish. Those that the catalogue answers at once never open, and are left out."""

import logging
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import redis

from bridgebeats.lookups.models import Saga
from bridgebeats.queueing.broker import get_broker

logger = logging.getLogger(__name__)

KEY = "monitoring:lookups"
BOUNDS = (
    *(0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 20, 30, 45),
    *(minutes * 60 for minutes in (1, 1.5, 2, 5, 10, 20, 30)),
    *(hours * 3600 for hours in (1, 3, 6, 12, 24, 26, 48)),
)
"""Each bucket's longest time, in seconds. One more bucket holds the rest."""


def count_finished(finished: Sequence[Saga], **_: object) -> None:
    """This is on every lookup's path, so it makes one round trip, and only if some lookup has finished."""
    counts: Counter[str] = Counter()
    for saga in finished:
        seconds = max(0, (saga.due_at - saga.opened_at).total_seconds())
        counts[f"finished:{saga.lane}:{saga.status}"] += 1
        counts[f"bucket:{saga.lane}:{bisect_left(BOUNDS, seconds)}"] += 1
        counts[f"milliseconds:{saga.lane}"] += round(seconds * 1000)
        logger.info("Lookup %s after %.3f s", saga.status, seconds, extra={"saga_id": saga.id})
    if counts:
        with suppress(redis.RedisError), get_broker().client.pipeline(transaction=False) as pipe:
            for name, amount in counts.items():
                pipe.hincrby(KEY, name, amount)
            pipe.execute()


def totals() -> dict[str, int]:
    """Since Redis was last empty."""
    stored: Any = get_broker().client.hgetall(KEY)
    return {name.decode(): int(count) for name, count in stored.items()}


def buckets_of(counts: Mapping[str, int], lane: str) -> list[int]:
    return [counts.get(f"bucket:{lane}:{place}", 0) for place in range(len(BOUNDS) + 1)]


def quantile(buckets: Sequence[int], share: float) -> float | None:
    """The time within which this share finished, taking each bucket's lookups as evenly spread."""
    left = share * sum(buckets)
    for count, low, high in zip(buckets, (0, *BOUNDS), (*BOUNDS, BOUNDS[-1]), strict=True):
        if count and left <= count:
            return low + (high - low) * left / count
        left -= count
    return None
