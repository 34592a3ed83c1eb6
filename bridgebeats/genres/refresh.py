"""A run queues its artists in a sorted set and hands them to Spotify's queue one batch at a time."""

from datetime import datetime, timedelta
from heapq import nsmallest
from itertools import islice
from typing import Any

from django.utils import timezone
from dramatiq import Message

from bridgebeats.db import writing
from bridgebeats.genres import artists
from bridgebeats.genres.artists import OPERATION, PROVIDER
from bridgebeats.genres.models import Run
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.inspection import StreamState, survey
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers
from bridgebeats.runtime.periodic import wake

QUEUE = f"genres:{PROVIDER}:artists"
RUN_EVERY = timedelta(days=7)
BETWEEN_BATCHES = 0.1  # seconds
AFTER_ERROR = 60
MOST_ARTISTS = 100_000  # in one run; the others are the stalest in the next
PAGE = 1000  # artists in one Redis command


def run_now() -> None:
    """Have a worker start a full run, however recent the last one."""
    wake("refresh_genres", True)


def carry_on_soon() -> None:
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


def _queue_artists(started_at: datetime) -> Run:
    """The run is stored last, so after a crash it simply starts again."""
    broker = get_broker()
    run = Run(pk=1, started_at=started_at, epoch=broker.epoch())
    due = artists.due(started_at) if PROVIDER in providers.music_services() else {}
    stalest = iter(nsmallest(MOST_ARTISTS, due.items(), key=lambda pair: pair[1]))
    with broker.client.pipeline() as pipe:
        pipe.delete(QUEUE)
        while page := dict(islice(stalest, PAGE)):
            pipe.zadd(QUEUE, page)
        pipe.execute()
    with writing():
        run.save()
    return run


def _feed() -> bool:
    """Hand over the next batch unless one is still waiting. False once nothing is left anywhere."""
    broker = get_broker()
    store = broker.store(PROVIDER)
    if not any(state.waiting for state in _streams()):
        size = broker.policy.limits(PROVIDER).batch_sizes.get(OPERATION, 1)
        batch: Any = broker.client.zrange(QUEUE, 0, size - 1)
        if batch:
            broker.submit(_work(id.decode()) for id in batch)
            broker.client.zrem(QUEUE, *batch)
    busy = [state.stream for state in _streams() if state.waiting or state.running]
    store.flush(busy)  # no more artists will come to fill the last batch
    return bool(busy or broker.client.exists(QUEUE, store.key("delayed")))


def _streams() -> list[StreamState]:
    return [state for state in survey(get_broker().store(PROVIDER)) if state.stream.operation == OPERATION]


def _work(artist_id: str) -> Work:
    message: Message[Any] = Message(PROVIDER, "fetch_genres", (artist_id,), {}, {})
    return Work(message, Lane.BULK, OPERATION, value=artist_id, discovered=True, once=True)
