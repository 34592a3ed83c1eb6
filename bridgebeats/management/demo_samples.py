"""What the demo shows. To add sample traffic, write a function and list it in `SAMPLES`."""

from collections.abc import Callable, Iterable, Iterator
from io import StringIO
from urllib.parse import urlencode

from django.conf import settings
from django.core.management import call_command

from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.supervisor import demo
from bridgebeats.supervisor.folder import DataFolder

Sample = Callable[[SimulatorClient, str], Iterable[str]]
"""Given the simulator and the service's address, adds its data and yields the lines to print.

It runs at every start, once the service is healthy, so it must be safe to repeat.
"""


def links_to_try(simulator: SimulatorClient, address: str) -> Iterator[str]:
    catalogue = simulator.catalogue
    track = catalogue.track(3)
    inputs = [
        catalogue.track(0).url("spotify"),
        catalogue.track(1).url("applemusic"),
        catalogue.album(1).url("tidal"),
        catalogue.album(2).url("deezer"),
        catalogue.track(2).code,
        f"{track.artists[0]} - {track.title}",
    ]
    yield "The music is invented. Try these on the page, or with `lookup --demo`:"
    yield from (f"  {text}" for text in inputs)
    yield f"Once signed in: {address}/api/v1/lookup?{urlencode({'q': catalogue.track(2).code})}"


def radio_stations(simulator: SimulatorClient, address: str) -> Iterator[str]:
    call_command("stations", "import", demo.station_list(DataFolder(settings.DATA_DIR)), stdout=StringIO())
    yield f"Invented radio stations are playing at {address}/radio/"


def bluesky_posts(simulator: SimulatorClient, address: str) -> Iterator[str]:
    simulator.command("chatter", per_second=8, music=0.4)
    yield f"Invented Bluesky posts are filling {address}/trending/"


SAMPLES: list[Sample] = [
    links_to_try,
    radio_stations,
    bluesky_posts,
]
