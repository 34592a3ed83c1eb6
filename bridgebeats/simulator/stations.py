"""Running the invented stations: `python -m bridgebeats.simulator.stations`, or on a thread for tests."""

import asyncio
import resource
import signal
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

import uvloop

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.editions import LARGEST_CATALOGUE
from bridgebeats.simulator.stations_schedule import Schedule
from bridgebeats.simulator.stations_server import Transmitters

_OPTIONS = {
    "stations": "how many",
    "servers": "host and port pairs to spread them over",
    "song_seconds": "the length of every song",
    "broken": "the share that is dead or hanging",
    "burst_bytes": "audio sent at once to each new listener",
    "bitrate": "in kbit/s",
}


@contextmanager
def stations_thread(schedule: Schedule) -> Iterator[Transmitters]:
    loop, transmitters = asyncio.new_event_loop(), Transmitters(schedule)
    loop.run_until_complete(transmitters.start())
    thread = Thread(target=loop.run_forever, name="stations", daemon=True)
    thread.start()
    try:
        yield transmitters
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        transmitters.close()
        loop.run_until_complete(asyncio.sleep(0))  # lets the connections end
        loop.close()


@contextmanager
def stations_process(schedule: Schedule, hosts: int = 1) -> Iterator[str]:
    """Gives the M3U list of the stations. Several hosts need 127.0.0.0/8 to be loopback, as on Linux."""
    options = {name: getattr(schedule, name) for name in _OPTIONS}
    options |= {"hosts": hosts, "size": schedule.catalogue.size, "seed": schedule.catalogue.seed}
    command = [sys.executable, "-m", __name__, *(f"{_flag(name)}={value}" for name, value in options.items())]
    command += ["--status-pages"] * schedule.status_pages
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            announcement = process.stdout.readline() if process.stdout else ""
            if not announcement:
                raise RuntimeError("the stations did not start")
            yield _get(announcement.split()[-1])
        finally:
            process.terminate()


def set_title(stream_url: str, title: str) -> None:
    """Changes what a station of another process is playing, now."""
    stream = urlsplit(stream_url)
    _get(f"http://{stream.netloc}/admin/metadata?{urlencode({'mount': stream.path, 'song': title})}")


def _get(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
        return str(response.read().decode())


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


async def _serve(schedule: Schedule, hosts: int) -> None:
    stop, transmitters = asyncio.Event(), Transmitters(schedule)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await transmitters.start(hosts)
    print(
        f"Simulating {schedule.stations} stations, listed at {transmitters.addresses[0]}/stations.m3u",
        flush=True,
    )
    await stop.wait()
    transmitters.close()


def main() -> None:
    parser = ArgumentParser(
        prog="python -m bridgebeats.simulator.stations", description="Simulate radio stations."
    )
    for name, meaning in _OPTIONS.items():
        default = getattr(Schedule, name)
        parser.add_argument(
            _flag(name), type=type(default), default=default, help=f"{meaning} (default: {default})"
        )
    parser.add_argument("--status-pages", action="store_true", help="offer Icecast's status page")
    parser.add_argument("--hosts", type=int, default=1, help="loopback addresses to use, from 127.0.0.1 up")
    parser.add_argument("--size", type=int, default=Catalogue.size, help="tracks in the catalogue")
    parser.add_argument("--seed", type=int, default=Catalogue.seed, help="another seed invents other music")
    options = vars(parser.parse_args())
    if min(options[name] for name in ("servers", "song_seconds", "bitrate", "hosts", "size")) <= 0:
        parser.error("--servers, --song-seconds, --bitrate, --hosts and --size must be above 0")
    if options["size"] > LARGEST_CATALOGUE:
        parser.error(f"--size must be at most {LARGEST_CATALOGUE}")
    hosts, catalogue = options.pop("hosts"), Catalogue(options.pop("size"), options.pop("seed"))
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    try:
        uvloop.run(_serve(Schedule(**options, catalogue=catalogue), hosts))
    except OSError as error:
        raise SystemExit(f"The stations cannot listen: {error}") from None


if __name__ == "__main__":
    main()
