"""The Spotify Web API, as a Personal app sees it."""

import re
from collections.abc import Iterable
from typing import Annotated

from aiohttp import web
from pydantic import Field

from bridgebeats.simulator.artwork import artwork_url
from bridgebeats.simulator.music import Album, Artist, Track
from bridgebeats.simulator.playlists import AccountService, Body
from bridgebeats.simulator.service import Canned, Json, Refusal
from bridgebeats.simulator.world import USER, Playlist

BATCH_LIMITS = {"track": 50, "album": 20, "artist": 50}
SEARCH_LIMITS = [str(limit) for limit in range(1, 11)]
VALID_ID = re.compile(r"[0-9A-Za-z]{22}")


def error(status: int, message: str, retry_after: int | None = None, **more: str) -> Canned:
    return Canned(status, {"error": {"status": status, "message": message, **more}}, retry_after=retry_after)


class NewPlaylist(Body):
    name: str = Field(min_length=1, max_length=200)
    description: str = ""
    public: bool = True


class NewItems(Body):
    uris: list[Annotated[str, Field(pattern=r"^spotify:track:\w{22}$")]] = Field(min_length=1, max_length=100)
    position: int | None = Field(None, ge=0)


class Spotify(AccountService):
    name = "spotify"
    scopes = ("playlist-read-private", "playlist-modify-private", "playlist-modify-public")
    no_playlist = error(404, "Resource not found")
    faults = {
        "throttle": error(429, "Too many requests", 2),
        "quota": error(429, "Too many requests", 48925, reason="QUOTA_EXCEEDED"),
        "bad_request": error(400, "Bad request."),
        "invalid_id": error(400, "Invalid base62 id"),
        "no_store": error(400, "Invalid market code"),
        "unauthorized": error(401, "The access token expired"),
        "forbidden": error(403, "Forbidden"),
        "batch_forbidden": error(403, "Forbidden"),
        "no_premium": Canned(
            403, "Active premium subscription required for the owner of the app.", "text/plain"
        ),
    }

    def routes(self) -> Iterable[web.RouteDef]:
        return [
            web.post("/token", self.token),
            web.get("/authorize", self.authorize),
            web.get("/v1/me", self.me),
            web.get("/v1/me/playlists", self.my_playlists),
            web.post("/v1/me/playlists", self.create_playlist),
            web.get("/v1/playlists/{id}", self.playlist),
            web.get("/v1/playlists/{id}/{items:items}", self.playlist),
            web.post("/v1/playlists/{id}/items", self.add_items),
            web.get("/v1/search", self.search),
            web.get("/v1/{sort:track|album|artist}s", self.by_id),
            web.get("/v1/{sort:track|album|artist}s/{id}", self.by_id),
        ]

    async def by_id(self, request: web.Request) -> web.StreamResponse:
        sort, single = request.match_info["sort"], request.match_info.get("id")
        ids = [single] if single else request.query.get("ids", "").split(",")

        def answer() -> Json:
            if len(ids) > BATCH_LIMITS[sort]:
                raise Refusal(error(400, "Too many ids requested"))
            if not all(map(VALID_ID.fullmatch, ids)):
                raise self.refuse("invalid_id")
            found = [self._full(request, sort, id) for id in ids]
            if not single:
                return {f"{sort}s": found}
            if not found[0]:
                raise Refusal(error(404, "Resource not found"))
            return found[0]

        return await self.serve(request, f"{sort}-id", ids, answer, request.query.get("market", "US"))

    async def search(self, request: web.Request) -> web.StreamResponse:
        kind, text, market = (
            request.query.get("type"),
            request.query.get("q", ""),
            request.query.get("market"),
        )
        field, _, code = text.partition(":")
        operation, value = (field, code) if field in ("isrc", "upc") else (f"{kind}-search", text)

        def answer() -> Json:
            limit = request.query.get("limit", "5")
            if limit not in SEARCH_LIMITS:
                raise Refusal(error(400, "Invalid limit"))
            if kind not in ("track", "album") or not text:
                raise Refusal(error(400, "Missing parameter type or q"))
            spoiled = field in ("track", "album") and bool({"'", '"'} & set(text))  # by a quote in a filter
            items = [
                _track(request, item) if isinstance(item, Track) else _album(request, item)
                for item in ([] if spoiled else self.find(operation, value, market))
                if item.kind == kind and (operation != "upc" or item.code_on(self.name) == value)
            ]
            page = {"items": items[: int(limit)], "limit": int(limit), "next": None, "total": len(items)}
            return {f"{kind}s": page}

        return await self.serve(request, operation, [value], answer, market or "US")

    async def me(self, request: web.Request) -> web.StreamResponse:
        if self.granted(request) is None:
            raise self.refuse("unauthorized")
        return await self.serve(request, "me", (), lambda: {"id": USER})

    async def my_playlists(self, request: web.Request) -> web.StreamResponse:
        """The user follows every public playlist."""

        def answer() -> Json:
            self.require(request, "playlist-read-private")
            listed = [it for it in self.world.playlists_on(self.name) if it.public or it.owner == USER]
            window = self._window(request)
            return _paged(request, [_playlist(it) for it in listed[window]], window, len(listed))

        return await self.serve(request, "my-playlists", (), answer)

    async def playlist(self, request: web.Request) -> web.StreamResponse:
        id = request.match_info["id"]

        def answer() -> Json:
            may_read = "playlist-read-private" in (self.granted(request) or ())
            playlist = self.playlist_named(id) if may_read else self.public_playlist(id)
            if playlist.owner == "spotify":  # its own playlists are kept from Personal apps
                raise Refusal(self.no_playlist)
            if "items" not in request.match_info:
                return _playlist(playlist)
            window = self._window(request)
            items = [{"item": it and _track(request, it)} for it in self.tracks_in(playlist, window)]
            return _paged(request, items, window, len(playlist.items))

        return await self.serve(request, "playlist", [id], answer)

    async def create_playlist(self, request: web.Request) -> web.StreamResponse:
        def answer(new: NewPlaylist) -> Json:
            self.require(request, f"playlist-modify-{'public' if new.public else 'private'}")
            playlist = Playlist(self.name, new.name, new.description, USER, new.public)
            return _playlist(self.world.add_playlist(playlist))

        return await self.write(request, "playlist-create", NewPlaylist, answer)

    async def add_items(self, request: web.Request) -> web.StreamResponse:
        def answer(new: NewItems) -> Json:
            playlist, ids = self.own_playlist(request), [uri.rpartition(":")[2] for uri in new.uris]
            self.require(request, f"playlist-modify-{'public' if playlist.public else 'private'}")
            position = len(playlist.items) if new.position is None else new.position
            if position > len(playlist.items) or not all(self.find("track-id", id) for id in ids):
                raise self.refuse("bad_request")
            playlist.insert(position, ids)
            return {"snapshot_id": f"snapshot{len(playlist.items)}"}

        return await self.write(request, "playlist-add", NewItems, answer)

    def _window(self, request: web.Request) -> slice:
        return self.window(request.query.get("offset", "0"), request.query.get("limit", "20"), 50)

    def _full(self, request: web.Request, sort: str, id: str) -> Json | None:
        if sort == "artist":
            artist = self.world.catalogue.artist_by_id(self.name, id)
            return {**_artist(artist), "genres": artist.spotify_genres} if artist else None
        for item in self.find(f"{sort}-id", id):
            if isinstance(item, Track):
                return _track(request, _relinked(item, request.query.get("market")))
            tracks = [_listed_track(track) for track in item.tracks if track.is_on(self.name)]
            return {
                **_album(request, item),
                "external_ids": {"upc": item.code_on(self.name)},
                "genres": [],
                "tracks": {"items": tracks, "next": None, "total": len(tracks)},
            }
        return None


def _relinked(track: Track, market: str | None) -> Track:
    """A copy that plays in the market, if this one does not. A Personal app is not told `linked_from`."""
    if not market or track.plays_on("spotify", market):
        return track
    return next((copy for copy in track.listings("spotify", market) if copy.code == track.code), track)


def _object(sort: str, id: str, name: str) -> Json:
    url = f"https://open.spotify.com/{sort}/{id}"
    return {
        "id": id,
        "type": sort,
        "name": name,
        "uri": f"spotify:{sort}:{id}",
        "external_urls": {"spotify": url},
    }


def _playlist(playlist: Playlist) -> Json:
    facts = {"description": playlist.description, "public": playlist.public, "owner": {"id": playlist.owner}}
    return {**_object("playlist", playlist.id, playlist.name), **facts}


def _paged(request: web.Request, items: list[Json], window: slice, total: int) -> Json:
    following = str(request.url.update_query(offset=window.stop)) if window.stop < total else None
    return {"items": items, "next": following, "total": total}


def _artist(artist: Artist) -> Json:
    return _object("artist", artist.id("spotify"), artist.name)


def _album(request: web.Request, album: Album) -> Json:
    return {
        **_object("album", album.wire_id("spotify"), album.title),
        "album_type": album.traits.album_type,
        "artists": [_artist(artist) for artist in album.credits],
        "total_tracks": album.track_count,
        "release_date": album.release_date,
        "release_date_precision": "day",
        "images": [{"url": artwork_url(request, album), "height": 640, "width": 640}],
    }


def _listed_track(track: Track) -> Json:
    name = f"{track.base_title} - {track.version}" if track.version else track.base_title
    return {
        **_object("track", track.wire_id("spotify"), name),
        "artists": [_artist(artist) for artist in track.credits],
        "duration_ms": track.duration_ms,
        "explicit": track.explicit,
    }


def _track(request: web.Request, track: Track) -> Json:
    full = {
        **_listed_track(track),
        "album": _album(request, track.album),
        "external_ids": {"isrc": track.code_on("spotify")},
    }
    if market := request.query.get("market"):
        full["is_playable"] = track.is_sold_in("spotify", market) and not track.is_unplayable("spotify")
        if not full["is_playable"]:
            full["restrictions"] = {"reason": "market"}
    return full
