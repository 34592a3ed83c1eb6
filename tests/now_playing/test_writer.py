import json
import time
from datetime import UTC, datetime, timedelta
from importlib import import_module

import pytest
from django.db import OperationalError, connection
from django.db.migrations.loader import MigrationLoader

from bridgebeats.lookups import dead_letters
from bridgebeats.lookups.models import DeadLetter
from bridgebeats.monitoring.health import findings_of
from bridgebeats.monitoring.prometheus import exposition
from bridgebeats.monitoring.status import collect_status
from bridgebeats.radio import backlog as probe_backlog
from bridgebeats.radio import cache, reads, retention, writer
from bridgebeats.radio.backlog import wake_writer
from bridgebeats.radio.enrichment import inbox
from bridgebeats.radio.models import NowPlaying, PlayCount, Song, Station, song_id
from bridgebeats.radio.prober.assignment import Assignment
from bridgebeats.radio.prober.pacing import ProbeLimits
from bridgebeats.radio.prober.poller import ProberContext, StationPoller
from bridgebeats.radio.streams.results import ProbeResult
from bridgebeats.radio.titles.types import Rules, Tag
from bridgebeats.radio.writer import STREAMS, ProbeBatch, write_batch
from bridgebeats.runtime import tunables
from tests.now_playing.probes import (
    START,
    add_station,
    hear,
    playing,
    probe,
    seconds_ago,
    send,
    titles_played,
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
    ProbeBatch().record()
    assert (published(), backlog(redis_client)) == ([], 2)

    end_leases(redis_client)
    writer.write_batch()
    assert (titles_played(), published(), backlog(redis_client)) == (["A", "B"], ["B"], 0)


def test_a_writer_that_outlived_its_lease_puts_nothing_back(station, published, redis_client):
    send(probe(station.id, "A"))
    slow = ProbeBatch()
    states = slow.record()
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
        patch.setattr(writer, "_record_together", refuse)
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
    reasons = [reason[:26] for reason in DeadLetter.objects.values_list("reason", flat=True)]
    assert reasons.count("This is not a probe.") == len(STREAMS)
    assert {"The probe is from the futu", "The probe cannot be stored"} < set(reasons)
    assert probe_backlog.inspect().dead == len(reasons)


def test_dead_probes_are_bounded_hold_no_address_and_can_be_replayed(
    station, engine, monkeypatch, wait_until
):
    monkeypatch.setattr(probe_backlog, "MOST_DEAD_LETTERS", 2)
    secret = {"stream_url": "http://127.0.0.1:9/live?hush"}
    send(
        *(probe(station.id, title, DAY + 200 * n).model_copy(update=secret) for n, title in enumerate("ABC"))
    )
    writer.write_batch()
    wait_until(lambda: probe_backlog.inspect().dead)
    assert [b"hush" in bytes(letter.payload) for letter in DeadLetter.objects.all()] == [False, False]

    monkeypatch.setattr(writer, "CLOCK_SLACK", timedelta(2))
    assert dead_letters.replay(DeadLetter.objects.filter(id=DeadLetter.objects.latest("id").id)) == 1
    wait_until(lambda: titles_played() == ["C"])


def test_the_backlog_and_its_age_are_reported(station, redis_client):
    for number in range(1, 41):
        redis_client.xadd(STREAMS[number % 3], {"event": ""}, id=f"{int(time.time() - 100) * 1000}-{number}")
    probe_backlog.count_dropped(redis_client, 7)
    status = collect_status([])

    metrics = exposition(status).decode()
    assert 'queue_depth{lane="interactive",operation="",queue="radio",reason="runnable"} 40.0' in metrics
    assert 'radio_probes_lost_total{how="dropped"} 7.0' in metrics
    assert 99 <= status.probes.oldest_seconds < 160
    behind, dropped = (finding.text for finding in findings_of(status) if finding.about == "radio")
    assert "40 probes" in behind and "dropped" in dropped


def test_a_song_that_ends_within_its_batch_is_still_enriched(station):
    send(probe(station.id, "A"), probe(station.id, "B", 200))
    hear(station, "ad", 400)
    with inbox.oldest() as plays:
        assert plays == {song_id("Blur", "A"): 1, song_id("Blur", "B"): 1}


def test_correcting_the_order_in_mid_song_leaves_one_play(station, published):
    hear(station, "Parklife - Blur")
    hear(station, "Parklife - Blur", 60, parsed_artist="Blur", parsed_track="Parklife")

    assert [str(play) for play in station.plays.all()] == ["Blur - Parklife"]
    assert published() == ["Blur", "Parklife"]
    with inbox.oldest() as plays:
        assert plays[song_id("Blur", "Parklife")] == 1


def test_correcting_the_charset_in_mid_song_leaves_one_play(station):
    for second, (title, charset) in enumerate([("Όλα", ""), ("Όλα", "cp1253"), ("Άσε", "cp1253")]):
        at = datetime.fromtimestamp(START + second, UTC)
        result = ProbeResult("ok", Tag(f"Χάρις - {title}".encode("cp1253")), at=at)
        assignment = Assignment(station.id, "", "", Rules(charset=charset))
        StationPoller(assignment, ProberContext(None, ProbeLimits(), send))._publish(result, "stream")
        write_batch()
    plays = station.plays.order_by("id")
    assert [(str(play), play.raw) for play in plays] == [("Χάρις - Όλα",) * 2, ("Χάρις - Άσε",) * 2]


def test_a_play_has_a_length_once_its_end_is_heard(station):
    for heard, second in [
        ("A", -9000),
        ("B", 0),
        ("ad", 200),
        ("C", 260),
        ("D", 300),
        ("C", 310),
        ("E", 500),
    ]:
        hear(station, heard, second)
    lengths = station.plays.order_by("id").values_list("title", "seconds")
    assert list(lengths) == [("A", None), ("B", 200), ("C", 240), ("E", None)]


def test_one_wake_up_drains_a_backlog(station, engine, redis_client, monkeypatch, wait_until):
    monkeypatch.setattr(writer, "BATCH_SIZE", 7)
    stations = [station, *(add_station() for _ in range(5))]
    send(*(probe(one.id, f"Song {n}", n) for n in range(10) for one in stations))
    wake_writer()
    wait_until(lambda: not backlog(redis_client))
    assert [one.plays.count() for one in stations] == [10] * 6


def test_sixteen_writers_can_each_hold_a_shard(station, monkeypatch):
    monkeypatch.setattr(writer, "BATCH_SIZE", 1)
    send(*(probe(station.id + number, "A") for number in range(17)))
    assert [bool(ProbeBatch()) for _ in range(17)] == [True] * 16 + [False]


def test_health_counts_failures_in_a_row(station):
    hear(station, "offline")
    hear(station, "offline", 60)
    state = NowPlaying.objects.get()
    assert (state.status, state.failures, state.detail) == ("offline", 2, "connection refused")
    hear(station, "blank", 120)
    assert (playing(station)["status"], NowPlaying.objects.get().failures) == ("no_metadata", 0)


def test_a_station_that_nobody_probes_stops_showing_its_last_song(station, redis_client):
    assert playing(station)["status"] == "unknown"
    tunables.change({"probe_interval_seconds": None})
    hear(station, "A", seconds_ago(600))
    assert (playing(station)["status"], playing(station)["title"]) == ("unknown", None)
    hear(station, "A", seconds_ago(170))
    assert playing(station)["title"] == "A"
    assert 0 < redis_client.ttl(cache.key(station.id)) <= 10


def test_a_probe_in_flight_does_not_bring_a_disabled_station_back(station):
    send(probe(station.id, "A"))
    batch = ProbeBatch()
    states = batch.record()
    station.enabled = False
    station.save()
    batch.settle(states)
    hear(station, "B", 200)
    assert (reads.on_air([station.id]), titles_played()) == ({}, ["A"])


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
    assert Song.objects.count() == 4

    tunables.change({"play_count_retention_days": "3"})
    retention.apply_retention()
    assert (Song.objects.count(), PlayCount.objects.count()) == (2, 0)


def test_counts_outlast_their_plays(station, monkeypatch):
    for days, title in zip((60, 59, 58, 20, 19, 18, 17, 2, 1), "ABABABCBA", strict=True):
        hear(station, title, seconds_ago(days * DAY))

    def tops():
        return [reads.top(station.id, days, 10) for days in (10, 30, 365)]

    before = tops()
    assert [(song["title"], song["plays"]) for song in before[1]] == [("B", 3), ("A", 2), ("C", 1)]
    tunables.change({"play_retention_count": "1"})
    retention.apply_retention()
    retention.apply_retention()
    assert (titles_played(), tops()) == (["A"], before)

    monkeypatch.setattr(retention, "DAILY_COUNTS", timedelta(0))
    retention.apply_retention()
    assert ({count.period.day for count in PlayCount.objects.all()}, tops()[2]) == ({1}, before[2])


def test_the_ignore_list_hides_recorded_plays_until_it_is_taken_back(station):
    other = add_station()
    for number, heard in enumerate(["Best Hits - All Day", "A", "Best Hits - All Day"]):
        hear(station, heard, 200 * number)
        hear(other, heard, 200 * number)

    def shown(one):
        return [song["title"] for song in (*reads.history(one.id, 9), *reads.top(one.id, 1, 9))]

    station.ignore = "best hits"
    station.save()
    assert shown(station) == ["A", "A"]
    station.ignore = ""
    station.save()
    assert shown(station) == shown(other) == ["All Day", "A", "All Day", "All Day", "A"]


def test_upgrading_applies_an_ignore_list_that_was_already_stored(station):
    other = add_station()
    for number, heard in enumerate(["Best Hits - All Day", "A"]):
        hear(station, heard, 200 * number)
        hear(other, heard, 200 * number)
    Station.objects.filter(id=station.id).update(ignore="best hits")

    migration = import_module("bridgebeats.radio.migrations.0005_ignored_songs")
    state = MigrationLoader(connection).project_state(migration.Migration.dependencies[0])
    migration.apply_ignore_lists(state.apps, connection.schema_editor())
    assert [len(reads.history(one.id, 9)) for one in (station, other)] == [1, 2]
