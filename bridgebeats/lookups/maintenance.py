"""Keeps every saga moving towards an end, and every table bounded."""

import time
from collections.abc import Collection
from datetime import timedelta
from itertools import islice

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from bridgebeats import db
from bridgebeats.lookups import retries
from bridgebeats.lookups.models import DeadLetter, Listing, Page, Reply, Saga
from bridgebeats.lookups.pages import LONG_AGO, identity_of
from bridgebeats.lookups.store import UnitOfWork, enqueue_steps, transact
from bridgebeats.lookups.stored import QueuedStep
from bridgebeats.lookups.waiting import forget_answers
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.inspection import QueueState
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers, tunables
from bridgebeats.tables import in_groups

ENQUEUE_GRACE = 3  # seconds for whoever stored a step to enqueue it
MOST_RETRIED_AT_ONCE = 10
RETRIED_WITHIN = timedelta(days=1)


def enqueue_lost_steps() -> int:
    """Enqueue again each step that Redis never had or may have lost, people's first. Returns how many."""
    epoch, count = get_broker().epoch(), 0
    settled = timezone.now().timestamp() - ENQUEUE_GRACE
    lanes = dict(Saga.objects.filter(status=Saga.Status.OPEN, epoch__lt=epoch).values_list("id", "lane"))
    for ids in in_groups(sorted(lanes, key=lambda id: lanes[id] != Lane.INTERACTIVE), db.PAGE):
        lost = [
            saga
            for saga in db.select(Saga, "id", ids)
            if saga.epoch < epoch
            and (saga.epoch or all(step["since"] < settled for step in saga.steps.values()))
        ]
        enqueue_steps([(saga, saga.steps, epoch) for saga in lost])
        count += sum(len(saga.steps) for saga in lost)
    return count


def expire_sagas() -> None:
    """Give up on overdue sagas, except those of callers whose work is still rightly in a queue.

    If the lingers outlast the expiry, it counts from their end.
    """
    stored = tunables.overrides.current()
    grace = timedelta(seconds=tunables.total_linger(stored) if tunables.expiry_conflict(stored) else 0)
    overdue = Saga.objects.filter(status=Saga.Status.OPEN, due_at__lt=timezone.now() - grace)
    while ids := list(overdue.values_list("id", flat=True)[: db.PAGE]):
        queues = {name: get_broker().inspect(name) for name in providers.with_queues()}
        transact(lambda work: _expire(work, ids, queues))  # noqa: B023


def retry_failed() -> None:
    """Ask again what failed on a few people's lookups, the latest first, so that their pages are filled."""
    now = timezone.now()
    failed = Saga.objects.filter(
        status=Saga.Status.PARTIAL, due_at__gt=now - RETRIED_WITHIN, lane=Lane.INTERACTIVE
    ).order_by("-due_at")
    due = (saga.id for saga in failed[: db.PAGE] if (at := retries.next_try(saga)) and at <= now)

    def change(work: UnitOfWork) -> None:
        for state in work.load(ids):
            state.replay()

    if ids := list(islice(due, MOST_RETRIED_AT_ONCE)):
        transact(change)


def give_up(saga_ids: Collection[str], reason: str, *, on_lane: Lane) -> None:
    """Make no more calls for these sagas, except those that someone has raised to another lane."""

    def change(work: UnitOfWork) -> None:
        for state in work.load(saga_ids):
            if state.saga.lane == on_lane and state.saga.is_open:
                state.give_up(reason)

    transact(change)


def ask_stand_ins(provider: str) -> None:
    """This provider has been paused. Others may identify the music of the people who wait for it.

    There may be another way round a bridge or a preview at any stage of a lookup, and for a job too.
    """
    waiting = Saga.objects.filter(status=Saga.Status.OPEN, awaited__contains=provider).order_by("-due_at")
    if (paused := providers.music_services().get(provider)) and paused.source_only:
        for ids in in_groups(list(waiting.values_list("id", flat=True)), db.PAGE):
            _plan_again(ids)
    else:
        seek_stand_ins(list(waiting.filter(lane=Lane.INTERACTIVE).values_list("id", flat=True)[: db.PAGE]))


def seek_stand_ins(saga_ids: Collection[str]) -> None:
    """Plan again those of these sagas whose music is still unknown, or known only from a stand-in."""
    if ids := [
        id for id, progress in db.column(Saga, "progress", saga_ids).items() if not progress.get("final")
    ]:
        _plan_again(ids)


def _plan_again(saga_ids: Collection[str]) -> None:
    def change(work: UnitOfWork) -> None:
        for state in work.load(saga_ids):
            state.seek_stand_ins()

    transact(change)


def look_up_again(saga: Saga) -> None:
    """Ask the providers afresh. Other lookups of its page take up the new replies when they are repeated."""

    def change(work: UnitOfWork) -> None:
        same_page = {"page": saga.page_id or "", "country": saga.country}
        Listing.objects.filter(**same_page).update(checked_at=LONG_AGO)
        for state in work.load({saga.id, *Saga.objects.filter(**same_page).values_list("id", flat=True)}):
            if state.saga.id == saga.id:
                state.look_up_again()
            else:
                state.forget_findings()

    transact(change)
    forget_answers()


def apply_retention() -> None:
    now = timezone.now()
    db.delete_in_pages(
        DeadLetter.objects.filter(died_at__lt=now - timedelta(tunables.DEAD_LETTER_DAYS.value))
    )
    finished = Saga.objects.filter(status__in=[one for one in Saga.Status if one != Saga.Status.OPEN])
    replayable = Exists(DeadLetter.objects.filter(saga_id=OuterRef("id")))
    db.delete_in_pages(finished.filter(~replayable, due_at__lt=now - timedelta(tunables.SAGA_DAYS.value)))
    expired = now - timedelta(tunables.DETAIL_DAYS.value)
    db.delete_in_pages(Reply.objects.filter(fetched_at__lt=expired))
    while _drop_details(Page.objects.filter(refreshed_at__lt=expired)):
        pass


def _expire(work: UnitOfWork, saga_ids: Collection[str], queues: dict[str, QueueState]) -> None:
    for state in work.load(saga_ids):
        saga = state.saga
        if not saga.discovered and any(
            _is_queued(step, queues.get(name)) for name, step in saga.steps.items()
        ):
            state.postpone_expiry()
        elif saga.is_open:
            state.give_up("expired before it was answered")


def _is_queued(step: QueuedStep, queue: QueueState | None) -> bool:
    """Whether the step's queue still holds work that has waited as long, or has work set aside."""
    if queue is None:
        return False
    waited = time.time() - step["since"] - ENQUEUE_GRACE
    streams = [one for one in queue.streams if one.stream.lane == step["lane"]]
    return bool(queue.delayed or any(one.running or (one.oldest_age or -1e9) >= waited for one in streams))


def _drop_details(dated: QuerySet[Page]) -> bool:
    with db.writing():
        pages = list(dated.select_for_update()[: db.PAGE])
        for page in pages:
            page.description, page.refreshed_at = identity_of(page.description), None
        db.upsert(pages)
    return bool(pages)
