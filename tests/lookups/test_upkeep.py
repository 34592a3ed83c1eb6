from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from bridgebeats.lookups import corrections, maintenance
from bridgebeats.lookups.models import DeadLetter, Item, Listing, ProviderState, Saga
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime.models import HourlySpend
from bridgebeats.runtime.policy import save_spending
from bridgebeats.simulator.catalogue import Catalogue
from tests.lookups.truth import ids, truth


@pytest.fixture
def track(simulator):
    return simulator.catalogue.track(1)


def pass_days(days):
    for model, fields in [
        (Item, ["refreshed_at"]),
        (Listing, ["checked_at"]),
        (Saga, ["opened_at", "due_at"]),
        (ProviderState, ["since"]),
        (DeadLetter, ["died_at"]),
    ]:
        model.objects.update(**{name: F(name) - timedelta(days) for name in fields})


def settle(wait_until):
    wait_until(lambda: not Saga.objects.filter(status="open").exists())


def test_the_sweep_offers_lost_work_again_but_leaves_lingering_work_alone(idle_engine, track):
    idle_engine.begin(track.url("spotify"), lane="bulk")
    pass_days(0.5)
    assert maintenance.offer_lost_work() == 0

    idle_engine.broker.client.flushall()

    assert [maintenance.offer_lost_work(), maintenance.offer_lost_work()] == [1, 0]
    [stream] = [one for one in idle_engine.queue("spotify").streams if one.waiting]
    assert stream.oldest_age == pytest.approx(43_200, abs=60)


def test_a_lookup_accepted_while_redis_is_away_is_finished_later(idle_engine, track, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(idle_engine.broker, "url", "unix:///nowhere/redis.sock")
        sagas = idle_engine.begin(track.url("spotify"))
    pass_days(0.001)

    assert ids(idle_engine.start().finish(sagas)[0]) == truth(track)


def test_a_message_delivered_twice_changes_nothing_the_second_time(idle_engine, track):
    sagas = idle_engine.begin(track.url("spotify"))
    ProviderState.objects.update(epoch=1)
    maintenance.offer_lost_work()

    assert ids(idle_engine.start().finish(sagas)[0]) == truth(track)
    assert (Item.objects.count(), idle_engine.simulator.calls("tidal")) == (1, 1)


def test_a_step_that_is_offered_again_during_its_call_is_not_asked_twice(engine, track, wait_until):
    engine.simulator.stall("deezer")
    sagas = engine.begin(track.code, to="deezer")
    engine.simulator.wait_for_stalled(1)
    ProviderState.objects.update(epoch=1)

    maintenance.offer_lost_work()
    wait_until(lambda: engine.queue("deezer").delayed)
    engine.simulator.release()

    assert ids(engine.finish(sagas)[0]) == {"deezer": track.id("deezer")}
    assert engine.simulator.calls("deezer") == 1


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


def test_stale_links_are_served_at_once_and_refreshed_by_id_in_the_background(engine, track, wait_until):
    first = engine.look_up(track.url("spotify"))
    engine.stop()
    engine.simulator.reset_counts()
    pass_days(8)

    assert engine.look_up(track.url("spotify")) == first
    assert set(ProviderState.objects.values_list("state", "lane")) == {("pending", "background")}

    engine.start()
    settle(wait_until)
    assert [call.operation for call in engine.simulator.log()] == ["track-id"] * 4
    assert ids(engine.look_up(track.url("spotify"))) == truth(track)
    assert not Saga.objects.filter(status="open").exists()


def test_a_refresh_drops_a_link_that_has_gone_but_not_one_it_could_not_check(engine, track, wait_until):
    engine.look_up(track.url("spotify"))
    engine.simulator.use(Catalogue.tidy(missing={"tidal": 1.0}))
    engine.simulator.inject("deezer", "bad_request")
    pass_days(8)

    [saga] = engine.begin(track.url("spotify"))
    settle(wait_until)

    assert set(engine.result(saga)["links"]) == {"spotify", "applemusic", "deezer"}


def test_a_miss_is_asked_again_after_a_day_and_not_before(engine, track):
    engine.simulator.use(Catalogue.tidy(missing={"tidal": 1.0}))
    engine.look_up(track.url("spotify"))
    engine.simulator.use(Catalogue.tidy())

    pass_days(0.9)
    assert "tidal" not in engine.look_up(track.url("spotify"))["links"]
    pass_days(0.2)
    assert "tidal" in engine.look_up(track.url("spotify"))["links"]


def test_retention_deletes_sagas_and_leaves_an_old_item_its_name_and_links(engine, track, wait_until):
    first = engine.look_up(track.url("spotify"))
    DeadLetter.objects.create(queue="q", entry_id="1", payload=b"", died_at=timezone.now())
    pass_days(8)
    maintenance.apply_retention()
    assert (Saga.objects.count(), ProviderState.objects.count(), DeadLetter.objects.count()) == (0, 0, 1)

    pass_days(23)
    maintenance.apply_retention()
    assert not DeadLetter.objects.exists()
    assert Item.objects.get().description == {
        "kind": "track",
        "title": track.title,
        "artists": list(track.artists),
    }

    again = engine.look_up(track.url("spotify"))
    assert (again["page_url"], ids(again)) == (first["page_url"], truth(track))
    settle(wait_until)
    assert engine.result(again["id"])["isrc"] == track.code


def test_corrections_show_at_once_and_outlast_refreshes(engine, track, wait_until):
    other = engine.simulator.catalogue.track(99)
    saga = engine.look_up(track.url("spotify"))["id"]
    item = Item.objects.get()

    corrections.pin(item, "US", other.url("tidal"))
    corrections.mark_absent(item, "deezer", "US")

    def assert_corrected():
        settle(wait_until)
        result = engine.result(saga)
        assert (result["links"]["tidal"]["id"], result["links"]["tidal"]["matched_by"]) == (
            other.id("tidal"),
            "manual",
        )
        assert (result["providers"]["deezer"]["state"], "deezer" in result["links"]) == ("not_found", False)

    assert_corrected()
    pass_days(8)
    engine.begin(track.url("spotify"))
    assert_corrected()
    corrections.look_up_again(Saga.objects.get())
    assert_corrected()
    assert engine.simulator.calls("applemusic") == 3

    corrections.withdraw(Listing.objects.get(provider="deezer"))
    assert "deezer" in engine.finish([saga])[0]["links"]


def test_a_link_that_a_correction_disowns_is_read_afresh(engine, track):
    engine.look_up(track.url("spotify"))
    saga = engine.look_up(track.url("tidal"))["id"]
    corrected = Item.objects.get()

    corrections.pin(corrected, "US", engine.simulator.catalogue.track(99).url("tidal"))

    [result] = engine.finish([saga])
    assert result["links"]["tidal"]["id"] == track.id("tidal")
    assert Saga.objects.get(pk=saga).item != corrected


def test_only_a_link_of_the_same_kind_can_be_pinned(engine, track):
    engine.look_up(track.url("spotify"))

    with pytest.raises(ValueError, match="a track"):
        corrections.pin(Item.objects.get(), "US", track.album.url("tidal"))


def test_a_spent_budget_stays_spent_after_a_wipe(engine, wait_until):
    engine.tune(deezer_daily_budget=2)
    urls = [engine.simulator.catalogue.track(number).url("deezer") for number in range(3)]
    engine.finish(engine.begin(*urls[:2], lane="background", to="deezer"))
    save_spending()
    engine.broker.client.flushall()

    engine.begin(urls[2], lane="background", to="deezer")

    wait_until(lambda: engine.queue("deezer").spent == 2)
    assert (HourlySpend.objects.get().total, engine.simulator.calls()) == (2, 2)
