"""How long each console and public page takes on a real web process, over very large tables."""

import sqlite3
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from string import Template
from typing import Any

import psycopg

from bridgebeats.music.matching import name_key
from bridgebeats.music.models import Music
from bridgebeats.supervisor import ports
from tests.fixtures.postgres_server import PostgresServer, installed
from tests.fixtures.service import Service
from tests.fixtures.waiting import wait_until

TARGET_MS = 300
ROUNDS = 5
WEEK = 604_800

OLD = 7  # the row that the searches must find: one of the very oldest
OLD_ID = 1_000_000_000 + OLD
RARE = name_key(Music(title="Harbour Lights", artists=("The Lantern Keepers",)))
COMMON = name_key(Music(title="Intro", artists=("Anybody",)))  # one page in a hundred
FOUND = f"Song {OLD}<"

PAGES = {
    "/admin/": "Providers",
    "/admin/?window=24h": "Providers",
    "/admin/lookups/": "Song",
    "/admin/lookups/?page=100": "Song",
    "/admin/lookups/?status=complete": "Song",
    "/admin/lookups/?status=failed": "Song",
    "/admin/lookups/?lane=bulk": "Song",
    "/admin/lookups/?lane=background&status=complete": "No lookup matches",
    f"/admin/lookups/?q=https://www.deezer.com/track/{OLD_ID}": FOUND,
    f"/admin/lookups/?q=QZ{OLD_ID}": FOUND,
    "/admin/lookups/?q=harbour lights": FOUND,
    "/admin/lookups/?q=Lantern Keepers - Harbour Lights&status=complete": FOUND,
    "/admin/lookups/?q=intro": "Song",
    "/admin/lookups/?q=song artist": "Song",
    "/admin/lookups/?q=words in no title": "No lookup matches",
    f"/admin/lookups/s{OLD_ID}/": "Timeline",
    "/admin/dead-letters/": "attempts",
    "/admin/dead-letters/?page=100": "attempts",
    "/admin/dead-letters/?queue=deezer": "attempts",
    "/admin/dead-letters/?queue=youtube": "No dead letter matches",
    "/admin/dead-letters/?q=in no reason": "No dead letter matches",
    "/admin/dead-letters/?q=in no reason&queue=tidal": "No dead letter matches",
    "/admin/dead-letters/1/": "Payload",
    "/admin/corrections/": "Withdraw",
    "/admin/jobs/": "playlist",
    "/admin/jobs/j1000000001/": "playlist",
    "/admin/settings/": "Aging interval",
    "/admin/keys/": "Create key",
    "/admin/radio/station/": "Station 1",
    "/admin/radio/play/": "Song",
    "/admin/admin/logentry/": "Paused",
    "/admin/auth/user/": "admin",
    "/metrics": "bridgebeats_dead_letters",
    "/": "BridgeBeats",
    f"/?q=https://www.deezer.com/track/{OLD_ID}": f"Song {OLD}",
    f"/m/i{OLD_ID}": f"Song {OLD}",
    "/trending/": "Song",
    "/radio/": "Station 1",
    "/radio/1/": "Song",
}
"""Each with words that show that it did its work."""


@dataclass(frozen=True)
class Dialect:
    ago: str
    day: str
    json: str
    bytes: str


SQLITE = Dialect(
    "datetime('now', -({}) || ' seconds')", "date('now', -({}) || ' days')", "{}", "CAST({} AS BLOB)"
)
POSTGRESQL = Dialect(
    "now() - ({}) * interval '1 s'", "current_date - ({})", "CAST({} AS jsonb)", "CAST({} AS bytea)"
)


def statements(sql: Dialect, sagas: int) -> Iterator[str]:
    """Ids rise with time rather than at random, which makes the filling several times quicker."""
    number = "(1000000000 + i)"
    saga, page, url = f"'s' || {number}", f"'i' || {number}", f"'https://www.deezer.com/track/' || {number}"
    when, empty = sql.ago.format(f"({sagas} - i) * {WEEK / sagas / 2}"), sql.json.format("'[]'")
    names = {"artist": "'Artist ' || (i % 5000)", "title": "'Song ' || i"}

    def insert(table: str, count: int, blank: str = "", **columns: object) -> str:
        columns |= dict.fromkeys(blank.split(), "''")
        return (
            f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})"
            f""" INSERT INTO {table} ("{'", "'.join(columns)}")"""
            f" SELECT {', '.join(map(str, columns.values()))} FROM n"
        )

    def json(template: str, **values: str) -> str:
        """JSON in which each `$name` is the value of an SQL expression."""
        return sql.json.format(
            Template(f"'{template}'").substitute({k: f"' || {v} || '" for k, v in values.items()})
        )

    music = '{"kind":"track","artists":["Artist"],"title":"Song $i"}'
    link = '{"id":"$id","url":"$url","matched_by":"source","confidence":1}'
    finding = '{"state":"found","final":true,"checked_at":' + f'{time.time():.0f},"link":{link}}}'
    progress = (
        f'{{"music":{music},"anchor":"deezer:track:$id","confidence":1,"final":true,'
        f'"source":{{"deezer":{link}}},"findings":{{"deezer":{finding}}}}}'
    )
    nothing = sql.json.format("'{}'")
    yield insert(
        "lookups_page", sagas, id=page, code=f"'QZ' || {number}", refreshed_at=when,
        description=json(music, i="i"),
        name_key=f"CASE WHEN i = {OLD} THEN '{RARE}' WHEN i % 100 = 0 THEN '{COMMON}'"
        f" ELSE 'track|artist|song' || {number} || '|' END",
    )  # fmt: skip
    yield insert(
        "lookups_listing", sagas, id=f"{page} || ':deezer:US'", page_id=page, provider="'deezer'",
        country="'US'", ref=f"'deezer:track:' || {number}", url=url, matched_by="'source'", confidence=1,
        reasons=empty, checked_at=when,
    )  # fmt: skip
    records = f'[{music[:-1]},"code":"QZ$id","link":["deezer","$id","$url"]}}]'
    yield insert(
        "lookups_reply", sagas, "reason destination", id=f"'deezer:track-id:US:' || {number}",
        records=json(records, i="i", id=number, url=url), fetched_at=when,
    )  # fmt: skip
    yield insert(
        "lookups_correction", sagas // 1000, "anchor link_id url", id="i", page_id=page, provider="'tidal'",
        country="'US'", description=json(music, i="i"), made_at=when,
    )  # fmt: skip
    yield insert("lookups_correctionkey", sagas // 1000, correction_id="i", key=page)
    yield insert(
        "lookups_saga", sagas, "reason awaited", id=saga, key=f"'deezer:track:' || {number} || '#'",
        query=json('{"kind":"track","provider":"deezer","id":"$id","url":"$url"}', id=number, url=url),
        progress=json(progress, i="i", id=number, url=url), providers=json('["deezer"]'),
        country="'US'", discovered="FALSE", page_id=page,
        lane="CASE WHEN i % 10 = 0 THEN 'bulk' ELSE 'interactive' END",
        title=" || ' - ' || ".join(names.values()),
        status="CASE WHEN i < 4 THEN 'failed' WHEN i % 20 = 0 THEN 'open' ELSE 'complete' END",
        opened_at=when, due_at=when, failures=nothing, steps=nothing, timeline=empty, generation=1, epoch=1,
        callers=empty,
    )  # fmt: skip
    yield insert(
        "lookups_deadletter", sagas // 10, queue="CASE WHEN i < 4 THEN 'deezer' ELSE 'tidal' END",
        entry_id="i || '-0'", stream="'queue:tidal:bulk'", payload=sql.bytes.format(f"'{'x' * 200}'"),
        reason="'failed after 5 attempts: Tidal answered with status ' || (500 + i % 5)", saga_id=saga,
        died_at=sql.ago.format(60),
    )  # fmt: skip
    yield insert(
        "jobs_job", sagas // 100, id=f"'j' || {number}", owner="'key:1'", name="'playlist.csv'",
        status="'finished'", country="'US'", total=100, done=100, kept=100, created_at=when, closed_at=when,
        **dict.fromkeys(("providers", "header", "layouts", "notes", "costs", "cursors", "busy"), empty),
        countries=empty, tally=sql.json.format("'{}'"),
    )  # fmt: skip
    yield insert(
        "django_admin_log", sagas // 10, action_time=when, user_id=1, action_flag=2, object_repr="'Tidal'",
        change_message="'Paused Tidal.'",
    )  # fmt: skip
    yield insert(
        "firehose_dailyshares", sagas // 10, page_id=page, day=sql.day.format("i % 7"), shares="1 + 1000 / i"
    )
    yield insert(
        "radio_station", sagas // 100, "charset ignore homepage country language genre codec push_digest",
        name="'Station ' || i", url="'http://127.0.0.1/' || i", enabled="TRUE", order="'artist-title'",
        edited_at=when, search_text="'station ' || i", time_zone="'UTC'", widget="FALSE",
    )  # fmt: skip
    yield insert(
        "radio_song", 1000, "saga_id", id="'g' || i", played_at=when, page_id=page,
        asked_for_listener="FALSE", **names,
    )  # fmt: skip
    yield insert(
        "radio_play", sagas // 10, "raw", id="i", station_id=f"1 + i % {sagas // 100}",
        song_id="'g' || (1 + i % 1000)", started_at=when, **names,
    )  # fmt: skip


def fill(service: Service, sagas: int) -> None:
    url = service.environment["DATABASE_URL"]
    connection: Any
    if url.startswith("sqlite"):
        connection, script = sqlite3.connect(service.folder.database), [*statements(SQLITE, sagas)]
    else:  # autovacuum would soon have run on a real one
        connection = psycopg.connect(url, autocommit=True)
        script = ["SET session_replication_role = replica", *statements(POSTGRESQL, sagas), "VACUUM ANALYZE"]
    with closing(connection):
        for statement in script:
            connection.execute(statement)
            connection.commit()


def time_pages(sagas: int, variables: dict[str, str]) -> dict[str, float]:
    """Median milliseconds. No worker runs, since it would set about the invented lookups.

    Those asked only Deezer. With more providers the home page would wait for their answers.
    """
    with Service(variables | {"BRIDGEBEATS_PROVIDERS": "deezer"}) as service:
        service.release()
        fill(service, sagas)
        service.start("web")
        wait_until(lambda: ports.http_status(service.port, "/admin/login/") == 200, timeout=100, interval=0.2)
        session, medians = service.signed_in(), {}
        for path, words in PAGES.items():
            times = []
            for _ in range(ROUNDS):
                started = time.perf_counter()
                response = session.get(service.url + path)
                times.append((time.perf_counter() - started) * 1000)
                if response.status_code != 200 or words not in response.text:
                    raise SystemExit(f"{path} gave {response.status_code} without {words!r}")
            medians[path] = statistics.median(times)
        return medians


def main(quick: bool) -> None:
    sagas = 50_000 if quick else 1_000_000
    results = {"SQLite": time_pages(sagas, {})}
    if installed():
        with PostgresServer() as server:
            results["PostgreSQL"] = time_pages(sagas, {"DATABASE_URL": server.create_database()})
    print(f"{sagas:,} sagas and {sagas // 10:,} dead letters; median of {ROUNDS} requests, in ms")
    print("".join(f"{name:>12}" for name in results))
    for path in PAGES:
        print("".join(f"{times[path]:12.0f}" for times in results.values()), "", path)
    for name, times in results.items():
        slowest = max(times, key=times.__getitem__)
        print(f"Slowest on {name}: {times[slowest]:.0f} ms, {slowest} (target: under {TARGET_MS} ms)")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
