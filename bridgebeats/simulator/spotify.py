"""The Spotify Web API, as a Personal app sees it."""

import re
from collections.abc import Iterable

from aiohttp import web

from bridgebeats.simulator.artwork import artwork_url
from bridgebeats.simulator.music import Album, Artist, Track
from bridgebeats.simulator.service import Canned, Json, OAuthService, Refusal

BATCH_LIMITS = {"track": 50, "album": 20, "artist": 50}
SEARCH_LIMITS = [str(limit) for limit in range(1, 11)]
VALID_ID = re.compile(r"[0-9A-Za-z]{22}")


def error(status: int, message: str, retry_after: int | None = None, **more: str) -> Canned:
    return Canned(status, {"error": {"status": status, "message": message, **more}}, retry_after=retry_after)


class Spotify(OAuthService):
    name = "spotify"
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
