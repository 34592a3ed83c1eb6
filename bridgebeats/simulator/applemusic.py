"""The Apple Music API."""

import time
from collections.abc import Iterable
from functools import lru_cache

import jwt
from aiohttp import web

from bridgebeats.simulator.artwork import artwork_url
from bridgebeats.simulator.credentials import APPLE_KEY_ID, APPLE_TEAM_ID, apple_key
from bridgebeats.simulator.music import Album, Track
from bridgebeats.simulator.service import Canned, Json, MusicService, Refusal

BATCH_LIMITS = {"track-id": 300, "album-id": 100, "isrc": 25, "upc": 25}
LONGEST_TOKEN_SECONDS = 15_777_000


def error(status: int, title: str) -> Canned:
    return Canned(
        status, {"errors": [{"id": "SIM", "title": title, "status": str(status), "code": f"{status}00"}]}
    )


class AppleService(MusicService):
    def find(self, operation: str, value: str, country: str | None = None) -> list[Track | Album]:
        """The barcode of an explicit album brings its clean edition along."""
        found = super().find(operation, value, country)
        if operation != "upc":
            return found
        clean = (album.other("clean") for album in found if album.explicit)
        return [*(album for album in clean if album.plays_on(self.provider, country or "US")), *found]


class AppleMusic(AppleService):
    name = "applemusic"
    no_playlist = error(404, "Resource Not Found")
    faults = {
        "throttle": Canned(429, {"message": "API capacity exceeded"}),
        "bad_request": error(400, "Invalid Parameter Value"),
        "no_store": error(400, "Unknown storefront"),
        "unauthorized": Canned(401),
        "forbidden": error(403, "Forbidden"),
    }

    def routes(self) -> Iterable[web.RouteDef]:
        return [
            web.get("/v1/catalog/{storefront}/search", self.search),
            web.get("/v1/catalog/{storefront}/{collection:songs|albums}", self.several),
            web.get("/v1/catalog/{storefront}/playlists/{id}", self.playlist),
            web.get("/v1/catalog/{storefront}/playlists/{id}/{tracks:tracks}", self.playlist),
        ]

    def authenticate(self, request: web.Request) -> None:
        if _expiry(request.headers.get("Authorization", "").removeprefix("Bearer ")) < time.time():
            raise self.refuse("unauthorized")
        storefront = request.match_info["storefront"]
        if not (len(storefront) == 2 and storefront.islower()):
            raise Refusal(error(400, "Invalid Path Value"))

    async def several(self, request: web.Request) -> web.StreamResponse:
        country = request.match_info["storefront"]
        by_id, by_code = (
            ("track-id", "isrc") if request.match_info["collection"] == "songs" else ("album-id", "upc")
        )
        operation, parameter = (by_id, "ids") if "ids" in request.query else (by_code, f"filter[{by_code}]")
        values = request.query.get(parameter, "").split(",")

        def answer() -> Json:
            if len(values) > BATCH_LIMITS[operation] or not all(values):
                raise self.refuse("bad_request")
            found = {
                value: [_resource(request, it) for it in self.find(operation, value, country)]
                for value in values
            }
            data = list({resource["id"]: resource for each in found.values() for resource in each}.values())
            if operation == by_id:
                return {"data": data}
            filters = {
                value.zfill(13) if operation == "upc" else value: [
                    {"id": it["id"], "type": it["type"]} for it in each
                ]
                for value, each in found.items()
            }
            return {"data": data, "meta": {"filters": {operation: filters}}}

        return await self.serve(request, operation, values, answer, country)

    async def playlist(self, request: web.Request) -> web.StreamResponse:
        id = request.match_info["id"]

        def answer() -> Json:
            playlist = self.public_playlist(id)
            if "tracks" not in request.match_info:
                return {"data": [{"id": id, "type": "playlists", "attributes": {"name": playlist.name}}]}
            window = self.window(request.query.get("offset", "0"), request.query.get("limit", "100"), 300)
            video = {
                "id": "1",
                "type": "music-videos",
                "attributes": {"name": "A Film", "artistName": "Anon"},
            }
            data = [_resource(request, it) if it else video for it in self.tracks_in(playlist, window)]
            following = {"next": f"{request.path.removeprefix('/applemusic')}?offset={window.stop}"}
            return {"data": data, **(following if window.stop < len(playlist.items) else {})}

        return await self.serve(request, "playlist", [id], answer, request.match_info["storefront"])

    async def search(self, request: web.Request) -> web.StreamResponse:
        country, text = request.match_info["storefront"], request.query.get("term", "")
        collection, limit = request.query.get("types", ""), request.query.get("limit", "5")
        operation = "track-search" if collection == "songs" else "album-search"

        def answer() -> Json:
            if not text or collection not in ("songs", "albums") or not limit.isdecimal() or int(limit) > 25:
                raise self.refuse("bad_request")
            data = [_resource(request, item) for item in self.find(operation, text, country)]
            return {"results": {collection: {"data": data[: int(limit)]}} if data else {}}

        return await self.serve(request, operation, [text], answer, country)


@lru_cache(maxsize=256)
def _expiry(token: str) -> float:
    """When a developer token expires; long ago if it is not valid."""
    try:
        signed = jwt.decode_complete(
            token, apple_key().public_key(), ["ES256"], {"require": ["iat", "exp"]}, issuer=APPLE_TEAM_ID
        )
    except jwt.PyJWTError:
        return 0
    expiry = float(signed["payload"]["exp"])
    valid = signed["header"].get("kid") == APPLE_KEY_ID and expiry <= time.time() + LONGEST_TOKEN_SECONDS
    return expiry if valid else 0


def apple_url(item: Track | Album, storefront: str) -> str:
    url = f"https://music.apple.com/{storefront}/album/{item.slug}/{item.album.wire_id('applemusic')}"
    return f"{url}?i={item.wire_id('applemusic')}" if item.kind == "track" else url


def album_name(album: Album) -> str:
    return f"{album.title} - Single" if album.edition == "single" else album.title


def _resource(request: web.Request, item: Track | Album) -> Json:
    storefront = request.match_info["storefront"]
    attributes: Json = {
        "name": item.title if isinstance(item, Track) else album_name(item),
        "artistName": " & ".join(item.artists),
        "url": apple_url(item, storefront),
        "genreNames": [item.genre, "Music"],
        "releaseDate": item.album.release_date,
        "artwork": {"width": 3000, "height": 3000, "url": artwork_url(request, item, "{w}x{h}")},
    }
    id = item.wire_id("applemusic")
    if item.explicit or item.edition == "clean":
        attributes["contentRating"] = "explicit" if item.explicit else "clean"
    if not item.is_unplayable("applemusic"):
        attributes["playParams"] = {"id": id, "kind": "song" if item.kind == "track" else "album"}
    if isinstance(item, Track):
        attributes.update(
            albumName=album_name(item.album),
            durationInMillis=item.duration_ms,
            isrc=item.code_on("applemusic"),
        )
        return {"id": id, "type": "songs", "attributes": attributes}
    attributes.update(
        upc=item.code,
        trackCount=item.track_count,
        isSingle=item.traits.album_type == "single",
        isCompilation=item.traits.album_type == "compilation",
    )
    sold = (track for track in item.tracks if track.is_sold_in("applemusic", storefront))
    tracks = {"data": [_resource(request, track) for track in sold if track.is_on("applemusic")]}
    return {"id": id, "type": "albums", "attributes": attributes, "relationships": {"tracks": tracks}}
