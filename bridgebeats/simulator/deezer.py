"""The Deezer API, whose errors come with HTTP 200."""

from collections.abc import Iterable

from aiohttp import web

from bridgebeats.simulator.artwork import artwork_url
from bridgebeats.simulator.music import JAPAN, Album, Artist, Track
from bridgebeats.simulator.service import Canned, Json, MusicService, Refusal

CALLER_COUNTRY = "US"
"""Deezer takes no country, but goes by the caller's address."""
COUNTRIES = (
    "AE", "AR", "AT", "AU", "BE", "BG", "BR", "CA", "CH", "CL", "CO", "CZ", "DE", "DK", "EE", "EG", "ES",
    "FI", "FR", "GB", "GR", "HR", "HU", "IE", "IL", "IS", "IT", "JP", "KE", "LT", "LU", "LV", "MX", "MY",
    "NG", "NL", "NO", "NZ", "PE", "PH", "PL", "PT", "RO", "SE", "SG", "SK", "TH", "TR", "UA", "US", "ZA",
)  # fmt: skip
RECORD_TYPES = {"album": "album", "single": "single", "compilation": "compile"}


def error(code: int, type: str, message: str) -> Canned:
    return Canned(200, {"error": {"type": type, "message": message, "code": code}})


class Deezer(MusicService):
    name = "deezer"
    no_playlist = error(800, "DataException", "no data")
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
            web.get("/playlist/{id}", self.playlist),
            web.get("/playlist/{id}/{tracks:tracks}", self.playlist),
        ]

    async def one(self, request: web.Request) -> web.StreamResponse:
        field, _, value = request.match_info["key"].rpartition(":")
        operation = field if field in ("isrc", "upc") else f"{request.match_info['kind']}-id"

        def answer() -> Json:
            for item in self.find(operation, value):  # of several tracks with one ISRC, only the first
                if operation != "upc" or item.code == value:
                    return _full(request, item)
            raise Refusal(error(800, "DataException", "no data"))

        return await self.serve(request, operation, [value], answer)

    async def playlist(self, request: web.Request) -> web.StreamResponse:
        id = request.match_info["id"]

        def answer() -> Json:
            playlist = self.playlist_named(id)
            if not playlist.public:
                raise self.refuse("forbidden")
            total = len(playlist.items)
            window = self.window(request.query.get("index", "0"), request.query.get("limit", "25"), 2000)
            tracks = filter(None, self.tracks_in(playlist, window))
            data = [{**_hit(request, track), "isrc": track.code_on("deezer")} for track in tracks]
            if "tracks" not in request.match_info:
                return {"id": int(id), "title": playlist.name, "nb_tracks": total, "tracks": {"data": data}}
            following = {"next": str(request.url.update_query(index=window.stop))}
            return {"data": data, "total": total, **(following if window.stop < total else {})}

        return await self.serve(request, "playlist", [id], answer)

    async def search(self, request: web.Request) -> web.StreamResponse:
        operation, text = f"{request.match_info.get('kind', 'track')}-search", request.query.get("q", "")

        def answer() -> Json:
            if not text:
                raise self.refuse("bad_request")
            data = [_hit(request, item) for item in self.find(operation, text, CALLER_COUNTRY)]
            return {"data": data, "total": len(data)}

        return await self.serve(request, operation, [text], answer)


def _artist(artist: Artist) -> Json:
    return {"id": int(artist.id("deezer")), "name": artist.name, "type": "artist"}


def _hit(request: web.Request, item: Track | Album) -> Json:
    id = item.wire_id("deezer")
    shared: Json = {
        "id": int(id),
        "type": item.kind,
        "title": item.title,
        "link": f"https://www.deezer.com/{item.kind}/{id}",
        "artist": _artist(item.credits[0]),
        "explicit_lyrics": item.explicit,
    }
    cover = artwork_url(request, item)
    if isinstance(item, Album):
        return {
            **shared,
            "cover_xl": cover,
            "nb_tracks": item.track_count,
            "record_type": RECORD_TYPES[item.traits.album_type],
        }
    readable = item.plays_on("deezer", CALLER_COUNTRY)
    if not readable and (copies := item.listings("deezer", CALLER_COUNTRY)):
        shared["alternative"] = _hit(request, copies[0])
    return {
        **shared,
        "readable": readable,
        "title_short": item.base_title,
        "title_version": item.version and f"({item.version})",
        "duration": item.duration_ms // 1000,
        "album": {"id": int(item.album.wire_id("deezer")), "title": item.album.title, "cover_xl": cover},
    }


def _countries(track: Track) -> list[str]:
    in_japan, elsewhere = track.plays_on("deezer", JAPAN), track.plays_on("deezer")
    return [country for country in COUNTRIES if (in_japan if country == JAPAN else elsewhere)]


def _full(request: web.Request, item: Track | Album) -> Json:
    full = {**_hit(request, item), "contributors": [_artist(artist) for artist in item.credits]}
    full.get("album", full)["release_date"] = item.album.release_date
    if isinstance(item, Track):
        return {**full, "isrc": item.code_on("deezer"), "available_countries": _countries(item)}
    tracks = [_hit(request, track) for track in item.tracks if track.is_on("deezer")]
    return {**full, "upc": item.code, "genres": {"data": [{"name": item.genre}]}, "tracks": {"data": tracks}}
