"""How long a person waits for an uncached lookup over HTTP, on an idle service and on a saturated one."""

import itertools
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import requests

from bridgebeats.simulator.runner import simulator_process
from tests.fixtures.service import MANAGE, Service

STORES = ("spotify", "applemusic", "tidal", "deezer")
LATENCY = 0.05
PACE = 10
SIZE = 400_000

FILL_LOWER_LANES = """
import sys
from bridgebeats.lookups.requests import LookupRequest
from bridgebeats import lookups
from bridgebeats.music.inputs import identify
from bridgebeats.queueing.lanes import Lane

queries = [identify(line) for line in sys.stdin]
for start in range(0, len(queries), 400):
    lane = Lane.BULK if start % 800 else Lane.BACKGROUND
    some = queries[start : start + 400]
    lookups.start([LookupRequest(query, (query.provider,), "US", lane) for query in some])
"""


def timed(session: requests.Session, service: Service, link: str) -> float:
    started = time.perf_counter()
    result = session.get(f"{service.url}/api/v1/lookup", params={"q": link}).json()
    seconds = time.perf_counter() - started
    assert (result["status"], len(result["links"])) == ("complete", len(STORES)), result
    return seconds


def sample(session: requests.Session, service: Service, links: Iterator[str], count: int) -> list[float]:
    gaps, seconds = random.Random(1), []
    for link in itertools.islice(links, count):
        seconds.append(timed(session, service, link))
        time.sleep(gaps.uniform(1, 2) / PACE)  # so that no lookup queues behind the last
    return seconds


def p95(seconds: list[float]) -> float:
    return statistics.quantiles(seconds, n=20)[-1]


def main(quick: bool) -> None:
    samples, backlog = (20, 20_000) if quick else (80, 100_000)
    with simulator_process("--tidy", "--size", str(SIZE)) as simulator:
        simulator.latency(LATENCY)
        catalogue = simulator.catalogue
        links = (catalogue.track(number).url(STORES[number % 4]) for number in range(SIZE))
        variables = simulator.environment() | {
            f"{name.upper()}_REQUESTS_PER_SECOND": str(PACE) for name in STORES
        }
        variables |= {"BRIDGEBEATS_PROVIDERS": ",".join(STORES), "SPOTIFY_DAILY_BUDGET": "0"}
        # Batches of five, so that the backlog keeps every provider saturated for the whole run.
        variables |= {f"{name.upper()}_TRACK_ID_BATCH_SIZE": "5" for name in STORES}
        with Service(variables) as service:
            service.up()
            session = service.client()
            sample(session, service, links, 4)  # fetches tokens and opens connections

            idle = sample(session, service, links, samples)
            median = statistics.median(idle)
            print(f"Uncached, idle: median {median * 1000:.0f} ms, p95 {p95(idle) * 1000:.0f} ms")
            print(f"  {median / (2 * LATENCY):.2f}x the floor of two round trips (target: at most 1.5x)")

            simulator.reset_counts()
            with ThreadPoolExecutor(100) as callers:
                link = next(links)
                list(callers.map(lambda _: timed(session, service, link), range(100)))
            print(f"100 callers at once: {[simulator.calls(name) for name in STORES]} calls (target: 1 each)")

            cached = [service.run("lookup", link) and time.perf_counter() for _ in range(6)]
            print(f"Cached `lookup` command: {(cached[-1] - cached[0]) / 5:.2f} s (target: under 1 s)")

            queued = "\n".join(itertools.islice(links, backlog + backlog // 20))
            fill = [*MANAGE, "shell", "--no-imports", "--command", FILL_LOWER_LANES]
            subprocess.run(fill, input=queued, text=True, check=True, env=service.environment)
            simulator.reset_counts()
            started = time.monotonic()
            busy = sample(session, service, links, samples)
            rates = [round(simulator.calls(name) / (time.monotonic() - started), 1) for name in STORES]
            limit = p95(idle) + 3 / PACE
            print(f"With {backlog:,} messages waiting and providers at {rates} calls/s:")
            print(f"  p95 {p95(busy) * 1000:.0f} ms (target: at most {limit * 1000:.0f} ms)")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
