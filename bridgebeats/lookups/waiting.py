"""Waiting for lookups: until every provider that could answer in time has done so."""

import time
from collections.abc import Iterator, Sequence

from bridgebeats.lookups.intake import start
from bridgebeats.lookups.news import CHANNEL
from bridgebeats.lookups.requests import LookupRequest
from bridgebeats.lookups.results import Answer, get
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.inspection import next_call_at
from bridgebeats.runtime import providers

LOOK_AGAIN_AFTER = 1.0  # seconds, in case an announcement was lost


def is_worth_waiting_for(answer: Answer, deadline: float) -> bool:
    """Whether some provider could still answer before this Unix time."""
    return time.time() < deadline and any(
        max(not_before, _turn_of(name)) < deadline for name, not_before in answer.awaited.items()
    )


def look_up(asks: Sequence[LookupRequest], seconds: float) -> Iterator[Answer]:
    """Start these lookups together and give their answers in order, waiting up to `seconds` for each."""
    with get_broker().client.pubsub(ignore_subscribe_messages=True) as news:
        for ask, answer in zip(asks, start(asks), strict=True):
            deadline = time.time() + seconds
            while (saga_id := answer.saga_id) and not answer.final:
                if not news.subscribed:
                    news.subscribe(CHANNEL)
                answer = get([saga_id], ask.providers)[saga_id]
                if not is_worth_waiting_for(answer, deadline):
                    break
                news.get_message(timeout=LOOK_AGAIN_AFTER)
            yield answer


def _turn_of(provider: str) -> float:
    """Only a slow provider's queue is long enough to ask about."""
    if provider not in providers.with_queues() or not providers.with_queues()[provider].slow:
        return 0
    broker = get_broker()
    return next_call_at(broker.store(provider), broker.policy.limits(provider))
