"""What has happened on the simulated Bluesky, and how each Jetstream format writes it."""

import asyncio
import time
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import orjson

from bridgebeats.simulator.bluesky_records import CID, POST, Chatter, Record

MOST_KEPT = 300_000  # events
FIRST_SEQ = 25_000_000_001
EPOCH = datetime.fromtimestamp(0, UTC)


class Event(NamedTuple):
    seq: int
    time_us: int
    did: str
    collection: str
    """Empty for a frame that is sent as it is."""
    body: bytes

    def frame(self, version: int) -> bytes:
        if not self.collection:
            return self.body
        did = self.did.encode()
        if version == 1:
            return b'{"did":"%s","time_us":%d,"kind":"commit","commit":%s}' % (did, self.time_us, self.body)
        at = (EPOCH + timedelta(microseconds=self.time_us)).isoformat(timespec="microseconds")[:26].encode()
        return (
            b'{"$type":"message","payload":{"$type":"network.bsky.jetstream.subscribeEvents#commit",'
            b'"seq":%d,"did":"%s","time":"%sZ",%s}' % (self.seq, did, at, self.body[1:])
        )


class Timeline:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.posts: dict[str, tuple[Record, list[str]]] = {}
        """Those that were not invented, with their authors' labels."""
        self.chatter: Chatter | None = None
        self.trickle: asyncio.Task[None] | None = None
        self.next_seq = FIRST_SEQ
        self.changed = asyncio.Event()
        self.hang_ups = 0

    def commit(self, address: str, record: Record, time_us: int | None = None) -> None:
        did, collection, rkey = address.removeprefix("at://").split("/")
        commit = {"rev": rkey, "operation": "create", "collection": collection, "rkey": rkey}
        self.add(orjson.dumps({**commit, "record": record, "cid": CID}), time_us, did, collection)

    def add(self, body: bytes, time_us: int | None = None, did: str = "", collection: str = "") -> None:
        if len(self.events) >= MOST_KEPT:
            del self.events[: MOST_KEPT // 10]
        self.events.append(Event(self.next_seq, time_us or time.time_ns() // 1000, did, collection, body))
        self.next_seq += 1
        self.announce()

    def announce(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    def since(self, seq: int, most: int) -> list[Event]:
        start = max(0, seq - self.next_seq + len(self.events))
        return self.events[start : start + most]

    def seq_at(self, time_us: int) -> int:
        """Of the first event at or after a time."""
        later = len(self.events) - bisect_left(self.events, time_us, key=lambda event: event.time_us)
        return self.next_seq - later

    def post_at(self, address: str) -> tuple[Record, list[str]] | None:
        if address in self.posts or not self.chatter or f"/{POST}/" not in address:
            return self.posts.get(address)
        record = self.chatter.post_at(address)
        return (record, []) if record else None

    def end(self) -> None:
        if self.trickle:
            self.trickle.cancel()
        self.hang_up()

    def hang_up(self) -> None:
        self.hang_ups += 1
        self.announce()
