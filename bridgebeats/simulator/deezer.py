"""The Deezer API, whose errors come with HTTP 200."""

from collections.abc import Iterable

from aiohttp import web

from bridgebeats.simulator.artwork import artwork_url
from bridgebeats.simulator.catalogue import Album, Artist, Track
from bridgebeats.simulator.service import Canned, Json, MusicService, Refusal


def error(code: int, type: str, message: str) -> Canned:
    return Canned(200, {"error": {"type": type, "message": message, "code": code}})


class Deezer(MusicService):
    name = "deezer"
    faults = {
        "throttle": error(4, "Exception", "Quota limit exceeded"),
        "busy": error(700, "Exception", "Service busy"),
        "bad_request": error(500, "ParameterException", "Wrong parameter"),
        "forbidden": error(200, "OAuthException", "Permission denied"),
        "blocked": Canned(403, "<html><body><h1>Access Denied</h1></body></html>"),
    }

    def routes(self) -> Iterable[web.RouteDef]:
        return [
            web.get("/search", self.search),
            web.get("/search/{kind:track|album}", self.search),
            web.get("/{kind:track|album}/{key}", self.one),
        ]

    async def one(self, request: web.Request) -> web.StreamResponse:
        field, _, value = request.match_info["key"].rpartition(":")
        operation = field if field in ("isrc", "upc") else f"{request.match_info['kind']}-id"

        def answer() -> Json:
            for item in self.find(operation, value):
                if operation != "upc" or item.code == value:
                    return _full(request, item)
            raise Refusal(error(800, "DataException", "no data"))

        return await self.serve(request, operation, [value], answer)

    async def search(self, request: web.Request) -> web.StreamResponse:
        operation, text = f"{request.match_info.get('kind', 'track')}-search", request.query.get("q", "")

        def answer() -> Json:
            if not text:
                raise self.refuse("bad_request")
            data = [_hit(request, item) for item in self.find(operation, text)]
            return {"data": data, "total": len(data)}

        return await self.serve(request, operation, [text], answer)


def _artist(artist: Artist) -> Json:
    return {"id": int(artist.id("deezer")), "name": artist.name, "type": "artist"}


def _hit(request: web.Request, item: Track | Album) -> Json:
    id = item.wire_id("deezer")
    shared = {
        "id": int(id),
        "type": item.kind,
        "title": item.title,
        "link": f"https://www.deezer.com/{item.kind}/{id}",
        "artist": _artist(item.credits[0]),
    }
    cover = artwork_url(request, item)
    if isinstance(item, Album):
        return {**shared, "cover_xl": cover, "nb_tracks": item.track_count, "record_type": "album"}
    return {
        **shared,
        "readable": True,
        "title_short": item.base_title,
        "title_version": item.version and f"({item.version})",
        "duration": item.duration_ms // 1000,
        "explicit_lyrics": item.explicit,
        "album": {"id": int(item.album.wire_id("deezer")), "title": item.album.title, "cover_xl": cover},
    }


def _full(request: web.Request, item: Track | Album) -> Json:
    full = {**_hit(request, item), "contributors": [_artist(artist) for artist in item.credits]}
    full.get("album", full)["release_date"] = item.album.release_date
    if isinstance(item, Track):
        return {**full, "isrc": item.code_on("deezer")}
    tracks = [_hit(request, track) for track in item.tracks]
    return {**full, "upc": item.code, "genres": {"data": [{"name": item.genre}]}, "tracks": {"data": tracks}}
