"""Probes made by hand, in place of a prober's."""

import time

from bridgebeats.queueing.broker import get_broker
from bridgebeats.radio import reads
from bridgebeats.radio.events import LISTENERS, NowPlayingProbed, probe_stream, shard_of
from bridgebeats.radio.models import Play, Station
from bridgebeats.radio.writer import write_batch

START = time.time() - 3000
"""When a test's story begins. Late enough that no title has expired."""
SLOW_PROBES = 1500
"""A probe interval at which a probe from `START` is still recent."""

_SILENCES = {
    "ad": {"status": "ok", "kind": "ad"},
    "preroll": {"status": "ok", "kind": "ad", "preroll": True},
    "talk": {"status": "ok", "kind": "other"},
    "blank": {"status": "ok", "kind": "empty"},
    "offline": {"status": "offline", "detail": "connection refused"},
}


def probe(station_id, heard, second=0, **changes):
    """`heard` is `Artist - Title`, a title alone, or one of `_SILENCES`."""
    artist, _, title = heard.rpartition(" - ")
    song = {"status": "ok", "kind": "track", "parsed_artist": artist or "Blur", "parsed_track": title}
    fields = _SILENCES.get(heard, song) | changes
    return NowPlayingProbed(
        radio_id=station_id, stream_url="", raw_icy_title=heard, probed_at=START + second, **fields
    )


def seconds_ago(seconds):
    return time.time() - START - seconds


def send(*probes):
    for one in probes:
        get_broker().client.xadd(probe_stream(shard_of(one.radio_id)), one.to_entry())


def hear(station, heard, second=0, **changes):
    send(probe(station.id, heard, second, **changes))
    write_batch()


def add_station(name="Lantern FM", **fields):
    return Station.objects.create(name=name, **{"url": "http://127.0.0.1:9/live", **fields})


def playing(station):
    return reads.on_air([station.id])[station.id].track


def titles_played():
    return list(Play.objects.order_by("id").values_list("title", flat=True))


def listen_to(station):
    get_broker().client.zadd(LISTENERS, {station.id: time.time() + 600})


def name_of(track):
    return f"{track.artists[0]} - {track.title}"
