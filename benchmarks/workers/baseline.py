"""Two simpler designs on stock Dramatiq, with the product's own clients, matcher and tables.

Both make one call per link to every other service. With a batch size of 1 that goes for Spotify too.
"""

import os
import sys
import time
from collections import defaultdict
from threading import Lock

import django
import dramatiq
import redis
from dramatiq.brokers.redis import RedisBroker

django.setup()
dramatiq.set_broker(RedisBroker(url=os.environ["REDIS_URL"]))

from django.db import transaction  # noqa: E402
from django.utils import timezone  # noqa: E402

from bridgebeats.lookups.models import Item, Listing, music_from_json, to_json  # noqa: E402
from bridgebeats.music.matching import choose  # noqa: E402
from bridgebeats.music.models import Music  # noqa: E402
from bridgebeats.runtime.providers import enabled  # noqa: E402

INTERVAL = 1 / float(os.environ["SPOTIFY_REQUESTS_PER_SECOND"])
OTHERS = [name for name in enabled() if name != "spotify"]
progress = redis.Redis.from_url(os.environ["REDIS_URL"])
next_call: dict[str, float] = defaultdict(float)
pacing = Lock()


def call(provider: str, operation: str, values: list[str]) -> dict[str, list[Music]]:
    with pacing:
        turn = max(next_call[provider], time.monotonic())
        next_call[provider] = turn + INTERVAL
    if (wait := turn - time.monotonic()) > 0:
        time.sleep(wait)
    return enabled()[provider].fetch(operation, values, "US")


def listing(item_id: str, provider: str, hit: Music | None) -> Listing:
    found = {"ref": hit.link.id, "url": hit.link.url} if hit else {}
    return Listing(f"{item_id}:{provider}", item_id, provider, "US", checked_at=timezone.now(), **found)


@dramatiq.actor(queue_name="spotify")
def read_spotify(ids: list[str]) -> None:
    tracks = [hits[0] for hits in call("spotify", "track-id", ids).values()]
    items = [
        Item(description=to_json(track), code=track.code, refreshed_at=timezone.now()) for track in tracks
    ]
    with transaction.atomic():
        Item.objects.bulk_create(items)
        Listing.objects.bulk_create(listing(i.id, "spotify", t) for i, t in zip(items, tracks, strict=True))
    for item in items:
        for provider in OTHERS:
            find.send(provider, item.id, item.description)


@dramatiq.actor(queue_name="others")
def find(provider: str, item_id: str, description: dict[str, object]) -> None:
    track = music_from_json(description)
    hit = choose(track, call(provider, "isrc", [track.code])[track.code]).match
    listing(item_id, provider, hit).save(force_insert=True)
    progress.incr("stored")


if __name__ == "__main__":
    ids, size = sys.stdin.read().split(), int(sys.argv[1])
    progress.set("started", time.time())
    for start in range(0, len(ids), size):
        read_spotify.send(ids[start : start + size])
