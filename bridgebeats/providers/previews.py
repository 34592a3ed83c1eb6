"""Spotify, Tidal and SoundCloud with no keys: what each publishes so that a chat app can show a link."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar

from pydantic import ValidationError

from bridgebeats.music.links import link_to, read_service_link
from bridgebeats.music.models import Kind, Music
from bridgebeats.music.services import site_name
from bridgebeats.providers.base import (
    NO_PLAYLIST,
    Missing,
    PlaylistPage,
    ProviderError,
    Replies,
    StandardProvider,
    ThrottledError,
    UnavailableError,
    kind_of,
)
from bridgebeats.providers.http import Endpoint, HttpResponse
from bridgebeats.providers.wire import CamelWire, Name, Named, Wire, web_address

SWITCH = "BRIDGEBEATS_LINK_PREVIEWS"
BLOCKED_SECONDS = 300.0
PAGE_BYTES = 512 * 1024
"""The tags are in the head, so the rest of a longer page is not fetched."""

_NUMBER = re.compile(r"\d{1,6}")


class LinkedData(CamelWire):
    name: Name
    by_artist: tuple[Named, ...] = ()
    date_published: str = ""


@dataclass(frozen=True, slots=True)
class Preview:
    """A page's `meta` tags by name, and its JSON-LD."""

    tags: Mapping[str, Sequence[str]]
    data: LinkedData | None

    def all(self, name: str) -> Sequence[str]:
        return self.tags.get(name, ())

    def first(self, name: str) -> str:
        return next(iter(self.all(name)), "")


def read_preview(body: bytes) -> Preview:
    from bs4 import BeautifulSoup  # slow to import, and only a process that reads a page needs it
    from bs4.filter import SoupStrainer

    text = body.decode(errors="replace").replace("\0", "")
    page = BeautifulSoup(text, "html.parser", parse_only=SoupStrainer(["meta", "script"]))
    tags, data = defaultdict(list), None
    for tag in page.find_all("meta"):
        tags[str(tag.get("property") or tag.get("name"))].append(str(tag.get("content", "")).strip())
    for script in page.find_all("script", type="application/ld+json"):
        with suppress(ValidationError):
            data = data or LinkedData.model_validate_json((script.string or "").replace("\\u0000", ""))
    return Preview(tags, data)


class PreviewProvider(StandardProvider):
    switch = SWITCH
    batch_sizes = {"track-id": 1, "album-id": 1}
    requests_per_second = 1.0
    daily_budget = 5000
    slow = True
    states_codes = False
    source_only = True
    serves_feeds = False

    def failure(self, reply: HttpResponse) -> ProviderError:
        """No credentials are sent, so a refusal comes from a wall in front of the service."""
        return self.blocked(reply) if reply.status in (401, 403) else reply.failure(BLOCKED_SECONDS)

    def blocked(self, reply: HttpResponse) -> ThrottledError:
        message = f"{self.label} has blocked our reading of previews"
        return ThrottledError(message, reply.wait(BLOCKED_SECONDS), in_doubt=not reply.retry_after)


class PageReader(PreviewProvider):
    """Reads the tags of a track's or an album's own page."""

    address: ClassVar[str]
    """The variable that holds the site's address."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        headers = {"Accept": "text/html", "Accept-Language": "en"}
        self._site = Endpoint(self.label, self.settings[self.address], headers, first_bytes=PAGE_BYTES)

    @abstractmethod
    def describe(self, kind: Kind, preview: Preview, country: str) -> Music:
        """The names, and whatever else only this service's tags say."""

    def preview(self, page: str, id: str) -> Preview | None:
        """None if there is no such page."""
        reply = self._site.get(page, id)
        if reply.status not in (200, 404):
            raise self.failure(reply)
        preview = read_preview(reply.body)
        is_own_page = self.name in preview.first("og:site_name").lower()
        if not (is_own_page and b"</head>" in reply.body):
            raise UnavailableError(f"{self.label}'s preview was blocked or cut short (HTTP {reply.status})")
        if reply.status == 404:
            return None
        if not preview.first("og:type").startswith("music."):  # the empty shell
            raise self.blocked(reply)
        return preview

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        kind, id = kind_of(operation), values[0]
        if not (preview := self.preview(kind, id)):
            return {id: ()}
        music = self.describe(kind, preview, country)
        if not (music.title and music.artists and all(music.artists)):
            return {}
        seconds = _NUMBER.fullmatch(preview.first("music:duration")) if kind == "track" else None
        music = replace(
            music,
            duration_ms=int(seconds[0]) * 1000 or None if seconds else None,
            artwork_url=web_address(preview.first("og:image")),
            link=link_to(self.name, kind, id),
        )
        return {id: (music,)}


class SpotifyPreviews(PageReader):
    name = "spotify"
    label = site_name(name)
    address = "SPOTIFY_PAGES_URL"
    defaults = {address: "https://open.spotify.com"}
    samples = {"track-id": ("2plbrEY59IikOBgBGLjaoe",), "album-id": ("10FLjwfpbxLmW8c25Xyc2N",)}
    bridges = ("listenbrainz", "musicbrainz")
    reads_playlists = True

    def playlist_page(self, id: str, cursor: str, country: str) -> PlaylistPage | Missing:
        """The tags link to the first 30 songs."""
        if not (preview := self.preview("playlist", id)):
            return NO_PLAYLIST
        links = (read_service_link(url, "track") for url in preview.all("music:song"))
        count = _NUMBER.fullmatch(preview.first("music:song_count"))
        tracks = [Music(link=link) for link in links if link]
        return PlaylistPage(tracks, name=preview.first("og:title"), total=int(count[0]) if count else 0)

    def describe(self, kind: Kind, preview: Preview, country: str) -> Music:
        # "Artist · Album · Song · Year" for a track, and "Artist · album · Year · 14 songs" for an album.
        credit, *rest = preview.first("og:description").split(" · ")
        credit = preview.first("music:musician_description") or credit
        names = tuple(credit.split(", "))
        music = Music(
            kind=kind,
            artists=names if len(names) == len(preview.all("music:musician")) else (credit,),
            release_date=preview.first("music:release_date")[:10] or None,
            unplayable=country not in preview.all("og:restrictions:country:allowed"),
        )
        if kind == "track":
            return replace(music, title=preview.first("og:title"), album=" · ".join(rest[:-2]) or None)
        count = _NUMBER.match(rest[-1]) if len(rest) == 3 else None
        return replace(
            music,
            title=preview.data.name if preview.data else "",
            track_count=int(count[0]) if count else None,
            album_type=rest[0].lower() if count else None,
        )


class TidalPreviews(PageReader):
    name = "tidal"
    label = site_name(name)
    address = "TIDAL_PAGES_URL"
    defaults = {address: "https://tidal.com"}
    samples = {"track-id": ("240175608",), "album-id": ("381265361",)}

    def describe(self, kind: Kind, preview: Preview, country: str) -> Music:
        """The page's list of countries is far shorter than the truth, so it is not read."""
        if not (data := preview.data):
            return Music(kind)
        artists = tuple(artist.name for artist in data.by_artist)
        return Music(kind, data.name, artists, release_date=data.date_published[:10] or None)


class Upload(Wire):
    title: Name
    author_name: Name


class SoundCloudOEmbed(PreviewProvider):
    name = "soundcloud"
    label = site_name(name)
    defaults = {"SOUNDCLOUD_OEMBED_URL": "https://soundcloud.com/oembed"}
    samples = {"track-id": ("forss/flickermood",), "album-id": ("forss/sets/soulhack",)}
    has_uploads = True

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        self._api = Endpoint(self.label, self.settings["SOUNDCLOUD_OEMBED_URL"])

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        kind, id = kind_of(operation), values[0]
        link = link_to(self.name, kind, id)
        reply = self._api.get(query={"format": "json", "url": link.url})
        # Its own refusals have no body. A gateway's have one.
        if reply.status in (403, 404) and not reply.body.strip():
            return {id: Missing(f"this SoundCloud {kind} is private, was deleted or never existed")}
        if reply.status != 200:
            raise self.failure(reply)
        upload = reply.parse(Upload)
        title = upload.title.removesuffix(f" by {upload.author_name}")
        return {id: (Music(kind, title, (upload.author_name,), link=link),)}
