from datetime import timedelta

import dramatiq
import pytest
from django.utils import timezone

from actors.schedule import SCHEDULE
from bridgebeats.genres import refresh
from bridgebeats.genres.models import Run
from bridgebeats.lookups.models import Artist, DeadLetter, Page
from bridgebeats.lookups.stored import music_to_json
from bridgebeats.music.models import Music
from bridgebeats.queueing.lanes import Lane
from bridgebeats.simulator import catalogue as invented
from tests.fixtures.waiting import wait_until

CATALOGUE = invented.Catalogue.tidy()


@pytest.fixture(autouse=True)
def share_of_500_artists(monkeypatch, settings):
    monkeypatch.setitem(settings.ENVIRONMENT, "SPOTIFY_DAILY_BUDGET", "10000")


def artist_id(index):
    return invented.Artist(CATALOGUE, index).id("spotify")


def catalogued(indexes, genres=()):
    """Stores one page for each of these artists, and gives their ids."""
    songs = (Music(title=f"Song {index}", artist_ids=(artist_id(index),), genres=genres) for index in indexes)
    Page.objects.bulk_create(
        Page(description=music_to_json(song), refreshed_at=timezone.now()) for song in songs
    )
    return {artist_id(index) for index in indexes}


def cached():
    return dict(Artist.objects.values_list("id", "genres"))


def finish_run():
    """Checks as the schedule would, only sooner."""
    wait_until(lambda: refresh.check() or Run.objects.get().finished_at, interval=0.1)


def batches(engine):
    return [len(call.values) for call in engine.simulator.log("spotify") if call.operation == "artist-id"]


def test_the_first_check_is_after_half_a_minute_and_then_every_five():
    [task] = [task for task in SCHEDULE if task.actor == "refresh_genres"]

    assert (task.first_after, task.every) == (30, 300)


def test_a_run_feeds_itself_in_batches_of_fifty_on_its_share_of_the_budget(engine):
    ids = catalogued(range(120))

    refresh.run_now()
    wait_until(lambda: cached().keys() == ids)

    assert batches(engine) == [50, 50, 20]
    times = [call.at for call in engine.simulator.log("spotify")]
    assert min(times[1] - times[0], times[2] - times[1]) >= refresh.BETWEEN_BATCHES
    assert sum(spend.by_caller["genres"] for spend in engine.queue("spotify").spending) == 120


def test_results_show_the_artists_genres_only_when_the_music_has_none(engine):
    bare, other = CATALOGUE.track(0), CATALOGUE.track(1)
    assert engine.look_up(bare.url("spotify"), to="spotify")["genres"] == []

    finish_run()

    assert engine.look_up(bare.url("spotify"), to="spotify")["genres"] == [*bare.credits[0].spotify_genres]
    assert engine.look_up(other.url("spotify"), to="applemusic")["genres"] == [other.genre]


def test_artists_whose_music_has_genres_cost_no_call(engine):
    catalogued(range(3), genres=("Jazz",))

    finish_run()

    assert batches(engine) == []


def test_no_genres_is_cached_but_an_unknown_artist_is_fetched_again_next_run(engine):
    engine.simulator.use(invented.Catalogue.tidy(size=150))
    catalogued([4, 9])
    finish_run()
    assert cached() == {artist_id(4): []}

    engine.simulator.use(CATALOGUE)
    refresh.run_now()

    wait_until(lambda: artist_id(9) in cached())


def test_the_next_run_waits_seven_days_even_if_redis_is_wiped(engine, redis_client):
    catalogued(range(2))
    finish_run()
    catalogued([2])
    redis_client.flushall()
    Run.objects.update(started_at=timezone.now() - timedelta(days=6.9))
    finish_run()
    assert batches(engine) == [2]

    Run.objects.update(started_at=timezone.now() - timedelta(days=7))
    finish_run()
    assert batches(engine) == [2, 3]


def test_a_wiped_redis_loses_no_artist_and_repeats_none(idle_engine, redis_client):
    ids = catalogued(range(70))
    refresh.check()
    Artist.objects.create(id=artist_id(0), genres=[], cached_at=timezone.now())
    redis_client.flushall()

    idle_engine.start()
    finish_run()

    assert cached().keys() == ids
    assert batches(idle_engine) == [50, 19]


def test_a_crash_while_handing_over_a_batch_loses_no_artist(idle_engine, monkeypatch):
    ids = catalogued(range(60))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(idle_engine.broker, "submit", lambda works: 1 / 0)
        refresh.check()

    idle_engine.start()
    finish_run()

    assert cached().keys() == ids


def test_an_artist_that_spoils_its_batch_stops_no_other(engine):
    ids = catalogued(range(60))
    spoiler = min(ids)
    engine.simulator.inject("spotify", "bad_request", value=spoiler)

    finish_run()

    assert cached().keys() == ids - {spoiler}
    wait_until(DeadLetter.objects.exists)


def test_artists_are_fetched_singly_when_spotify_refuses_batches(engine):
    ids = catalogued(range(4))
    engine.simulator.inject("spotify", "batch_forbidden")

    finish_run()

    assert cached().keys() == ids
    assert batches(engine) == [4, 1, 1, 1, 1]


def test_only_one_batch_waits_in_spotifys_queue_and_the_stalest_go_first(idle_engine, redis_client):
    recent = min(catalogued(range(51)))
    Artist.objects.create(id=recent, genres=[], cached_at=timezone.now() - timedelta(days=7))

    for _ in range(3):
        refresh.check()

    assert idle_engine.queue("spotify").waiting == 50
    assert redis_client.zrange("genres:spotify:artists", 0, -1) == [recent.encode()]


def test_a_replayed_message_is_served_and_a_malformed_one_is_buried(engine):
    for arguments in ([artist_id(1)], [], ["../me"]):
        engine.broker.send("spotify", "fetch_genres", *arguments, lane=Lane.BACKGROUND)

    wait_until(lambda: DeadLetter.objects.count() == 2 and cached().keys() == {artist_id(1)})


def test_an_error_is_tried_again_after_a_minute(monkeypatch):
    from actors.genres import refresh_genres

    monkeypatch.setattr(refresh, "check", lambda force: 1 / 0)
    with pytest.raises(dramatiq.Retry) as retry:
        refresh_genres()

    assert retry.value.delay == 60_000


def test_genres_that_are_no_longer_refreshed_are_forgotten(idle_engine):
    Artist.objects.create(id="old", genres=["jazz"], cached_at=timezone.now() - timedelta(days=31))

    refresh.check()

    assert cached() == {}


def test_without_spotify_nothing_is_queued(idle_engine):
    idle_engine.enable("deezer")
    catalogued(range(3))

    refresh.check()

    assert Run.objects.get().finished_at
    assert idle_engine.queue("spotify").waiting == 0
