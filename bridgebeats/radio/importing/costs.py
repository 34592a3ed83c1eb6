"""Roughly what watching a number of stations costs."""

from typing import NamedTuple

STREAM_PROBE_BYTES = 70_000
"""The usual opening burst of 64 KiB, and a little more."""
PAGE_PROBE_BYTES = 2_000
"""A station's share of a status page, and of the comparisons with its stream."""
PLAY_BYTES = 300
"""`benchmarks.disk` finds 230 on SQLite and 270 on PostgreSQL. The rest is a play's share of the songs."""
SECONDS_PER_SONG = 210
_DAY = 24 * 3600


class Costs(NamedTuple):
    traffic_per_day: int
    traffic_per_day_with_status_pages: int
    disk_per_day: int
    disk_at_most: int


def estimate(stations: int, interval: float, days_kept: float, plays_kept: int) -> Costs:
    probes = stations * _DAY / interval
    plays = stations * _DAY / max(interval, SECONDS_PER_SONG)
    return Costs(
        round(probes * STREAM_PROBE_BYTES),
        round(probes * PAGE_PROBE_BYTES),
        round(min(plays, plays_kept) * PLAY_BYTES),
        round(min(plays * days_kept, plays_kept) * PLAY_BYTES),
    )
