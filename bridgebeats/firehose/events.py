"""Jetstream's two wire formats, told apart frame by frame."""

from typing import Annotated, NamedTuple

from pydantic import AwareDatetime, Field, OnErrorOmit, TypeAdapter
from typing_extensions import TypedDict

from bridgebeats.firehose.posts import PostRecord

POST = "app.bsky.feed.post"
REPOST = "app.bsky.feed.repost"

MICROSECONDS = 1_000_000
EARLIEST, LATEST = 10**15, 10**16  # a smaller cursor would be read as a sequence number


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
    """Empty unless a record was created."""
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
        collection = commit["collection"]
        return Event(time_us, collection, f"at://{did}/{collection}/{commit['rkey']}", commit["record"])
    except KeyError:
        raise ValueError("the commit is incomplete") from None
