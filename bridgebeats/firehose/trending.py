"""The most shared music."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.conf import settings
from django.db.models import Sum
from typing_extensions import TypedDict

from bridgebeats import lookups
from bridgebeats.firehose.models import DailyShares
from bridgebeats.firehose.shares import today
from bridgebeats.lookups import LinkResult

USUAL_DAYS = 7
USUALLY_LISTED = 50
MOST_LISTED = 100
CONTENDERS = 200  # from each day


@dataclass(frozen=True, slots=True)
class Trend:
    page_id: str
    shares: int
    by_day: dict[date, int]
    """Every day of the period, in order."""


class ChartEntry(TypedDict):
    rank: int
    shares: int
    shares_by_day: dict[str, int]
    item_id: str
    kind: str
    title: str
    artists: list[str]
    album: str | None
    isrc: str | None
    upc: str | None
    artwork_url: str | None
    genres: list[str]
    page_url: str
    links: dict[str, LinkResult]


def most_shared(days: int, limit: int) -> list[Trend]:
    """Over so many days in UTC, of which today is the last.

    Only what led on some day is ranked, so the work does not grow with the number of shares. Its counts
    are those of every day.
    """
    period = [today() - timedelta(back) for back in reversed(range(days))]
    counts = DailyShares.objects.using(settings.READ_DATABASE)
    leaders = counts.order_by("-shares", "page_id").values_list("page_id", flat=True)
    contenders = {page_id for day in period for page_id in leaders.filter(day=day)[:CONTENDERS]}
    in_period = counts.filter(day__gte=period[0])
    totals = in_period.filter(page__in=contenders).values_list("page_id").annotate(total=Sum("shares"))
    trends = {
        page_id: Trend(page_id, total, dict.fromkeys(period, 0))
        for page_id, total in totals.order_by("-total", "page_id")[:limit]
    }
    for page_id, day, shares in in_period.filter(page__in=trends).values_list("page_id", "day", "shares"):
        trends[page_id].by_day[day] = shares
    return list(trends.values())


def chart(days: int, limit: int, base_url: str) -> list[ChartEntry]:
    trends = most_shared(days, limit)
    pages = lookups.view_pages((trend.page_id for trend in trends), settings.COUNTRY, settings.READ_DATABASE)
    return [_entry(rank, trend, pages[trend.page_id], base_url) for rank, trend in enumerate(trends, 1)]


def _entry(rank: int, trend: Trend, page: lookups.PageView, base_url: str) -> ChartEntry:
    music = page.music
    return {
        "rank": rank,
        "shares": trend.shares,
        "shares_by_day": {day.isoformat(): shares for day, shares in trend.by_day.items()},
        "item_id": page.id,
        "kind": music.kind,
        "title": music.title,
        "artists": list(music.artists),
        "album": music.album,
        "isrc": music.code if music.kind == "track" else None,
        "upc": music.code if music.kind == "album" else None,
        "artwork_url": music.artwork_url,
        "genres": list(music.genres),
        "page_url": base_url + page.path,
        "links": page.links,
    }
