"""Moves jobs on: starts the rows that there is room for, and stores the results of those that are final.

All that it knows is in SQL and every step is safe to repeat, so it may be killed at any point.
"""

import logging
import time
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress

import redis
from django.utils import timezone

from bridgebeats import lookups
from bridgebeats.db import writing
from bridgebeats.jobs import pacing
from bridgebeats.jobs.models import Block, Job
from bridgebeats.jobs.results import CANCELLED, answers_for, keep, standing
from bridgebeats.lookups import Answer, QueueFullError
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.lanes import Lane
from bridgebeats.redis import Lease
from bridgebeats.runtime import periodic
from bridgebeats.runtime.provider_status import ProviderStatus

logger = logging.getLogger(__name__)

REST = 0.3  # seconds between passes while jobs only wait for providers
LONGEST_REST = 3.0  # well within a provider's window
REVIEWS_PER_SECOND = 15_000  # of unanswered rows; more of them make the rest longer
TURN = 1.0  # seconds that one job may take of a pass
_LEASE = 5


def wake(delay: float = 0) -> None:
    """Ask a worker for a pass. The schedule asks too, so a wake that is lost only costs time."""
    with suppress(redis.RedisError):
        periodic.wake("feed_jobs", delay=delay)


def feed_jobs() -> None:
    """One pass over the open jobs, which asks for the next while there are any."""
    unclosed = Job.objects.filter(closed_at=None).exclude(status=Job.Status.READING)
    if not (ids := list(unclosed.order_by("created_at").values_list("id", flat=True))):
        return
    lease, unanswered, cut_short = _lease(), 0, False
    with lease:
        for id in ids:
            if lease.hold() and (job := unclosed.filter(id=id).first()):
                started = time.monotonic()
                _feed_safely(job)
                cut_short |= time.monotonic() - started > TURN
                unanswered += sum(job.busy.values())
    wake(0 if cut_short else min(max(REST, unanswered / REVIEWS_PER_SECOND), LONGEST_REST))


def _feed_safely(job: Job) -> None:
    try:
        feed(job)
    except QueueFullError:
        logger.warning("Job %s waits for room in Redis.", job.id)
    except Exception:  # one job's trouble must not stop the others
        logger.exception("Job %s could not be moved on.", job.id)


def feed(job: Job) -> None:
    deadline = time.monotonic() + TURN
    if job.finished:
        _wind_down(job, deadline)
        return
    before = job.done, dict(job.busy)
    settled = _review(job)
    held = (
        ProviderStatus().job_blockers(job.providers, job.owner)
        if min(job.cursors.values()) < job.block_count
        else {}
    )
    while time.monotonic() < deadline and _start_next_blocks(job, held):
        pass
    job.done = job.kept + settled
    running = Job.objects.filter(id=job.id, status=Job.Status.RUNNING)
    if job.kept == job.total:
        with writing():
            running.update(status=Job.Status.FINISHED, done=job.total, busy={}, closed_at=timezone.now())
    elif (job.done, job.busy) != before:
        with writing():
            running.update(done=job.done, busy=job.busy)


def withdraw(job: Job) -> None:
    """Make no more calls for a stopped job. If a pass is under way, that or the next one sees to it."""
    with suppress(redis.RedisError), _lease() as ours:
        if ours:
            _give_up_unwanted(job)


def _lease() -> Lease:
    return Lease(get_broker().client, "jobs", _LEASE)


def _give_up_unwanted(job: Job) -> None:
    """End the lookups that no other job, and no waiting person, wants.

    It needs the lease, or another job could start one of them between the reading and the ending.
    """
    watched = Block.objects.filter(watched=True).values_list("sagas", flat=True)
    others = {id for ids in watched.filter(job__status=Job.Status.RUNNING) for id in ids}
    for ids in list(watched.filter(job=job)):
        lookups.give_up(set(filter(None, ids)) - others, CANCELLED, on_lane=Lane.BACKGROUND)


def _review(job: Job) -> int:
    """Count what each provider still has to answer. Returns the final rows in blocks that are not yet."""
    busy: Counter[str] = Counter()
    settled = 0
    for block in job.blocks.filter(watched=True):
        asked = job.asked_about(block.number)
        unanswered = lookups.awaited_providers(set(filter(None, block.sagas)))
        busy.update(name for id in block.sagas for name in unanswered.get(id, ()) if name in asked)
        if len(asked) < len(job.providers):
            if not unanswered:
                with writing():
                    Block.objects.filter(id=block.id).update(watched=False)
        elif unanswered:
            settled += sum(id not in unanswered for id in block.sagas)
        else:
            _keep_if_final(job, block, answers_for(job, block))
    job.busy = dict(busy)
    return settled


def _start_next_blocks(job: Job, held: Collection[str]) -> bool:
    """One block for each group of providers that is ready for it. False if none is."""
    started = False
    for number in sorted(set(job.cursors.values()) - {job.block_count}):
        speeds = {name: pacing.speed_of(job, name) for name, at in job.cursors.items() if at == number}
        if ready := pacing.ready_for_more(speeds, job.busy, held):
            started |= _start(job, job.blocks.get(number=number), ready)
    return started


def _start(job: Job, block: Block, ready: list[str]) -> bool:
    """False if the job has been stopped meanwhile."""
    job.cursors |= dict.fromkeys(ready, block.number + 1)
    # With the providers that are ahead, in case the sagas that they answered have since been deleted.
    asked = job.asked_about(block.number)
    begun = lookups.start([job.request(wanted, asked) for wanted in block.wanted(job)])
    block.sagas = [answer.saga_id for answer in begun]
    with writing():
        Block.objects.filter(id=block.id, results=None).update(sagas=block.sagas, watched=True)
        still_running = Job.objects.filter(id=job.id, status=Job.Status.RUNNING).update(cursors=job.cursors)
    if len(asked) == len(job.providers):
        _keep_if_final(job, block, {answer.saga_id: answer for answer in begun if answer.saga_id})
    for name in ready:
        job.busy[name] = job.busy.get(name, 0) + sum(not answer.final for answer in begun)
    return bool(still_running)


def _keep_if_final(job: Job, block: Block, known: Mapping[str, Answer]) -> None:
    if any(id not in known for id in filter(None, block.sagas)):
        _start(job, block, [])  # its sagas passed their retention before we came to it
    elif all(answer.final for answer in known.values()):
        _keep(job, block, known)


def _keep(job: Job, block: Block, known: Mapping[str, Answer]) -> None:
    results = standing(
        job, block, ProviderStatus().job_blockers(job.providers, job.owner) if job.finished else {}, known
    )
    keep(job, block, results)


def _wind_down(job: Job, deadline: float) -> None:
    """Keep what a stopped job has found so far."""
    _give_up_unwanted(job)
    for id in list(
        job.blocks.filter(results=None).exclude(sagas=[], earlier=None).values_list("id", flat=True)
    ):
        block = Block.objects.get(id=id)
        _keep(job, block, answers_for(job, block))
        if time.monotonic() > deadline:
            return
    with writing():
        Job.objects.filter(id=job.id).update(closed_at=timezone.now(), busy={})
