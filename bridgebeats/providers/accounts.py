"""A person's own playlists on Spotify and Tidal. They can be listed, created and added to, and no more."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, NamedTuple, Protocol, TypeVar

from pydantic import Field

from bridgebeats.providers import spotify, tidal
from bridgebeats.providers.base import Provider, UnavailableError
from bridgebeats.providers.http import Endpoint, HttpResponse, Parameters, Token
from bridgebeats.providers.wire import CamelWire, Id, Items, W, Wire, sift

MOST_PAGES = 1000

T = TypeVar("T")


class Pacer(Protocol):
    def __call__(self, call: Callable[[], T], *, repeatable: bool = True) -> T: ...


class OwnPlaylist(NamedTuple):
    id: str
    name: str
    description: str


class PlaylistItem(NamedTuple):
    track_id: str
    code: str | None = None
    item_id: str = ""
    """The service's name for this place in the playlist, if it has one."""


class Place(NamedTuple):
    """Just before an item."""

    item: PlaylistItem
    position: int


class Account(ABC):
    """Every method raises `ProviderError`. A write that got no answer is not repeated: it may have worked."""

    scopes: ClassVar[Sequence[str]]
    batch_size: ClassVar[int]
    media_type: ClassVar[str] = "application/json"
    default_wait: ClassVar[float]
    advice: ClassVar[str]

    def __init__(self, provider: Provider, token: Token, paced: Pacer) -> None:
        url = provider.settings[f"{provider.name.upper()}_API_URL"]
        self.label = provider.label
        self._api = Endpoint(provider.label, url, {"Accept": self.media_type}, token)
        self._paced = paced

    @abstractmethod
    def playlists(self) -> Iterator[OwnPlaylist]: ...

    @abstractmethod
    def items(self, playlist: str) -> Iterator[PlaylistItem]:
        """One for each place, in order."""

    @abstractmethod
    def create(self, name: str, description: str) -> str:
        """As private as the service allows. Gives its id."""

    @abstractmethod
    def add(self, playlist: str, ids: Sequence[str], place: Place | None) -> Sequence[str]:
        """At the end, if there is no place. Gives the ids that the service would not take."""

    def _get(self, model: type[W], *path: str, query: Parameters | None = None) -> W:
        return self._paced(lambda: self._ok(self._api.get(*path, query=query)).parse(model))

    def _post(self, *path: str, body: object) -> HttpResponse:
        return self._paced(lambda: self._ok(self._api.post_json(*path, body=body)), repeatable=False)

    def _ok(self, reply: HttpResponse) -> HttpResponse:
        if not 200 <= reply.status < 300:
            raise reply.failure(self.default_wait, self.advice)
        return reply

    def _endless(self) -> UnavailableError:
        return UnavailableError(f"{self.label} sent more than {MOST_PAGES:,} pages")


class Identified(Wire):
    id: str


class SpotifyPlaylist(Wire):
    id: Id
    name: str
    description: str | None = None
    owner: Identified


class SpotifyPlaylists(spotify.Paging):
    items: Items[SpotifyPlaylist]


class SpotifyAccount(Account):
    scopes = ("playlist-read-private", "playlist-modify-private")
    batch_size = 100
    default_wait = spotify.THROTTLE_SECONDS
    advice = "; add this account to the app's users in Spotify's developer dashboard"

    def playlists(self) -> Iterator[OwnPlaylist]:
        """Spotify lists those that the person only follows as well."""
        me = self._get(Identified, "me")
        for page in self._pages(SpotifyPlaylists, "me", "playlists"):
            listed, _ = sift(page.items, SpotifyPlaylist)
            yield from (OwnPlaylist(it.id, it.name, it.description or "") for it in listed if it.owner == me)

    def items(self, playlist: str) -> Iterator[PlaylistItem]:
        for page in self._pages(spotify.PlaylistItems, "playlists", playlist, "items"):
            for track in page.tracks():
                yield PlaylistItem(track.link.id, track.code) if track and track.link else PlaylistItem("")

    def create(self, name: str, description: str) -> str:
        body = {"name": name, "description": description, "public": False}
        return self._post("me", "playlists", body=body).parse(Identified).id

    def add(self, playlist: str, ids: Sequence[str], place: Place | None) -> Sequence[str]:
        where = {"position": place.position} if place else {}
        uris = [f"spotify:track:{id}" for id in ids]
        self._post("playlists", playlist, "items", body={"uris": uris, **where}).parse(Snapshot)
        return ()

    def _pages(self, model: type[spotify.Paged], *path: str) -> Iterator[spotify.Paged]:
        offset = "0"
        for _ in range(MOST_PAGES):
            yield (page := self._get(model, *path, query={"limit": spotify.PAGE_SIZE, "offset": offset}))
            if not (offset := page.cursor):
                return
        raise self._endless()


class Snapshot(Wire):
    snapshot_id: str


class Created(Wire):
    data: Identified


class Skipped(CamelWire):
    skipped: tuple[Identified, ...] = ()


class Added(Wire):
    meta: Skipped = Field(default_factory=Skipped)


class TidalAccount(Account):
    scopes = ("playlists.read", "playlists.write")
    batch_size = 50
    media_type = tidal.MEDIA_TYPE
    default_wait = tidal.THROTTLE_SECONDS
    advice = "; allow the app playlists.read and playlists.write in Tidal's developer dashboard"

    def playlists(self) -> Iterator[OwnPlaylist]:
        for it in self._resources("playlists", query={"filter[owners.id]": "me"}):
            yield OwnPlaylist(it.id, it.attributes.title, it.attributes.description or "")

    def items(self, playlist: str) -> Iterator[PlaylistItem]:
        for it in self._resources("playlists", playlist, "relationships", "items", query={}):
            yield PlaylistItem(it.id if it.type == "tracks" else "", item_id=it.meta.item_id)

    def create(self, name: str, description: str) -> str:
        attributes = {"name": name, "description": description, "accessType": "UNLISTED"}
        body = {"data": {"type": "playlists", "attributes": attributes}}
        return self._post("playlists", body=body).parse(Created).data.id

    def add(self, playlist: str, ids: Sequence[str], place: Place | None) -> Sequence[str]:
        where = {"meta": {"positionBefore": place.item.item_id}} if place else {}
        body = {"data": [{"type": "tracks", "id": id} for id in ids], **where}
        reply = self._post("playlists", playlist, "relationships", "items", body=body)
        return [it.id for it in reply.parse(Added).meta.skipped] if reply.body else ()

    def _resources(self, *path: str, query: Parameters) -> Iterator[tidal.Resource]:
        for _ in range(MOST_PAGES):
            page = self._get(tidal.Document, *path, query=query)
            resources, unreadable = sift(page.data, tidal.Resource)
            if unreadable:  # it could be what we would then add twice
                raise UnavailableError("Tidal's list could not be read in full")
            yield from resources
            if not page.cursor:
                return
            query = {**query, tidal.CURSOR: page.cursor}
        raise self._endless()


ACCOUNTS: dict[str, type[Account]] = {"spotify": SpotifyAccount, "tidal": TidalAccount}
