"""Stores shares together with the cursor, and counts each post once for each page that it links to."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from hashlib import blake2b
from typing import NamedTuple

from django.conf import settings
from django.db import connection
from django.utils import timezone

from bridgebeats import db, lookups
from bridgebeats.db import delete_in_pages, writing
from bridgebeats.firehose.buffer import Share
from bridgebeats.firehose.events import MICROSECONDS
from bridgebeats.firehose.models import CountedShare, Cursor, DailyShares, SharedLink, UncountedShare
from bridgebeats.lookups.models import Saga, ref_of
from bridgebeats.music.links import read_link

OPEN_DAYS = 7  # a share can be counted for this long; a replay reaches back a day and a half
KEPT_DAYS = 30  # daily counts are kept for this long
PAGE = 500  # shares or links in one transaction


class ShareRow(NamedTuple):
    """A share as it is stored: `post` is a keyed hash of its address."""

    url: str
    post: int
    day: date


def today() -> date:
    return timezone.now().date()


def saved_cursor() -> int | None:
    return Cursor.objects.values_list("time_us", flat=True).first()


def record(shares: Sequence[Share], cursor: int | None) -> None:
    """Safe to repeat. The cursor is stored last."""
    now, secret = today(), blake2b(settings.SECRET_KEY.encode(), person=b"firehose").digest()
    rows = [
        ShareRow(link, _digest(address, secret), min(day, now))
        for address, time_us, link in shares
        if (now - (day := datetime.fromtimestamp(time_us / MICROSECONDS, UTC).date())).days < OPEN_DAYS
    ]
    for start in range(0, len(rows), PAGE):
        with _exclusive_transaction():
            _store(rows[start : start + PAGE])
    with writing():
        Cursor(1, cursor).save()


def count_resolved() -> None:
    """Count the shares of the links whose lookups have found out what they are."""
    looked_up = dict(SharedLink.objects.exclude(saga_id="").values_list("url", "saga_id"))
    for start in range(0, len(looked_up), PAGE):
        some = list(looked_up.items())[start : start + PAGE]
        sagas = Saga.objects.filter(id__in=[saga_id for _, saga_id in some])
        pages = dict(sagas.exclude(status=Saga.Status.OPEN, page=None).values_list("id", "page_id"))
        unfinished = set(sagas.values_list("id", flat=True)) - pages.keys()
        if settled := {url: pages.get(saga_id) for url, saga_id in some if saga_id not in unfinished}:
            with _exclusive_transaction():
                SharedLink.objects.filter(url__in=settled).update(saga_id="")
                _bind({url: page_id for url, page_id in settled.items() if page_id})


def forget_old() -> None:
    closed = today() - timedelta(OPEN_DAYS)
    delete_in_pages(UncountedShare.objects.filter(day__lte=closed))
    delete_in_pages(CountedShare.objects.filter(day__lte=closed))
    delete_in_pages(SharedLink.objects.filter(shared_on__lte=closed))
    delete_in_pages(DailyShares.objects.filter(day__lte=today() - timedelta(KEPT_DAYS)))


@contextmanager
def _exclusive_transaction() -> Iterator[None]:
    """Locks the cursor's row, so that a second process counts nothing twice."""
    with writing():
        Cursor.objects.select_for_update().get_or_create(pk=1)
        yield


def _store(shares: Sequence[ShareRow]) -> None:
    urls, now = {share.url for share in shares}, today()
    _write(
        f"INSERT INTO {SharedLink._meta.db_table} (url, shared_on, saga_id) VALUES (%s, %s, '')"
        " ON CONFLICT (url) DO UPDATE SET shared_on = excluded.shared_on",
        [(url, now) for url in urls],
    )
    pages = dict(SharedLink.objects.filter(url__in=urls).exclude(page=None).values_list("url", "page_id"))
    _count([share for share in shares if share.url in pages], pages)
    _write(
        f"INSERT INTO {UncountedShare._meta.db_table} (url, post, day) VALUES (%s, %s, %s)"
        " ON CONFLICT DO NOTHING",
        [share for share in shares if share.url not in pages],
    )
    _bind(_known_pages(urls - pages.keys()))


def _known_pages(urls: Collection[str]) -> dict[str, str]:
    """The pages that are known already, whose shares need not wait for a provider."""
    refs = {url: ref_of(link.provider, link.kind, link.id) for url in urls if (link := read_link(url))}
    pages = lookups.pages_linking_to(set(refs.values()))
    return {url: pages[ref] for url, ref in refs.items() if ref in pages}


def _bind(pages: Mapping[str, str]) -> None:
    """Note each link's page, and count the shares that waited for it."""
    if not pages:
        return
    _write(
        f"UPDATE {SharedLink._meta.db_table} SET page_id = %s WHERE url = %s",
        [(page_id, url) for url, page_id in pages.items()],
    )
    waiting = UncountedShare.objects.filter(url__in=pages)
    _count([ShareRow(*row) for row in waiting.values_list("url", "post", "day")], pages)
    waiting.delete()


def _count(shares: Iterable[ShareRow], pages: Mapping[str, str]) -> None:
    new = {_digest(f"{post} {pages[url]}"): (pages[url], day) for url, post, day in shares}
    for counted in db.select(CountedShare, "id", new):
        del new[counted.id]
    _write(
        f"INSERT INTO {CountedShare._meta.db_table} (id, day) VALUES (%s, %s)",
        [(id, day) for id, (_, day) in new.items()],
    )
    _write(
        f"INSERT INTO {DailyShares._meta.db_table} AS old (page_id, day, shares) VALUES (%s, %s, %s)"
        " ON CONFLICT (page_id, day) DO UPDATE SET shares = old.shares + excluded.shares",
        [(page_id, day, shares) for (page_id, day), shares in Counter(new.values()).items()],
    )


def _write(statement: str, values: Sequence[Sequence[str | int | date]]) -> None:
    if values:
        with connection.cursor() as cursor:
            cursor.executemany(statement, values)


def _digest(text: str, key: bytes = b"") -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8, key=key).digest(), signed=True)
