"""The whole service as real processes, on stores and simulators of its own."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from benchmarks.faults.scale import Scale
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.simulator.runner import simulator_process
from bridgebeats.simulator.stations import stations_process
from bridgebeats.simulator.stations_schedule import Schedule
from tests.fixtures.postgres_server import PostgresServer
from tests.fixtures.service import Process, Service

PROCESSES = ("worker 1", "worker 2", "scheduler", "web", "prober", "firehose")

PACES = {"spotify": 90, "applemusic": 90, "tidal": 90, "deezer": 135, "musicbrainz": 9}
"""Calls a second. One is low enough that a handful of calls at the wrong moment breaks its limit."""
LIMIT_WINDOW = 5  # seconds
LATENCY = 0.01

SETTINGS = {
    "BRIDGEBEATS_PROVIDERS": ",".join(PACES),
    "BRIDGEBEATS_ALLOWED_NETWORKS": "127.0.0.1/32",
    "BRIDGEBEATS_RECLAIM_SECONDS": "3",
    "BRIDGEBEATS_RETRY_SECONDS": "0.5",
    "BRIDGEBEATS_COOLDOWN_SECONDS": "0.25",
    "BRIDGEBEATS_BACKGROUND_LINGER_SECONDS": "0.5",
    "BRIDGEBEATS_BULK_LINGER_SECONDS": "2",
    "BRIDGEBEATS_FOLLOW_UP_LINGER_SECONDS": "1",
    "BRIDGEBEATS_BULK_GATE_SECONDS": "1",
    "BRIDGEBEATS_PROBE_INTERVAL_SECONDS": "2",
    "BRIDGEBEATS_ENRICHMENT_PER_SECOND": "50",
    "SPOTIFY_DAILY_BUDGET": "0",
    "dramatiq_restart_delay": "500",
    **{f"{name.upper()}_REQUESTS_PER_SECOND": str(pace) for name, pace in PACES.items()},
}


@dataclass
class Stack:
    service: Service
    simulator_url: str
    postgres: PostgresServer | None
    processes: dict[str, Process] = field(default_factory=dict)
    died: list[str] = field(default_factory=list)
    """The last words of processes that ended although nobody had killed them."""

    @property
    def simulator(self) -> SimulatorClient:
        """A new client, since threads cannot share one."""
        return SimulatorClient(self.simulator_url)

    @property
    def database_url(self) -> str:
        return self.service.environment["DATABASE_URL"]

    def start(self, name: str) -> None:
        self.processes[name] = self.service.start(name.split()[0])

    def revive(self, name: str) -> None:
        """As a host would. A process that starts while a store is away says so and ends."""
        if not (process := self.processes[name]).running:
            self.died.append(f"{name}: {''.join(process.output.splitlines()[-1:])}")
            process.kill()
            self.start(name)


@contextmanager
def running(scale: Scale, catalogue: Catalogue, *, postgres: bool) -> Iterator[Stack]:
    with ExitStack() as cleanup:
        simulator = cleanup.enter_context(simulator_process("--latency", str(LATENCY)))
        simulator.use(catalogue)
        for name, pace in PACES.items():
            simulator.limit(name, math.ceil(pace * LIMIT_WINDOW * scale.headroom), LIMIT_WINDOW)
        schedule = Schedule(scale.stations, song_seconds=scale.seconds**0.5, catalogue=catalogue)
        stations = cleanup.enter_context(stations_process(schedule))

        server = cleanup.enter_context(PostgresServer()) if postgres else None
        database = {"DATABASE_URL": server.create_database()} if server else {}
        service = cleanup.enter_context(Service(simulator.environment() | SETTINGS | database))
        stack = Stack(service, simulator.url, server)
        for name in PROCESSES:
            stack.start(name)
        (service.root / "stations.m3u").write_text(stations)
        imported = service.run("stations", "import", "stations.m3u")
        assert imported.returncode == 0, imported.stderr
        service.wait_until_healthy()
        yield stack
