"""ListenBrainz Labs' routes from names to ids. Names must match exactly, but for case and punctuation."""

import re
from collections.abc import Iterable
from typing import Any

from aiohttp import web

from bridgebeats.simulator.music import Track
from bridgebeats.simulator.service import Canned, Json, Service

ROUTES = {"spotify": "spotify", "apple-music": "applemusic"}
FIELDS = ("artist_name", "release_name", "track_name")


class ListenBrainz(Service):
    name = "listenbrainz"
    faults = {
        "throttle": Canned(429, {"error": "Too many requests"}, retry_after=10),
        "bad_request": Canned(400, {"error": "The query failed"}),
        "forbidden": Canned(403, "<html><body>Forbidden</body></html>"),
    }

    def routes(self) -> Iterable[web.RouteDef]:
        return [web.post("/{route:spotify|apple-music}-id-from-metadata/json", self.ids)]

    def authenticate(self, request: web.Request) -> None:
        if request.headers.get("User-Agent", "python").lower().startswith("python"):
            raise self.refuse("forbidden")

    def encode(self, body: Any) -> bytes:
        return super().encode(body if "errors" in body else body["rows"])

    async def ids(self, request: web.Request) -> web.StreamResponse:
        route, inputs = request.match_info["route"], await request.json()
        if request.content_type != "application/json" or any(set(FIELDS) - it.keys() for it in inputs):
            raise self.refuse("bad_request")
        provider, field = ROUTES[route], f"{route.replace('-', '_')}_track_ids"
        asked = [[it[name] for name in FIELDS] for it in inputs]

        def answer() -> Json:
            seen: set[str] = set()
            found = (self._tracks(provider, seen, *names) for names in asked)
            ids = ([track.wire_id(provider) for track in tracks] for tracks in found)
            return {"rows": [{**it, field: its_ids} for it, its_ids in zip(inputs, ids, strict=True)]}

        return await self.serve(request, f"{provider}-ids", ["\t".join(names) for names in asked], answer)

    def _tracks(self, provider: str, seen: set[str], artist: str, release: str, title: str) -> list[Track]:
        """With the release, and then without. Of equal questions in one call, only the first is answered."""
        catalogue = self.world.catalogue
        named = [
            track
            for track in catalogue.titled(title, release)
            if track.is_on(provider) and _key(*track.artists) == _key(artist)
        ]
        if not named or not catalogue.falls_in(
            catalogue.listenbrainz_knows, provider, "known", named[0].index
        ):
            return []
        titled = [track for track in named if _key(track.title) == _key(title)]
        on_release = [track for track in titled if _key(track.album.title) == _key(release)]
        for key, found in ((_key(artist, release, title), on_release), (_key(artist, title), titled)):
            if found and key not in seen:
                seen.add(key)
                if not catalogue.falls_in(catalogue.namesake_first, provider, "namesake", found[0].index):
                    return found
                others = (it for it in [*titled, *named] if it.recording != found[0].recording)
                return list(dict.fromkeys([next(others, found[0]), *found]))
        return []


def _key(*names: str) -> str:
    return re.sub(r"\W", "", "".join(names)).lower()
