"""A run queues its artists in an admission queue and hands them to Spotify's queue one batch at a time."""

from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from dramatiq import Message

from bridgebeats.db import writing
from bridgebeats.genres import artists
from bridgebeats.genres.artists import OPERATION, PROVIDER
from bridgebeats.genres.models import Run
from bridgebeats.lookups.admission import AdmissionQueue
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.callers import Caller
from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.inspection import StreamState, inspect_streams
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers
from bridgebeats.runtime.periodic import wake

CALLER = Caller("genres")
RUN_EVERY = timedelta(days=7)
BETWEEN_BATCHES = 0.1  # seconds
AFTER_ERROR = 60


def run_now() -> None:
    """Have a worker start a full run, however recent the last one."""
    wake("refresh_genres", True)


def check_soon() -> None:
    wake("refresh_genres", delay=BETWEEN_BATCHES)


def check(*, force: bool = False) -> None:
    """Start a run if one is due, and move along the one that is under way."""
    run, now = Run.objects.first(), timezone.now()
    if force or run is None or now - run.started_at >= RUN_EVERY:
        artists.forget_old()
        run = _queue_artists(started_at=now)
    elif run.finished_at:
        return
    elif run.epoch != get_broker().epoch():
        run = _queue_artists(run.started_at)
    if not _feed() and run.epoch == get_broker().epoch():
        with writing():
            Run.objects.filter(started_at=run.started_at).update(finished_at=timezone.now())


def _waiting() -> AdmissionQueue:
    return AdmissionQueue(f"{PROVIDER}:artists", prefix="genres")


def _queue_artists(started_at: datetime) -> Run:
    """The run is stored last, so after a crash it simply starts again."""
    run = Run(pk=1, started_at=started_at, epoch=get_broker().epoch())
    due = artists.due(started_at) if PROVIDER in providers.catalogues() else {}
    _waiting().replace({id: -cached_at for id, cached_at in due.items()})  # the stalest weigh most
    with writing():
        run.save()
    return run


def _feed() -> bool:
    """Hand over the next batch unless one is still waiting. False once nothing is left anywhere."""
    broker = get_broker()
    store = broker.store(PROVIDER)
    if not any(state.waiting for state in _streams()):
        size = broker.policy.limits(PROVIDER).batch_sizes.get(OPERATION, 1)
        _waiting().admit(size, _submit)
    busy = [state.stream for state in _streams() if state.waiting or state.running]
    store.flush(busy)  # no more artists will come to fill the last batch
    return bool(busy or len(_waiting()) or broker.client.exists(store.key("delayed")))


def _streams() -> list[StreamState]:
    return [
        state
        for state in inspect_streams(get_broker().store(PROVIDER))
        if state.stream.operation == OPERATION
    ]


def _submit(artist_ids: list[str]) -> int:
    get_broker().submit(map(_work, artist_ids))
    return len(artist_ids)


def _work(artist_id: str) -> Work:
    message: Message[Any] = Message(PROVIDER, "fetch_genres", (artist_id,), {}, {})
    return Work(message, Lane.BULK, OPERATION, value=artist_id, caller=CALLER, once=True)
