"""The probes that wait for a writer, and what becomes of those that cannot be written."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
from django.utils import timezone
from dramatiq import Message

from bridgebeats.db import writing
from bridgebeats.lookups.models import DeadLetter
from bridgebeats.music.inputs import tidy
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.store import Stream
from bridgebeats.radio.events import (
    EVENT_FIELD,
    MAX_EVENTS_PER_SHARD,
    QUEUE,
    STREAMS,
    NowPlayingProbed,
    probe_stream,
    shard_of,
)
from bridgebeats.runtime.periodic import wake
from bridgebeats.runtime.redaction import Redactor

LOSSES = "radio:losses"
"""A hash: how many probes were `dropped` for want of room, when the last was, and how many are `dead`."""
MOST_DEAD_LETTERS = 1000
LONGEST_DEAD_LETTER = 20_000  # characters


@dataclass(frozen=True, slots=True)
class ProbeBacklog:
    waiting: int = 0
    oldest_seconds: float = 0
    dropped: int = 0
    dropped_at: float = 0
    dead: int = 0


class BadProbe(NamedTuple):
    entry_id: str
    event: bytes
    reason: str


def add(probe: NowPlayingProbed) -> None:
    stream = probe_stream(shard_of(probe.radio_id))
    event = probe.to_entry()[EVENT_FIELD]
    get_broker().client.xadd(stream, {EVENT_FIELD: event}, maxlen=MAX_EVENTS_PER_SHARD)
    wake_writer()


def wake_writer() -> None:
    wake("write_probes", queue=QUEUE)


def inspect() -> ProbeBacklog:
    with get_broker().client.pipeline(transaction=False) as pipe:
        pipe.time()
        pipe.hmget(LOSSES, ["dropped", "dropped_at", "dead"])
        for stream in STREAMS:
            pipe.xlen(stream)
            pipe.xrange(stream, count=1)
        (now, _), losses, *shards = pipe.execute()
    added = [int(id.partition(b"-")[0]) / 1000 for oldest in shards[1::2] for id, _ in oldest]
    dropped, dropped_at, dead = (int(value or 0) for value in losses)
    return ProbeBacklog(sum(shards[::2]), max(0, now - min(added, default=now)), dropped, dropped_at, dead)


def count_dropped(pipeline: Any, count: int) -> None:
    pipeline.hincrby(LOSSES, "dropped", count)
    pipeline.hset(LOSSES, "dropped_at", int(time.time()))


def keep_as_dead_letters(probes: Sequence[BadProbe]) -> None:
    """Only the newest are kept, since a prober with a wrong clock sends nothing else."""
    hide, now = Redactor(), timezone.now()
    letters = [
        DeadLetter(
            queue=QUEUE,
            entry_id=probe.entry_id,
            stream=str(Stream(QUEUE, Lane.BACKGROUND)),
            payload=orjson.dumps(Message(QUEUE, "replay_probe", (hide(_text_of(probe.event)),), {}, {})),
            reason=tidy(hide(probe.reason))[:500],
            died_at=now,
        )
        for probe in probes
    ]
    kept = DeadLetter.objects.filter(queue=QUEUE)
    with writing():
        DeadLetter.objects.bulk_create(letters, ignore_conflicts=True)
        for too_old in kept.order_by("-id").values_list("id", flat=True)[MOST_DEAD_LETTERS:][:1]:
            kept.filter(id__lte=too_old).delete()


def _text_of(event: bytes) -> str:
    return event.decode(errors="backslashreplace")[:LONGEST_DEAD_LETTER]
