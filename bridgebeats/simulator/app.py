"""All the simulated services behind one port."""

from aiohttp import web

from bridgebeats.simulator.applemusic import AppleMusic
from bridgebeats.simulator.artwork import Artwork
from bridgebeats.simulator.bluesky import Bluesky, Jetstream
from bridgebeats.simulator.control import Control
from bridgebeats.simulator.deezer import Deezer
from bridgebeats.simulator.itunes import ITunes
from bridgebeats.simulator.listenbrainz import ListenBrainz
from bridgebeats.simulator.musicbrainz import MusicBrainz
from bridgebeats.simulator.previews import SoundCloud, SpotifyPages, TidalPages
from bridgebeats.simulator.service import Service, answer_refusals
from bridgebeats.simulator.short_links import ShortLinks
from bridgebeats.simulator.spotify import Spotify
from bridgebeats.simulator.tidal import Tidal
from bridgebeats.simulator.world import World
from bridgebeats.simulator.youtube import YouTube

HOST = "127.0.0.1"
LONGEST_REQUEST_LINE = 16_384

SERVICES: list[type[Service]] = [
    AppleMusic,
    Artwork,
    Bluesky,
    Control,
    Deezer,
    ITunes,
    Jetstream,
    ListenBrainz,
    MusicBrainz,
    ShortLinks,
    SoundCloud,
    Spotify,
    SpotifyPages,
    Tidal,
    TidalPages,
    YouTube,
]


async def start(world: World, port: int) -> tuple[web.AppRunner, str]:
    """Serve on a port, or on any free one for 0. Gives the runner to clean up, and the base address."""
    app = web.Application(middlewares=[answer_refusals])
    for service in SERVICES:
        app.add_routes(
            web.route(route.method, f"/{service.name}{route.path}", route.handler)
            for route in service(world).routes()
        )
    runner = web.AppRunner(
        app,
        access_log=None,
        handler_cancellation=True,
        shutdown_timeout=0.1,
        max_line_size=LONGEST_REQUEST_LINE,
    )
    await runner.setup()
    await web.TCPSite(runner, HOST, port, backlog=1024).start()
    return runner, f"http://{HOST}:{runner.addresses[0][1]}"
