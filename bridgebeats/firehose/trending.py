"""The most shared music."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.conf import settings
from django.db.models import Sum

from bridgebeats.firehose.ledger import today
from bridgebeats.firehose.models import DailyShares

MOST_LISTED = 100
CONTENDERS = 200  # from each day


@dataclass(frozen=True, slots=True)
class Trend:
    item_id: str
    shares: int
    by_day: dict[date, int]
    """Every day of the period, in order."""


def most_shared(days: int, limit: int) -> list[Trend]:
    """Over so many days in UTC, of which today is the last.

    Only what led on some day is ranked, so the work does not grow with the number of shares. Its counts
    are those of every day.
    """
    period = [today() - timedelta(back) for back in reversed(range(days))]
    counts = DailyShares.objects.using(settings.READ_DATABASE)
    leaders = counts.order_by("-shares", "item_id").values_list("item_id", flat=True)
    contenders = {item_id for day in period for item_id in leaders.filter(day=day)[:CONTENDERS]}
    in_period = counts.filter(day__in=period)
    totals = in_period.filter(item__in=contenders).values_list("item_id").annotate(total=Sum("shares"))
    trends = {
        item_id: Trend(item_id, total, dict.fromkeys(period, 0))
        for item_id, total in totals.order_by("-total", "item_id")[:limit]
    }
    for item_id, day, shares in in_period.filter(item__in=trends).values_list("item_id", "day", "shares"):
        trends[item_id].by_day[day] = shares
    return list(trends.values())
