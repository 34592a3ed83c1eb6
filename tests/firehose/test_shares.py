from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
import redis
from django.apps import apps
from django.db import OperationalError, connections

from bridgebeats import lookups
from bridgebeats.firehose import admission, shares, trending
from bridgebeats.firehose.buffer import PostBuffer
from bridgebeats.firehose.models import DailyShares, SharedLink, UncountedShare
from bridgebeats.firehose.trending import chart, most_shared
from bridgebeats.firehose.writer import ShareWriter
from bridgebeats.lookups.admission import shed_counts
from bridgebeats.lookups.models import Saga
from bridgebeats.simulator.bluesky_records import post
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.short_links import short_link
from tests.firehose.helpers import event, now_us, shares_of
from tests.fixtures.engine import STORES, forget_configuration
from tests.fixtures.waiting import wait_until

CATALOGUE = Catalogue.tidy()
HALF_FOR_THE_FIREHOSE = {"firehose_budget_percent": 50, "radio_budget_percent": 0, "genres_budget_percent": 0}
HIT, OTHER = CATALOGUE.track(1), CATALOGUE.track(2)


class Feed:
    """A share writer and its buffer, with no reader."""

    def __init__(self):
        self.buffer = PostBuffer()
        self.writer = ShareWriter(self.buffer, Event())
        self._numbers = iter(range(10**6))

    def share(self, *links, times=1):
        for link in links * times:
            self.buffer.add(event(next(self._numbers), post(link=link)))
        return self.writer.step()


@pytest.fixture
def feed(idle_engine):
    idle_engine.tune(bulk_gate_size=0, bulk_linger_seconds=0.05)
    return Feed()


def counts(days=7):
    shares.count_resolved()
    return [(entry["title"], entry["shares"]) for entry in chart(days, 50, "")]


def finish(engine):
    return engine.start().finish(list(Saga.objects.values_list("id", flat=True)))


def looked_up():
    return {saga.query.url: set(saga.providers) for saga in Saga.objects.all()}


def test_links_on_different_services_to_one_item_add_up(idle_engine, feed):
    feed.share(HIT.url("spotify"), HIT.url("deezer"), HIT.url("tidal"), short_link(HIT), OTHER.url("spotify"))
    assert counts() == []

    finish(idle_engine)

    assert counts() == [(HIT.title, 4), (OTHER.title, 1)]
    assert set(Saga.objects.values_list("lane", "discovered")) == {("bulk", True)}
    assert not UncountedShare.objects.exists()


def test_a_replay_counts_nothing_twice_before_or_after_the_lookup(idle_engine, feed):
    feed.share(HIT.url("spotify"), times=3)
    Feed().share(HIT.url("spotify"), times=3)
    finish(idle_engine)
    assert counts() == [(HIT.title, 3)]

    Feed().share(HIT.url("spotify"), times=4)

    assert counts() == [(HIT.title, 4)]


def test_a_post_that_links_to_one_item_on_every_service_counts_once_and_at_once(engine):
    engine.look_up(HIT.code)

    shares.record([one for name in ("spotify", "tidal") for one in shares_of(HIT.url(name), [1])], now_us())

    assert counts() == [(HIT.title, 1)]


def test_two_processes_count_the_same_posts_once(engine):
    engine.look_up(HIT.code)

    def record(_):
        for start in range(0, 200, 20):
            shares.record(shares_of(HIT.url("spotify"), range(start, start + 20)), now_us())
        connections.close_all()

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(record, range(2)))

    assert counts() == [(HIT.title, 200)]


def test_counts_are_by_the_events_day_and_outlast_their_sagas(engine):
    engine.look_up(HIT.code)
    engine.look_up(OTHER.code)
    for link, posts, days_ago in (
        (HIT.url("spotify"), range(5), 2),
        (HIT.url("spotify"), [5], -3),  # a host whose clock is ahead
        (OTHER.url("tidal"), [6, 7], 0),
        (OTHER.url("tidal"), range(8, 20), shares.OPEN_DAYS),  # too old to tell from a replay
    ):
        shares.record(shares_of(link, posts, days_ago), now_us())
    Saga.objects.all().delete()

    assert counts(days=1) == [(OTHER.title, 2), (HIT.title, 1)]
    assert [list(trend.by_day.values()) for trend in most_shared(3, 10)] == [[5, 0, 1], [0, 0, 2]]


def test_an_item_that_led_on_one_day_is_ranked_by_all_its_days(engine, monkeypatch):
    monkeypatch.setattr(trending, "CONTENDERS", 1)
    engine.look_up(HIT.code)
    engine.look_up(OTHER.code)
    shares.record(
        shares_of(HIT.url("spotify"), range(4), 1) + shares_of(HIT.url("spotify"), [4, 5]), now_us()
    )
    shares.record(shares_of(OTHER.url("spotify"), range(5)), now_us())

    assert counts() == [(HIT.title, 6), (OTHER.title, 5)]


def test_nothing_about_an_author_or_a_text_is_stored(idle_engine, feed, redis_client):
    for number, link in enumerate((HIT.url("spotify"), HIT.url("youtube"))):
        feed.buffer.add(event(number, post("private words", link=f"{link}?&si=private")))
    feed.writer.step()
    finish(idle_engine)
    assert counts() == [(HIT.title, 1)]

    stored = repr([list(model._base_manager.values()) for model in apps.get_models() if model._meta.managed])
    stored += repr([(key, redis_client.dump(key)) for key in redis_client.scan_iter()])
    assert not any(word in stored for word in ("did:", "invented0", "3i0000", "private"))


def test_everything_is_forgotten_with_age(engine, monkeypatch):
    engine.look_up(HIT.code)
    shares.record(shares_of(HIT.url("spotify"), [1]) + shares_of(OTHER.url("spotify"), [2]), now_us())
    first_day = shares.today()

    def kept_after(days):
        monkeypatch.setattr(shares, "today", lambda: first_day + timedelta(days))
        shares.forget_old()
        models = apps.get_app_config("firehose").get_models()
        return {model.__name__ for model in models if model.objects.exists()} - {"Cursor"}

    assert kept_after(shares.OPEN_DAYS - 1) == {"SharedLink", "UncountedShare", "CountedShare", "DailyShares"}
    assert kept_after(shares.OPEN_DAYS) == {"DailyShares"}
    assert kept_after(shares.KEPT_DAYS) == set()


def test_the_cursor_moves_only_once_the_shares_are_stored(feed, monkeypatch):
    def fail(rows):
        raise OperationalError("the database is away")

    with monkeypatch.context() as patch:
        patch.setattr(shares, "_store", fail)
        assert not feed.share(HIT.url("spotify"))
    assert shares.saved_cursor() is None

    feed.writer.step()

    assert (shares.saved_cursor(), UncountedShare.objects.count()) == (feed.buffer.position, 1)


def test_links_leave_in_full_batches_without_waiting_for_the_linger(idle_engine):
    idle_engine.enable("spotify", "applemusic")
    idle_engine.tune(spotify_daily_budget=0)
    feed = Feed()
    feed.share(*(CATALOGUE.track(index).url("spotify") for index in range(100)))

    finish(idle_engine)

    assert [len(call.values) for call in idle_engine.simulator.log()].count(50) == 2
    assert (idle_engine.simulator.calls("spotify"), idle_engine.simulator.calls("applemusic")) == (2, 4)


def test_past_a_days_capacity_the_least_shared_are_shed_and_counted(idle_engine, feed):
    idle_engine.tune(spotify_daily_budget=6, **HALF_FOR_THE_FIREHOSE)
    links = [CATALOGUE.track(index).url("spotify") for index in range(10)]

    feed.share(*links, *links[4:7])

    assert looked_up().keys() == set(links[4:7])
    assert shed_counts() == {"firehose:spotify": 7}
    assert feed.writer.counts["shed_links"] == 7


def test_a_provider_with_no_room_holds_up_no_other(idle_engine, feed):
    idle_engine.tune(spotify_daily_budget=2, **HALF_FOR_THE_FIREHOSE)
    feed.share(HIT.url("spotify"))

    feed.share(OTHER.url("deezer"), OTHER.url("spotify"))

    assert looked_up() == {HIT.url("spotify"): {*STORES}, OTHER.url("deezer"): {*STORES} - {"spotify"}}
    assert len(admission.queue_of("spotify")) == 1


def test_links_that_wait_outlast_a_wiped_redis(idle_engine, feed, redis_client):
    idle_engine.tune(spotify_daily_budget=2, **HALF_FOR_THE_FIREHOSE)
    feed.share(HIT.url("spotify"))
    feed.share(OTHER.url("spotify"))
    assert looked_up().keys() == {HIT.url("spotify")}

    redis_client.flushall()
    feed.writer.step()

    assert looked_up().keys() == {HIT.url("spotify"), OTHER.url("spotify")}


def test_shares_are_stored_while_redis_is_away_and_looked_up_afterwards(idle_engine, feed, monkeypatch):
    def fail(*arguments, **options):
        raise redis.ConnectionError

    feed.writer.step()
    with monkeypatch.context() as patch:
        patch.setattr(idle_engine.broker.client, "execute_command", fail)
        assert not feed.share(HIT.url("spotify"))
    assert (shares.saved_cursor(), looked_up()) == (feed.buffer.position, {})

    feed.writer.step()

    assert looked_up().keys() == {HIT.url("spotify")}


def test_a_link_that_the_engine_fails_on_stops_no_other(feed, monkeypatch):
    real_start = lookups.start

    def start(requests):
        assert all(request.query.url != OTHER.url("spotify") for request in requests)
        return real_start(requests)

    monkeypatch.setattr(lookups, "start", start)

    assert feed.share(HIT.url("spotify"), OTHER.url("spotify"))
    assert looked_up().keys() == {HIT.url("spotify")}


def test_a_dead_link_is_looked_up_once_a_day(idle_engine, feed):
    dead = "https://www.deezer.com/track/1"
    feed.share(dead)
    finish(idle_engine)
    assert counts() == []

    feed.share(dead)
    assert feed.writer.counts["lookups"] == 1
    SharedLink.objects.update(asked_on=shares.today() - timedelta(1))
    feed.share(dead)
    assert feed.writer.counts["lookups"] == 2


@pytest.mark.parametrize(
    "link", [HIT.url("spotify"), HIT.url("applemusic"), HIT.url("youtube"), short_link(HIT)]
)
def test_a_link_that_only_a_slow_provider_reads_waits_until_it_is_trending(
    idle_engine, feed, link, monkeypatch
):
    idle_engine.enable(keyless=True)
    monkeypatch.setenv("MUSICBRAINZ_CONTACT", "operator@example.org")
    forget_configuration()
    feed.share(link, times=2)
    assert looked_up() == {}

    feed.share(link)
    finish(idle_engine)

    assert counts() == [(HIT.title, 3)]


def test_a_link_that_nothing_reads_starts_no_lookup(idle_engine, feed):
    feed.share(HIT.url("youtube"), times=5)

    assert looked_up() == {}


def test_slow_providers_are_used_only_for_what_is_trending(idle_engine, feed):
    idle_engine.enable(*STORES, "musicbrainz")
    feed.share(OTHER.url("deezer"), *[HIT.url("deezer")] * 3)
    finish(idle_engine)
    shares.count_resolved()
    assert idle_engine.simulator.calls("musicbrainz") == 0

    assert (admission.start_trending_lookups(), admission.start_trending_lookups()) == (1, 0)

    assert looked_up() == {HIT.url("deezer"): {*STORES, "musicbrainz"}, OTHER.url("deezer"): {*STORES}}
    wait_until(lambda: "musicbrainz" in chart(1, 1, "")[0]["links"])


def test_a_lookup_that_finishes_after_the_firehose_has_stopped_is_counted(idle_engine, feed):
    feed.share(HIT.url("spotify"))
    finish(idle_engine)

    idle_engine.broker.send("housekeeping", "tend_shares")

    assert wait_until(DailyShares.objects.first).shares == 1
