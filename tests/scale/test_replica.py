"""DATABASE_REPLICA_URL, on a real streaming replica."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import requests

from benchmarks.faults.evidence import count, query
from tests.fixtures.postgres_server import PostgresServer
from tests.fixtures.waiting import wait_until
from tests.scale.helpers import Api
from tests.stored.reading import Reader
from tests.stored.snapshot import Snapshot

ROUTES = ("radios", "radios/1/now-playing", "radios/1/history", "radios/1/top", "trending")
PAGES = ("radio/", "radio/1/", "trending/")


def test_read_routes_follow_a_replica_and_outlast_its_restart(hosted, postgres_server):
    snapshot, primary_url = Snapshot(), hosted.environment["DATABASE_URL"]
    snapshot.write_database(hosted.folder.database)
    assert hosted.run("migrate", DATABASE_URL="").returncode == 0
    assert hosted.run("transfer").returncode == 0
    headers = {"Authorization": f"Bearer {snapshot.facts['key']}"}

    with PostgresServer(primary=postgres_server) as replica:
        replica_url = replica.url_of(primary_url.rpartition("/")[2])
        hosted.start("web", DATABASE_REPLICA_URL=replica_url, DATABASE_POOL_SIZE="2")
        api = Api(hosted.port, headers)
        Reader(hosted, snapshot.facts).check_replies()
        for page in PAGES:
            assert requests.get(f"{hosted.url}/{page}", headers=headers).status_code == 200, page

        query(replica_url, "SELECT pg_wal_replay_pause()")
        wait_until(lambda: count(replica_url, "pg_get_wal_replay_pause_state() s WHERE s = 'paused'"))
        with psycopg.connect(primary_url) as primary:
            primary.execute("UPDATE radio_station SET search_text = 'renamed' WHERE id = 1")
        assert api.get("radios", q="Renamed")["count"] == 0
        query(replica_url, "SELECT pg_wal_replay_resume()")
        wait_until(lambda: api.get("radios", q="Renamed")["count"], interval=0.1)

        replica.restart()
        with ThreadPoolExecutor(10) as callers:  # more threads than the pool has connections
            statuses = set(callers.map(lambda route: api.send("GET", route).status_code, ROUTES * 10))
        assert statuses == {200}
