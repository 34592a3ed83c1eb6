"""MusicBrainz: a bridge from a service's link to its recording, and from a recording to other services."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote, urlsplit

from pydantic import ConfigDict, Field

from bridgebeats.music.codes import canonical_barcode, read_isrc
from bridgebeats.music.links import link_to, read_link, read_service_link
from bridgebeats.music.models import Kind, Link, Music, Query
from bridgebeats.music.services import site_name
from bridgebeats.networks import is_allowed
from bridgebeats.providers.base import (
    ID_OPERATIONS,
    SEARCH_HITS,
    Replies,
    StandardProvider,
    Step,
    ThrottledError,
    kind_of,
)
from bridgebeats.providers.http import USER_AGENT, Endpoint, HttpResponse, Parameters
from bridgebeats.providers.wire import (
    Count,
    Id,
    Items,
    Name,
    Named,
    Wire,
    hits,
    pair,
    sift,
    with_version,
)

THROTTLE_SECONDS = 5.0
ENTITIES = {"track": "recording", "album": "release"}
INCLUDES = {
    "track": "url-rels artist-credits genres isrcs",
    "album": "url-rels artist-credits genres media release-groups",
}
LISTENING = ("free streaming", "streaming", "purchase for download", "download for free")
NO_CONTACT = (
    "MusicBrainz asks for a contact: set MUSICBRAINZ_CONTACT to your e-mail or web address. "
    "Until then, the firehose and radio do not use it."
)
CONTACT_ADVICE = "; set MUSICBRAINZ_CONTACT to your e-mail address"
LOCAL_DOMAINS = ("localhost", "local", "lan", "home", "internal", "arpa", "test")
RATINGS = {"explicit": True, "clean": False}
LONGEST_RESET_SECONDS = 600.0

_USUAL_WORDS = re.compile(r"\b(original|main|studio|stereo|album|lp|mix|version|recording|master)\b")
_NOT_ABOUT_THE_MUSIC = re.compile(
    r"hi.res|\d\d.?bit.*|mastered for itunes|apple digital master|.* (song|cover|artwork|sleeve|pressing)"
)


class KebabWire(Wire):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))


class Address(Wire):
    resource: str


class LinkRelation(Wire):
    type: str
    ended: bool = False
    url: Address | None = None


class Genre(Named):
    count: int = 0


class Medium(KebabWire):
    track_count: Count = 0


class ReleaseGroup(KebabWire):
    primary_type: str | None = None
    secondary_types: tuple[str, ...] = ()

    @property
    def album_type(self) -> str | None:
        if "Compilation" in self.secondary_types:
            return "compilation"
        return self.primary_type.lower() if self.primary_type in ("Album", "Single", "EP") else None


class Entity(KebabWire):
    """A recording or a release."""

    id: Id
    title: Name
    disambiguation: str | None = None
    video: bool | None = None
    artist_credit: tuple[Named, ...] = ()
    length: Count | None = None
    isrcs: tuple[str, ...] = ()
    barcode: str | None = None
    date: str | None = None
    first_release_date: str | None = None
    media: tuple[Medium, ...] = ()
    release_group: ReleaseGroup | None = None
    genres: tuple[Genre, ...] = ()
    relations: tuple[LinkRelation, ...] = ()

    def music(self, kind: Kind) -> Music:
        # Editors keep "live" or "demo" out of the title and put it in this note.
        notes = [note.strip() for note in (self.disambiguation or "").split(",")]
        version = ", ".join(filter(None, map(version_in, notes)))
        urls = (it.url.resource for it in self.relations if it.url and it.type in LISTENING and not it.ended)
        isrc = next(filter(None, map(read_isrc, self.isrcs)), None)
        return Music(
            kind=kind,
            title=with_version(self.title, version),
            artists=tuple(artist.name for artist in self.artist_credit),
            code=isrc if kind == "track" else canonical_barcode(self.barcode or ""),
            duration_ms=self.length or None,
            explicit=next((RATINGS[note] for note in notes if note in RATINGS), None),
            track_count=sum(medium.track_count for medium in self.media) or None,
            album_type=self.release_group.album_type if self.release_group else None,
            release_date=self.date or self.first_release_date or None,
            genres=tuple(genre.name for genre in sorted(self.genres, key=lambda genre: -genre.count)),
            link=link_to("musicbrainz", kind, self.id),
            elsewhere=service_links(kind, urls),
        )


class Recordings(Wire):
    entities: Items[Entity] = Field(alias="recordings")


class Releases(Wire):
    entities: Items[Entity] = Field(alias="releases")


class EntityRelation(Wire):
    ended: bool = False
    recording: Entity | None = None
    release: Entity | None = None


class Url(Address):
    relations: tuple[EntityRelation, ...] = ()

    def music(self) -> list[Music]:
        kind: Kind = "album" if read_link(self.resource).kind == "album" else "track"
        entities = (it.release if kind == "album" else it.recording for it in self.relations if not it.ended)
        return list(dict.fromkeys(entity.music(kind) for entity in entities if entity))


class Urls(Wire):
    urls: Items[Url]


class MusicBrainz(StandardProvider):
    name = "musicbrainz"
    label = site_name(name)
    defaults = {"MUSICBRAINZ_API_URL": "https://musicbrainz.org/ws/2", "MUSICBRAINZ_CONTACT": ""}
    samples = {
        "link": ("https://www.deezer.com/track/3135556", "https://www.deezer.com/album/302127"),
        "track-id": ("b9ad642e-b012-41c7-b72a-42cf4911f9ff",),
        "album-id": ("c9d52105-5c20-3216-bc1b-e54918f8f688",),
    }
    batch_sizes = {
        "link": 100,
        "track-id": 1,
        "album-id": 1,
        "isrc": 1,
        "upc": 1,
        "track-search": 1,
        "album-search": 1,
    }
    requests_per_second = 0.9
    slow = True
    supplementary = True

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        contact = read_contact(environment)
        if not contact:  # heavy use with none can get the operator's address blocked
            self.serves_feeds, self.advice = False, NO_CONTACT
        self._api = Endpoint(
            self.label, self.settings["MUSICBRAINZ_API_URL"], {"User-Agent": user_agent(contact)}
        )

    def read(self, link: Query) -> Sequence[Step]:
        if link.provider != self.name and link.kind in ("track", "album") and link.url:
            return (Step("link", link.url, "musicbrainz"),)
        return super().read(link)

    def is_partial(self, step: Step, hit: Music, need_code: bool) -> bool:
        """Only a look-up by ISRC comes with the links, which are what MusicBrainz is asked for."""
        return step.operation != "isrc" or not hit.artists

    def search_text(self, kind: Kind, title: str, artist: str) -> str:
        text = f"{ENTITIES[kind]}:{_words(title)}"
        return f"{text} AND artist:{_words(artist)}" if artist else text

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        kind, value = kind_of(operation), values[0]
        reply = self._call(operation, values)
        # Only a look-up of one value has a 404 of its own.
        is_look_up = len(values) == 1 and operation in (*ID_OPERATIONS, "isrc", "link")
        if is_look_up and reply.says(404, r'"error"\s*:\s*"Not Found"') and reply.says(404, '"help"'):
            return {value: ()}
        if reply.status == 503:
            raise _throttled(reply)
        if reply.status != 200:
            raise reply.failure(THROTTLE_SECONDS, CONTACT_ADVICE)
        if operation == "link":
            return _by_link(values, reply)
        if operation in ID_OPERATIONS:
            return {value: (reply.parse(Entity).music(kind),)}
        page = reply.parse(Recordings) if kind == "track" else reply.parse(Releases)
        entities, unreadable = sift(page.entities, Entity)
        found = [entity.music(kind) for entity in entities if not entity.video]
        if operation == "isrc":
            found = [replace(music, code=value) for music in found]
        elif operation == "upc":
            found = [music for music in found if music.code == canonical_barcode(value)]
        return hits(operation, value, found, unreadable)

    def _call(self, operation: str, values: Sequence[str]) -> HttpResponse:
        kind, value = kind_of(operation), values[0]
        query: Parameters
        if operation == "link":
            path, query = ["url"], {"resource": values, "inc": "recording-rels release-rels"}
        elif operation in ID_OPERATIONS:
            path, query = [ENTITIES[kind], value], {"inc": INCLUDES[kind]}
        elif operation == "isrc":
            path, query = ["isrc", value], {"inc": "url-rels artist-credits"}
        else:
            text = _any_padding(value) if operation == "upc" else value
            path, query = [ENTITIES[kind]], {"query": text, "limit": SEARCH_HITS}
        return self._api.get(*path, query={**query, "fmt": "json"})


def version_in(note: str) -> str:
    """The version that one part of a disambiguation names, if any. Words that we do not know count as one."""
    words = note.lower()
    if words in RATINGS or _NOT_ABOUT_THE_MUSIC.fullmatch(words):
        return ""
    if words.startswith("original "):  # a year then dates the first release, not a later mix
        words = re.sub(r"\b\d{4}\b", "", words)
    rest = _USUAL_WORDS.sub("", words).strip()
    return rest if rest in ("", "mono") else note


def _throttled(reply: HttpResponse) -> ThrottledError:
    """A 503 can say `Retry-After: 0`, and give the time at which the limit ends apart from that."""
    reset = reply.limit_reset or ""
    until_reset = min(float(reset) - time.time(), LONGEST_RESET_SECONDS) if reset.isdecimal() else 0
    error = reply.throttled(THROTTLE_SECONDS)
    error.seconds = max(error.seconds, until_reset, THROTTLE_SECONDS)
    return error


def _by_link(links: Sequence[str], reply: HttpResponse) -> Replies:
    if len(links) == 1:
        return {links[0]: reply.parse(Url).music()}
    urls, unreadable = sift(reply.parse(Urls).urls, Url)
    return pair(links, ((url.resource, music) for url in urls for music in url.music()), unreadable)


def service_links(kind: Kind, urls: Iterable[str]) -> tuple[Link, ...]:
    """Of the addresses that editors have entered, each other service's first page for the music."""
    links: dict[str, Link] = {}
    for url in urls:
        link = read_service_link(url, kind)
        # A video on YouTube itself is often another cut of the recording, or someone's upload of it.
        if link and (link.provider != "youtube" or "//music.youtube.com/" in url):
            links.setdefault(link.provider, link)
    links.pop(MusicBrainz.name, None)
    return tuple(links.values())


def read_contact(environment: Mapping[str, str]) -> str:
    """How MetaBrainz, which also runs ListenBrainz, can reach the operator. Empty if there is no way."""
    stated = environment.get("MUSICBRAINZ_CONTACT", "").strip()
    return stated or _public(environment.get("BRIDGEBEATS_BASE_URL", ""))


def user_agent(contact: str) -> str:
    return f"{USER_AGENT} ( {quote(contact, safe=':/@+?=&')} )" if contact else USER_AGENT


def _public(base_url: str) -> str:
    """The installation's own address, if a stranger could find its operator there."""
    parts = urlsplit(base_url.strip())
    host = parts.hostname or ""
    name, _, ending = host.rpartition(".")
    is_name = name and not ending.isdigit() and ending not in LOCAL_DOMAINS
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if is_name or is_allowed(host) else ""


def _words(name: str) -> str:
    """A name as a group of plain Lucene terms: operators are upper case, and the rest is escaped."""
    return "(" + re.sub(r'[-+&|!(){}\[\]^"~*?:\\/]', r"\\\g<0>", name.lower()) + ")"


def _any_padding(barcode: str) -> str:
    return " OR ".join(dict.fromkeys(f"barcode:{barcode.zfill(width)}" for width in (12, 13, 14)))
