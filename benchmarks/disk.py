"""The bytes that a play and a looked-up link take as they are written, indexes included, in each database."""

import sys
from collections import Counter

from benchmarks.batching import UNPACED, job, stores
from benchmarks.faults.evidence import count, query
from benchmarks.faults.truth import STORES
from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.simulator.runner import simulator_process
from tests.fixtures.postgres_server import PostgresServer
from tests.fixtures.service import Service

STATIONS = 500
SONGS = 10_000

WRITE_PLAYS = """
import time
from bridgebeats.radio.events import STREAMS
from bridgebeats.radio.writer import write_batch
from bridgebeats.runtime import tunables
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.stations_schedule import Schedule
from tests.now_playing import probes

tunables.change({{"probe_interval_seconds": str(probes.SLOW_PROBES)}})  # so that they stay cached
schedule = Schedule({stations}, catalogue=Catalogue.tidy({songs}))
stations = [probes.add_station(schedule.name(number)) for number in range(schedule.stations)]
for turn in range(-{turns}, 0):
    second = probes.seconds_ago(-(turn + 1) * schedule.song_seconds)  # only a recent play is cached
    probes.send(*(probes.probe(one.id, schedule.title(one.id, second), second) for one in stations))
    while any(map(probes.get_broker().client.xlen, STREAMS)):
        write_batch()
"""

SQLITE_SIZES = "SELECT tbl_name, SUM(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1"
POSTGRES_SIZES = "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables"

# What is measured: its tables, and the table with a row for each one of it.
PARTS = {
    "a play": (["radio_play"], "radio_play"),
    "a song": (["radio_song"], "radio_song"),
    "a link's lookup": (["lookups_saga"], "lookups_saga"),
    "its replies": (["lookups_reply"], "lookups_saga"),
    "its page and listings": (["lookups_page", "lookups_listing"], "lookups_page"),
    "its row in a job": (["jobs_block"], "lookups_saga"),
}


def sizes(database: str) -> Counter[str]:
    return Counter(dict(query(database, SQLITE_SIZES if database.startswith("sqlite") else POSTGRES_SIZES)))


def measure(service: Service, simulator: SimulatorClient, links: int, turns: int) -> dict[str, float]:
    database = service.environment["DATABASE_URL"]
    empty = sizes(database)
    job(service, simulator, links)
    script = WRITE_PLAYS.format(stations=STATIONS, songs=SONGS, turns=turns)
    written = service.run("shell", "--no-imports", "--command", script, timeout=600)
    assert written.returncode == 0, written.stderr
    grown = sizes(database) - empty
    found = {
        name: sum(grown[table] for table in tables) / count(database, rows)
        for name, (tables, rows) in PARTS.items()
    }
    with service.redis.client() as client:
        found["a station, in Redis"] = sum(map(client.memory_usage, client.keys("now-playing:*"))) / STATIONS
    found["a stream's title"] = query(database, "SELECT AVG(LENGTH(raw)) FROM radio_play")[0][0]
    return found


def main(quick: bool) -> None:
    links, turns = (500, 10) if quick else (4_000, 150)
    with simulator_process("--tidy", "--size", str(links)) as simulator, PostgresServer() as postgres:
        columns = []
        for database in ({}, {"DATABASE_URL": postgres.create_database()}):
            with stores(simulator, STORES, UNPACED, **database) as service:
                columns.append(measure(service, simulator, links, turns))
    print(f"Bytes, after {links:,} new links on {len(STORES)} providers and {STATIONS * turns:,} plays")
    print(f"{'SQLite':>32}{'PostgreSQL':>12}")
    for name in columns[0]:
        print(f"  {name:<22}{columns[0][name]:8,.0f}{columns[1][name]:12,.0f}")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
