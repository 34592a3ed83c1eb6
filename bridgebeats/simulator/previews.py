"""Spotify's and Tidal's pages as a chat app sees them, and SoundCloud's oEmbed."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, ClassVar

import orjson
from aiohttp import web

from bridgebeats.simulator.artwork import artwork_url
from bridgebeats.simulator.music import JAPAN, Album, Track
from bridgebeats.simulator.service import Canned, Json, MusicService, Refusal

COUNTRIES = ("AU", "BR", "CA", "DE", "ES", "FR", "GB", "IN", "IT", JAPAN, "MX", "NL", "NO", "SE", "US")
WALL = Canned(403, "<html><head><title>Just a moment</title></head><body>Enable JavaScript</body></html>")
TOO_MANY = Canned(429, "Too many requests", "text/plain", retry_after=30)

Tags = list[tuple[str, object]]


def page(site: str, tags: Sequence[tuple[str, object]] = (), data: object = None) -> str:
    head = "".join(
        f'<meta {"name" if "music:" in name else "property"}="{name}" content="{escape(str(value))}"/>'
        for name, value in [("og:site_name", site), *tags]
    )
    if data:
        text = orjson.dumps(data).decode().replace("<", "\\u003c")
        head += f'<script type="application/ld+json">{text}</script>'
    return f'<!DOCTYPE html><html><head><meta charset="utf-8"/>{head}</head><body></body></html>'


class Pages(MusicService):
    site: ClassVar[str]
    content_type = "text/html"

    def routes(self) -> Iterable[web.RouteDef]:
        return [web.get("/{kind:track|album}/{id}", self.page)]

    def authenticate(self, request: web.Request) -> None:
        """A browser is sent an empty shell, which scripts would fill."""
        if request.headers.get("User-Agent", "Mozilla").startswith("Mozilla"):
            raise self.refuse("shell")

    def tags(self, item: Track | Album) -> Tags:
        raise NotImplementedError

    def data(self, item: Track | Album) -> Json:
        return {"name": item.title, "datePublished": item.album.release_date}

    async def page(self, request: web.Request) -> web.StreamResponse:
        operation, id = f"{request.match_info['kind']}-id", request.match_info["id"]

        def answer() -> Json:
            for item in self.find(operation, id):
                tags: Tags = [
                    ("og:type", "music.song" if item.kind == "track" else "music.album"),
                    ("og:image", artwork_url(request, item, "640x640")),
                    *(("music:musician", artist.id(self.provider)) for artist in item.credits),
                    *self.tags(item),
                ]
                if isinstance(item, Track):
                    tags.append(("music:duration", round(item.duration_ms / 1000)))
                return {"title": item.title, "tags": tags, "data": self.data(item)}
            raise Refusal(Canned(404, page(self.site)))

        return await self.serve(request, operation, [id], answer)

    def encode(self, body: Any) -> bytes:
        """Where a fault has spoilt the names, the page has none."""
        if not isinstance(body, dict) or "errors" in body:
            return b"<html><head></head><body>Something went wrong</body></html>"
        tags = [tag for tag in body["tags"] if body["title"] or tag[0] != "og:title"]
        return page(self.site, tags, body["data"]).encode()


class SpotifyPages(Pages):
    name = "spotify_pages"
    site = "Spotify"
    faults = {"throttle": TOO_MANY, "blocked": WALL, "shell": Canned(200, page(site))}
    no_playlist = Canned(404, page(site))

    def routes(self) -> Iterable[web.RouteDef]:
        return [*super().routes(), web.get("/playlist/{id}", self.playlist)]

    async def playlist(self, request: web.Request) -> web.StreamResponse:
        id = request.match_info["id"]

        def answer() -> Json:
            playlist = self.public_playlist(id)
            tags: Tags = [("og:type", "music.playlist"), ("og:title", playlist.name)]
            tags += [("music:song", it.url("spotify")) for it in self.tracks_in(playlist, slice(30)) if it]
            tags.append(("music:song_count", len(playlist.items)))
            return {"title": playlist.name, "tags": tags, "data": None}

        return await self.serve(request, "playlist", [id], answer)

    def tags(self, item: Track | Album) -> Tags:
        album, artists = item.album, ", ".join(item.artists)
        year = album.release_date[:4]
        tags: Tags = [("music:release_date", album.release_date)]
        tags += [("og:restrictions:country:allowed", it) for it in COUNTRIES if item.plays_on("spotify", it)]
        if isinstance(item, Album):
            summary = f"{artists} · {item.traits.album_type} · {year} · {item.track_count} songs"
            return [
                *tags,
                ("og:title", f"{item.title} - Album by {artists} | Spotify"),
                ("og:description", summary),
            ]
        return [
            *tags,
            ("og:title", item.title),
            ("og:description", f"{artists} · {album.title} · Song · {year}"),
            ("music:musician_description", artists),
        ]


class TidalPages(Pages):
    name = "tidal_pages"
    site = "Music on TIDAL"
    faults = {"throttle": TOO_MANY, "blocked": WALL, "shell": Canned(200, page(site))}

    def tags(self, item: Track | Album) -> Tags:
        return [("og:title", f"{item.artists[0]} - {item.title}")]

    def data(self, item: Track | Album) -> Json:
        return {**super().data(item), "byArtist": [{"name": name} for name in item.artists]}


class SoundCloud(MusicService):
    """Every third track is uploaded by its label, with the artist in its title."""

    name = "soundcloud"
    faults = {"throttle": TOO_MANY, "blocked": WALL}

    def routes(self) -> Iterable[web.RouteDef]:
        return [web.get("/oembed", self.oembed)]

    async def oembed(self, request: web.Request) -> web.StreamResponse:
        url = request.query.get("url", "")

        def answer() -> Json:
            if request.query.get("format") != "json":
                raise Refusal(Canned(200, "<oembed/>", "application/xml"))
            if not (
                url.startswith("https://soundcloud.com/") and (item := self.world.catalogue.identify(url))
            ):
                raise Refusal(Canned(404))
            title, author = item.title, item.artists[0]
            if item.kind == "track" and item.index % 3 == 2:
                title, author = f"{author} - {title}", "Simulated Records"
            return {"type": "rich", "title": f"{title} by {author}", "author_name": author}

        return await self.serve(request, "album-id" if "/sets/" in url else "track-id", [url], answer)
