"""When each provider should finish its part of a job, and what blocks it meanwhile."""

import math
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from bridgebeats.jobs.models import Job
from bridgebeats.jobs.pacing import speed_of
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime.provider_status import Blocker, ProviderStatus

DAY = 86_400


@dataclass(frozen=True, slots=True)
class Outlook:
    rows_left: int
    finishes_at: datetime | None
    """None while the provider waits for an operator to act."""
    blocker: Blocker | None


def outlooks(job: Job) -> dict[str, Outlook]:
    """For the job's providers, and for those that only have to read its links."""
    left = {name: 0 if job.finished else job.rows_left(name) for name in job.providers}
    unread = min((rows for name, rows in left.items() if name in job.costs), default=0)
    left = {name: unread for name in job.costs if name not in left} | left
    status = ProviderStatus()
    blockers = status.job_blockers(name for name, rows in left.items() if rows and name in job.costs)
    ends = {name: _end(job, name, rows, blockers.get(name), status) for name, rows in left.items()}
    all_read = max((ends[name] for name, cost in job.costs.items() if cost["reads"]), default=0)
    return {
        name: Outlook(rows, _moment(max(ends[name], all_read)) if rows else _ended(job), blockers.get(name))
        for name, rows in left.items()
    }


def _end(job: Job, name: str, rows: int, blocker: Blocker | None, status: ProviderStatus) -> float:
    now = time.time()
    if not rows or not (speed := speed_of(job, name)):
        return now
    if blocker and blocker.cause in (Cause.OPERATOR, Cause.DENIED):
        return math.inf
    end = (math.ceil(blocker.until) if blocker and blocker.until else now) + rows / speed
    if queue := status.budgeted_queue(name):
        short = round(rows * job.costs[name]["values"]) - queue.budget_left(discovered=False)
        if short > 0:
            end = max(end, queue.budget_returns_at + (math.ceil(short / queue.limits.daily_budget) - 1) * DAY)
    return end


def _ended(job: Job) -> datetime | None:
    return _moment(job.closed_at.timestamp() if job.closed_at else time.time())


def _moment(unix_time: float) -> datetime | None:
    return (
        datetime.fromtimestamp(math.ceil(unix_time), UTC) if unix_time < time.time() + 36_500 * DAY else None
    )
