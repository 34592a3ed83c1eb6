"""Admits the work that the firehose, radio and the genre refresh discover.

They find more than the providers have quota for. So it waits in an `AdmissionQueue`, most wanted first,
until a provider has `room` for it.
"""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from heapq import nlargest
from itertools import islice
from operator import itemgetter
from typing import Any

import redis

from bridgebeats import lookups
from bridgebeats.db import STORE_OUTAGES
from bridgebeats.lookups.requests import LookupRequest
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.callers import Caller
from bridgebeats.queueing.lanes import Lane

logger = logging.getLogger(__name__)

DAY = 86_400
MOST_WAITING = 100_000  # in one queue, however much the providers could take
PAGE = 1000  # items in one Redis command
SHED = "discovery:shed"


def daily_capacity(provider: str) -> int:
    """The most lookups that a provider could take from a feed in a day, if each costs one call."""
    limits = get_broker().policy.limits(provider)
    calls = limits.requests_per_second * limits.bulk_share * DAY
    return int(
        min(calls, limits.daily_budget * sum(limits.feed_shares.values()) if limits.daily_budget else calls)
    )


def room(provider: str, window: int, feed: Caller) -> int:
    """How many more lookups a feed that has some waiting should start now.

    It keeps at most `window` in the provider's queue, and no more than its share of the budget allows.
    """
    broker = get_broker()
    if broker.policy.limits(provider).daily_budget:
        broker.store(provider).note_demand(feed.name)
    queue = broker.inspect(provider)
    waiting = queue.waiting_by_caller(*Lane)[feed.name] + queue.delayed
    return max(0, int(min(window, daily_capacity(provider), queue.budget_left(feed.name))) - waiting)


class AdmissionQueue:
    """Items whose work has not been started, heaviest first. It lives in Redis, so it is best effort."""

    def __init__(self, name: str, prefix: str = "discovery") -> None:
        self.name = name
        self._key = f"{prefix}:{name}"
        self._client = get_broker().client

    def __len__(self) -> int:
        return self._client.zcard(self._key)

    def add(self, weights: Mapping[str, float], providers: Collection[str]) -> None:
        """Raise each item's weight. Past a day's capacity of these providers, the lightest are shed."""
        most = min(MOST_WAITING, max(map(daily_capacity, providers), default=0))
        with self._client.pipeline(transaction=False) as pipe:
            for item, weight in weights.items():
                pipe.zincrby(self._key, weight, item)
            pipe.zremrangebyrank(self._key, 0, -most - 1)
            shed = pipe.execute()[-1]
        if shed:
            self._client.hincrby(SHED, self.name, shed)

    def replace(self, weights: Mapping[str, float]) -> None:
        """Drop all that waits and queue the heaviest of these instead, in one atomic step."""
        heaviest = iter(nlargest(MOST_WAITING, weights.items(), key=itemgetter(1)))
        with self._client.pipeline() as pipe:
            pipe.delete(self._key)
            while page := dict(islice(heaviest, PAGE)):
                pipe.zadd(self._key, page)
            pipe.execute()

    def admit(self, most: int, start: Callable[[list[str]], int]) -> int:
        """Start work for up to `most` of the heaviest items, and return for how many.

        `start` stores the work of the items that still need it, and returns how many did. Items leave
        the queue only after that, so an error or a crash loses none. `start` must be safe to repeat.
        """
        started = 0
        while started < most and (items := self._heaviest(most - started)):
            started += start(items)
            self._client.zrem(self._key, *items)
        return started

    def _heaviest(self, count: int) -> list[str]:
        items: Any = self._client.zrange(self._key, 0, count - 1, desc=True)
        return [item.decode() for item in items]


def start_discovered(requests: Sequence[LookupRequest]) -> list[str | None]:
    """Start these lookups and return their sagas' ids. Raises only `STORE_OUTAGES`.

    A request that the engine fails on gets None, or its item would block its queue for ever.
    """
    try:
        return [answer.saga_id for answer in lookups.start(requests)]
    except lookups.QueueFullError as error:
        raise redis.OutOfMemoryError(str(error)) from None
    except STORE_OUTAGES:
        raise
    except Exception:
        if len(requests) != 1:
            return [saga_id for request in requests for saga_id in start_discovered([request])]
        logger.exception("Giving up on %s", requests[0].query)
        return [None]


def shed_counts() -> dict[str, int]:
    """By the queue's name."""
    counts: Any = get_broker().client.hgetall(SHED)
    return {name.decode(): int(count) for name, count in counts.items()}
