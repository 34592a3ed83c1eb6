import sqlite3
import time
from collections import Counter
from contextlib import closing

from bridgebeats.radio.streams.playlists import read_playlist
from bridgebeats.simulator.stations import set_title, stations_process, stations_thread
from bridgebeats.simulator.stations_schedule import Schedule
from tests.radio.scripted import probe, song


def test_the_schedule_says_when_each_song_starts():
    schedule = Schedule()
    started = schedule.started_at(5, 1e9)
    assert schedule.title(5, started - 0.01) != schedule.title(5, started + 0.01) == schedule.title(5, 1e9)


def test_the_broken_share_is_half_dead_and_half_hanging():
    counts = Counter(map(Schedule(broken=0.1).health, range(1000)))
    assert abs(counts["dead"] - 50) <= 2
    assert abs(counts["hanging"] - 50) <= 2


def test_broken_stations_are_offline():
    with stations_thread(Schedule(broken=1)) as on_air:
        by_health = {on_air.schedule.health(n): on_air.url(n) for n in range(24)}
        assert "404" in probe(by_health["dead"]).detail
        assert "within" in probe(by_health["hanging"], timeout=0.1).detail


def test_as_a_process_they_play_the_schedule_until_a_title_is_set():
    schedule = Schedule(stations=4, servers=2, song_seconds=1e9)
    with stations_process(schedule) as playlist:
        url = read_playlist(playlist)[3].url
        result = probe(url)
        assert " - ".join(song(result)) == schedule.title(3, time.time())
        assert result.bytes_read > schedule.burst_bytes
        set_title(url, "Björk - Jóga")
        assert song(probe(url, linger=30)) == ("Björk", "Jóga")


def test_the_demo_has_stations(bare_service):
    result = bare_service.run("samples", "--demo")
    assert "/radio/" in result.stdout, result.stderr
    with closing(
        sqlite3.connect(bare_service.folder.path / "demo" / bare_service.folder.database.name)
    ) as db:
        assert db.execute("select count(*) from radio_station").fetchone() == (24,)
