"""One saga's steps across its providers, in the order in which they were asked."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import redis

from bridgebeats.lookups.catalogue import Question
from bridgebeats.lookups.models import Saga
from bridgebeats.monitoring.queues import DELAYED_WHY, report_on_queue
from bridgebeats.queueing.policy import Cause


@dataclass(frozen=True, slots=True)
class TimelineRow:
    question: Question
    event: dict[str, Any]
    """As `SagaState` stores it."""
    after: float
    """Seconds from the first step."""
    seconds: float
    bar: tuple[str, str]
    """Where its bar starts and how wide it is, in percent."""


def timeline_of(saga: Saga) -> list[TimelineRow]:
    events = sorted([*saga.timeline, *_pending(saga)], key=itemgetter("asked_at", "at"))
    if not events:
        return []
    start = events[0]["asked_at"]
    whole = max(0.001, max(event["at"] for event in events) - start)
    rows = []
    for event in events:
        after, seconds = event["asked_at"] - start, event["at"] - event["asked_at"]
        bar = f"{after / whole:.1%}", f"{seconds / whole:.1%}"
        rows.append(TimelineRow(Question.parse(event["question"]), event, after, seconds, bar))
    return rows


def _pending(saga: Saga) -> Iterator[dict[str, Any]]:
    for step in saga.steps.values():
        reason = _why_pending(Question.parse(step["question"]), step["lane"])
        yield {**step, "asked_at": step["since"], "at": time.time(), "outcome": "pending", "reason": reason}


def _why_pending(question: Question, lane: str) -> str:
    try:
        queue = report_on_queue(question.provider)
    except redis.RedisError:
        return "Redis cannot be reached"
    if queue.explanation and queue.condition is not Cause.BUDGET:
        return f"{queue.label} {queue.explanation}"
    homes = [(lane, question.operation, question.country), (lane, "", "")]
    streams = {(str(one.lane), one.operation, one.country): one for one in queue.busy_streams}
    if stream := next((streams[home] for home in homes if home in streams), None):
        return stream.why
    return DELAYED_WHY if queue.delayed else "On its way to the queue"
