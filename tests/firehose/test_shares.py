from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
import redis
from django.apps import apps
from django.db import OperationalError, connections

from bridgebeats.firehose import asking, ledger, trending
from bridgebeats.firehose.backlog import Backlog
from bridgebeats.firehose.clerk import Clerk
from bridgebeats.firehose.models import DailyShares, SharedLink, UncountedShare
from bridgebeats.firehose.trending import chart, most_shared
from bridgebeats.lookups import intake
from bridgebeats.lookups.admission import shed_counts
from bridgebeats.lookups.models import Saga
from bridgebeats.simulator.bluesky_records import post
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.short_links import short_link
from tests.firehose.helpers import event, now_us, sightings
from tests.fixtures.engine import STORES
from tests.fixtures.waiting import wait_until

CATALOGUE = Catalogue.tidy()
HIT, OTHER = CATALOGUE.track(1), CATALOGUE.track(2)


class Office:
    """A clerk and its backlog, with no reader."""

    def __init__(self):
        self.backlog = Backlog()
        self.clerk = Clerk(self.backlog, Event())
        self._numbers = iter(range(10**6))

    def share(self, *links, times=1):
        for link in links * times:
            self.backlog.take_in(event(next(self._numbers), post(link=link)))
        return self.clerk.step()


@pytest.fixture
def office(idle_engine):
    idle_engine.tune(bulk_gate_size=0, bulk_linger_seconds=0.05)
    return Office()


def counts(days=7):
    ledger.count_resolved()
    return [(entry["title"], entry["shares"]) for entry in chart(days, 50, "")]


def finish(engine):
    return engine.start().finish(list(Saga.objects.values_list("id", flat=True)))


def asked():
    return {saga.query.url: {state.provider for state in saga.states.all()} for saga in Saga.objects.all()}


def test_links_on_different_services_to_one_item_add_up(idle_engine, office):
    office.share(
        HIT.url("spotify"), HIT.url("deezer"), HIT.url("tidal"), short_link(HIT), OTHER.url("spotify")
    )
    assert counts() == []

    finish(idle_engine)

    assert counts() == [(HIT.title, 4), (OTHER.title, 1)]
    assert set(Saga.objects.values_list("lane", "discovered")) == {("bulk", True)}
    assert not UncountedShare.objects.exists()


def test_a_replay_counts_nothing_twice_before_or_after_the_lookup(idle_engine, office):
    office.share(HIT.url("spotify"), times=3)
    Office().share(HIT.url("spotify"), times=3)
    finish(idle_engine)
    assert counts() == [(HIT.title, 3)]

    Office().share(HIT.url("spotify"), times=4)

    assert counts() == [(HIT.title, 4)]


def test_a_post_that_links_to_one_item_on_every_service_counts_once_and_at_once(engine):
    engine.look_up(HIT.code)

    ledger.record([one for name in ("spotify", "tidal") for one in sightings(HIT.url(name), [1])], now_us())

    assert counts() == [(HIT.title, 1)]


def test_two_processes_count_the_same_posts_once(engine):
    engine.look_up(HIT.code)

    def record(_):
        for start in range(0, 200, 20):
            ledger.record(sightings(HIT.url("spotify"), range(start, start + 20)), now_us())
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
        (OTHER.url("tidal"), range(8, 20), ledger.OPEN_DAYS),  # too old to tell from a replay
    ):
        ledger.record(sightings(link, posts, days_ago), now_us())
    Saga.objects.all().delete()

    assert counts(days=1) == [(OTHER.title, 2), (HIT.title, 1)]
    assert [list(trend.by_day.values()) for trend in most_shared(3, 10)] == [[5, 0, 1], [0, 0, 2]]


def test_an_item_that_led_on_one_day_is_ranked_by_all_its_days(engine, monkeypatch):
    monkeypatch.setattr(trending, "CONTENDERS", 1)
    engine.look_up(HIT.code)
    engine.look_up(OTHER.code)
    ledger.record(
        sightings(HIT.url("spotify"), range(4), 1) + sightings(HIT.url("spotify"), [4, 5]), now_us()
    )
    ledger.record(sightings(OTHER.url("spotify"), range(5)), now_us())

    assert counts() == [(HIT.title, 6), (OTHER.title, 5)]


def test_nothing_about_an_author_or_a_text_is_stored(idle_engine, office, redis_client):
    for number, link in enumerate((HIT.url("spotify"), HIT.url("youtube"))):
        office.backlog.take_in(event(number, post("private words", link=f"{link}?&si=private")))
    office.clerk.step()
    finish(idle_engine)
    assert counts() == [(HIT.title, 1)]

    stored = repr([list(model._base_manager.values()) for model in apps.get_models() if model._meta.managed])
    stored += repr([(key, redis_client.dump(key)) for key in redis_client.scan_iter()])
    assert not any(word in stored for word in ("did:", "invented0", "3i0000", "private"))


def test_everything_is_forgotten_with_age(engine, monkeypatch):
    engine.look_up(HIT.code)
    ledger.record(sightings(HIT.url("spotify"), [1]) + sightings(OTHER.url("spotify"), [2]), now_us())
    first_day = ledger.today()

    def kept_after(days):
        monkeypatch.setattr(ledger, "today", lambda: first_day + timedelta(days))
        ledger.forget_old()
        models = apps.get_app_config("firehose").get_models()
        return {model.__name__ for model in models if model.objects.exists()} - {"Cursor"}

    assert kept_after(ledger.OPEN_DAYS - 1) == {"SharedLink", "UncountedShare", "CountedShare", "DailyShares"}
    assert kept_after(ledger.OPEN_DAYS) == {"DailyShares"}
    assert kept_after(ledger.KEPT_DAYS) == set()


def test_the_cursor_moves_only_once_the_shares_are_stored(office, monkeypatch):
    def fail(shares):
        raise OperationalError("the database is away")

    with monkeypatch.context() as patch:
        patch.setattr(ledger, "_store", fail)
        assert not office.share(HIT.url("spotify"))
    assert ledger.saved_cursor() is None

    office.clerk.step()

    assert (ledger.saved_cursor(), UncountedShare.objects.count()) == (office.backlog.position, 1)


def test_links_leave_in_full_batches_without_waiting_for_the_linger(idle_engine):
    idle_engine.enable("spotify", "applemusic")
    idle_engine.tune(spotify_daily_budget=0)
    office = Office()
    office.share(*(CATALOGUE.track(index).url("spotify") for index in range(100)))

    finish(idle_engine)

    assert [len(call.values) for call in idle_engine.simulator.log()].count(50) == 2
    assert (idle_engine.simulator.calls("spotify"), idle_engine.simulator.calls("applemusic")) == (2, 4)


def test_past_a_days_capacity_the_least_shared_are_shed_and_counted(idle_engine, office):
    idle_engine.tune(spotify_daily_budget=6)
    links = [CATALOGUE.track(index).url("spotify") for index in range(10)]

    office.share(*links, *links[4:7])

    assert asked().keys() == set(links[4:7])
    assert shed_counts() == {"firehose:spotify": 7}
    assert office.clerk.counts["shed_links"] == 7


def test_a_provider_with_no_room_holds_up_no_other(idle_engine, office):
    idle_engine.tune(spotify_daily_budget=2)
    office.share(HIT.url("spotify"))

    office.share(OTHER.url("deezer"), OTHER.url("spotify"))

    assert asked() == {HIT.url("spotify"): {*STORES}, OTHER.url("deezer"): {*STORES} - {"spotify"}}
    assert len(asking.wishlist("spotify")) == 1


def test_links_that_wait_outlast_a_wiped_redis(idle_engine, office, redis_client):
    idle_engine.tune(spotify_daily_budget=2)
    office.share(HIT.url("spotify"))
    office.share(OTHER.url("spotify"))
    assert asked().keys() == {HIT.url("spotify")}

    redis_client.flushall()
    office.clerk.step()

    assert asked().keys() == {HIT.url("spotify"), OTHER.url("spotify")}


def test_shares_are_stored_while_redis_is_away_and_looked_up_afterwards(idle_engine, office, monkeypatch):
    def fail(*arguments, **options):
        raise redis.ConnectionError

    office.clerk.step()
    with monkeypatch.context() as patch:
        patch.setattr(idle_engine.broker.client, "execute_command", fail)
        assert not office.share(HIT.url("spotify"))
    assert (ledger.saved_cursor(), asked()) == (office.backlog.position, {})

    office.clerk.step()

    assert asked().keys() == {HIT.url("spotify")}


def test_a_link_that_the_engine_fails_on_stops_no_other(office, monkeypatch):
    def start(asks):
        assert all(ask.query.url != OTHER.url("spotify") for ask in asks)
        return intake.start(asks)

    monkeypatch.setattr(asking, "start", start)

    assert office.share(HIT.url("spotify"), OTHER.url("spotify"))
    assert asked().keys() == {HIT.url("spotify")}


def test_a_dead_link_is_asked_about_once_a_day(idle_engine, office):
    dead = "https://www.deezer.com/track/1"
    office.share(dead)
    finish(idle_engine)
    assert counts() == []

    office.share(dead)
    assert office.clerk.counts["lookups"] == 1
    SharedLink.objects.update(asked_on=ledger.today() - timedelta(1))
    office.share(dead)
    assert office.clerk.counts["lookups"] == 2


@pytest.mark.parametrize(
    "link", [HIT.url("spotify"), HIT.url("applemusic"), HIT.url("youtube"), short_link(HIT)]
)
def test_a_link_that_only_a_slow_provider_reads_waits_until_it_is_trending(idle_engine, office, link):
    idle_engine.enable(keyless=True)
    office.share(link, times=2)
    assert asked() == {}

    office.share(link)
    finish(idle_engine)

    assert counts() == [(HIT.title, 3)]


def test_a_link_that_nothing_reads_starts_no_lookup(idle_engine, office):
    office.share(HIT.url("youtube"), times=5)

    assert asked() == {}


def test_slow_providers_are_asked_only_about_what_is_trending(idle_engine, office):
    idle_engine.enable(*STORES, "musicbrainz")
    office.share(OTHER.url("deezer"), *[HIT.url("deezer")] * 3)
    finish(idle_engine)
    ledger.count_resolved()
    assert idle_engine.simulator.calls("musicbrainz") == 0

    assert (asking.ask_for_trending(), asking.ask_for_trending()) == (1, 0)

    assert asked() == {HIT.url("deezer"): {*STORES, "musicbrainz"}, OTHER.url("deezer"): {*STORES}}
    wait_until(lambda: "musicbrainz" in chart(1, 1, "")[0]["links"])


def test_a_lookup_that_finishes_after_the_firehose_has_stopped_is_counted(idle_engine, office):
    office.share(HIT.url("spotify"))
    finish(idle_engine)

    idle_engine.broker.send("housekeeping", "tend_shares")

    assert wait_until(DailyShares.objects.first).shares == 1
