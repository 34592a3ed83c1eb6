"""Jetstream's two wire formats, told apart frame by frame."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, NamedTuple

from pydantic import AwareDatetime, Field, OnErrorOmit, TypeAdapter
from typing_extensions import TypedDict

from bridgebeats.firehose.posts import PostRecord

POST = "app.bsky.feed.post"
REPOST = "app.bsky.feed.repost"

MICROSECONDS = 1_000_000
EARLIEST, LATEST = 10**15, 10**16  # a smaller cursor would be read as a sequence number
OLDEST_NEW_RECORD = 24  # hours

_TID_DIGITS = "234567abcdefghijklmnopqrstuvwxyz"
_TID = re.compile(f"[{_TID_DIGITS}]{{13}}")


class Commit(TypedDict, total=False):
    operation: str
    collection: str
    rkey: str
    record: OnErrorOmit[PostRecord]


class Payload(Commit, total=False):
    did: str
    time: AwareDatetime
    name: str
    """Of a notice, which has no time."""


class Frame(TypedDict, total=False):
    did: str
    time_us: Annotated[int, Field(strict=True)]
    commit: OnErrorOmit[Commit]
    payload: Payload
    error: str


class Event(NamedTuple):
    time_us: int
    collection: str = ""
    """Empty unless a record was newly created."""
    address: str = ""
    record: PostRecord = {}


class Notice(NamedTuple):
    """A message from the server about the connection itself, such as `ConsumerTooSlow`."""

    name: str


_read_frame = TypeAdapter(Frame).validator.validate_json


def read_event(data: bytes) -> Event | Notice:
    """Raises ValueError."""
    frame: Frame = _read_frame(data)
    commit: Commit | None
    if payload := frame.get("payload"):
        if "name" in payload:
            return Notice(payload["name"])
        time_us = round(payload["time"].timestamp() * MICROSECONDS) if "time" in payload else 0
        did, commit = payload.get("did"), payload
    elif "error" in frame:
        return Notice(frame["error"])
    else:
        time_us, did, commit = frame.get("time_us", 0), frame.get("did"), frame.get("commit")
    if not EARLIEST <= time_us < LATEST:
        raise ValueError("the event has no usable time")
    if not (commit and commit.get("operation") == "create"):
        return Event(time_us)
    try:
        collection, rkey, record = commit["collection"], commit["rkey"], commit["record"]
    except KeyError:
        raise ValueError("the commit is incomplete") from None
    if _is_old(rkey, record, time_us):
        return Event(time_us)
    return Event(time_us, collection, f"at://{did}/{collection}/{rkey}", record)


def _is_old(rkey: str, record: PostRecord, time_us: int) -> bool:
    """After a resync, v2 sends all of an account's records again as if they had just been created.

    A record's key is a timestamp. Its author chooses both that and `createdAt`, so either can show it is new.
    """
    first_key, first_time = _oldest_new(time_us // (3600 * MICROSECONDS))
    return rkey < first_key and record.get("createdAt", "") < first_time and bool(_TID.fullmatch(rkey))


@lru_cache(maxsize=8)
def _oldest_new(hour: int) -> tuple[str, str]:
    """The key and the `createdAt` of the oldest record that is new in this hour. Both sort as text."""
    seconds = (hour - OLDEST_NEW_RECORD) * 3600
    key = "".join(_TID_DIGITS[seconds * MICROSECONDS >> shift & 31] for shift in range(50, -1, -5))
    return key, datetime.fromtimestamp(seconds, UTC).isoformat()
