"""One saga's steps across its providers, in the order in which they were asked."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import redis

from bridgebeats.lookups.models import ProviderState
from bridgebeats.monitoring.queues import DELAYED_WHY, report_on_queue
from bridgebeats.queueing.policy import Cause


@dataclass(frozen=True, slots=True)
class Step:
    provider: str
    event: dict[str, Any]
    """As `Case.note` stores it."""
    after: float
    """Seconds from the first step."""
    seconds: float
    bar: tuple[str, str]
    """Where its bar starts and how wide it is, in percent."""


def timeline_of(states: Sequence[ProviderState]) -> list[Step]:
    events = sorted(
        ((state.provider, event) for state in states for event in _events(state)),
        key=lambda pair: (pair[1]["asked_at"], pair[1]["at"]),
    )
    if not events:
        return []
    start = events[0][1]["asked_at"]
    whole = max(0.001, max(event["at"] for _, event in events) - start)
    steps = []
    for provider, event in events:
        after, seconds = event["asked_at"] - start, event["at"] - event["asked_at"]
        steps.append(
            Step(provider, event, after, seconds, (f"{after / whole:.1%}", f"{seconds / whole:.1%}"))
        )
    return steps


def _events(state: ProviderState) -> Iterator[dict[str, Any]]:
    yield from state.timeline
    if state.state == ProviderState.State.PENDING:
        step = {"operation": state.operation, "value": state.value, "lane": state.lane}
        times = {"asked_at": state.since.timestamp(), "at": time.time()}
        yield {**step, **times, "outcome": "pending", "reason": _why_pending(state)}


def _why_pending(state: ProviderState) -> str:
    try:
        queue = report_on_queue(state.provider)
    except redis.RedisError:
        return "Redis cannot be reached"
    if queue.explanation and queue.condition is not Cause.BUDGET:
        return f"{queue.label} {queue.explanation}"
    homes = [(state.lane, state.operation, state.country), (state.lane, "", "")]
    streams = {(str(one.lane), one.operation, one.country): one for one in queue.busy_streams}
    if stream := next((streams[home] for home in homes if home in streams), None):
        return stream.why
    return DELAYED_WHY if queue.delayed else "On its way to the queue"
