"""The JSON in this package's tables. Every name here is part of the stored format, so each is spelt out."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from bridgebeats.music.models import Link, Music, Query

Json = dict[str, Any]


class LinkResult(TypedDict):
    id: str
    url: str
    matched_by: str
    confidence: float
    reasons: NotRequired[list[str]]
    code: NotRequired[str]
    """The ISRC or barcode under which that service lists it."""


class NearMiss(TypedDict):
    """The best candidate that was turned down."""

    title: str
    artists: list[str]
    url: str
    reason: str


class ProviderFinding(TypedDict):
    """What one provider's replies come to, for one saga."""

    state: Literal["found", "not_found", "failed"]
    checked_at: float
    """When the provider said so."""
    final: bool
    """False if it rests on a stale reply, or on music that may yet turn out to be other music."""
    reason: NotRequired[str]
    near: NotRequired[NearMiss]
    not_sold_here: NotRequired[bool]
    link: NotRequired[LinkResult]
    code: NotRequired[str]
    details: NotRequired[Json]
    """What its record states and the saga's `music` lacks."""
    elsewhere: NotRequired[dict[str, LinkResult]]
    """The links that it gives to services that cannot be searched."""


class Progress(TypedDict, total=False):
    """What the planner has worked out for a saga."""

    destination: str
    """Where a short link leads."""
    music: Json
    """The record that identified the music. If it states no code, it has that of another provider's."""
    anchor: str
    """That record's ref."""
    confidence: float
    """That this is the music that was asked for."""
    final: bool
    """False while a better reply may replace `music`."""
    code_confidence: float
    """That a borrowed code is this music's."""
    has_twin: bool
    """A search listed the music in an explicit and a clean edition."""
    source: dict[str, LinkResult]
    """The link that was asked about, under its service, unless it is dead."""
    source_is_foreign: bool
    """It does not play in the saga's country, so its service is searched for a copy that does."""
    note: str
    findings: dict[str, ProviderFinding]
    """By provider."""


class QueuedStep(TypedDict):
    """The question that a saga waits for one provider to answer."""

    question: str
    generation: int
    """A message of any other generation is out of date."""
    lane: str
    since: float
    refresh: bool
    """The stale reply is being served meanwhile."""
    held: bool
    """The provider was paused when the saga was last planned, so any stand-in has been asked."""


def music_to_json(music: Music) -> Json:
    fields = {
        "kind": music.kind,
        "title": music.title,
        "artists": list(music.artists),
        "album": music.album,
        "code": music.code,
        "duration_ms": music.duration_ms,
        "explicit": music.explicit,
        "track_count": music.track_count,
        "album_type": music.album_type,
        "release_date": music.release_date,
        "artwork_url": music.artwork_url,
        "genres": list(music.genres) or None,
        "artist_ids": list(music.artist_ids) or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def record_to_json(record: Music) -> Json:
    """A provider's description, with its links."""
    stored = music_to_json(record)
    if link := record.link:
        stored["link"] = [link.provider, link.id, link.url]
    if record.unplayable:
        stored["unplayable"] = True
    if record.elsewhere:
        stored["elsewhere"] = [[link.provider, link.id, link.url] for link in record.elsewhere]
    return stored


def music_from_json(stored: Json) -> Music:
    field = stored.get
    return Music(
        kind=stored["kind"],
        title=field("title", ""),
        artists=tuple(field("artists", ())),
        album=field("album"),
        code=field("code"),
        duration_ms=field("duration_ms"),
        explicit=field("explicit"),
        track_count=field("track_count"),
        album_type=field("album_type"),
        release_date=field("release_date"),
        artwork_url=field("artwork_url"),
        genres=tuple(field("genres", ())),
        artist_ids=tuple(field("artist_ids", ())),
        unplayable=field("unplayable", False),
        link=Link(*stored["link"]) if "link" in stored else None,
        elsewhere=tuple(Link(*link) for link in field("elsewhere", ())),
    )


def query_to_json(query: Query) -> Json:
    fields = {
        "kind": query.kind,
        "provider": query.provider,
        "id": query.id,
        "url": query.url,
        "storefront": query.storefront,
        "artist": query.artist,
        "title": query.title,
        "reason": query.reason,
        "or_album": query.or_album or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def query_from_json(stored: Json) -> Query:
    field = stored.get
    return Query(
        kind=stored["kind"],
        provider=field("provider"),
        id=field("id"),
        url=field("url"),
        storefront=field("storefront"),
        artist=field("artist"),
        title=field("title"),
        reason=field("reason"),
        or_album=field("or_album", False),
    )
