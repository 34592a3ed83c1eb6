"""Finding sagas. Whatever no index serves is looked for only among the newest."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db import connection
from django.db.models import Q, QuerySet

from bridgebeats.lookups.models import Item, Listing, Saga
from bridgebeats.lookups.requests import query_key
from bridgebeats.lookups.title_key import TitleKey
from bridgebeats.music.countries import COUNTRIES
from bridgebeats.music.inputs import identify
from bridgebeats.music.matching import name_key
from bridgebeats.music.models import Music, Query

NEWEST = 20_000
MOST_MATCHES = 500
MOST_WORDS = 8

_ASKED_BY = {"track": "link", "album": "link", "short_link": "short link", "isrc": "ISRC", "upc": "barcode"}


@dataclass(frozen=True, slots=True)
class Search:
    sagas: QuerySet[Saga]
    scope: str
    """What was searched, in words."""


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
    query = identify(text)
    ids = [*_ids(Saga.objects.filter(_asked_as(query))), *_ids(_about(_items(query, text)))]
    scope = f"Searched all lookups for this {_ASKED_BY.get(query.kind, 'whole title or id')}"
    if query.kind not in _ASKED_BY:
        newest, which = _newest()
        words = [Q(title__icontains=word) | Q(title="", key__icontains=word) for word in _words(text)]
        ids += [text, *_ids(newest.filter(filters, *words))] if words else []
        scope += f", and {which} for these words"
    if len(ids) > MOST_MATCHES:
        scope += f". Each search stops at {MOST_MATCHES} matches"
    return Search(Saga.objects.filter(filters, id__in=ids).order_by("-opened_at", "-id"), f"{scope}.")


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


def _words(text: str) -> list[str]:
    return [word for word in text.split() if word != "-"][:MOST_WORDS]


def _ids(sagas: QuerySet[Saga]) -> list[str]:
    return list(sagas.values_list("id", flat=True)[:MOST_MATCHES])


def _asked_as(query: Query) -> Q:
    """This finds even the sagas whose music was never identified."""
    if query.reason:
        return Q(pk__in=[])
    key = query_key(query)
    variants = [_starts_with(f"{settings.COUNTRY}:{key}{mark}") for mark in "@#"]
    return Q(key__in=[f"{country}:{key}" for country in COUNTRIES]) | variants[0] | variants[1]


def _starts_with(prefix: str) -> Q:
    """SQLite's index serves only a range, and PostgreSQL's collations spoil ranges."""
    if connection.vendor == "sqlite":
        return Q(key__range=(prefix, f"{prefix}\U0010ffff"))
    return Q(key__startswith=prefix)


def _items(query: Query, text: str) -> list[str]:
    if query.kind in ("track", "album"):
        return list(
            Listing.objects.filter(ref=query_key(query)).values_list("item_id", flat=True)[:MOST_MATCHES]
        )
    if query.kind in ("isrc", "upc"):
        return _item_ids(Q(code=query.id))
    found = Q(pk=text) | _named(text)
    return _item_ids(found | _named(query.title or "", query.artist or "") if query.kind == "text" else found)


def _named(title: str, artist: str = "") -> Q:
    """Any version of this title, however it is spelt and punctuated."""
    if not (key := name_key(Music(title=title, artists=(artist,) if artist else ()))):
        return Q(pk__in=[])
    _, artist_key, title_key, _ = key.split("|", 3)
    return Q(title_key=title_key, name_key__contains=f"|{artist_key}")


def _item_ids(which: Q) -> list[str]:
    items = Item.objects.alias(title_key=TitleKey("name_key")).filter(which)
    return list(items.values_list("id", flat=True)[:MOST_MATCHES])


def _about(item_ids: list[str]) -> QuerySet[Saga]:
    return Saga.objects.filter(item_id__in=item_ids)
