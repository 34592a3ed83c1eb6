"""What the prober tells the writer, and the Redis keys and the queue that the parts of radio share."""

from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from bridgebeats.radio.streams.results import Status
from bridgebeats.radio.titles.types import TitleKind

QUEUE = "radio"
"""The queue of the writer, the enricher and admission."""

SHARDS = 4
EVENT_FIELD = b"event"
MAX_EVENTS_PER_SHARD = 50_000
"""Past this the oldest are dropped. The prober slows down long before."""

LISTENERS = "radio:listeners"
"""A sorted set of the ids of stations with listeners, each scored with the Unix time when that lapses."""


def shard_of(radio_id: int) -> int:
    return radio_id % SHARDS


def probe_stream(shard: int) -> str:
    """The writer deletes entries as it acknowledges them, so this stream's length is its backlog."""
    return f"radio:probes:{shard}"


class NowPlayingProbed(BaseModel):
    """One look at one station, whether or not anything changed. Its text is safe to store in SQL."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        defer_build=True,
    )

    radio_id: int
    stream_url: str
    status: Status
    kind: TitleKind = "empty"
    raw_icy_title: str = ""
    parsed_artist: str | None = None
    """With `parsed_track`: set if and only if `kind` is `track`, and at most 300 characters."""
    parsed_track: str | None = None
    station: str | None = None
    genre: str | None = None
    bitrate: int | None = None
    probed_at: AwareDatetime
    probe_latency_ms: int = 0
    bytes_read: int = 0
    source: Literal["stream", "status_page"] = "stream"
    preroll: bool = False
    """An advert played to each new listener, which says nothing about what is on air."""
    detail: str = ""
    """Why the status is not `ok`, for an operator."""

    def to_entry(self) -> dict[bytes, bytes]:
        return {EVENT_FIELD: self.model_dump_json(exclude_none=True).encode()}

    @classmethod
    def from_entry(cls, fields: dict[bytes, bytes]) -> Self:
        return cls.model_validate_json(fields.get(EVENT_FIELD, b""))
