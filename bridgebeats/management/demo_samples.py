"""What the demo shows. To add sample traffic, write a function and list it in `SAMPLES`."""

import csv
import shlex
from collections.abc import Callable, Iterable, Iterator
from io import StringIO
from itertools import groupby, islice
from urllib.parse import urlencode

from django.conf import settings
from django.core.management import call_command

from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.simulator.music import QUIRKS, STORES, Album
from bridgebeats.supervisor import demo
from bridgebeats.supervisor.folder import DataFolder

Sample = Callable[[SimulatorClient, str], Iterable[str]]
"""Given the simulator and the service's address, adds its data and yields the lines to print.

It runs at every start, once the service is healthy, so it must be safe to repeat.
"""


def links_to_try(simulator: SimulatorClient, address: str) -> Iterator[str]:
    """Plain songs and albums that every store has, so that a first try shows a full page."""
    catalogue = simulator.catalogue
    tracks = list(islice((track for track in catalogue.having() if track.is_linked), 4))
    albums = (track.album for track in catalogue.having())
    first_album, second_album = islice(filter(_is_everywhere, (album for album, _ in groupby(albums))), 2)
    inputs = [
        tracks[0].url("spotify"),
        tracks[1].url("applemusic"),
        first_album.url("tidal"),
        second_album.url("deezer"),
        tracks[2].code,
        f"{tracks[3].artists[0]} - {tracks[3].title}",
    ]
    yield f"The music is invented. Try these on the page, or with `lookup {_flags()}`:"
    yield from (f"  {text}" for text in inputs)
    yield f"Once signed in: {address}/api/v1/lookup?{urlencode({'q': tracks[2].code})}"


def _flags() -> str:
    return settings.ENVIRONMENT.get(demo.FLAGS, "--demo")


def _is_everywhere(album: Album) -> bool:
    return all(map(album.plays_on, STORES))


def playlist_file(simulator: SimulatorClient, address: str) -> Iterator[str]:
    """An export from Spotify, with a song of each quirk in each of its editions."""
    catalogue, path = simulator.catalogue, DataFolder(settings.DATA_DIR).path / "playlist.csv"
    songs = (catalogue.first(quirk, where=lambda song: song.is_on("spotify")) for quirk in QUIRKS)
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["Track URL", "Track Name", "Artist Name", "Album Name", "ISRC", "Duration (ms)"])
        rows.writerows(
            [url, it.title, it.artists[0], it.album.title, it.code_on("spotify"), it.duration_ms]
            for song in songs
            for it in song.editions
            if (url := it.url("spotify"))
        )
    yield f"A playlist of harder songs: lookup {_flags()} --file {shlex.quote(str(path))}"
    if "--keyless" not in _flags():
        yield f"Copy it to the simulated Tidal: playlist copy {shlex.quote(str(path))} --to tidal {_flags()}"


def playlist_link(simulator: SimulatorClient, address: str) -> Iterator[str]:
    ids = [id for track in islice(simulator.catalogue.having(), 12) if (id := track.id("deezer"))]
    link = simulator.add_playlist("deezer", "Road trip", ids)
    yield f"A playlist's link: lookup {_flags()} --playlist {link}"


def radio_stations(simulator: SimulatorClient, address: str) -> Iterator[str]:
    call_command("stations", "import", demo.station_list(DataFolder(settings.DATA_DIR)), stdout=StringIO())
    yield f"Invented radio stations are playing at {address}/radio/"


def bluesky_posts(simulator: SimulatorClient, address: str) -> Iterator[str]:
    simulator.command("chatter", per_second=8, music=0.4)
    yield f"Invented Bluesky posts are filling {address}/trending/"


SAMPLES: list[Sample] = [
    links_to_try,
    playlist_file,
    playlist_link,
    radio_stations,
    bluesky_posts,
]
