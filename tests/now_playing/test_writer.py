import json
import time
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from bridgebeats.radio import cache, reads, retention, writer
from bridgebeats.radio.models import NowPlaying, Song
from bridgebeats.radio.writer import STREAMS, ProbeBatch
from bridgebeats.runtime import tunables
from tests.now_playing.probes import (
    START,
    add_station,
    hear,
    playing,
    probe,
    send,
    titles_played,
    wake_writer,
)

DAY = 86_400


@pytest.fixture
def published(redis_client):
    """Gives the titles announced since it was last called."""
    with redis_client.pubsub() as channel:
        channel.subscribe(cache.CHANNEL)
        channel.get_message(timeout=10)

        def announced():
            redis_client.publish(cache.CHANNEL, "end")
            messages = iter(lambda: channel.get_message(timeout=10)["data"], b"end")
            return [json.loads(cache.StationChange.parse(message).body)["title"] for message in messages]

        yield announced


def backlog(client):
    return sum(map(client.xlen, STREAMS))


def end_leases(client):
    client.delete(*(f"lease:{stream}" for stream in STREAMS))


def test_a_change_is_stored_cached_announced_and_acknowledged(station, published, redis_client):
    hear(station, "Blur - Parklife")

    [play] = station.plays.all()
    assert (play.artist, play.title, play.raw) == ("Blur", "Parklife", "Blur - Parklife")
    assert cache.read([station.id])[station.id].track["play_id"] == str(play.id)
    assert (published(), backlog(redis_client)) == (["Parklife"], 0)


def test_an_unchanged_probe_moves_only_the_timestamp(station, published):
    hear(station, "Parklife")
    before = playing(station)
    hear(station, "Parklife", 60)

    assert [name for name, value in playing(station).items() if value != before[name]] == ["updated_at"]
    assert published() == titles_played() == ["Parklife"]


def test_a_wiped_cache_loses_no_answer_and_adds_no_play(station, redis_client):
    hear(station, "Parklife")
    before = playing(station)
    redis_client.flushall()
    assert playing(station) == before

    hear(station, "Parklife", 60)
    assert titles_played() == ["Parklife"]
    assert cache.read([station.id])[station.id].track["play_id"] == before["play_id"]


def test_a_crash_after_the_commit_skips_no_change_and_doubles_no_play(station, published, redis_client):
    send(probe(station.id, "A"), probe(station.id, "B", 200))
    writer.record(list(ProbeBatch().probes()))
    assert (published(), backlog(redis_client)) == ([], 2)

    end_leases(redis_client)
    writer.write_batch()
    assert (titles_played(), published(), backlog(redis_client)) == (["A", "B"], ["B"], 0)


def test_a_writer_that_outlived_its_lease_puts_nothing_back(station, published, redis_client):
    send(probe(station.id, "A"))
    slow = ProbeBatch()
    states = writer.record(list(slow.probes()))
    end_leases(redis_client)
    hear(station, "B", 200)

    slow.settle(states)
    assert (playing(station)["title"], published()) == ("B", ["B"])


def test_a_probe_sent_during_a_lease_is_seen_by_its_holder(station):
    send(probe(station.id, "A"))
    holder = ProbeBatch()
    hear(station, "B", 200)
    assert titles_played() == []
    assert holder.settle([]).more_probes


def test_probes_stay_while_the_database_is_away(station, monkeypatch):
    def refuse(_):
        raise OperationalError

    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(writer, "record", refuse)
        hear(station, "A")
    writer.write_batch()
    assert titles_played() == ["A"]


def test_bad_probes_do_not_hold_up_good_ones(station, redis_client):
    for stream in STREAMS:
        redis_client.xadd(stream, {"event": b"\xff{"})
    send(probe(station.id + 9, "Deleted"), probe(station.id, "Tomorrow", 2 * DAY))
    send(probe(10**30, "Nowhere"), probe(station.id, "ad", -60).model_copy(update={"detail": "\0"}))
    send(probe(add_station().id, "ad").model_copy(update={"probe_latency_ms": 10**30}))
    hear(station, "Today")
    assert (titles_played(), backlog(redis_client)) == (["Today"], 0)


def test_one_wake_up_drains_a_backlog(station, engine, redis_client, monkeypatch, wait_until):
    monkeypatch.setattr(writer, "BATCH_SIZE", 7)
    stations = [station, *(add_station() for _ in range(5))]
    send(*(probe(one.id, f"Song {n}", n) for n in range(10) for one in stations))
    wake_writer()
    wait_until(lambda: not backlog(redis_client))
    assert [one.plays.count() for one in stations] == [10] * 6


def test_health_counts_failures_in_a_row(station):
    hear(station, "offline")
    hear(station, "offline", 60)
    state = NowPlaying.objects.get()
    assert (state.status, state.failures, state.detail) == ("offline", 2, "connection refused")
    hear(station, "blank", 120)
    assert (playing(station)["status"], NowPlaying.objects.get().failures) == ("no_metadata", 0)


def test_a_station_that_nobody_probes_stops_showing_its_last_song(station):
    assert playing(station)["status"] == "unknown"
    hear(station, "A", -DAY)
    cache.forget([station.id])
    assert (playing(station)["status"], playing(station)["title"]) == ("unknown", None)


def test_statistics_count_each_play_once(station):
    story = [("A", 0), ("A", 60), ("B", 200), ("ad", 260), ("B", 320), ("A", 500), ("C", 560), ("A", 570)]
    for heard, second in story * 2:
        hear(station, heard, second)
    hear(add_station(), "B")
    assert [(song["title"], song["plays"]) for song in reads.top(station.id, 1, 10)] == [("A", 2), ("B", 1)]


def test_plays_and_songs_are_bounded_by_age_and_number(station):
    for title, days in [("Ancient", 100), ("Old", 5), ("Recent", 2), ("New", 0)]:
        hear(station, title, time.time() - START - days * DAY)
    retention.apply_retention()
    assert titles_played() == ["Old", "Recent", "New"]

    tunables.change({"play_retention_count": "2"})
    retention.apply_retention()
    assert titles_played() == ["Recent", "New"]
    assert not Song.objects.filter(played_at__lt=timezone.now() - timedelta(days=4))
    assert Song.objects.count() == 2
