"""For a station's own use: a pushed title's way to the widget, and a year's report among many plays."""

import sqlite3
import time
from argparse import ArgumentParser
from contextlib import closing
from datetime import UTC, datetime, timedelta

import requests

from benchmarks.radio import summary
from bridgebeats.simulator.runner import simulator_process
from tests.fixtures.service import Service

PLAYS_A_YEAR = 150_000  # of one station, at three and a half minutes each
SONGS = 5000

# Each station's plays lie between the others', as they do when they are written in order of time.
_PLAYS = """
WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :plays)
INSERT INTO radio_play (id, station_id, song_id, artist, title, raw, started_at, seconds)
SELECT (:start + n / :stations * 210000) << 20 | (n % :stations + 1), n % :stations + 1,
       n / :stations % :songs, 'An Artist Name', 'A Song Title ' || n,
       'An Artist Name - A Song Title ' || n, '2000-01-01', 210
FROM numbers
"""
_SONGS = """
INSERT INTO radio_song (id, artist, title, played_at, saga_id, asked_for_listener, isrc, album)
VALUES (?, 'An Artist Name', 'A Song Title', datetime(), '', 0, 'GBAYE9400001', 'An Album')
"""


def pushes(service: Service, secret: str, count: int) -> None:
    seconds, pusher = [], requests.Session()
    with requests.get(f"{service.url}/radio/1/widget/events", stream=True, timeout=60) as widget:
        chunks = widget.iter_content(None)
        for number in range(count):
            started, title = time.perf_counter(), f"Push {number}"
            fields = {"secret": secret, "artist": "Benchmark", "title": title}
            pusher.post(f"{service.url}/api/v1/radios/1/now-playing", fields).raise_for_status()
            next(chunk for chunk in chunks if f'"{title}"'.encode() in chunk)
            seconds.append(time.perf_counter() - started)
            time.sleep(0.2)
    print(f"A pushed title to the widget: {summary(seconds[1:], 95)} (target: p95 under 250 ms)")


def report(service: Service, stations: int) -> None:
    first, plays = datetime.now(UTC) - timedelta(367), stations * PLAYS_A_YEAR
    with closing(sqlite3.connect(service.folder.database)) as database, database:
        database.executemany(_SONGS, ((str(number),) for number in range(SONGS)))
        start = int(first.timestamp()) * 1000
        database.execute(_PLAYS, {"plays": plays, "stations": stations, "songs": SONGS, "start": start})
    api, period = service.client(), f"from={first.date()}&to={first.date() + timedelta(366)}"
    for format in ("csv", "xlsx"):
        started = time.perf_counter()
        response = api.get(f"{service.url}/api/v1/radios/2/report?{period}&format={format}", timeout=300)
        seconds, target = time.perf_counter() - started, " (target: under 2 s)"
        assert response.ok and (format != "csv" or response.text.count("GBAYE") == PLAYS_A_YEAR)
        print(f"A year's report as {format}, {PLAYS_A_YEAR:,} of {plays:,} plays: {seconds:.2f} s{target}")


def main(quick: bool) -> None:
    stations = 3 if quick else 67
    variables = {"BRIDGEBEATS_PLAY_RETENTION_DAYS": "400", "BRIDGEBEATS_PLAY_RETENTION_COUNT": "20000000"}
    with simulator_process("--tidy") as simulator, Service(variables | simulator.environment()) as service:
        service.release()
        secret = service.run("stations", "add", "--push", "--widget", "--name", "Own").stdout.split()[-1]
        service.run(
            "stations", "import", "-", input="".join(f"http://127.0.0.1:9/{n}\n" for n in range(stations))
        )
        for name in ("worker", "scheduler", "web"):
            service.start(name)
        service.wait_until_healthy()
        pushes(service, secret, 30 if quick else 100)
        report(service, stations)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    main(**vars(parser.parse_args()))
