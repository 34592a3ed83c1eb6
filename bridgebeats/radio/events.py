"""What the prober tells the writer, and the Redis keys and queues that the parts of radio share."""

from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from bridgebeats.radio.streams.results import Status
from bridgebeats.radio.titles.types import TitleKind

QUEUE = "radio"
"""The writers' queue."""
ENRICHMENT_QUEUE = "enrichment"
"""The queue of the enricher and admission."""
WEBHOOK_QUEUE = "webhooks"

SHARDS = 16
"""As many writers can work at once."""
EVENT_FIELD = b"event"
MAX_EVENTS_PER_SHARD = 16_000
"""Past this the oldest are dropped. The prober slows down long before."""

LISTENERS = "radio:listeners"
"""A sorted set of the ids of stations with listeners, each scored with the Unix time when that lapses."""

Source = Literal["stream", "status_page", "push"]


class Stated(TypedDict, total=False):
    """What a station that pushes its titles can say besides the names."""

    isrc: str
    album: str
    label: str
    play: str
    """Its own id for this play."""


def shard_of(radio_id: int) -> int:
    return radio_id % SHARDS


def probe_stream(shard: int) -> str:
    """The writer deletes entries as it acknowledges them, so this stream's length is its backlog."""
    return f"radio:probes:{shard}"


STREAMS = [probe_stream(shard) for shard in range(SHARDS)]


class NowPlayingProbed(BaseModel):
    """One probe of one station, whether or not anything changed. Its text is safe to store in SQL.

    The aliases are the names in the JSON, which waits in Redis across upgrades.
    """

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True, frozen=True, defer_build=True)

    radio_id: Annotated[int, Field(alias="radioId")]
    stream_url: Annotated[str, Field(alias="streamUrl")]
    status: Annotated[Status, Field(alias="status")]
    kind: Annotated[TitleKind, Field(alias="kind")] = "empty"
    raw_icy_title: Annotated[str, Field(alias="rawIcyTitle")] = ""
    tag_digest: Annotated[str | None, Field(alias="tagDigest")] = None
    """Of the title as it was sent, before it was decoded."""
    parsed_artist: Annotated[str | None, Field(alias="parsedArtist")] = None
    """With `parsed_track`: set if and only if `kind` is `track`, and at most 300 characters."""
    parsed_track: Annotated[str | None, Field(alias="parsedTrack")] = None
    stated: Annotated[Stated | None, Field(alias="stated")] = None
    station: Annotated[str | None, Field(alias="station")] = None
    genre: Annotated[str | None, Field(alias="genre")] = None
    bitrate: Annotated[int | None, Field(alias="bitrate")] = None
    probed_at: Annotated[AwareDatetime, Field(alias="probedAt")]
    probe_latency_ms: Annotated[int, Field(alias="probeLatencyMs")] = 0
    bytes_read: Annotated[int, Field(alias="bytesRead")] = 0
    source: Annotated[Source, Field(alias="source")] = "stream"
    preroll: Annotated[bool, Field(alias="preroll")] = False
    """An advert played to each new listener, which says nothing about what is on air."""
    detail: Annotated[str, Field(alias="detail")] = ""
    """Why the status is not `ok`, for an operator."""

    def to_entry(self) -> dict[bytes, bytes]:
        return {EVENT_FIELD: self.model_dump_json(exclude_none=True).encode()}

    @classmethod
    def from_entry(cls, fields: dict[bytes, bytes]) -> Self:
        return cls.model_validate_json(fields.get(EVENT_FIELD, b""))
