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

from bridgebeats.lookups.models import Listing, Page  # noqa: E402
from bridgebeats.lookups.stored import music_from_json, music_to_json  # noqa: E402
from bridgebeats.music.matching import choose  # noqa: E402
from bridgebeats.music.models import Music  # noqa: E402
from bridgebeats.runtime.providers import music_services  # noqa: E402

INTERVAL = 1 / float(os.environ["SPOTIFY_REQUESTS_PER_SECOND"])
OTHERS = [name for name in music_services() if name != "spotify"]
progress = redis.Redis.from_url(os.environ["REDIS_URL"])
next_call: dict[str, float] = defaultdict(float)
pacing = Lock()


def call(provider: str, operation: str, values: list[str]) -> dict[str, list[Music]]:
    with pacing:
        turn = max(next_call[provider], time.monotonic())
        next_call[provider] = turn + INTERVAL
    if (wait := turn - time.monotonic()) > 0:
        time.sleep(wait)
    return music_services()[provider].fetch(operation, values, "US")


def listing(page_id: str, provider: str, hit: Music | None) -> Listing:
    found = {"ref": hit.link.id, "url": hit.link.url} if hit else {}
    return Listing(f"{page_id}:{provider}", page_id, provider, "US", checked_at=timezone.now(), **found)


@dramatiq.actor(queue_name="spotify")
def read_spotify(ids: list[str]) -> None:
    tracks = [hits[0] for hits in call("spotify", "track-id", ids).values()]
    pages = [
        Page(description=music_to_json(track), code=track.code, refreshed_at=timezone.now())
        for track in tracks
    ]
    with transaction.atomic():
        Page.objects.bulk_create(pages)
        Listing.objects.bulk_create(listing(p.id, "spotify", t) for p, t in zip(pages, tracks, strict=True))
    for page in pages:
        for provider in OTHERS:
            find.send(provider, page.id, page.description)


@dramatiq.actor(queue_name="others")
def find(provider: str, page_id: str, description: dict[str, object]) -> None:
    track = music_from_json(description)
    hit = choose(track, call(provider, "isrc", [track.code])[track.code]).match
    listing(page_id, provider, hit).save(force_insert=True)
    progress.incr("stored")


if __name__ == "__main__":
    ids, size = sys.stdin.read().split(), int(sys.argv[1])
    progress.set("started", time.time())
    for start in range(0, len(ids), size):
        read_spotify.send(ids[start : start + size])
