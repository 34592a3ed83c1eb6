"""Keeps every saga moving towards an end, and every table bounded."""

import time
from collections.abc import Collection
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.dispatch import receiver
from django.utils import timezone

from bridgebeats import db
from bridgebeats.db import PAGE, delete_in_pages, writing
from bridgebeats.lookups.calls import advance_sagas
from bridgebeats.lookups.case import Case, State
from bridgebeats.lookups.docket import Docket, edit
from bridgebeats.lookups.models import DeadLetter, Item, ProviderState, Saga
from bridgebeats.lookups.offers import offer
from bridgebeats.music.models import Music
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.inspection import QueueState, inspect_queue
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers, tunables
from bridgebeats.runtime.signals import provider_paused

OFFER_GRACE = timedelta(seconds=3)  # for whoever stored a step to enqueue it
REPRIEVE = timedelta(hours=1)


def offer_lost_work() -> int:
    """Enqueue again each step that Redis never had or may have lost. Returns how many."""
    epoch, offered = get_broker().epoch(), 0
    settled = timezone.now() - OFFER_GRACE
    pending = ProviderState.objects.filter(state=State.PENDING)
    lost = pending.filter(epoch__lt=epoch).exclude(epoch=0, since__gt=settled)
    for states in (lost.filter(lane=Lane.INTERACTIVE), lost):
        while (page := list(states[:PAGE])) and epoch == get_broker().epoch():
            sagas = {saga.id: saga for saga in db.select(Saga, "id", {state.saga_id for state in page})}
            offer([(sagas[state.saga_id], state) for state in page])
            offered += len(page)
    return offered


def expire_sagas() -> None:
    """Give up on overdue sagas, except those of callers whose work is still rightly in a queue."""
    overdue = Saga.objects.filter(status=Saga.Status.OPEN, due_at__lt=timezone.now())
    while ids := list(overdue.values_list("id", flat=True)[:PAGE]):
        broker = get_broker()
        queues = {
            name: inspect_queue(broker.store(name), broker.policy.limits(name))
            for name in providers.with_queues()
        }
        edit(lambda docket: _expire(docket, ids, queues))  # noqa: B023


def give_up(saga_ids: Collection[str], reason: str, *, on_lane: Lane) -> None:
    """Make no more calls for these sagas, except those that someone has raised to another lane."""

    def change(docket: Docket) -> None:
        for case in docket.load(saga_ids):
            if case.saga.lane == on_lane and case.saga.status == Saga.Status.OPEN:
                _abandon(docket, case, reason)

    edit(change)


def apply_retention() -> None:
    now = timezone.now()
    finished = [status for status in Saga.Status if status != Saga.Status.OPEN]
    delete_in_pages(
        Saga.objects.filter(status__in=finished, due_at__lt=now - timedelta(tunables.SAGA_DAYS.value))
    )
    delete_in_pages(DeadLetter.objects.filter(died_at__lt=now - timedelta(tunables.DEAD_LETTER_DAYS.value)))
    dated = Item.objects.filter(
        ~Q(described_by=""), refreshed_at__lt=now - timedelta(tunables.DETAIL_DAYS.value)
    )
    while _strip(dated):
        pass


@receiver(provider_paused)
def _find_stand_ins(provider: str, **_: object) -> None:
    """People who are waiting for this provider to identify their music may be served by another."""
    held = ProviderState.objects.filter(state=State.PENDING, provider=provider, lane=Lane.INTERACTIVE)
    advance_sagas(list(held.filter(saga__item=None).values_list("saga_id", flat=True)[:PAGE]))


def _expire(docket: Docket, saga_ids: Collection[str], queues: dict[str, QueueState]) -> None:
    for case in docket.load(saga_ids):
        pending = [state for state in case.states.values() if state.state == State.PENDING]
        if not case.saga.discovered and any(
            _is_queued(state, queues.get(state.provider)) for state in pending
        ):
            case.update(case.saga, due_at=case.now + REPRIEVE)
        else:
            _abandon(docket, case, "expired before it was answered")


def _is_queued(state: ProviderState, queue: QueueState | None) -> bool:
    """Whether the step's queue still holds work that has waited as long, or has work set aside."""
    if queue is None:
        return False
    waited = time.time() - state.since.timestamp() - OFFER_GRACE.seconds
    streams = [one for one in queue.streams if one.stream.lane == state.lane]
    return bool(queue.delayed or any(one.running or (one.oldest_age or -1e9) >= waited for one in streams))


def _abandon(docket: Docket, case: Case, reason: str) -> None:
    """Fails what is waiting as well, or the next provider in line would simply take over."""
    for state in case.states.values():
        if state.state == State.PENDING or (state.state == State.WAITING and state.wanted):
            case.fail(state, reason)
    for name, provider in providers.with_queues().items():
        if name not in case.states and not case.item and provider.read(case.saga.query):
            case.fail(case.state(name), reason)
    docket.advance([case])


def _strip(dated: QuerySet[Item]) -> bool:
    with writing():
        items = list(dated.select_for_update()[:PAGE])
        for item in items:
            item.describe(Music(item.music.kind, item.music.title, item.music.artists))
            item.described_by = ""
        db.upsert(items)
    return bool(items)
