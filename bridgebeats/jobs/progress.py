"""When each provider should finish its part of a job, and what blocks it meanwhile."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import redis

from bridgebeats.jobs.models import Job
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.inspection import NEW_OWNER, QueueState
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime.provider_status import Blocker, ProviderStatus

DAY = 86_400
SUPPOSED_MISSES = 0.08  # of first tries, until the job has shown otherwise
SUPPOSED_ROWS = 30  # the supposed cost of a row weighs as much as this many rows that were measured


@dataclass(frozen=True, slots=True)
class Outlook:
    rows_left: int
    finishes_at: datetime | None
    """None while the provider waits for an operator to act."""
    blocker: Blocker | None


def outlooks(job: Job) -> dict[str, Outlook]:
    """For the job's providers, and for those that only have to read its links."""
    left, status = _rows_left(job), ProviderStatus()
    needed = [name for name, rows in left.items() if rows and name in job.costs]
    blockers = status.job_blockers(needed, job.owner)
    others = list(Job.objects.filter(status=Job.Status.RUNNING).exclude(id=job.id)) if needed else []
    moving = [other for other in others if not status.job_blockers(_readers(other), other.owner)]
    ends = dict.fromkeys(left, time.time())
    for name in needed:
        queue = status.budgeted_queue(name)
        ends[name] = max(
            _end_at_pace(job, name, moving, blockers.get(name)),
            _end_within_budget(job, queue, others) if queue else 0,
        )
    all_read = max((ends[name] for name in _readers(job)), default=0)
    return {
        name: Outlook(rows, _moment(max(ends[name], all_read)) if rows else _ended(job), blockers.get(name))
        for name, rows in left.items()
    }


def _rows_left(job: Job) -> dict[str, int]:
    left = {name: 0 if job.finished else job.rows_left(name) for name in job.providers}
    unread = min((rows for name, rows in left.items() if name in job.costs), default=0)
    return {name: unread for name in job.costs if name not in left} | left


def _readers(job: Job) -> list[str]:
    return [name for name, cost in job.costs.items() if cost["reads"]]


def _end_at_pace(job: Job, name: str, others: Sequence[Job], blocker: Blocker | None) -> float:
    if blocker and blocker.cause in (Cause.OPERATOR, Cause.DENIED):
        return math.inf
    limits = get_broker().policy.limits(name)
    start = math.ceil(blocker.until) if blocker and blocker.until else time.time()
    calls = _with_turns(job, others, lambda one: _calls_left(one, name))
    return start + limits.background_linger + calls / (limits.requests_per_second or math.inf)


def _end_within_budget(job: Job, queue: QueueState, others: Sequence[Job]) -> float:
    """What the jobs spend today comes back a day later, and then again each day."""

    def values_left(one: Job) -> float:
        return _rows_left(one)[queue.name] * one.costs[queue.name]["values"] if queue.name in one.costs else 0

    own_jobs = [other for other in others if other.owner == job.owner]
    if round(_with_turns(job, own_jobs, values_left)) <= queue.budget_left(job.owner):
        return 0
    owners = {one.owner for one in (job, *others) if values_left(one)}
    today = sum(map(queue.budget_left, owners))
    a_day = max(1, today + sum(queue.spending_in_share(NEW_OWNER).values()))
    days = math.ceil((_with_turns(job, others, values_left) - today) / a_day)
    return queue.budget_returns_at(job.owner) + (max(1, days) - 1) * DAY


def _with_turns(job: Job, others: Sequence[Job], work_of: Callable[[Job], float]) -> float:
    """All the work that is done before this job's ends. Owners take turns, and so do an owner's jobs."""
    own = work_of(job)
    by_owner = defaultdict(list)
    for other in others:
        by_owner[other.owner].append(work_of(other))
    owners = own + sum(min(work, own) for work in by_owner.pop(job.owner, ()))
    return owners + sum(min(sum(works), owners) for works in by_owner.values())


def _calls_left(job: Job, name: str) -> float:
    """The supposed cost of a row gives way to what the job's rows have really cost."""
    if name not in job.costs:
        return 0
    rows, cost = _rows_left(job)[name], job.costs[name]
    supposed: float = cost["calls"] + cost.get("may_miss", 0) * SUPPOSED_MISSES
    with suppress(redis.RedisError):
        if answered := job.total - rows:
            made = get_broker().store(name).calls_made_for(job.caller)
            return rows * (made + supposed * SUPPOSED_ROWS) / (answered + SUPPOSED_ROWS)
    return rows * supposed


def _ended(job: Job) -> datetime | None:
    return _moment(job.closed_at.timestamp() if job.closed_at else time.time())


def _moment(unix_time: float) -> datetime | None:
    return (
        datetime.fromtimestamp(math.ceil(unix_time), UTC) if unix_time < time.time() + 36_500 * DAY else None
    )
