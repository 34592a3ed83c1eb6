"""The simulator as a process of its own."""

import asyncio
import signal
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bridgebeats.simulator.catalogue import TIDY_SHARES, Catalogue
from bridgebeats.simulator.stations_schedule import Schedule
from bridgebeats.simulator.stations_server import Transmitters
from bridgebeats.simulator.world import RateLimit, World

DOCUMENTED_LIMITS = {
    "deezer": (50, 5.0),
    "itunes": (20, 60.0),
    "musicbrainz": (1, 1.0),
    "tidal": (4, 1.0),
    "youtube search": (100, 86_400.0),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=8900, help="0 takes any free port (default: %(default)s)")
    add("--size", type=int, default=Catalogue.size, help="songs in the catalogue (default: %(default)s)")
    add("--seed", type=int, default=Catalogue.seed, help="another seed invents other music")
    add("--tidy", action="store_true", help="list each song once, under the same ISRC everywhere")
    add("--latency", type=float, default=0.0, help="seconds that each call takes")
    add(
        "--limits",
        action="store_true",
        help="enforce the rate limits that the real services are known to have",
    )
    add("--station-list", type=Path, help="also play some radio stations, and write their M3U list here")
    add("--environment", action="store_true", help="print the lines of a .env that points at it, and stop")
    shares = parser.add_argument_group("shares of the catalogue, from 0 to 1 (see docs/providers.md)")
    for name in TIDY_SHARES:
        flag, default = f"--{name.replace('_', '-')}", getattr(Catalogue, name)
        shares.add_argument(flag, type=float, metavar="SHARE", help=f"(default: {default})")


def run(options: Namespace) -> None:
    """Serve until interrupted. The first line printed ends with the base address."""
    if options.environment:
        from bridgebeats.simulator.credentials import environment

        for name, value in environment(f"http://127.0.0.1:{options.port}").items():
            print(f"{name}='{value}'")
        return
    shares = {name: share for name in TIDY_SHARES if (share := getattr(options, name)) is not None}
    try:
        catalogue = (Catalogue.tidy if options.tidy else Catalogue)(options.size, options.seed, **shares)
    except ValueError as error:
        raise SystemExit(f"The catalogue's {error}.") from None
    world = World(catalogue, options.latency)
    if options.limits:
        world.limits = {name: RateLimit(*limit) for name, limit in DOCUMENTED_LIMITS.items()}
    try:
        asyncio.run(_serve(world, options.port, options.station_list))
    except (OSError, OverflowError) as error:
        raise SystemExit(f"The simulator cannot listen on port {options.port}: {error}") from None


async def _serve(world: World, port: int, station_list: Path | None) -> None:
    from bridgebeats.simulator.app import start

    stop = asyncio.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(signal_number, stop.set)
    if station_list:
        stations = Transmitters(Schedule(song_seconds=150, broken=0.1, catalogue=world.catalogue))
        await stations.start()
        station_list.write_text(stations.playlist())
    runner, url = await start(world, port)
    print(f"Simulating the music services at {url}", flush=True)
    await stop.wait()
    await runner.cleanup()
