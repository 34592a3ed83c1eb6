"""The nouns that every other layer shares."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["track", "album"]
QueryKind = Literal[
    "track", "album", "short_link", "share_page", "isrc", "upc", "text", "unsupported", "not_music"
]


@dataclass(frozen=True, slots=True)
class Link:
    """One service's page for a track or album."""

    provider: str
    id: str
    url: str


@dataclass(frozen=True, slots=True)
class Music:
    """A track or album, as a provider lists it or as a person, file or station describes it.

    Whatever is unknown stays empty. A version ("Live", "2011 Remaster") is part of the title.
    """

    kind: Kind = "track"
    title: str = ""
    artists: tuple[str, ...] = ()
    album: str | None = None
    code: str | None = None
    """A track's ISRC or an album's barcode, in the form that `codes` gives it."""
    duration_ms: int | None = None
    explicit: bool | None = None
    track_count: int | None = None
    album_type: str | None = None
    """`album`, `single`, `ep` or `compilation`: of the album itself, or of the one a track is on."""
    release_date: str | None = None
    artwork_url: str | None = None
    genres: tuple[str, ...] = ()
    artist_ids: tuple[str, ...] = ()
    link: Link | None = None
    """Where the provider that gave this description lists it."""
    elsewhere: tuple[Link, ...] = ()
    """Where that provider says other services list it."""
    unplayable: bool = False
    """That provider says that it cannot be played in the country that was asked about.

    Such a record still tells what the music is, but its link is not one to give out.
    """


@dataclass(frozen=True, slots=True)
class Query:
    """What an input asks for, with everything that does not change the answer removed."""

    kind: QueryKind
    provider: str | None = None
    id: str | None = None
    """The provider's id, a short link's token, a share page's id, or the code itself."""
    url: str | None = None
    """The canonical address of a track or album, or the address to follow for a short link."""
    storefront: str | None = None
    """The upper-case country in an Apple Music link."""
    artist: str | None = None
    title: str | None = None
    reason: str | None = None
    """Why an `unsupported` or `not_music` input cannot be looked up."""
    or_album: bool = False
    """These names may be an album's, if no track has them."""
