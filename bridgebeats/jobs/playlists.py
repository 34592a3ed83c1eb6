"""Reads the playlists that links point at, page by page, as a job's rows."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from threading import Lock

from bridgebeats.jobs import lifecycle
from bridgebeats.jobs.sheets import Sheet
from bridgebeats.jobs.songs import Song, sheet_of_songs
from bridgebeats.lookups import BadRequestError, read_country_or_default
from bridgebeats.music.inputs import identify, tidy
from bridgebeats.music.models import Music
from bridgebeats.music.playlist_links import PlaylistLink, read_playlist_link
from bridgebeats.music.services import LABELS
from bridgebeats.providers.base import Missing, Provider, ProviderError, Redirect
from bridgebeats.providers.registry import keyless_provider, needed_for_playlists
from bridgebeats.providers.short_links import ShortLinks
from bridgebeats.runtime import providers
from bridgebeats.runtime.paced_calls import PacedCalls

MOST_LINKS = 100
MOST_PAGES = 1000
REQUEST_SECONDS = 120
"""For all the playlists of one web request."""
COMMAND_SECONDS = 3600
LONGEST_PAUSE = 60
MOST_AT_ONCE = 4
"""In one process, since each holds a thread. One owner may have half."""

_EXPORTERS = {"spotify": "Exportify", "applemusic": "Music's File > Library", "youtube": "Google Takeout"}
_readers: list[str] = []
_readers_lock = Lock()

Countries = str | Sequence[str] | None


@dataclass
class Playlist:
    link: PlaylistLink
    name: str = ""
    tracks: list[Music] = field(default_factory=list)
    total: int = 0
    stopped_by: str = ""
    """Why its last page was not reached."""

    @property
    def advice(self) -> str:
        exporter = _EXPORTERS.get(self.link.provider, "TuneMyMusic or Soundiiz")
        return f"export the playlist to a file with {exporter}, and look that up"

    def notes(self) -> Iterator[str]:
        if len(self.tracks) < self.total or (self.stopped_by and not self.total):
            of = f" of {self.total:,}" if self.total else ""
            why = self.stopped_by or f"{LABELS[self.link.provider]} shows no more"
            yield f"{self.name}: got {len(self.tracks):,}{of} songs ({why}). For the rest, {self.advice}."


def read_playlists(
    links: Sequence[str], country: Countries, owner: str, seconds: float = REQUEST_SECONDS
) -> tuple[str, list[Sheet]]:
    """A name for the job, and a sheet for each playlist. Raises `BadRequestError` or `TooManyJobsError`."""
    if not 0 < len(links) <= MOST_LINKS:
        raise BadRequestError(f"Give from 1 to {MOST_LINKS} playlist links.")
    first_country = read_country_or_default(next(iter(lifecycle.read_countries(country)), None))
    with _reading_for(owner):
        deadline = time.monotonic() + seconds
        distinct = dict.fromkeys(_link_in(text, first_country, deadline) for text in links)
        playlists = [_read(link, first_country, deadline) for link in distinct]
    sheets: dict[str, Sheet] = {}
    for playlist in playlists:
        numbered = (playlist.name if number == 1 else f"{playlist.name} ({number})" for number in count(1))
        name = next(name for name in numbered if name not in sheets)
        sheets[name] = sheet_of_songs([_song(name, track) for track in playlist.tracks], playlist.notes())
    more = f" and {len(playlists) - 1} more" if playlists[1:] else ""
    return playlists[0].name + more, list(sheets.values())


@contextmanager
def _reading_for(owner: str) -> Iterator[None]:
    with _readers_lock:
        if len(_readers) == MOST_AT_ONCE or _readers.count(owner) == MOST_AT_ONCE // 2:
            raise lifecycle.TooManyJobsError("Other playlists are being read. Try again in a minute.")
        _readers.append(owner)
    try:
        yield
    finally:
        _readers.remove(owner)


def _link_in(text: str, country: str, deadline: float) -> PlaylistLink:
    address, query = text, identify(text)
    if query.kind == "short_link":
        follower = providers.with_queues()[ShortLinks.name]
        step = follower.read(query)[0]
        try:
            replies = _paced(follower, deadline)(
                lambda: follower.fetch(step.operation, [step.value], country)
            )
        except ProviderError as error:
            raise BadRequestError(f"Cannot follow {query.url}: {error}.") from None
        if isinstance(reply := replies.get(step.value), Redirect):
            address = reply.url
    if link := read_playlist_link(address):
        return link
    raise BadRequestError(
        f"{tidy(text)[:200]!r} is not a link to a playlist on Apple Music, Deezer, Spotify, Tidal or YouTube."
    )


def _read(link: PlaylistLink, country: str, deadline: float) -> Playlist:
    """Where a service refuses a playlist to our credentials, it may still show a part to everyone."""
    provider, playlist = providers.music_services().get(link.provider), Playlist(link)
    if not (provider and provider.reads_playlists):
        remedy = needed_for_playlists(link.provider, providers.provider_settings())
        raise BadRequestError(f"To read {LABELS[link.provider]}'s playlists, {remedy}. Or {playlist.advice}.")
    _read_pages(playlist, provider, country, deadline)
    if playlist.stopped_by and not playlist.tracks and provider.credentials:
        public = keyless_provider(link.provider, providers.provider_settings())
        if public and public.reads_playlists:
            _read_pages(playlist, public, country, deadline)
    if playlist.stopped_by and not playlist.tracks:
        raise BadRequestError(f"Cannot read {link.url}: {playlist.stopped_by}. You can {playlist.advice}.")
    playlist.name = playlist.name or f"{LABELS[link.provider]} playlist"
    return playlist


def _read_pages(playlist: Playlist, provider: Provider, country: str, deadline: float) -> None:
    link, cursor, cursors = playlist.link, "", set[str]()
    while cursor not in cursors and len(cursors) < MOST_PAGES and time.monotonic() < deadline:
        cursors.add(cursor)
        try:
            call = partial(provider.playlist_page, link.id, cursor, link.storefront or country)
            page = _paced(provider, deadline)(call)
        except ProviderError as error:
            page = Missing(str(error))
        if isinstance(page, Missing):
            playlist.stopped_by = playlist.stopped_by or page.reason
            return
        playlist.name = playlist.name or tidy(page.name)
        playlist.total = playlist.total or page.total
        playlist.tracks += page.tracks
        if not (cursor := page.next):
            return
    playlist.stopped_by = "it takes too long to read"


def _paced(provider: Provider, deadline: float) -> PacedCalls:
    return PacedCalls(provider.name, min(LONGEST_PAUSE, deadline - time.monotonic()))


def _song(playlist: str, track: Music) -> Song:
    return Song(
        playlist=playlist,
        title=track.title,
        artist="; ".join(track.artists),
        album=track.album or "",
        duration_ms=str(track.duration_ms or ""),
        isrc=track.code or "",
        link=track.link.url if track.link else "",
    )
