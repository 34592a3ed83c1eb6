"""YouTube's oEmbed and Data API. Every fourth track is an artist's own video, and the rest Topic uploads."""

from collections.abc import Iterable
from html import escape
from urllib.parse import parse_qs, urlsplit

from aiohttp import web

from bridgebeats.simulator.credentials import YOUTUBE_KEY
from bridgebeats.simulator.music import Track
from bridgebeats.simulator.service import Canned, Json, MusicService, Refusal

BATCH_LIMIT = 50


def error(status: int, reason: str) -> Canned:
    return Canned(status, {"error": {"code": status, "errors": [{"reason": reason}]}})


class YouTube(MusicService):
    name = "youtube"
    no_playlist = error(404, "playlistNotFound")
    faults = {
        "throttle": error(429, "rateLimitExceeded"),
        "quota": error(403, "quotaExceeded"),
        "bad_request": error(400, "invalidFilters"),
        "unauthorized": error(400, "keyInvalid"),
        "forbidden": error(403, "accessNotConfigured"),
        "not_embeddable": Canned(401, "Unauthorized"),
        "private": Canned(403, "Forbidden"),
        "private_playlist": error(403, "playlistItemsNotAccessible"),
        "blocked": Canned(403, "<html><body>We're sorry, your network may be sending automated queries"),
    }

    def routes(self) -> Iterable[web.RouteDef]:
        return [
            web.get("/oembed", self.oembed),
            web.get("/v3/videos", self.videos),
            web.get("/v3/search", self.search),
            web.get("/v3/playlistItems", self.playlist),
            web.get("/v3/playlists", self.playlists),
        ]

    def authenticate(self, request: web.Request) -> None:
        key = request.headers.get("X-Goog-Api-Key") or request.query.get("key")
        if "/v3/" in request.path and key != YOUTUBE_KEY:
            raise self.refuse("unauthorized")

    async def oembed(self, request: web.Request) -> web.StreamResponse:
        query = parse_qs(urlsplit(request.query.get("url", "")).query)
        operation, ids = (
            ("album-id", query["list"]) if "list" in query else ("track-id", query.get("v", [""]))
        )

        def answer() -> Json:
            for item in self.find(operation, ids[0]):
                if item.is_unplayable(self.name):
                    raise self.refuse("private")
                if isinstance(item, Track):
                    snippet = _snippet(item)
                    return {"title": snippet["title"], "author_name": snippet["channelTitle"]}
                # Most album playlists belong to no channel.
                author = "" if item.index % 3 else f"{item.artists[0]} - Topic"
                return {"title": f"Album - {item.title}", "author_name": author}
            raise Refusal(Canned(404, "Not Found"))

        return await self.serve(request, operation, ids, answer)

    async def videos(self, request: web.Request) -> web.StreamResponse:
        ids = request.query.get("id", "").split(",")

        def answer() -> Json:
            if len(ids) > BATCH_LIMIT:
                raise self.refuse("bad_request")
            found = (item for id in ids for item in self.find("track-id", id) if isinstance(item, Track))
            public = (track for track in found if not track.is_unplayable(self.name))
            return _page(
                [{**_video(track), "contentDetails": {"duration": _duration(track)}} for track in public]
            )

        return await self.serve(request, "track-id", ids, answer)

    async def search(self, request: web.Request) -> web.StreamResponse:
        text = request.query.get("q", "")

        def answer() -> Json:
            if request.query.get("type") != "video" and "videoCategoryId" in request.query:
                raise self.refuse("bad_request")
            if (allowance := self.world.limits.get("youtube search")) and allowance.wait():
                raise self.refuse("quota")
            found = (item for item in self.find("track-search", text) if isinstance(item, Track))
            hits = [_hit(track) for track in found if not track.is_unplayable(self.name)]
            return _page(hits[: int(request.query.get("maxResults", 5))])

        return await self.serve(request, "track-search", [text], answer)

    async def playlist(self, request: web.Request) -> web.StreamResponse:
        id = request.query.get("playlistId", "")
        if id.startswith("PL"):
            return await self.serve(request, "playlist", [id], lambda: self._entries(request, id))

        def answer() -> Json:
            for item in self.find("album-id", id):
                return _page([_video(track) for track in item.album.tracks if track.is_on(self.name)])
            raise Refusal(self.no_playlist)

        return await self.serve(request, "album-id", [id], answer)

    async def playlists(self, request: web.Request) -> web.StreamResponse:
        id = request.query.get("id", "")
        found = [it for it in self.world.playlists_on(self.name) if it.id == id and it.public]
        items = [{"id": id, "snippet": {"title": it.name}} for it in found]
        return await self.serve(request, "playlist", [id], lambda: _page(items))

    def _entries(self, request: web.Request, id: str) -> Json:
        playlist, offset = self.public_playlist(id), request.query.get("pageToken", "").removeprefix("at")
        window = self.window(offset or "0", request.query.get("maxResults", "5"), BATCH_LIMIT)
        items = []
        for (place, video), track in zip(
            playlist.items[window], self.tracks_in(playlist, window), strict=True
        ):
            snippet = _snippet(track) if track else {"title": "Deleted video"}
            if track:
                snippet["videoOwnerChannelTitle"] = snippet["channelTitle"]
            snippet |= {"channelTitle": playlist.owner, "resourceId": {"videoId": video}}
            items.append({"id": place, "snippet": snippet})
        following = {"nextPageToken": f"at{window.stop}"} if window.stop < len(playlist.items) else {}
        return {"items": items, "pageInfo": {"totalResults": len(playlist.items)}, **following}


def _page(items: list[Json]) -> Json:
    return {"items": items, "pageInfo": {"totalResults": len(items)}}


def _video(track: Track) -> Json:
    return {"id": track.wire_id("youtube"), "snippet": _snippet(track)}


def _hit(track: Track) -> Json:
    """Its text is escaped as HTML, and its description is cut short."""
    snippet = {name: escape(text) for name, text in _snippet(track).items()}
    snippet["description"] = snippet["description"][:60] + "..."
    return {"id": {"kind": "youtube#video", "videoId": track.wire_id("youtube")}, "snippet": snippet}


def _duration(track: Track) -> str:
    return "PT{}M{}S".format(*divmod(round(track.duration_ms / 1000), 60))


def _snippet(track: Track) -> Json:
    artist = track.artists[0]
    if track.index % 4 == 3:
        title = f"{artist} - {track.title} (Official Video)"
        return {"title": title, "channelTitle": f"{artist.replace(' ', '')}VEVO", "description": "Out now."}
    paragraphs = [
        "Provided to YouTube by Simulated Records",
        " · ".join([track.title, *track.artists]),
        track.album.title,
        f"Released on: {track.album.release_date}",
        "Auto-generated by YouTube.",
    ]
    return {"title": track.title, "channelTitle": f"{artist} - Topic", "description": "\n\n".join(paragraphs)}
