"""`up` under a light load of every kind, to show whether any process or Redis grows. Needs Linux.

`--minutes N` sets the length of the run. Caches and pools fill in the first half; the second is judged.
"""

import itertools
import random
import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import median
from threading import Event, Thread

import psutil
import redis
import requests

from benchmarks.idle import MEGABYTE, cpu_seconds, role
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.runner import simulator_process
from bridgebeats.simulator.stations import stations_process
from bridgebeats.simulator.stations_schedule import Schedule
from tests.fixtures.service import Service

STORES = ("spotify", "applemusic", "tidal", "deezer")
CATALOGUE = Catalogue.tidy(size=400_000)
RADIO = Schedule(stations=200, servers=20, broken=0.1, catalogue=CATALOGUE)
POSTS_PER_SECOND = 30
JOB_ROWS = 40
PAGES = ("admin/", "admin/lookups/", "admin/jobs/", "admin/radio/station/", "radio/", "trending/", "metrics")
SAMPLES = 120
FLAT_MB = 2  # the allocator alone moves a process by about this much

VARIABLES = {
    "BRIDGEBEATS_PROVIDERS": ",".join(STORES),
    "BRIDGEBEATS_ALLOWED_NETWORKS": "127.0.0.1/32",
    "SPOTIFY_DAILY_BUDGET": "0",
    # With a day's linger, the queues would rightly fill for longer than the run lasts.
    "BRIDGEBEATS_BULK_LINGER_SECONDS": "30",
    "BRIDGEBEATS_FOLLOW_UP_LINGER_SECONDS": "10",
    **{f"{name.upper()}_REQUESTS_PER_SECOND": "20" for name in STORES},
}


class Visitors:
    """Each kind of visit is repeated by a thread of its own."""

    def __init__(self, service: Service) -> None:
        self.url = service.url
        self.api = service.client()
        self.console = service.signed_in()
        self.made: Counter[str] = Counter()
        self.failed: Counter[str] = Counter()
        self.stopped = Event()
        self._numbers = itertools.count()
        self._pages = itertools.cycle(PAGES)
        self._chance = random.Random(1)

    def start(self) -> None:
        pauses = [(self.new_lookup, 1), (self.cached_lookup, 0.2), (self.job, 30), (self.page, 2)]
        for visit, pause in pauses + [(self.listener, 1)] * 5:
            Thread(target=self._repeat, args=(visit, pause), daemon=True).start()

    def new_lookup(self) -> None:
        self._get("lookup", q=self._new_link())

    def cached_lookup(self) -> None:
        self._get("lookup", q=link(self._chance.randrange(50)))

    def job(self) -> None:
        inputs = [self._new_link() for _ in range(JOB_ROWS)]
        id = self.api.post(f"{self.url}/api/v1/jobs", json={"inputs": inputs}, timeout=60).json()["id"]
        while not self._get(f"jobs/{id}").json()["finished"] and not self.stopped.wait(2):
            pass
        self._get(f"jobs/{id}/results", format="csv")

    def page(self) -> None:
        self.console.get(f"{self.url}/{next(self._pages)}", timeout=60).raise_for_status()

    def listener(self) -> None:
        station = self._chance.randint(1, RADIO.stations)
        self._get(f"radios/{station}/history")
        with self._get(f"radios/{station}/events", stream=True):
            self.stopped.wait(self._chance.uniform(1, 10))

    def _get(self, route: str, *, stream: bool = False, **query: str) -> requests.Response:
        response = self.api.get(f"{self.url}/api/v1/{route}", params=query, stream=stream, timeout=60)
        response.raise_for_status()
        return response

    def _new_link(self) -> str:
        return link(next(self._numbers) % CATALOGUE.size)

    def _repeat(self, visit: Callable[[], None], pause: float) -> None:
        while not self.stopped.wait(pause):
            try:
                visit()
                self.made[visit.__name__] += 1
            except (requests.RequestException, KeyError) as error:
                self.failed[f"{visit.__name__}: {error}"] += 1


def link(number: int) -> str:
    return CATALOGUE.track(number).url(STORES[number % len(STORES)])


def sample(processes: list[psutil.Process], client: redis.Redis) -> dict[str, tuple[float, int]]:
    """Megabytes, and open files or keys. Mapped files are left out: they come and go with the page cache."""
    megabytes: dict[str, float] = defaultdict(float)
    files: Counter[str] = Counter()
    for process in processes:
        memory = process.memory_info()
        megabytes[role(process)] += (memory.rss - memory.shared) / MEGABYTE
        files[role(process)] += process.num_fds()
    found = {name: (megabytes[name], files[name]) for name in megabytes}
    return found | {"Redis's data": (client.info()["used_memory"] / MEGABYTE, client.dbsize())}


def report(samples: list[dict[str, tuple[float, int]]]) -> None:
    """Each figure is the median of the tenth of the run that ends there."""
    ends = [len(samples) * quarter // 4 for quarter in (1, 2, 3, 4)]
    print(f"{'MB after':<16}{'25%':>7}{'50%':>7}{'75%':>7}{'100%':>7}  second half  open files or keys")
    growth = {}
    for name in samples[0]:
        windows = [[one[name] for one in samples[end - len(samples) // 10 : end]] for end in ends]
        sizes, counts = ([median(one[part] for one in window) for window in windows] for part in (0, 1))
        growth[name] = sizes[3] - sizes[1]
        columns = "".join(f"{size:7.1f}" for size in sizes)
        print(f"  {name:<14}{columns}{growth[name]:+13.1f}  {counts[1]:,.0f} to {counts[3]:,.0f}")
    worst = max(growth, key=growth.__getitem__)
    print(f"Most growth in the second half: {worst}, {growth[worst]:+.1f} MB (target: under {FLAT_MB} MB)")


def main(quick: bool, minutes: float | None = None) -> None:
    seconds = 60 * (minutes or (1 if quick else 20))
    with (
        simulator_process("--tidy", "--size", str(CATALOGUE.size), "--latency", "0.05") as simulator,
        stations_process(RADIO) as playlist,
        Service(simulator.environment() | VARIABLES) as service,
    ):
        assert service.run("stations", "import", "-", input=playlist).returncode == 0
        up = service.up("--firehose")
        simulator.command("chatter", per_second=POSTS_PER_SECOND, music=0.03)
        visitors, client = Visitors(service), redis.Redis.from_url(service.folder.redis_url)
        processes = list({*up.family(), psutil.Process(client.info()["process_id"])})
        processes.sort(key=role)
        visitors.start()
        started, spent, samples = time.monotonic(), sum(map(cpu_seconds, processes)), []
        for number in range(1, SAMPLES + 1):
            time.sleep(max(0, started + seconds * number / SAMPLES - time.monotonic()))
            if "Restarting" in up.output:
                raise SystemExit(f"A process died:\n{up.output}")
            samples.append(sample(processes, client))
        spent = sum(map(cpu_seconds, processes)) - spent
        visitors.stopped.set()
        print(f"{seconds / 60:g} minutes at {spent / seconds:.0%} of a core")
        print(f"  {RADIO.stations} stations, {POSTS_PER_SECOND} Bluesky events a second, and these visits:")
        print(f"  {', '.join(f'{count:,} {name}' for name, count in sorted(visitors.made.items()))}")
        print(f"  {simulator.calls():,} outside calls; failed visits: {dict(visitors.failed) or 'none'}")
        report(samples)
        if logged := up.output.partition("(Ctrl-C stops it).\n")[2]:
            print(f"The service logged:\n{logged}")
        up.stop()


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--minutes", type=float)
    main(**vars(parser.parse_args()))
