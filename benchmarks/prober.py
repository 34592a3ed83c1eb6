"""The prober alone: 10,000 stations a minute, and what one probe costs. Several hosts need Linux.

`--minutes N` sets the length of the run. It is 10 by default.
"""

import asyncio
import re
import sys
import time
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from ipaddress import ip_network
from itertools import pairwise
from statistics import mean

import aiohttp
import psutil
import uvloop

from benchmarks.idle import MEGABYTE, cpu_seconds
from bridgebeats.radio.events import SHARDS, NowPlayingProbed, probe_stream
from bridgebeats.radio.streams.http import Connector
from bridgebeats.radio.streams.playlists import read_playlist
from bridgebeats.radio.streams.reader import StationReader
from bridgebeats.simulator.stations import stations_process
from bridgebeats.simulator.stations_schedule import Schedule
from tests.fixtures.service import Service
from tests.fixtures.waiting import wait_until

LOOPBACK = "127.0.0.0/8"
FULL_LOAD = Schedule(stations=10_000, servers=1000, broken=0.1)
INTERVAL = 60


@contextmanager
def probing(schedule: Schedule, interval: float) -> Iterator[tuple[Service, psutil.Process]]:
    variables = {
        "BRIDGEBEATS_ALLOWED_NETWORKS": LOOPBACK,
        "BRIDGEBEATS_PROBE_INTERVAL_SECONDS": str(interval),
        "BRIDGEBEATS_PROBE_BACK_OFF_SECONDS": "0",
    }
    hosts = 50 if sys.platform == "linux" else 1
    with stations_process(schedule, hosts) as playlist, Service(variables) as service:
        service.release()
        imported = service.run("stations", "import", "-", input=playlist)
        assert imported.returncode == 0, imported.stderr
        prober = service.start("prober")
        wait_until(lambda: collect(service, 0.1))
        yield service, psutil.Process(prober.pid)
        assert prober.running and not prober.output, prober.output


def collect(service: Service, seconds: float) -> list[NowPlayingProbed]:
    """Takes the events of the next seconds, as a writer would."""
    events, until = [], time.monotonic() + seconds
    with service.redis.client() as client:
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 2))
            for stream in map(probe_stream, range(SHARDS)):
                if entries := client.xrange(stream):
                    client.xdel(stream, *(id for id, _ in entries))
                    events += [NowPlayingProbed.from_entry(fields) for _, fields in entries]
    return events


def full_load(seconds: float) -> None:
    with probing(FULL_LOAD, INTERVAL) as (service, prober):
        events = collect(service, 9)  # until the first hanging stations have timed out
        spent, started, warm_up = cpu_seconds(prober), time.monotonic(), len(events)
        events += collect(service, seconds)
        spent, seconds = cpu_seconds(prober) - spent, time.monotonic() - started
        memory = prober.memory_info().rss / MEGABYTE
    starts = defaultdict(list)
    for event in events:
        starts[event.radio_id].append(event.probed_at.timestamp() - event.probe_latency_ms / 1000)
    gaps = [later - earlier for times in starts.values() for earlier, later in pairwise(times)]
    playing = [event for event in events if FULL_LOAD.health(number_of(event)) == "playing"]
    print(
        f"{FULL_LOAD.stations:,} stations on {FULL_LOAD.servers:,} servers, 10% broken, for {seconds:.0f} s"
    )
    print(
        f"  probes a minute   {(len(events) - warm_up) / seconds * 60:,.0f} (target: {FULL_LOAD.stations:,})"
    )
    if gaps:
        overruns = sum(gap > 1.5 * INTERVAL for gap in gaps) + FULL_LOAD.stations - len(starts)
        print(f"  overruns          {overruns} (target: 0); the longest gap was {max(gaps):.2f} s")
    print(f"  wrong or missed   {sum(not is_right(event) for event in playing)} of {len(playing):,} titles")
    print(f"  CPU               {spent / seconds:.0%} of a core (target: under 50%)")
    print(f"  memory            {memory:.0f} MB RSS (target: under 200 MB)")


def number_of(event: NowPlayingProbed) -> int:
    return int(event.stream_url.rpartition("/")[2])


def is_right(event: NowPlayingProbed) -> bool:
    """A stream tells its title once a second, so that much may be out of date."""
    at = event.probed_at.timestamp()
    titles = {FULL_LOAD.title(number_of(event), at - age) for age in (0, 1 + event.probe_latency_ms / 1000)}
    return f"{event.parsed_artist} - {event.parsed_track}" in titles


def bytes_per_probe() -> None:
    with probing(Schedule(stations=50, servers=5, status_pages=True), interval=1) as (service, _):
        first, later = collect(service, 3), collect(service, 4)
    stream = mean(event.bytes_read for event in first if event.source == "stream")
    page = mean(event.bytes_read for event in later)
    hourly = page + stream / 60
    print("Bytes per probe, ten stations to a server")
    print(f"  stream            {stream:,.0f}")
    print(f"  status page       {page:,.0f}, or 1/{stream / page:.0f} (target: at most 1/20)")
    print(f"  with the hourly comparison with the stream: {hourly:,.0f}, or 1/{stream / hourly:.0f}")


async def compare_clients(urls: list[str]) -> None:
    """The peer is told how long the burst is, and cannot read `ICY 200 OK`."""
    connector, turns = Connector([ip_network(LOOPBACK)]), asyncio.Semaphore(100)

    async def ours(url: str) -> object:
        with StationReader(connector, 8) as reader:
            return (await reader.probe(url)).tag

    async def with_aiohttp(url: str) -> object:
        title = None
        async with session.get(url, headers={"Icy-MetaData": "1"}) as response:
            interval, read = int(response.headers["icy-metaint"]), response.content.readexactly
            for _ in range(FULL_LOAD.burst_bytes // interval):
                block = await read((await read(interval + 1))[-1] * 16)
                title = re.search(rb"StreamTitle='(.*?)';", block) or title
        return title

    async def in_turn(probe: Callable[[str], Awaitable[object]], url: str) -> object:
        async with turns:
            return await probe(url)

    print("CPU to read one stream through its burst")
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(8)) as session:
        for name, probe in [("BridgeBeats", ours), ("aiohttp", with_aiohttp)]:
            started = time.process_time()
            assert all(await asyncio.gather(*(in_turn(probe, url) for url in urls)))
            print(f"  {name:<18}{(time.process_time() - started) / len(urls) * 1000:.2f} ms")


def main(quick: bool, minutes: float | None = None) -> None:
    full_load(60 * minutes if minutes else 10 if quick else 600)
    bytes_per_probe()
    with stations_process(replace(FULL_LOAD, stations=1000, servers=100, broken=0)) as playlist:
        uvloop.run(compare_clients([entry.url for entry in read_playlist(playlist)]))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--minutes", type=float)
    main(**vars(parser.parse_args()))
