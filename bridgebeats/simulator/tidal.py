"""The Tidal API, version 2."""

from collections.abc import Collection, Iterable

from aiohttp import web

from bridgebeats.simulator.artwork import artwork_url
from bridgebeats.simulator.music import Album, Track
from bridgebeats.simulator.service import Canned, Json, OAuthService, Refusal

BATCH_LIMIT = 20
LONGEST_QUERY = 256
FILTERS = {
    "tracks": {"filter[id]": "track-id", "filter[isrc]": "isrc"},
    "albums": {"filter[id]": "album-id", "filter[barcodeId]": "upc"},
}
INCLUDES = {
    "tracks": {"artists", "albums", "albums.coverArt", "usageRules"},
    "albums": {"artists", "coverArt"},
}
INCLUDES["searchResults"] = {f"{name}.{path}" for name, paths in INCLUDES.items() for path in paths} | {
    *INCLUDES
}


def error(status: int, code: str, retry_after: int | None = None) -> Canned:
    return Canned(status, {"errors": [{"code": code, "detail": code.capitalize()}]}, retry_after=retry_after)


class Tidal(OAuthService):
    name = "tidal"
    content_type = "application/vnd.api+json"
    faults = {
        "throttle": error(429, "TOO_MANY_REQUESTS", 2),
        "bad_request": error(400, "INVALID_VALUE"),
        "no_store": Canned(
            400, {"errors": [{"code": "INVALID_VALUE", "source": {"parameter": "countryCode"}}]}
        ),
        "unauthorized": error(401, "UNAUTHORIZED"),
        "forbidden": error(403, "FORBIDDEN"),
    }

    def routes(self) -> Iterable[web.RouteDef]:
        return [
            web.post("/token", self.token),
            web.get("/v2/searchResults", self.search),
            web.get("/v2/{collection:tracks|albums}", self.several),
        ]

    async def several(self, request: web.Request) -> web.StreamResponse:
        collection, country = request.match_info["collection"], request.query.get("countryCode", "US")
        parameter = next((name for name in FILTERS[collection] if name in request.query), "filter[id]")
        operation, values = FILTERS[collection][parameter], request.query.getall(parameter, [])

        def answer() -> Json:
            bad_barcode = operation == "upc" and any(len(value) not in (12, 13) for value in values)
            if bad_barcode or not 0 < len(values) <= BATCH_LIMIT:
                raise self.refuse("bad_request")
            document, include = Document(request), self._include(request, collection)
            most = None if len(values) == 1 else 1  # only a lone ISRC gets all its tracks
            data = [
                document.resource(item, include)
                for value in values
                for item in self.find(operation, value, country)[:most]
            ]
            return document.of(data)

        return await self.serve(request, operation, values, answer, country)

    async def search(self, request: web.Request) -> web.StreamResponse:
        text, country = request.query.get("filter[query]", ""), request.query.get("countryCode", "US")
        kind = "album" if request.query.get("include", "").startswith("albums") else "track"

        def answer() -> Json:
            if not 0 < len(text) <= LONGEST_QUERY:
                raise self.refuse("bad_request")
            document, include = Document(request), _below(f"{kind}s", self._include(request, "searchResults"))
            hits = [document.resource(item, include) for item in self.find(f"{kind}-search", text, country)]
            relationships = {f"{kind}s": document.include(hits)}
            result = {"id": text, "type": "searchResults", "attributes": {}, "relationships": relationships}
            return document.of([result])

        return await self.serve(request, f"{kind}-search", [text], answer, country)

    def _include(self, request: web.Request, collection: str) -> set[str]:
        if request.headers.get("Accept") != self.content_type:
            raise Refusal(error(406, "NOT_ACCEPTABLE"))
        include = set(filter(None, request.query.get("include", "").split(",")))
        if not include <= INCLUDES[collection]:
            raise self.refuse("bad_request")
        return include


class Document:
    """A JSON:API reply in the making. Artists, albums and art appear only where `include` names them."""

    def __init__(self, request: web.Request) -> None:
        self._request = request
        self._included: dict[tuple[str, str], Json] = {}

    def of(self, data: list[Json]) -> Json:
        included = {"included": list(self._included.values())} if self._included else {}
        return {"data": data, "links": {"self": self._request.path}, **included}

    def include(self, resources: list[Json]) -> Json:
        for resource in resources:
            self._included[resource["type"], resource["id"]] = resource
        return {"data": [{"id": resource["id"], "type": resource["type"]} for resource in resources]}

    def resource(self, item: Track | Album, include: Collection[str]) -> Json:
        relationships: Json = {}
        if "artists" in include:
            relationships["artists"] = self.include(
                [
                    {"id": it.id("tidal"), "type": "artists", "attributes": {"name": it.name}}
                    for it in item.credits
                ]
            )
        if "coverArt" in include:
            media = ("VIDEO", "IMAGE") if item.index % 4 == 2 else ("IMAGE",)
            relationships["coverArt"] = self.include([self._artwork(item, it) for it in media])
        if "usageRules" in include:
            country = self._request.query.get("countryCode", "US")
            uses = {"countryCode": country, "free": [], "paid": [], "subscription": _uses(item)}
            rules = {"id": f"rules{item.number}", "type": "usageRules", "attributes": uses}
            relationships["usageRules"] = {"data": self.include([rules])["data"][0]}
        if any(path.startswith("albums") for path in include):
            relationships["albums"] = self.include([self.resource(item.album, _below("albums", include))])
        return {
            "id": item.wire_id("tidal"),
            "type": f"{item.kind}s",
            "attributes": _attributes(item),
            "relationships": relationships,
        }

    def _artwork(self, item: Track | Album, media_type: str) -> Json:
        href = artwork_url(self._request, item) + (".mp4" if media_type == "VIDEO" else "")
        attributes = {
            "mediaType": media_type,
            "files": [{"href": href, "meta": {"width": 640, "height": 640}}],
        }
        return {"id": f"{media_type.lower()}{item.number}", "type": "artworks", "attributes": attributes}


def _below(name: str, include: Collection[str]) -> set[str]:
    return {path.removeprefix(f"{name}.") for path in include if path.startswith(f"{name}.")}


def _uses(item: Track | Album) -> list[str]:
    return [] if item.is_unplayable("tidal") else ["STREAM", "DJ"]


def _attributes(item: Track | Album) -> Json:
    if isinstance(item, Album):
        return {
            "title": item.title,
            "barcodeId": item.code_on("tidal"),
            "numberOfItems": item.track_count,
            "albumType": "SINGLE" if item.edition == "single" else "ALBUM",
            "explicit": item.explicit,
            "releaseDate": item.release_date,
        }
    minutes, seconds = divmod(round(item.duration_ms / 1000), 60)
    return {
        "title": item.base_title,
        "version": item.version or None,
        "isrc": item.code_on("tidal"),
        "duration": f"PT{minutes}M{seconds}S" if seconds else f"PT{minutes}M",
        "explicit": item.explicit,
        "availability": _uses(item),
    }
