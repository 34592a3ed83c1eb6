"""Tells a station's own servers of each song and its links, signed as Standard Webhooks.

A delivery is stored in the transaction that stores its play. The broker's message only wakes the actor, and a
sweep wakes it again for any delivery that is overdue.
"""

import asyncio
import hmac
import time
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import partial
from hashlib import blake2b

import orjson
import redis
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from bridgebeats import db
from bridgebeats.radio.events import WEBHOOK_QUEUE
from bridgebeats.radio.models import Play, Webhook, WebhookDelivery
from bridgebeats.radio.responses import Links, iso_time
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.http import Connector, ProbeConnection
from bridgebeats.radio.streams.results import ProbeFailed
from bridgebeats.runtime.periodic import wake

Status = WebhookDelivery.Status

SONG, LINKS = "play.started", "play.links"
TIMEOUT = 10  # seconds
RETRY_SECONDS = (5, 30, 300, 1800, 7200)
CLAIM = timedelta(seconds=3 * TIMEOUT)
"""If its worker dies, a delivery is due again after this long."""
KEPT = timedelta(days=3)
GONE = 410
MOST_PER_SWEEP = 1000


def announce(plays: Collection[Play]) -> None:
    """Call it in the transaction that stores these plays. One that was announced before is left alone."""
    hooks = [
        hook for hook in db.select(Webhook, "station_id", {play.station_id for play in plays}) if hook.enabled
    ]
    new = {
        delivery.id: delivery
        for hook in hooks
        for play in plays
        if play.station_id == hook.station_id
        for delivery in (_delivery(hook, play, SONG), _delivery(hook, play, LINKS))
    }
    for known in db.select(WebhookDelivery, "id", new):
        del new[known.id]
    if new:
        WebhookDelivery.objects.bulk_create(new.values(), ignore_conflicts=True)
        transaction.on_commit(partial(_wake, [id for id, delivery in new.items() if delivery.due_at]))


def add_links(links_by_song: Mapping[str, Links]) -> None:
    """Sends the deliveries that waited for these songs' lookups to end."""
    if not links_by_song:
        return
    waiting = list(WebhookDelivery.objects.filter(song__in=links_by_song, status=Status.AWAITING_LINKS))
    for delivery in waiting:
        with db.writing():
            WebhookDelivery.objects.filter(id=delivery.id, status=Status.AWAITING_LINKS).update(
                data=delivery.data | links_by_song[delivery.song_id],
                status=Status.PENDING,
                due_at=timezone.now(),
            )
    _wake(delivery.id for delivery in waiting)


def deliver(id: str) -> None:
    """One attempt, if the delivery is due and no other worker has claimed it."""
    now, row = timezone.now(), WebhookDelivery.objects.filter(id=id)
    with db.writing():
        if not row.filter(due_at__lte=now + timedelta(seconds=1)).update(due_at=now + CLAIM):
            return
        delivery = row.select_related("webhook").get()
    db.release_connection()
    status, answer = _post(delivery) if delivery.webhook.enabled else (GONE, "The webhook is disabled.")
    delay = None
    if 200 <= status < 300:
        outcome = Status.DELIVERED
    elif status == GONE or delivery.attempts >= len(RETRY_SECONDS):
        outcome = Status.FAILED
    else:
        outcome, delay = Status.PENDING, RETRY_SECONDS[delivery.attempts]
    due_at = None if delay is None else timezone.now() + timedelta(seconds=delay)
    with db.writing():
        row.update(status=outcome, attempts=delivery.attempts + 1, answer=answer, due_at=due_at)
        if status == GONE:
            Webhook.objects.filter(id=delivery.webhook_id).update(enabled=False)
    if delay is not None:
        _wake([id], delay)


def sweep() -> None:
    overdue = WebhookDelivery.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
    _wake(overdue.values_list("id", flat=True)[:MOST_PER_SWEEP])


def forget_old() -> None:
    db.delete_in_pages(WebhookDelivery.objects.filter(created_at__lt=timezone.now() - KEPT))


def signed_headers(secret: str, id: str, timestamp: int, body: bytes) -> dict[str, str]:
    digest = hmac.digest(
        b64decode(secret.removeprefix("whsec_")), f"{id}.{timestamp}.".encode() + body, "sha256"
    )
    signature = f"v1,{b64encode(digest).decode()}"
    return {"webhook-id": id, "webhook-timestamp": str(timestamp), "webhook-signature": signature}


def _delivery(hook: Webhook, play: Play, event: str) -> WebhookDelivery:
    name, now = f"{hook.id} {play.id} {play.song_id} {event}", timezone.now()
    return WebhookDelivery(
        id=f"msg_{blake2b(name.encode(), digest_size=12).hexdigest()}",
        webhook=hook,
        event=event,
        song_id=play.song_id,
        created_at=now,
        status=Status.PENDING if event == SONG else Status.AWAITING_LINKS,
        due_at=now if event == SONG else None,
        data={
            "radio_id": str(play.station_id),
            "play_id": str(play.id),
            "artist": play.artist,
            "title": play.title,
            "started_at": iso_time(play.started_at),
        },
    )


def _wake(ids: Iterable[str], delay: float = 0) -> None:
    with suppress(redis.RedisError):  # the sweep finds them
        for id in ids:
            wake("deliver_webhook", id, queue=WEBHOOK_QUEUE, delay=delay)


def _post(delivery: WebhookDelivery) -> tuple[int, str]:
    """The status, or 0 if there was none, and the answer in words."""
    body = orjson.dumps(
        {"type": delivery.event, "timestamp": iso_time(delivery.created_at), "data": delivery.data}
    )
    headers = signed_headers(delivery.webhook.secret, delivery.id, int(time.time()), body)

    async def post() -> int:
        connection = ProbeConnection(Connector(settings.ALLOWED_NETWORKS))
        try:
            async with asyncio.timeout(TIMEOUT):
                address = Address.parse(delivery.webhook.url)
                return await connection.post(address, {**headers, "Content-Type": "application/json"}, body)
        finally:
            connection.close()

    try:
        status = asyncio.run(post())
    except TimeoutError:
        return 0, f"No answer in {TIMEOUT} s."
    except ProbeFailed as error:
        return 0, str(error)
    return status, f"HTTP {status}"
