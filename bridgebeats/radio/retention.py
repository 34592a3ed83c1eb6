"""Keeps plays and songs bounded by age and by number. A play that is deleted is counted first."""

import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from bridgebeats.db import PAGE, delete_in_pages, writing
from bridgebeats.queueing.broker import get_broker
from bridgebeats.radio.events import LISTENERS
from bridgebeats.radio.models import Play, PlayCount, Song, first_id_at, start_of, time_of
from bridgebeats.runtime import tunables

DAILY_COUNTS = timedelta(days=31)
"""Older counts are merged by month."""
SONG_GRACE = timedelta(days=1)  # probes arrive out of order, so a song's `played_at` can trail its last play

_ADD_COUNT = (
    f"INSERT INTO {PlayCount._meta.db_table} AS old (station_id, period, song_id, plays, last_play)"
    " VALUES (%s, %s, %s, %s, %s) ON CONFLICT (station_id, period, song_id) DO UPDATE"
    " SET plays = old.plays + excluded.plays,"
    " last_play = CASE WHEN excluded.last_play > old.last_play THEN excluded.last_play ELSE old.last_play END"
)


def apply_retention() -> None:
    now, most = timezone.now(), tunables.MOST_PLAYS.value
    daily_from = (now - DAILY_COUNTS).date()
    last_in_number = Play.objects.order_by("-id").values_list("id", flat=True)[most - 1 : most]
    oldest_kept = max([first_id_at(now - timedelta(tunables.PLAY_DAYS.value)), *last_in_number])
    _replace_with_counts(Play.objects.filter(id__lt=oldest_kept).order_by("id"), daily_from)
    for period in PlayCount.objects.filter(period__lt=daily_from).values_list("period", flat=True).distinct():
        if period.day > 1:
            _replace_with_counts(PlayCount.objects.filter(period=period), daily_from)

    counted_from = now - timedelta(tunables.PLAY_COUNT_DAYS.value)
    expired = PlayCount.objects.filter(
        period__lte=counted_from.date(), last_play__lt=first_id_at(counted_from)
    )
    delete_in_pages(expired)
    first = Play.objects.order_by("id").values_list("started_at", flat=True).first() or now
    if oldest := PlayCount.objects.order_by("period").values_list("period", flat=True).first():
        first = min(first, datetime.combine(oldest, datetime.min.time(), UTC))
    delete_in_pages(Song.objects.filter(played_at__lt=first - SONG_GRACE))
    get_broker().client.zremrangebyscore(LISTENERS, 0, time.time())


def _replace_with_counts(rows: QuerySet[Any], daily_from: date) -> None:
    """Each page of plays or daily counts is counted and deleted in one transaction, so it counts once."""
    while True:
        with writing():
            if not (page := list(rows.select_for_update()[:PAGE])):
                return
            rows.model.objects.filter(id__in=[row.id for row in page]).delete()
            _add_counts(page, daily_from)


def _add_counts(rows: Iterable[Play | PlayCount], daily_from: date) -> None:
    totals: dict[tuple[int, date, str], tuple[int, int]] = defaultdict(lambda: (0, 0))
    for row in rows:
        plays, last = (1, row.id) if isinstance(row, Play) else (row.plays, row.last_play)
        day = time_of(start_of(last)).date()
        key = row.station_id, day if day >= daily_from else day.replace(day=1), row.song_id
        totals[key] = totals[key][0] + plays, max(totals[key][1], last)
    with connection.cursor() as cursor:
        cursor.executemany(_ADD_COUNT, [(*key, *total) for key, total in sorted(totals.items())])
