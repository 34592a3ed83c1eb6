"""Apple's catalogue through the iTunes API, which needs no key but knows no ISRCs and allows few calls."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bridgebeats.music.codes import canonical_barcode
from bridgebeats.music.models import Kind, Music
from bridgebeats.providers.applemusic import ARTWORK_PIXELS, AppleProvider, apple_link, split_album_name
from bridgebeats.providers.base import ID_OPERATIONS, MOST_CANDIDATES, Replies, Step, kind_of
from bridgebeats.providers.http import Endpoint, HttpResponse
from bridgebeats.providers.wire import (
    CamelWire,
    Count,
    Items,
    Wire,
    hits,
    ids_in,
    pair,
    regroup,
    sift,
    web_address,
    with_version,
)

THROTTLE_SECONDS = 120.0
MOST_IDS = 200
SEARCH_HITS = "25"
"""More than elsewhere: there is no code to try first, and a second call is dear."""

_BRACKETED = re.compile(r"\([^()]+\)|\[[^\[\]]+\]")


class Row(CamelWire):
    """A song, an album, or one of the videos, artists and books that come with them."""

    wrapper_type: str
    kind: str | None = None
    track_id: int | None = None
    collection_id: int | None = None
    track_name: str = ""
    track_censored_name: str = ""
    collection_name: str = ""
    collection_censored_name: str = ""
    artist_name: str = ""
    track_time_millis: Count | None = None
    track_count: Count | None = None
    track_explicitness: str | None = None
    collection_explicitness: str | None = None
    primary_genre_name: str | None = None
    release_date: str = ""
    artwork_url100: str = ""
    track_view_url: str | None = None
    collection_view_url: str | None = None
    is_streamable: bool = True

    def is_a(self, kind: Kind) -> bool:
        return self.kind == "song" if kind == "track" else self.wrapper_type == "collection"

    def id(self, kind: Kind) -> str:
        """Empty if the row lacks its id or its name."""
        id, name = (
            (self.track_id, self.track_name)
            if kind == "track"
            else (self.collection_id, self.collection_name)
        )
        return str(id) if id and name else ""

    def music(self, kind: Kind) -> Music:
        is_track = kind == "track"
        album, album_type = split_album_name(full_name(self.collection_name, self.collection_censored_name))
        title = full_name(self.track_name, self.track_censored_name) if is_track else album
        rating = self.track_explicitness if is_track else self.collection_explicitness
        return Music(
            kind=kind,
            # A censored edit, unlike music that was never explicit, is a version of its own.
            title=with_version(title, "Clean" if rating == "cleaned" else None),
            artists=(self.artist_name,),
            album=album or None if is_track else None,
            duration_ms=self.track_time_millis or None,
            explicit=rating == "explicit",
            track_count=None if is_track else self.track_count,
            album_type=album_type,
            release_date=self.release_date[:10] or None,
            artwork_url=web_address(
                self.artwork_url100.replace("100x100", f"{ARTWORK_PIXELS}x{ARTWORK_PIXELS}")
            ),
            genres=(self.primary_genre_name,) if self.primary_genre_name else (),
            link=apple_link(
                kind, self.id(kind), self.track_view_url if is_track else self.collection_view_url
            ),
            unplayable=not self.is_streamable,
        )


def full_name(name: str, censored: str) -> str:
    """iTunes can name a version only in the censored name, which has asterisks in place of rude letters."""
    if "*" not in censored:
        return max(name, censored, key=len)
    for note in _BRACKETED.findall(censored):
        if not re.search(re.escape(note[1:-1]).replace(r"\*", "."), name):
            name = f"{name} {note}"
    return name


class Rows(Wire):
    results: Items[Row]


class ITunes(AppleProvider):
    defaults = {"ITUNES_API_URL": "https://itunes.apple.com"}
    batch_sizes = {
        "track-id": MOST_IDS // MOST_CANDIDATES,
        "album-id": MOST_IDS,
        "upc": 1,
        "track-search": 1,
        "album-search": 1,
    }
    requests_per_second = 0.3
    burst = 2  # its limit is about 20 calls a minute
    slow = True
    states_codes = False
    bridges = ("listenbrainz",)

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        self._api = Endpoint("iTunes", self.settings["ITUNES_API_URL"])

    def read_candidates(self, kind: Kind, ids: Sequence[str]) -> Sequence[Step]:
        """Tracks are one value of `track-id`, so that they share a call with the reads of pasted links."""
        return (
            [Step("track-id", ",".join(ids), "search")]
            if kind == "track"
            else super().read_candidates(kind, ids)
        )

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        asked = ids_in(values) if operation == "track-id" else values
        kind = kind_of(operation)
        reply = self._call(operation, asked, country)
        if reply.says(400, r"\[country\]"):
            return self.no_store(values, country)
        if reply.status == 403:
            raise reply.throttled(THROTTLE_SECONDS)
        if reply.status != 200:
            raise reply.failure(THROTTLE_SECONDS)
        rows, unreadable = sift(reply.parse(Rows).results, Row)
        rows = [row for row in rows if row.is_a(kind)]
        unreadable += [row for row in rows if not row.id(kind)]
        found = {id: row.music(kind) for row in rows if (id := row.id(kind))}
        if operation in ID_OPERATIONS:
            return regroup(values, pair(asked, found.items(), unreadable))
        candidates = list(found.values())
        if operation == "upc" and len(candidates) == 1 and not unreadable:
            # No row states its barcode, and other editions can come along, so only a lone album is sure.
            candidates = [replace(candidates[0], code=canonical_barcode(values[0]))]
        return hits(operation, values[0], candidates, unreadable)

    def _call(self, operation: str, values: Sequence[str], country: str) -> HttpResponse:
        if operation.endswith("-search"):
            entity = "song" if operation == "track-search" else "album"
            path, query = (
                "search",
                {"term": values[0], "media": "music", "entity": entity, "limit": SEARCH_HITS},
            )
        else:
            path, query = "lookup", {"upc" if operation == "upc" else "id": ",".join(values)}
        return self._api.get(path, query={**query, "country": country.lower()})
