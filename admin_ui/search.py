"""Finding sagas and share pages. Whatever no index serves is looked for only among the newest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.db import connection
from django.db.models import Q, QuerySet

from bridgebeats.lookups.models import Listing, Page, Saga, TitleKey
from bridgebeats.lookups.requests import key_prefix, query_key
from bridgebeats.music.inputs import identify
from bridgebeats.music.matching import name_key
from bridgebeats.music.matching.normalising import fold
from bridgebeats.music.models import Music, Query

NEWEST = 20_000
MOST_MATCHES = 500
MOST_WORDS = 8
MOST_PAGES = 20

_SHARE_PAGE = re.compile(r"\S*/m/(\w+)\S*")
_ASKED_BY = {"track": "link", "album": "link", "short_link": "short link", "isrc": "ISRC", "upc": "barcode"}


@dataclass(frozen=True, slots=True)
class Search:
    sagas: QuerySet[Saga]
    scope: str
    """What was searched, in words."""
    pages: Sequence[Page] = ()


def search(text: str, status: str, lane: str) -> Search:
    if not (text or lane):
        if not status:
            return Search(Saga.objects.order_by("-opened_at", "-id"), "")
        return Search(Saga.objects.filter(status=status).order_by("-due_at", "-id"), "")
    # `iexact` keeps the database from choosing the index on status, which may list a million rows.
    filters = (Q(status__iexact=status) if status else Q()) & (Q(lane=lane) if lane else Q())
    if not text:
        newest, which = _newest()
        return Search(newest.filter(filters), f"Filtered {which}.")
    if address := _SHARE_PAGE.fullmatch(text):
        text = address[1]
    query = identify(text)
    page_ids = _pages(query, text)
    ids = [*_ids(Saga.objects.filter(_asked_as(query))), *_ids(Saga.objects.filter(page__in=page_ids))]
    if query.kind in _ASKED_BY:
        scope = f"Searched all lookups for this {_ASKED_BY[query.kind]}"
    elif address:
        ids, scope = [*ids, text], "Searched for this share page"
    else:
        newest, which = _newest()
        ids += [text, *_holding(fold(text)[:MOST_WORDS], newest.filter(filters))]
        scope = f"Searched {which} for these words, and all for this whole title or id"
    if len(ids) > MOST_MATCHES:
        scope += f". Each search stops at {MOST_MATCHES} matches"
    sagas = Saga.objects.filter(filters, id__in=ids).order_by("-opened_at", "-id")
    return Search(sagas, f"{scope}.", list(Page.objects.filter(id__in=page_ids).order_by("id")[:MOST_PAGES]))


def _newest() -> tuple[QuerySet[Saga], str]:
    sagas = Saga.objects.order_by("-opened_at", "-id")
    times: list[datetime] = list(
        Saga.objects.order_by("-opened_at").values_list("opened_at", flat=True)[NEWEST : NEWEST + 1]
    )
    if not times:
        return sagas, "all lookups"
    return sagas.filter(
        opened_at__gte=times[0]
    ), f"the newest {NEWEST:,} (since {times[0]:%Y-%m-%d %H:%M} UTC)"


def _holding(words: Sequence[str], sagas: QuerySet[Saga]) -> list[str]:
    """Those whose title, or failing that whose query, has all the words. SQL cannot ignore accents."""
    if not words:
        return []
    rows = sagas.values_list("id", "title", "key").iterator()
    folded = ((id, " ".join(fold(title or key.rpartition("#")[0]))) for id, title, key in rows)
    return list(islice((id for id, text in folded if all(word in text for word in words)), MOST_MATCHES))


def _ids(sagas: QuerySet[Saga]) -> list[str]:
    return list(sagas.values_list("id", flat=True)[:MOST_MATCHES])


def _asked_as(query: Query) -> Q:
    """This finds even the sagas whose music was never identified."""
    if query.reason:
        return Q(pk__in=[])
    prefix = key_prefix(query_key(query))
    # SQLite's index serves only a range, and PostgreSQL's collations spoil ranges.
    if connection.vendor == "sqlite":
        return Q(key__range=(prefix, f"{prefix}\U0010ffff"))
    return Q(key__startswith=prefix)


def _pages(query: Query, text: str) -> list[str]:
    if query.kind in ("track", "album"):
        return list(
            Listing.objects.filter(ref=query_key(query)).values_list("page_id", flat=True)[:MOST_MATCHES]
        )
    if query.kind in ("isrc", "upc"):
        return _page_ids(Q(code=query.id))
    found = Q(pk=text) | _named(text)
    return _page_ids(found | _named(query.title or "", query.artist or "") if query.kind == "text" else found)


def _named(title: str, artist: str = "") -> Q:
    """Any version of this title, however it is spelt and punctuated."""
    if not (key := name_key(Music(title=title, artists=(artist,) if artist else ()))):
        return Q(pk__in=[])
    _, artist_key, title_key, _ = key.split("|", 3)
    return Q(title_key=title_key, name_key__contains=f"|{artist_key}")


def _page_ids(which: Q) -> list[str]:
    pages = Page.objects.alias(title_key=TitleKey("name_key")).filter(which)
    return list(pages.values_list("id", flat=True)[:MOST_MATCHES])
