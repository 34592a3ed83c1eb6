"""Keeps plays and songs bounded by age and by number."""

import time
from datetime import timedelta

from django.utils import timezone

from bridgebeats.db import delete_in_pages
from bridgebeats.queueing.broker import get_broker
from bridgebeats.radio.events import LISTENERS
from bridgebeats.radio.models import Play, Song, milliseconds, play_id
from bridgebeats.runtime import tunables

SONG_GRACE = timedelta(days=1)  # probes arrive out of order, so a song's `played_at` can trail its last play


def apply_retention() -> None:
    now, most = timezone.now(), tunables.MOST_PLAYS.value
    oldest_kept = play_id(milliseconds(now - timedelta(tunables.PLAY_DAYS.value)))
    last_in_number = Play.objects.order_by("-id").values_list("id", flat=True)[most - 1 : most]
    delete_in_pages(Play.objects.filter(id__lt=max([oldest_kept, *last_in_number])))
    first = Play.objects.order_by("id").values_list("started_at", flat=True).first() or now
    delete_in_pages(Song.objects.filter(played_at__lt=first - SONG_GRACE))
    get_broker().client.zremrangebyscore(LISTENERS, 0, time.time())
