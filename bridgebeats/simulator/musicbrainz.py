"""The MusicBrainz web service. It has recordings, not tracks, and links only their first editions."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from aiohttp import web

from bridgebeats.simulator.identifiers import make_url
from bridgebeats.simulator.music import Album, Track
from bridgebeats.simulator.service import Canned, Json, MusicService, Refusal

URL_LIMIT = 100
LINKED = ("spotify", "applemusic", "tidal", "deezer", "youtube")
ENTITIES = {"track": "recording", "album": "release"}
KINDS = {entity: kind for kind, entity in ENTITIES.items()}
SHARED_INCLUDES = {"url-rels", "artist-credits", "tags"}
INCLUDES = {
    "isrc": SHARED_INCLUDES | {"isrcs"},
    "recording": SHARED_INCLUDES | {"isrcs", "genres"},
    "release": SHARED_INCLUDES | {"genres", "media", "release-groups"},
    "url": {"recording-rels", "release-rels"},
}
IN_SEARCH_HITS = {"artist-credits", "isrcs", "media", "release-groups"}
SECONDARY_TYPES = {
    "compilation": ["Compilation"],
    "japanese_compilation": ["Compilation"],
    "live_album": ["Live"],
}


def error(status: int, message: str) -> Canned:
    return Canned(status, {"error": message, "help": "See the documentation of the web service."})


NOT_FOUND = error(404, "Not Found")


class MusicBrainz(MusicService):
    name = "musicbrainz"
    faults = {
        "throttle": error(503, "Your requests are exceeding the allowable rate limit."),
        "throttle_with_reset": replace(error(503, "Rate limit exceeded."), retry_after=0, reset_in=60),
        "busy": error(503, "The MusicBrainz web server is currently busy. Please try again later."),
        "bad_request": error(400, "Invalid parameter."),
        "forbidden": error(403, "The application you are using has not identified itself."),
    }

    def routes(self) -> Iterable[web.RouteDef]:
        return [
            web.get("/ws/2/url", self.by_url),
            web.get("/ws/2/isrc/{isrc}", self.by_isrc),
            web.get("/ws/2/{entity:recording|release}", self.search),
            web.get("/ws/2/{entity:recording|release}/{id}", self.by_id),
        ]

    def authenticate(self, request: web.Request) -> None:
        if request.headers.get("User-Agent", "python").lower().startswith("python"):
            raise self.refuse("forbidden")
        if request.query.get("fmt") != "json":
            raise Refusal(Canned(200, "<metadata/>", "application/xml"))

    async def by_id(self, request: web.Request) -> web.StreamResponse:
        entity, id = request.match_info["entity"], request.match_info["id"]
        operation = f"{KINDS[entity]}-id"
        return await self.serve(
            request, operation, [id], lambda: self._found(request, entity, operation, id)[0]
        )

    async def by_isrc(self, request: web.Request) -> web.StreamResponse:
        isrc = request.match_info["isrc"]

        def answer() -> Json:
            if not re.fullmatch(r"[A-Z]{2}[A-Z0-9]{3}[0-9]{7}", isrc):
                raise self.refuse("bad_request")
            return {"isrc": isrc, "recordings": self._found(request, "isrc", "isrc", isrc)}

        return await self.serve(request, "isrc", [isrc], answer)

    async def search(self, request: web.Request) -> web.StreamResponse:
        entity, text = request.match_info["entity"], request.query.get("query", "")
        barcode = re.match(r"barcode:(\d+)", text)
        operation, value = ("upc", barcode[1]) if barcode else (f"{KINDS[entity]}-search", text)

        def answer() -> Json:
            found = [_entity(item, IN_SEARCH_HITS) for item in self.find(operation, value)]
            return {"count": len(found), "offset": 0, f"{entity}s": found}

        return await self.serve(request, operation, [value], answer)

    async def by_url(self, request: web.Request) -> web.StreamResponse:
        resources = request.query.getall("resource", [])

        def answer() -> Json:
            include = self._include(request, "url")
            urls = [url for resource in resources[:URL_LIMIT] if (url := self._url(resource, include))]
            if len(resources) > 1:
                return {"url-count": len(urls), "url-offset": 0, "urls": urls}
            if not urls:
                raise Refusal(NOT_FOUND)
            return urls[0]

        return await self.serve(request, "link", resources, answer)

    def _url(self, resource: str, include: Collection[str]) -> Json | None:
        listed = self.world.catalogue.identify(resource)
        if not listed or resource not in _links(item := listed.original):
            return None
        entity = ENTITIES[item.kind]
        relation = {"type": "streaming", "target-type": entity, "ended": False, entity: _entity(item, ())}
        return {"resource": resource, "relations": [relation] if f"{entity}-rels" in include else []}

    def _found(self, request: web.Request, resource: str, operation: str, value: str) -> list[Json]:
        include = self._include(request, resource)
        if found := self.find(operation, value):
            return [_entity(item, include) for item in found]
        raise Refusal(NOT_FOUND)

    def _include(self, request: web.Request, resource: str) -> set[str]:
        include = set(request.query.get("inc", "").split())
        if not include <= INCLUDES[resource]:
            raise self.refuse("bad_request")
        return include


def _entity(item: Track | Album, include: Collection[str]) -> Json:
    entity: Json = {"id": item.wire_id("musicbrainz")}
    if isinstance(item, Track):
        entity.update(title=item.base_title, disambiguation=_disambiguation(item), length=item.duration_ms)
        if "isrcs" in include:
            entity["isrcs"] = list(dict.fromkeys(copy.code_on("musicbrainz") for copy in item.copies))
    else:
        entity.update(
            title=item.title, disambiguation=_disambiguation(item), barcode=item.code, date=item.release_date
        )
        if "media" in include:
            entity["media"] = [{"format": "Digital Media", "track-count": item.track_count}]
        if "release-groups" in include:
            entity["release-group"] = {
                "primary-type": "Single" if item.edition == "single" else "Album",
                "secondary-types": SECONDARY_TYPES.get(item.edition, []),
            }
    if "artist-credits" in include:
        entity["artist-credit"] = [{"name": name} for name in item.artists]
    if "genres" in include:
        entity["genres"] = [{"name": item.genre.lower(), "count": 1}]
    if "url-rels" in include:
        entity["relations"] = [
            {"type": "streaming", "target-type": "url", "ended": False, "url": {"resource": url}}
            for url in _links(item)
        ]
    return entity


def _disambiguation(item: Track | Album) -> str:
    """Nothing sets a re-recording apart."""
    if item.edition == "live_album" and item.kind == "track":
        return "live"
    if item.edition == "main" and item.kind == "track" and item.index % 9 == 4:
        return "original stereo studio mix"
    return "clean" if item.edition == "clean" else item.traits.version.lower()


def _links(item: Track | Album) -> list[str]:
    """They stay when a track stops playing. Those of the Japanese edition stand among the rest."""
    if not item.is_linked:
        return []
    editions = [copy for copy in item.copies if copy == item or copy.edition == "japanese"]
    return [
        *filter(None, (edition.url(provider) for edition in editions for provider in LINKED)),
        make_url("qobuz", item.kind, item.wire_id("qobuz")),
        *([f"https://{id}"] if (id := item.bandcamp_id) else []),
    ]
