import pytest
from django.utils import timezone

from bridgebeats import lookups
from bridgebeats.lookups import maintenance
from bridgebeats.lookups.models import DeadLetter, Page, Reply, Saga
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime.models import HourlySpend
from bridgebeats.runtime.policy import save_spending
from bridgebeats.simulator.catalogue import Catalogue
from tests.fixtures.engine import STORES
from tests.lookups.truth import ids, truth


@pytest.fixture
def track(simulator):
    return simulator.catalogue.track(1)


@pytest.mark.guarantee(id="G1")
def test_the_sweep_offers_lost_work_again_but_leaves_lingering_work_alone(idle_engine, track):
    idle_engine.begin(track.url("spotify"), lane="bulk")
    idle_engine.pass_days(0.5)
    assert maintenance.enqueue_lost_steps() == 0

    idle_engine.broker.client.flushall()

    assert [maintenance.enqueue_lost_steps(), maintenance.enqueue_lost_steps()] == [1, 0]
    [stream] = [one for one in idle_engine.queue("spotify").streams if one.waiting]
    assert stream.oldest_age == pytest.approx(43_200, abs=60)


def test_a_lookup_accepted_while_redis_is_away_is_finished_later(idle_engine, track, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(idle_engine.broker, "url", "unix:///nowhere/redis.sock")
        sagas = idle_engine.begin(track.url("spotify"))
    idle_engine.pass_days(0.001)

    assert ids(idle_engine.start().finish(sagas)[0]) == truth(track)


def test_a_message_delivered_twice_changes_nothing_the_second_time(idle_engine, track):
    sagas = idle_engine.begin(track.url("spotify"))
    Saga.objects.update(epoch=1)
    maintenance.enqueue_lost_steps()

    assert ids(idle_engine.start().finish(sagas)[0]) == truth(track)
    assert (Page.objects.count(), idle_engine.simulator.calls("tidal")) == (1, 1)


def test_a_step_that_is_offered_again_during_its_call_is_not_asked_twice(engine, track, wait_until):
    engine.simulator.stall("deezer")
    sagas = engine.begin(track.code, to="deezer")
    engine.simulator.wait_for_stalled(1)
    Saga.objects.update(epoch=1)

    maintenance.enqueue_lost_steps()
    wait_until(lambda: engine.queue("deezer").delayed)
    engine.simulator.release()

    assert ids(engine.finish(sagas)[0]) == {"deezer": track.id("deezer")}
    assert engine.simulator.calls("deezer") == 1


@pytest.mark.guarantee(id="G5")
def test_a_saga_expires_only_if_its_work_is_in_no_queue(idle_engine, track):
    [waiting] = idle_engine.begin(track.url("spotify"))
    [stuck] = idle_engine.begin(track.url("deezer"))
    idle_engine.broker.flush("deezer")
    Saga.objects.update(due_at=timezone.now())

    maintenance.expire_sagas()

    assert idle_engine.result(waiting)["status"] == "pending"
    assert idle_engine.result(stuck)["reason"] == "Deezer: expired before it was answered"


def test_giving_up_spares_a_saga_that_a_person_has_joined(idle_engine):
    urls = [idle_engine.simulator.catalogue.track(number).url("deezer") for number in (1, 2)]
    sagas = idle_engine.begin(*urls, lane="background", to="deezer")
    idle_engine.begin(urls[1], to="deezer")

    maintenance.give_up(sagas, "cancelled", on_lane=Lane.BACKGROUND)

    assert [result["status"] for result in idle_engine.start().finish(sagas)] == ["failed", "complete"]
    assert idle_engine.simulator.calls() == 1


def test_stale_links_are_served_at_once_and_refreshed_in_the_background(engine, track):
    first = engine.look_up(track.url("spotify"))
    engine.stop()
    engine.simulator.reset_counts()
    engine.pass_days(8)

    assert engine.look_up(track.url("spotify")) == first
    assert [step["lane"] for step in Saga.objects.get().steps.values()] == ["background"] * 4

    engine.start()
    engine.settle()
    assert [engine.simulator.calls(name) for name in STORES] == [1] * 4
    assert ids(engine.look_up(track.url("spotify"))) == truth(track)
    assert not Saga.objects.filter(status="open").exists()


def test_a_refresh_drops_a_link_that_has_gone_but_not_one_it_could_not_check(engine, track):
    engine.look_up(track.url("spotify"))
    engine.simulator.use(Catalogue.tidy(missing={"tidal": 1.0}))
    engine.simulator.inject("deezer", "bad_request")
    engine.pass_days(8)

    [saga] = engine.begin(track.url("spotify"))
    engine.settle()

    assert set(engine.result(saga)["links"]) == {"spotify", "applemusic", "deezer"}


def test_a_miss_is_asked_again_after_a_day_and_not_before(engine, track):
    engine.simulator.use(Catalogue.tidy(missing={"tidal": 1.0}))
    engine.look_up(track.url("spotify"))
    engine.simulator.use(Catalogue.tidy())

    engine.pass_days(0.9)
    assert "tidal" not in engine.look_up(track.url("spotify"))["links"]
    engine.pass_days(0.2)
    assert "tidal" in engine.look_up(track.url("spotify"))["links"]


@pytest.mark.guarantee(id="G12")
def test_retention_deletes_sagas_and_leaves_an_old_page_its_identity_and_links(engine, track):
    first = engine.look_up(track.url("spotify"))
    DeadLetter.objects.create(queue="q", entry_id="1", payload=b"", died_at=timezone.now())
    engine.pass_days(8)
    maintenance.apply_retention()
    assert (Saga.objects.count(), Reply.objects.count(), DeadLetter.objects.count()) == (0, 4, 1)

    engine.pass_days(23)
    maintenance.apply_retention()
    assert (Reply.objects.count(), DeadLetter.objects.count()) == (0, 0)
    page = lookups.get_page(Page.objects.get().id, None).result
    assert (page["title"], page["artwork_url"], ids(page)) == (track.title, None, truth(track))

    again = engine.look_up(track.url("spotify"))
    assert (again["page_url"], ids(again)) == (first["page_url"], truth(track))
    assert lookups.get_page(again["id"], None).result["artwork_url"] == first["artwork_url"]


def test_a_spent_budget_stays_spent_after_a_wipe(engine, wait_until):
    engine.tune(deezer_daily_budget=2)
    urls = [engine.simulator.catalogue.track(number).url("deezer") for number in range(3)]
    engine.finish(engine.begin(*urls[:2], lane="background", to="deezer"))
    save_spending()
    engine.broker.client.flushall()

    engine.begin(urls[2], lane="background", to="deezer")

    wait_until(lambda: engine.queue("deezer").spent == 2)
    assert (HourlySpend.objects.get().total, engine.simulator.calls()) == (2, 2)
