"""The services' short-link hosts, each served under its own name as the first part of the path."""

from collections.abc import Iterable
from typing import NoReturn
from urllib.parse import urlencode

from aiohttp import web

from bridgebeats.simulator.identifiers import make_playlist_url
from bridgebeats.simulator.music import Album, Kind, Track
from bridgebeats.simulator.service import Canned, Service

_HOSTS = {"spotify": "spotify.link", "deezer": "link.deezer.com/s"}


def short_link(item: Track | Album, provider: str = "spotify") -> str:
    return f"https://{_HOSTS[provider]}/{item.kind}-{item.wire_id(provider)}"


def prerelease_link(album: Album, *, released: bool) -> str:
    """A prerelease id is no album id: here it is one backwards."""
    return f"https://open.spotify.com/prerelease/{album.wire_id('spotify')[::-1] if released else 'soon'}"


class ShortLinks(Service):
    name = "links"
    faults = {"throttle": Canned(429, retry_after=1), "blocked": Canned(403)}

    def routes(self) -> Iterable[web.RouteDef]:
        return [web.get("/{host}/{path:.+}", self.follow)]

    async def follow(self, request: web.Request) -> web.StreamResponse:
        host, path = request.match_info["host"], request.match_info["path"]

        def answer() -> NoReturn:
            raise self._reply(host, path)

        return await self.serve(request, "follow", [f"https://{host}/{path}"], answer)

    def _reply(self, host: str, path: str) -> web.HTTPException:
        token = path.rpartition("/")[2]
        if path.startswith("prerelease/"):
            album = self._url("spotify", f"album-{token[::-1]}")
            return web.HTTPFound(album) if album else web.HTTPOk(text="Coming soon")
        if host == "link.deezer.com":
            url = self._url("deezer", token)
            return web.HTTPFound(
                "/?" + urlencode({"dest": url}) if url else "https://www.deezer.com/links/404"
            )
        url = self._url("spotify", token)
        return web.HTTPTemporaryRedirect(f"{url}?si=shared") if url else web.HTTPNotFound()

    def _url(self, provider: str, token: str) -> str | None:
        sort, _, id = token.partition("-")
        if sort == "playlist":
            return make_playlist_url(provider, id)
        kind: Kind = "album" if sort == "album" else "track"
        item = self.world.catalogue.by_id(provider, kind, id)
        return item.url(provider) if item else None
