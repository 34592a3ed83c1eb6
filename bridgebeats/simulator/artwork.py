"""A generated cover for every album."""

from collections.abc import Iterable

from aiohttp import web

from bridgebeats.simulator.music import Album, Track
from bridgebeats.simulator.service import Service


def artwork_url(request: web.Request, item: Track | Album, size: str = "640x640") -> str:
    return f"http://{request.host}/artwork/{item.album.number}/{size}.svg"


class Artwork(Service):
    name = "artwork"

    def routes(self) -> Iterable[web.RouteDef]:
        return [web.get(r"/{index:\d{1,12}}/{size}.svg", self.cover)]

    async def cover(self, request: web.Request) -> web.Response:
        index = int(request.match_info["index"])
        hue, x, y = index * 137 % 360, 25 + index * 31 % 50, 25 + index * 17 % 30
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" width="640" height="640">'
            f'<rect width="100" height="100" fill="hsl({hue} 55% 28%)"/>'
            f'<circle cx="{x}" cy="{y}" r="{14 + index % 12}" fill="hsl({hue + 150} 80% 68%)"/>'
            f'<path d="M0 72Q{y} {x + 10} 55 70T100 {y + 25}V100H0Z" fill="hsl({hue + 30} 60% 48%)"/>'
            f'<path d="M0 88Q{x} {y + 35} 60 86T100 80V100H0Z" fill="hsl({hue} 60% 16%)"/></svg>'
        )
        return web.Response(
            text=svg, content_type="image/svg+xml", headers={"Cache-Control": "max-age=86400"}
        )
