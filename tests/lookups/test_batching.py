import pytest

from bridgebeats.lookups.models import DeadLetter, Listing, Reply, Saga
from bridgebeats.simulator.catalogue import Catalogue
from tests.lookups.truth import ids, truth

BATCHED = ("spotify", "applemusic", "tidal")


def start_job(engine, count, kind="track", **options):
    catalogue = engine.simulator.catalogue
    music = [getattr(catalogue, kind)(number) for number in range(count)]
    options = {"to": "applemusic,tidal", "lane": "background", **options}
    return music, engine.begin(*(one.url("spotify") for one in music), **options)


def assert_all_right(engine, music, sagas):
    assert [ids(result) for result in engine.finish(sagas)] == [truth(one, BATCHED) for one in music]


def test_full_batches_cost_the_floor_of_calls_and_a_second_run_none(idle_engine):
    idle_engine.tune(background_linger_seconds=3600, spotify_daily_budget=0)
    tracks, sagas = start_job(idle_engine, 200)

    assert_all_right(idle_engine.start(), tracks, sagas)
    assert [idle_engine.simulator.calls(name) for name in BATCHED] == [4, 8, 10]

    assert_all_right(idle_engine, *start_job(idle_engine, 200))
    assert idle_engine.simulator.calls() == 22


def test_albums_are_batched_through_every_barcode_padding(idle_engine):
    albums, sagas = start_job(idle_engine, 20, "album")

    assert_all_right(idle_engine.start(), albums, sagas)
    assert idle_engine.simulator.calls("spotify") == 1
    assert idle_engine.simulator.calls("tidal") < 10


def test_a_batch_size_set_by_the_operator_takes_effect(idle_engine):
    idle_engine.tune(spotify_track_id_batch_size=10)

    tracks, sagas = start_job(idle_engine, 30)

    assert_all_right(idle_engine.start(), tracks, sagas)
    assert [len(call.values) for call in idle_engine.simulator.log("spotify")] == [10, 10, 10]


@pytest.mark.guarantee(id="G7")
def test_a_person_gets_what_lingers_in_a_bulk_batch_at_once_and_the_stale_entry_makes_no_call(engine):
    tracks, sagas = start_job(engine, 3, lane="bulk", discovered=True)
    assert engine.queue("spotify").waiting == 3

    result = engine.look_up(tracks[1].url("spotify"), to="tidal")

    assert result["status"] == "complete"
    engine.tune(bulk_linger_seconds=0.01)
    assert_all_right(engine, tracks, sagas)
    assert engine.simulator.values("spotify") == 3


def test_later_steps_of_bulk_work_stay_in_bulk_batches(idle_engine, wait_until):
    start_job(idle_engine, 50, lane="bulk", discovered=True)

    idle_engine.start()

    wait_until(lambda: Listing.objects.filter(provider="tidal").count() == 40)
    [lingering] = [one for one in idle_engine.queue("tidal").streams if one.waiting]
    assert (str(lingering.stream), lingering.waiting) == ("queue:tidal:bulk:isrc:us", 10)
    assert lingering.leaves_in(idle_engine.queue("tidal").limits) <= 600


def test_a_rate_limited_batch_makes_its_sagas_partial_and_is_kept_whole(idle_engine, wait_until, lift_pauses):
    idle_engine.tune(attempts=1)
    idle_engine.simulator.inject("tidal", "throttle", operation="isrc", retry_after=3600, times=1)
    tracks, sagas = start_job(idle_engine, 20)
    engine = idle_engine.start()

    wait_until(lambda: engine.result(sagas[-1])["providers"]["tidal"]["state"] == "rate_limited")

    assert {engine.result(saga)["status"] for saga in sagas} == {"partial"}
    wait_until(lambda: engine.queue("tidal").waiting == 20)
    lift_pauses("tidal")
    assert_all_right(engine, tracks, sagas)
    assert [len(call.values) for call in engine.simulator.log("tidal")] == [20, 20]


def test_a_failed_request_writes_nothing(idle_engine, wait_until):
    idle_engine.tune(cooldown_seconds=60)
    idle_engine.simulator.inject("spotify", "server_error", operation="track-id")
    start_job(idle_engine, 50)
    before = list(Saga.objects.order_by("id").values())

    engine = idle_engine.start()

    wait_until(lambda: engine.queue("spotify").counts.get("failures") == 50)
    assert list(Saga.objects.order_by("id").values()) == before


def test_only_the_value_that_a_reply_garbles_is_asked_again(idle_engine):
    tracks, sagas = start_job(idle_engine, 50)
    idle_engine.simulator.inject("spotify", "garbled", value=tracks[7].id("spotify"), times=1)

    assert_all_right(idle_engine.start(), tracks, sagas)
    assert [len(call.values) for call in idle_engine.simulator.log("spotify")] == [50, 1]


def test_a_true_miss_in_a_batch_is_stored_and_not_retried(idle_engine):
    idle_engine.simulator.use(Catalogue.tidy(missing={"tidal": 0.3}))
    tracks, sagas = start_job(idle_engine, 20)

    assert_all_right(idle_engine.start(), tracks, sagas)
    absent = sum(not track.id("tidal") for track in tracks)
    assert Reply.objects.filter(id__startswith="tidal:isrc", stored_records=[]).count() == absent > 0
    assert idle_engine.simulator.values("tidal", "isrc") == 20


def test_a_value_that_spoils_its_batch_fails_alone(idle_engine):
    tracks, sagas = start_job(idle_engine, 50)
    idle_engine.simulator.inject("spotify", "bad_request", value=tracks[7].id("spotify"))

    statuses = [result["status"] for result in idle_engine.start().finish(sagas)]

    assert statuses == ["complete"] * 7 + ["failed"] + ["complete"] * 42
    assert DeadLetter.objects.get().saga_id == sagas[7]


@pytest.mark.guarantee(id="G11")
def test_spotify_is_asked_singly_when_it_forbids_batches(idle_engine):
    idle_engine.simulator.inject("spotify", "batch_forbidden")
    tracks, sagas = start_job(idle_engine, 10)

    assert_all_right(idle_engine.start(), tracks, sagas)
    assert [len(call.values) for call in idle_engine.simulator.log("spotify")] == [10] + [1] * 10
