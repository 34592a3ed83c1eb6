"""When each provider should be through with a job, and what it is being held up by."""

import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import redis

from bridgebeats.jobs.models import Job
from bridgebeats.jobs.pacing import speed_of
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.inspection import QueueState, inspect_queue
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime import providers
from bridgebeats.runtime.policy import current_pauses

DAY = 86_400


@dataclass(frozen=True, slots=True)
class Hold:
    cause: Cause | Literal["operator", "budget"]
    reason: str
    until: datetime | None


@dataclass(frozen=True, slots=True)
class Outlook:
    rows_left: int
    finishes_at: datetime | None
    """None while only the operator can tell."""
    hold: Hold | None


def outlooks(job: Job) -> dict[str, Outlook]:
    """For the job's providers, and for those that only have to read its links."""
    left = {name: 0 if job.finished else job.rows_left(name) for name in job.providers}
    unread = min((rows for name, rows in left.items() if name in job.costs), default=0)
    left = {name: unread for name in job.costs if name not in left} | left
    holds = holds_on(name for name, rows in left.items() if rows and name in job.costs)
    ends = {name: _end(job, name, rows, holds.get(name)) for name, rows in left.items()}
    all_read = max((ends[name] for name, cost in job.costs.items() if cost["reads"]), default=0)
    return {
        name: Outlook(rows, _moment(max(ends[name], all_read)) if rows else _ended(job), holds.get(name))
        for name, rows in left.items()
    }


def holds_on(names: Iterable[str]) -> dict[str, Hold]:
    pauses, holds = current_pauses(), {}
    for name in names:
        if get_broker().policy.limits(name).paused:
            holds[name] = Hold("operator", "paused by the operator", None)
        elif pause := max(pauses.get(name, ()), key=lambda pause: pause.until, default=None):
            reason = "rate limited" if pause.cause is Cause.RATE_LIMIT else pause.reason
            holds[name] = Hold(pause.cause, reason, _moment(pause.until))
        elif (queue := _budgeted_queue(name)) and not queue.budget_left(discovered=False):
            reason = f"its daily budget is spent ({name.upper()}_DAILY_BUDGET)"
            holds[name] = Hold("budget", reason, _moment(queue.budget_returns_at))
    return holds


def _end(job: Job, name: str, rows: int, hold: Hold | None) -> float:
    now = time.time()
    if not rows or not (speed := speed_of(job, name)):
        return now
    if hold and (hold.until is None or hold.cause is Cause.DENIED):
        return math.inf
    end = (hold.until.timestamp() if hold and hold.until else now) + rows / speed
    if queue := _budgeted_queue(name):
        short = round(rows * job.costs[name]["values"]) - queue.budget_left(discovered=False)
        if short > 0:
            end = max(end, queue.budget_returns_at + (math.ceil(short / queue.limits.daily_budget) - 1) * DAY)
    return end


def _budgeted_queue(name: str) -> QueueState | None:
    broker = get_broker()
    limits = broker.policy.limits(name)
    if limits.daily_budget and name in providers.with_queues():
        with suppress(redis.RedisError):  # a job is in SQL, so it can be asked about while Redis is away
            return inspect_queue(broker.store(name), limits)
    return None


def _ended(job: Job) -> datetime | None:
    return _moment(job.closed_at.timestamp() if job.closed_at else time.time())


def _moment(unix_time: float) -> datetime | None:
    return (
        datetime.fromtimestamp(math.ceil(unix_time), UTC) if unix_time < time.time() + 36_500 * DAY else None
    )
