"""The iTunes Search and Lookup API: Apple Music's ids, with no key and no codes."""

from collections.abc import Iterable

from aiohttp import web

from bridgebeats.simulator.applemusic import AppleService, album_name, apple_url
from bridgebeats.simulator.artwork import artwork_url
from bridgebeats.simulator.identifiers import read_id
from bridgebeats.simulator.music import Album, Track
from bridgebeats.simulator.service import Canned, Json

BATCH_LIMIT = 200


class ITunes(AppleService):
    name = "itunes"
    content_type = "text/javascript"
    faults = {
        "throttle": Canned(403),
        "too_many_requests": Canned(429),
        "bad_request": Canned(400, {"errorMessage": "Invalid value(s) for key(s): [itunesId]"}),
        "no_store": Canned(400, {"errorMessage": "Invalid value(s) for key(s): [country]"}),
    }

    def routes(self) -> Iterable[web.RouteDef]:
        return [web.get("/lookup", self.lookup), web.get("/search", self.search)]

    async def lookup(self, request: web.Request) -> web.StreamResponse:
        if "upc" in request.query:
            return await self._rows(request, [("upc", request.query["upc"])])
        ids = request.query.get("id", "").split(",")
        operations = ("track-id" if read_id(self.provider, "album", id) is None else "album-id" for id in ids)
        return await self._rows(request, list(zip(operations, ids, strict=True)))

    async def search(self, request: web.Request) -> web.StreamResponse:
        operation = "album-search" if request.query.get("entity") == "album" else "track-search"
        return await self._rows(request, [(operation, request.query.get("term", ""))])

    async def _rows(self, request: web.Request, asked: list[tuple[str, str]]) -> web.StreamResponse:
        country = request.query.get("country", "us")

        def answer() -> Json:
            if len(asked) > BATCH_LIMIT:
                raise self.refuse("bad_gateway")
            found = (item for operation, value in asked for item in self.find(operation, value, country))
            rows = [_row(request, item, country) for item in found]
            return {"resultCount": len(rows), "results": rows}

        return await self.serve(request, asked[0][0], [value for _, value in asked], answer, country)


def _row(request: web.Request, item: Track | Album, country: str) -> Json:
    album = item.album
    row = {
        "wrapperType": "collection",
        "collectionId": int(album.wire_id("applemusic")),
        "collectionName": album_name(album),
        "collectionCensoredName": album_name(album),
        "collectionViewUrl": f"{apple_url(album, country)}?uo=4",
        "collectionExplicitness": _explicitness(album),
        "artistName": " & ".join(item.artists),
        "artworkUrl100": artwork_url(request, item, "100x100bb"),
        "trackCount": album.track_count,
        "releaseDate": f"{album.release_date}T08:00:00Z",
        "primaryGenreName": item.genre,
    }
    if isinstance(item, Album):
        return row
    return {
        **row,
        "wrapperType": "track",
        "kind": "song",
        "trackId": int(item.wire_id("applemusic")),
        "trackName": item.base_title if item.index % 4 == 1 else item.title,  # then without its version
        "trackCensoredName": item.title,
        "trackViewUrl": f"{apple_url(item, country)}&uo=4",
        "trackTimeMillis": item.duration_ms,
        "trackExplicitness": _explicitness(item),
        "isStreamable": not item.is_unplayable("applemusic"),
    }


def _explicitness(item: Track | Album) -> str:
    return "explicit" if item.explicit else "cleaned" if item.edition == "clean" else "notExplicit"
