"""What an installation with no keys gets, at default paces and with the documented limits enforced.

`--beside DIR` also runs another checkout, such as 0.1.0. Its export is timed on a few rows and extrapolated.
"""

import argparse
import csv
import json
import random
import sqlite3
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import requests

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.music import Track
from bridgebeats.simulator.runner import simulator_process
from tests.fixtures import service as services
from tests.fixtures.service import Service

CATALOGUE = Catalogue()
SOURCES = ("spotify", "tidal", "applemusic", "deezer", "youtube")
LATENCY = "0.1"
CROWD = 20
FIRST_MINUTES = 5
ROWS_BESIDE = 40
UNPACED = {f"{name.upper()}_REQUESTS_PER_SECOND": "100" for name in (*SOURCES, "musicbrainz", "listenbrainz")}


@contextmanager
def installation(*, paced: bool = True) -> Iterator[tuple[Service, requests.Session]]:
    with (
        simulator_process(*(("--limits", "--latency", LATENCY) if paced else ())) as simulator,
        Service(simulator.keyless_environment() | ({} if paced else UNPACED)) as service,
    ):
        service.up()
        yield service, service.client()
        if violations := simulator.violations():
            print(f"  {violations} calls broke a limit")


def sample(count: int, sources: tuple[str, ...], seed: int = 0) -> list[tuple[Track, str]]:
    """Random songs, each with a link that plays, from these services in turn."""
    tracks = map(CATALOGUE.track, random.Random(seed).sample(range(CATALOGUE.size), CATALOGUE.size))
    chosen = []
    for place in range(count):
        source = sources[place % len(sources)]
        track = next(track for track in tracks if track.plays_on(source))
        chosen.append((track, track.url(source) or ""))
    return chosen


def is_right(track: Track, url: str) -> bool:
    found = CATALOGUE.identify(url)
    return isinstance(found, Track) and found.recording == track.recording


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / max(1, len(outcomes)):.1%})"


def reach(quick: bool, *, ours: bool) -> None:
    """No count here depends on the pace, so it is raised."""
    chosen = sample(50 if quick else 500, SOURCES)
    with installation(paced=False) as (service, session), ThreadPoolExecutor(4) as threads:

        def look_up(url: str) -> dict[str, Any]:
            while True:
                result: dict[str, Any] = session.get(f"{service.url}/api/v1/lookup", params={"q": url}).json()
                if result.get("status") not in ("pending", "partial"):
                    return result

        results = list(threads.map(look_up, [url for _, url in chosen]))
    known = [(track, it["links"]) for (track, _), it in zip(chosen, results, strict=True) if it.get("title")]
    print(f"Identified: {len(known)} of {len(chosen)}")
    for name in ("deezer", "applemusic", "spotify"):
        given = [
            name in links
            for track, links in known
            if track.listings(name) and (name != "spotify" or _a_bridge_knows(track))
        ]
        print(f"Of those, given {name}'s link{' that a bridge knows' * (name == 'spotify')}: {share(given)}")
    urls = [(track, link["url"]) for track, links in known for link in links.values()]
    wrong = [(track, url) for track, url in urls if not is_right(track, url)]
    print(f"Wrong links: {len(wrong)} of {len(urls)}, for {len({track for track, _ in wrong})} songs")
    for track in dict.fromkeys(track for track, _ in wrong):
        print(f"  song {track.index}: {', '.join(sorted(track.quirks))}")


def _a_bridge_knows(track: Track) -> bool:
    return track.is_linked or CATALOGUE.falls_in(
        CATALOGUE.listenbrainz_knows, "spotify", "known", track.index
    )


def alone(quick: bool, *, ours: bool) -> None:
    seconds, answered = [], []
    with installation() as (service, session):
        for _, url in sample(5 if quick else 21, ("spotify",)):
            started = time.perf_counter()
            reply = session.get(f"{service.url}/api/v1/lookup", params={"q": url, "to": "deezer,applemusic"})
            seconds.append(time.perf_counter() - started)
            answered.append({"deezer", "applemusic"} <= reply.json().get("links", {}).keys())
            time.sleep(4)  # so that no lookup waits for the last one's turn at iTunes
    print(f"One Spotify link, alone: median {statistics.median(seconds):.2f} s; both for {share(answered)}")


def crowd(quick: bool, *, ours: bool) -> None:
    replies: list[requests.Response] = []
    with installation() as (service, session), ThreadPoolExecutor(CROWD) as threads:
        for seed in range(1 if quick else 5):
            time.sleep(60 if seed else 0)  # for the last crowd's calls to end
            replies += threads.map(
                lambda url: session.get(f"{service.url}/v1-alpha.1/links", params={"url": url}),
                [url for _, url in sample(CROWD, SOURCES, seed)],
            )
    with_apple = ["appleMusic" in reply.json().get("linksByPlatform", ()) for reply in replies]
    print(f"{CROWD} at once: {share([it.ok for it in replies])} answered, {share(with_apple)} with Apple's")


def export(quick: bool, *, ours: bool) -> None:
    size = 100 if quick else 2000
    chosen = sample(size if ours else ROWS_BESIDE, ("spotify",))
    with installation() as (service, _):
        path = service.root / "export.csv"
        with path.open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["Track URL", "Track Name", "Artist Name", "Album Name", "ISRC", "Duration (ms)"])
            rows.writerows(
                [url, it.title, it.artists[0], it.album.title, it.code_on("spotify"), it.duration_ms]
                for it, url in chosen
            )
        arguments = ("lookup", "--file", str(path), "--to", "applemusic", "--json")
        with ThreadPoolExecutor(1) as thread:
            started, job = time.monotonic(), thread.submit(service.run, *arguments, timeout=3600)
            while not job.done() and time.monotonic() < started + FIRST_MINUTES * 60:
                time.sleep(1)
            if not job.done():
                print(f"Rows done after {FIRST_MINUTES} minutes: {_finished(service)} of {size}", flush=True)
            output, minutes = job.result().stdout, (time.monotonic() - started) / 60
    links = [json.loads(line)["links"].get("applemusic") for line in output.splitlines()]
    given = [is_right(track, link["url"]) for (track, _), link in zip(chosen, links, strict=True) if link]
    how = "" if ours else f", extrapolated from {ROWS_BESIDE}"
    print(f"{size} rows to Apple Music: {minutes * size / len(chosen):.1f} minutes{how}")
    print(f"  {len(given)} of {len(chosen)} have its link, {given.count(False)} a wrong one")


def _finished(service: Service) -> int:
    with closing(sqlite3.connect(service.folder.database)) as database:
        return int(database.execute("SELECT count(*) FROM lookups_saga WHERE status != 'open'").fetchone()[0])


PARTS = {part.__name__: part for part in (reach, alone, crowd, export)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--beside", type=Path, metavar="DIR")
    options = parser.parse_args()
    for part in options.only:
        PARTS[part](options.quick, ours=True)
        if options.beside:
            print(f"-- {options.beside.name}:")
            with mock.patch.object(
                services, "MANAGE", [services.MANAGE[0], str(options.beside / "manage.py")]
            ):
                PARTS[part](options.quick, ours=False)
            print("--")
