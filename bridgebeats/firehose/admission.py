"""Decides which shared links are looked up, and on which providers.

A link waits in the queue of the provider that reads it, most shared first, until that provider has room.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import islice

from django.conf import settings
from django.db.models import Count

from bridgebeats.db import writing
from bridgebeats.firehose.models import SharedLink, UncountedShare
from bridgebeats.firehose.shares import PAGE, today
from bridgebeats.firehose.trending import most_shared
from bridgebeats.lookups import Caller, LookupRequest
from bridgebeats.lookups.admission import AdmissionQueue, room, start_discovered
from bridgebeats.music.links import read_link
from bridgebeats.music.models import Query
from bridgebeats.providers.base import Provider
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers, tunables

CALLER = Caller("firehose")
GROUP = 100  # lookups started in one transaction
SPARE_WINDOW = 200  # lookups in a reader's queue beyond what its batches hold
MOST_BEHIND = 10_000  # a provider with more waiting is left out of new lookups
TRENDING_PAGES = 50
TRENDING_DAYS = 2


def queue_of(provider: str) -> AdmissionQueue:
    return AdmissionQueue(f"firehose:{provider}")


def reader_of(link: Query) -> Provider | None:
    """The link's own provider, or else a bridge. A short link leads to a track or album of its provider."""
    enabled = providers.for_feeds()
    if own := enabled.get(link.provider or ""):
        return own
    target = Query("track", link.provider, link.id, link.url) if link.kind == "short_link" else link
    return next((provider for provider in enabled.values() if provider.read(target)), None)


def enqueue(shares: Mapping[str, int]) -> None:
    """Add so many shares to each link's weight in its queue. A link is looked up at most once a day."""
    urls = iter(shares)
    while page := list(islice(urls, PAGE)):
        due = SharedLink.objects.filter(url__in=page, saga_id="").exclude(asked_on=today())
        readers = {url: reader_of(read_link(url)) for url in due.values_list("url", flat=True)}
        trending = _trending_among([url for url, reader in readers.items() if reader and reader.slow])
        by_reader: dict[str, dict[str, int]] = defaultdict(dict)
        for url, reader in readers.items():
            if reader and (url in trending or not reader.slow):
                by_reader[reader.name][url] = shares[url]
        for name, weights in by_reader.items():
            queue_of(name).add(weights, [name])


def rebuild_queues(shares: Mapping[str, int]) -> None:
    """Refill the queues from these shares and all uncounted ones, for when Redis may have lost them."""
    never_looked_up = SharedLink.objects.filter(asked_on=None).values("url")
    waiting = UncountedShare.objects.filter(url__in=never_looked_up).values_list("url").annotate(Count("id"))
    for name in providers.music_services():
        queue_of(name).replace({})
    enqueue({**shares, **dict(waiting)})


def start_lookups() -> int:
    """Start as many lookups as there is room for, on the fast providers. Returns how many."""
    started = 0
    for reader in providers.for_feeds().values():
        queue = queue_of(reader.name)
        if not len(queue):
            continue
        # Twice what its batches hold, so that each can fill while the others linger.
        window = 2 * sum(reader.batch_sizes.values()) + SPARE_WINDOW
        most = min(GROUP, room(reader.name, window, CALLER))
        started += queue.admit(most, lambda urls: _look_up(urls, _rooms(slow=False)))
    return started


def start_trending_lookups() -> int:
    """Add the slow providers for the most shared pages, once a day. Returns for how many."""
    least = tunables.TRENDING_SHARES.value
    pages = [trend.page_id for trend in most_shared(TRENDING_DAYS, TRENDING_PAGES) if trend.shares >= least]
    links = SharedLink.objects.filter(page__in=pages)
    links = links.exclude(page__in=links.filter(trended_on=today()).values("page"))
    urls = dict(links.order_by("url").values_list("page_id", "url"))
    if not urls:
        return 0
    rooms = _rooms(slow=True)
    most = max((left for name, left in rooms.items() if providers.music_services()[name].slow), default=0)
    if chosen := [urls[page_id] for page_id in pages if page_id in urls][:most]:
        _look_up(chosen, rooms)
        with writing():
            SharedLink.objects.filter(url__in=chosen).update(trended_on=today())
    return len(chosen)


def _trending_among(urls: Collection[str]) -> set[str]:
    waiting = UncountedShare.objects.filter(url__in=urls).values("url").annotate(shares=Count("id"))
    return set(waiting.filter(shares__gte=tunables.TRENDING_SHARES.value).values_list("url", flat=True))


def _rooms(*, slow: bool) -> Counter[str]:
    names = (
        name for name, one in providers.for_feeds().items() if not one.source_only and (slow or not one.slow)
    )
    return Counter({name: room(name, MOST_BEHIND, CALLER) for name in names})


def _look_up(urls: Sequence[str], rooms: Counter[str]) -> int:
    """Returns how many. A provider with no room, such as one whose budget is spent, is left out."""
    requests = {}
    for url in urls:
        names = tuple(+rooms)
        rooms.subtract(names)
        requests[url] = LookupRequest(
            read_link(url), names, settings.COUNTRY, Lane.BULK, discovered=True, caller=CALLER
        )
    now = today()
    links = [
        SharedLink(url=url, shared_on=now, asked_on=now, saga_id=saga_id or "")
        for url, saga_id in zip(requests, start_discovered(list(requests.values())), strict=True)
    ]
    with writing():
        SharedLink.objects.bulk_create(
            links, update_conflicts=True, unique_fields=["url"], update_fields=["asked_on", "saga_id"]
        )
    return len(links)
