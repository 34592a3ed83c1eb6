"""Several callers at once, with default paces and budgets.

The providers take 150 ms, enforce their documented limits, and have the untidy catalogue.
"""

import argparse
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import requests

from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.itunes import ITunes
from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.simulator.music import Track
from bridgebeats.simulator.runner import simulator_process
from tests.fixtures.service import MANAGE, Service

STORES = ("spotify", "applemusic", "tidal", "deezer")
LATENCY = 0.15
SIZE = 120_000
LIMITS = {"deezer": (50, 5), "itunes": (20, 60), "musicbrainz": (1, 1)}  # calls in so many seconds
GIVE_UP_AFTER = 150  # seconds, for a job


class Crowd:
    def __init__(self, simulator: SimulatorClient, quick: bool) -> None:
        self.simulator = simulator
        self.quick = quick
        self.url = ""
        self._catalogue = simulator.catalogue
        self._tracks = map(self._catalogue.track, range(0, SIZE, 11))  # each from another album

    @contextmanager
    def service(self, *, keys: bool) -> Iterator[Service]:
        self.simulator.reset()
        self.simulator.latency(LATENCY)
        for name, (calls, seconds) in LIMITS.items():
            self.simulator.limit(name, calls, seconds)
        variables = self.simulator.environment() if keys else self.simulator.keyless_environment()
        with Service(variables | {"BRIDGEBEATS_PUBLIC": "lookup"}) as service:
            service.up()
            self.url = service.url
            yield service
            beyond = {name: self.simulator.violations(name) for name in LIMITS}
            print(f"  calls beyond a provider's limit: {beyond}", flush=True)

    def links(self, count: int, store: str, *, on_every_store: bool = True) -> list[str]:
        def is_wanted(track: Track) -> bool:
            return all(
                track.plays_on(name) and track.url(name) for name in (STORES if on_every_store else [store])
            )

        return [track.url(store) for track in islice(filter(is_wanted, self._tracks), count)]

    def many_links(self, count: int) -> list[str]:
        return list(filter(None, (self._catalogue.track(SIZE - 1 - n).url("spotify") for n in range(count))))

    def at_once(
        self, key: requests.Session, path: str, queries: Sequence[dict[str, Any]]
    ) -> tuple[float, list[Any]]:
        """The seconds until the last reply, and the replies."""
        started = time.monotonic()
        with ThreadPoolExecutor(len(queries)) as threads:
            replies = list(
                threads.map(lambda one: requests.get(self.url + path, one, headers=key.headers), queries)
            )
        return time.monotonic() - started, [reply.json() for reply in replies]

    def job(self, key: requests.Session, inputs: list[str], **options: str) -> "Job":
        return Job(key, self.url, {"inputs": inputs, **options})


class Job:
    def __init__(self, key: requests.Session, url: str, body: dict[str, Any]) -> None:
        self._key = key
        self._url = f"{url}/api/v1/jobs/{key.post(f'{url}/api/v1/jobs', json=body).json()['id']}"
        self._started = time.time()
        self.estimates: list[float] = []
        """Its length as it was stated, at each look."""

    def state(self) -> Any:
        return self._key.get(self._url).json()

    def seconds(self) -> float:
        """Waits for its end. Infinite if that does not come."""
        while not (state := self.state())["finished"]:
            ends = [
                datetime.fromisoformat(at).timestamp() if at else math.inf
                for at in state["estimates"].values()
            ]
            self.estimates.append(max(ends) - self._started)
            if time.time() > self._started + GIVE_UP_AFTER:
                return math.inf
            time.sleep(0.5)
        return time.time() - self._started


def links_at_once(crowd: Crowd) -> None:
    """Deezer takes one code a call, so its pace is the floor."""
    with crowd.service(keys=True) as service:
        key = service.client()
        for count in (20,) if crowd.quick else (20, 100):
            queries = [{"q": link, "wait": 30} for link in crowd.links(count, "spotify")]
            seconds, results = crowd.at_once(key, "/api/v1/lookup", queries)
            whole = sum(set(STORES) <= set(result.get("links", ())) for result in results)
            answered = sum(
                all(
                    result.get("providers", {}).get(name, {}).get("state") in ("found", "not_found")
                    for name in STORES
                )
                for result in results
            )
            floor = 2 * LATENCY + (count - Deezer.burst) / Deezer.requests_per_second
            target = "5 s" if count == 20 else f"{1.3 * floor:.1f} s"
            print(f"All keys, {count} Spotify links: {seconds:.1f} s (floor {floor:.1f} s; target {target})")
            print(f"  every store answered for {answered}, and had a link for {whole}")
            time.sleep(5)


def odesli_without_keys(crowd: Crowd) -> None:
    """One iTunes call can read them all. Each then needs a search and a full record from Deezer."""
    with crowd.service(keys=False) as service:
        queries = [{"url": link} for link in crowd.links(20, "applemusic")]
        seconds, replies = crowd.at_once(service.client(), "/v1-alpha.1/links", queries)
        answered = sum("linksByPlatform" in reply for reply in replies)
        linked = sum("deezer" in reply.get("linksByPlatform", ()) for reply in replies)
        floor = 2 * LATENCY + (40 - Deezer.burst) / Deezer.requests_per_second
        print(f"No keys, 20 Apple links at once on the Odesli route: {seconds:.1f} s (floor {floor:.1f} s)")
        print(f"  {answered} answered, {linked} with Deezer's link (target: all, within 10 s)")


def beside_a_flood(crowd: Crowd) -> None:
    """Each of the visitor's albums needs an iTunes call that no batch can share."""
    with crowd.service(keys=False) as service:
        key = service.client()

        def ask() -> str:
            query = {"q": crowd.links(1, "applemusic")[0], "to": "deezer", "wait": 30}
            seconds, [result] = crowd.at_once(key, "/api/v1/lookup", [query])
            return f"{result['status']} in {seconds:.1f} s"

        alone, refused = ask(), 0
        albums = map(crowd.simulator.catalogue.album, range(20 if crowd.quick else 70))
        flood = [link for album in albums if (link := album.url("deezer"))]
        for link in flood:
            refused += requests.get(f"{service.url}/api/v1/lookup", {"q": link, "wait": 0}).status_code == 429
            time.sleep(1.02)
        allowed = 2 / ITunes.requests_per_second + 2 * 2 / Deezer.requests_per_second
        print(f"A caller alone: {alone}. Beside a flood: {ask()} (target: at most {allowed:.1f} s more)")
        print(f"  the visitor was refused {refused} of {len(flood)} times")


def small_job_behind_a_large_one(crowd: Crowd) -> None:
    with crowd.service(keys=True) as service:
        small, large = service.client(), service.client()
        alone = crowd.job(small, crowd.links(3, "spotify")).seconds()
        rows = 10_000 if crowd.quick else 100_000
        job = crowd.job(large, crowd.many_links(rows))
        started = time.monotonic()
        while "spotify" not in job.state()["waiting"] and time.monotonic() < started + (
            10 if crowd.quick else 90
        ):
            time.sleep(1)
        budget = "had" if "spotify" in job.state()["waiting"] else "had not"
        behind = crowd.job(small, crowd.links(3, "spotify")).seconds()
        print(f"A 3-row job: {alone:.1f} s alone, {behind:.1f} s behind {rows:,} rows (target: within 3x)")
        print(f"  the large job {budget} spent its share of Spotify's budget")


def estimates(crowd: Crowd) -> None:
    rows = 80 if crowd.quick else 160  # all the jobs together fit the budget
    with crowd.service(keys=True) as service, ThreadPoolExecutor() as threads:
        keys = [service.client(), service.client()]
        for name, sizes, to in [
            ("alone", [rows], ",".join(STORES)),
            ("beside another", [rows, 2 * rows], ",".join(STORES)),
            ("with MusicBrainz", [rows // 8], ""),
        ]:
            inputs = [crowd.links(size, "spotify", on_every_store=False) for size in sizes]
            jobs = [crowd.job(key, links, to=to) for key, links in zip(keys, inputs, strict=False)]
            for size, job, took in zip(sizes, jobs, threads.map(Job.seconds, jobs), strict=True):
                first, later = (
                    f"{job.estimates[len(job.estimates) * n // 3] / took - 1:+.0%}" for n in (0, 1)
                )
                print(f"{size} rows {name}: {took:.0f} s; told {first} at first, {later} a third of the way")
        print("  (target: within 25%)")


def shares_over_a_day(crowd: Crowd) -> None:
    with Service(crowd.simulator.environment()) as service:
        service.release()
        day = service.run("shell", "-v0", "-c", "from benchmarks.budget_day import main; main()")
        print(day.stdout if day.returncode == 0 else "This checkout has no shares to measure.\n", end="")


SCENES: dict[str, Callable[[Crowd], None]] = {
    "links": links_at_once,
    "odesli": odesli_without_keys,
    "flood": beside_a_flood,
    "small-job": small_job_behind_a_large_one,
    "estimates": estimates,
    "day": shares_over_a_day,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.crowd", description=__doc__)
    parser.add_argument("--only", action="append", choices=SCENES, help="May be repeated.")
    parser.add_argument("--checkout", type=Path, help="Measure the version in this folder instead.")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    if options.checkout:
        MANAGE[-1] = str(options.checkout.resolve() / "manage.py")
    with simulator_process("--size", str(SIZE)) as simulator:
        for name in options.only or SCENES:
            SCENES[name](Crowd(simulator, options.quick))


if __name__ == "__main__":
    main()
