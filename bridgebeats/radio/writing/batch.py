"""The writer's side of Redis: takes probes under a lease on their shards, and settles them."""

import logging
import random
import secrets
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any, NamedTuple

import orjson
from django.utils import timezone
from pydantic import ValidationError
from redis.commands.core import Script

from bridgebeats.queueing.broker import get_broker
from bridgebeats.radio import cache
from bridgebeats.radio.enrichment import inbox
from bridgebeats.radio.events import SHARDS, NowPlayingProbed, probe_stream
from bridgebeats.radio.ids import milliseconds
from bridgebeats.radio.models import NowPlaying
from bridgebeats.radio.shapes import track_of
from bridgebeats.redis import script

BATCH_SIZE = 500
LEASE_SECONDS = 5
CLOCK_SLACK = timedelta(minutes=5)
STREAMS = [probe_stream(shard) for shard in range(SHARDS)]

logger = logging.getLogger(__name__)


class Settled(NamedTuple):
    more_probes: bool
    new_songs: bool


class Batch:
    """The oldest probes of the shards that no other writer holds."""

    def __init__(self) -> None:
        self._token = secrets.token_hex(8)
        streams = random.sample(STREAMS, SHARDS)  # or a long backlog would starve the last shard
        claimed = _script("claim")(streams, [self._token, round(LEASE_SECONDS * 1000), BATCH_SIZE])
        self._entries: dict[str, list[Any]] = {stream.decode(): entries for stream, entries in claimed}

    def __bool__(self) -> bool:
        return bool(self._entries)

    def probes(self) -> Iterator[NowPlayingProbed]:
        latest = timezone.now() + CLOCK_SLACK
        for entries in self._entries.values():
            for _, fields in entries:
                try:
                    probe = NowPlayingProbed.from_entry(dict(zip(fields[::2], fields[1::2], strict=True)))
                except ValidationError:
                    logger.warning("Dropping an entry that is not a probe")
                    continue
                if probe.probed_at <= latest:
                    yield probe
                else:  # it would make every true probe look late
                    logger.warning("Dropping a probe from %s: check the prober's clock", probe.probed_at)

    def settle(self, states: Iterable[NowPlaying]) -> Settled:
        ids = {stream: [id.decode() for id, _ in entries] for stream, entries in self._entries.items()}
        return self._end(ids, [_cached(state) for state in states])

    def give_back(self) -> None:
        self._end({}, [])

    def _end(self, acknowledged: dict[str, list[str]], states: list[dict[str, str]]) -> Settled:
        request = {
            "token": self._token,
            "acknowledged": acknowledged,
            "states": states,
            "cache_seconds": cache.SECONDS,
            "channel": cache.CHANNEL,
            "songs": inbox.STREAM,
            "most_songs": inbox.MOST_NOTES,
        }
        return Settled(
            *map(
                bool,
                _script("settle")(STREAMS, [orjson.dumps(request)]),
            )
        )


def _cached(state: NowPlaying) -> dict[str, str]:
    """Numbers go as text, which Lua does not round."""
    revision, airing = milliseconds(state.changed_at), state.airing
    return {
        "key": cache.key(state.pk),
        "probed": str(milliseconds(state.probed_at)),
        "revision": str(revision),
        "heading": cache.heading(state.pk, "track", revision),
        "track": orjson.dumps(track_of(state)).decode(),
        "song": airing["song"] if airing else "",
        "plays": "1" if airing and airing["started"] == revision else "0",
    }


def _script(name: str) -> Script:
    return script(get_broker().client, "bridgebeats.radio.writing", name)
