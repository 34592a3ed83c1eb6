import pytest
from django.db import OperationalError, connection

from bridgebeats import lookups
from bridgebeats.lookups import corrections
from bridgebeats.lookups.admission import shed_counts
from bridgebeats.lookups.models import Saga
from bridgebeats.lookups.signals import sagas_changed
from bridgebeats.radio import reads
from bridgebeats.radio.enrichment import admission, enricher, inbox
from bridgebeats.radio.models import Song
from bridgebeats.runtime.provider_status import pause_provider
from tests.fixtures.engine import STORES
from tests.now_playing.probes import add_station, hear, listen_to, name_of, playing


@pytest.fixture
def tracks(idle_engine, station):
    catalogue = idle_engine.simulator.catalogue
    return [catalogue.track(number) for number in range(10)]


def link_ids(station):
    return {name: link["id"] for name, link in playing(station)["links"].items()}


def truth(track):
    return {name: track.id(name) for name in STORES}


def admit():
    """One pass with no worker running. Gives the sagas so far, by title."""
    enricher.enrich_batch()
    admission.admit_round()
    return {saga.query.title: saga for saga in Saga.objects.order_by("opened_at")}


def providers_of(saga):
    return set(saga.providers)


def test_a_song_on_many_stations_costs_one_search(tracks, engine, wait_until):
    stations = [add_station() for _ in range(5)]
    for number, one in enumerate(stations):
        hear(one, name_of(tracks[0]).upper() if number else name_of(tracks[0]))

    wait_until(lambda: all(link_ids(one) == truth(tracks[0]) for one in stations))
    assert [engine.simulator.calls(name) for name in STORES] == [1, 1, 1, 1]
    assert reads.history(stations[0].id, 1)[0]["links"] == playing(stations[0])["links"]


def test_a_song_that_someone_has_looked_up_costs_no_call(tracks, engine, station, wait_until):
    engine.look_up(name_of(tracks[1]))
    engine.settle()
    calls = len(engine.simulator.log())
    hear(station, name_of(tracks[1]))

    wait_until(lambda: link_ids(station) == truth(tracks[1]))
    assert len(engine.simulator.log()) == calls


def test_links_outlast_an_advert_a_wipe_and_their_saga(tracks, engine, station, redis_client, wait_until):
    hear(station, name_of(tracks[0]))
    wait_until(lambda: link_ids(station) == truth(tracks[0]) and not Song.objects.get().saga_id)
    Saga.objects.all().delete()
    redis_client.flushall()
    assert link_ids(station) == truth(tracks[0])

    hear(station, "ad", 60)
    assert link_ids(station) == {}
    hear(station, name_of(tracks[0]), 120)
    wait_until(lambda: link_ids(station) == truth(tracks[0]))
    assert not Saga.objects.exists()


def test_listeners_come_first_and_then_the_most_played(tracks, idle_engine, station, redis_client):
    idle_engine.tune(enrichment_per_second=0.001)
    for plays, track in [(1, tracks[0]), (3, tracks[1]), (2, tracks[2])]:
        for _ in range(plays):
            hear(add_station(), name_of(track))
    listen_to(station)
    hear(station, name_of(tracks[3]))

    order = []
    for _ in range(4):
        order += admit().keys() - order
        assert len(admit()) == len(order), "the pace allows no more"
        redis_client.delete(admission.PACED_UNTIL)
    assert order == [tracks[number].title for number in (3, 1, 2, 0)]


def test_a_provider_with_no_budget_is_left_out_and_a_paused_one_holds_nothing_up(
    tracks, idle_engine, station
):
    idle_engine.tune(enrichment_per_second=100, spotify_daily_budget=5)
    hear(station, name_of(tracks[0]))
    assert providers_of(admit()[tracks[0].title]) == {*STORES}

    hear(station, name_of(tracks[1]), 200)
    assert providers_of(admit()[tracks[1].title]) == {*STORES}

    idle_engine.tune(spotify_daily_budget=0)
    pause_provider("spotify")
    hear(station, name_of(tracks[2]), 400)
    assert tracks[2].title in admit()


def test_links_that_linger_in_the_bulk_lane_leave_radio_its_room(tracks, idle_engine, station):
    idle_engine.enable("deezer")
    catalogue = idle_engine.simulator.catalogue
    idle_engine.begin(*(catalogue.album(n).url("deezer") for n in range(250)), lane="bulk", discovered=True)
    hear(station, name_of(tracks[0]))
    assert tracks[0].title in admit()


def test_slow_providers_are_used_only_once_there_is_a_listener(tracks, idle_engine, station):
    idle_engine.enable("deezer", "musicbrainz")
    idle_engine.tune(enrichment_per_second=100)
    hear(station, name_of(tracks[0]))
    assert providers_of(admit()[tracks[0].title]) == {"deezer"}

    listen_to(station)
    enricher.notice_listeners([station.id])
    assert providers_of(admit()[tracks[0].title]) == {"deezer", "musicbrainz"}


def test_a_song_that_nobody_has_is_not_looked_up_at_every_play(tracks, engine, station, wait_until):
    hear(station, "Nobody - Nothing")
    wait_until(lambda: Saga.objects.filter(status="not_found").exists())
    engine.stop()
    hear(add_station(), "Nobody - Nothing")
    enricher.enrich_batch()
    assert not admission.has_waiting_songs()


def test_songs_beyond_a_days_capacity_are_shed_and_counted(tracks, idle_engine, station):
    idle_engine.enable("spotify")
    idle_engine.tune(spotify_daily_budget=6)
    for track in tracks:
        hear(add_station(), name_of(track))
    enricher.enrich_batch()
    assert shed_counts() == {"radio": 7}


@pytest.mark.parametrize("table", [Song._meta.db_table, Saga._meta.db_table])
@pytest.mark.parametrize("statement", ["SELECT", "INSERT"])
def test_a_database_error_during_admission_loses_no_song(tracks, station, table, statement):
    def fail(execute, sql, *rest):
        if sql.startswith(statement) and table in sql:
            raise OperationalError("the database is away")
        return execute(sql, *rest)

    hear(station, name_of(tracks[0]))
    enricher.enrich_batch()
    with connection.execute_wrapper(fail), pytest.raises(OperationalError):
        admission.admit_round()

    admission.admit_round()

    assert Song.objects.get().saga_id == Saga.objects.get().id
    assert not admission.has_waiting_songs()


def test_a_song_that_the_engine_fails_on_stops_no_other(tracks, idle_engine, station, monkeypatch):
    real_start = lookups.start

    def start(requests):
        assert all(request.query.title != tracks[0].title for request in requests)
        return real_start(requests)

    monkeypatch.setattr(lookups, "start", start)
    idle_engine.tune(enrichment_per_second=100)
    for track in tracks[:2]:
        hear(add_station(), name_of(track))

    assert admit().keys() == {tracks[1].title}
    assert not admission.has_waiting_songs()

    monkeypatch.setattr(lookups, "start", real_start)
    hear(station, name_of(tracks[0]))
    assert tracks[0].title in admit()


def test_stalled_providers_do_not_delay_now_playing(tracks, engine, station, wait_until):
    for name in STORES:
        engine.simulator.stall(name)
    hear(station, name_of(tracks[0]))
    engine.simulator.wait_for_stalled()

    hear(station, name_of(tracks[1]), 200)
    wait_until(lambda: playing(station)["title"] == tracks[1].title)
    engine.simulator.clear()
    wait_until(lambda: link_ids(station) == truth(tracks[1]))


def test_the_sweep_finds_a_silent_lookup_and_a_correction_shows(tracks, engine, station, wait_until):
    sagas_changed.disconnect(inbox.add_from_lookups)
    try:
        hear(station, name_of(tracks[0]))
        wait_until(lambda: Saga.objects.filter(status="complete").exists())
    finally:
        sagas_changed.connect(inbox.add_from_lookups)
    enricher.sweep()
    wait_until(lambda: link_ids(station) == truth(tracks[0]))

    corrections.mark_absent(engine.recording(Saga.objects.get().id), "tidal")
    wait_until(lambda: "tidal" not in link_ids(station))


def test_two_spellings_of_one_recording_are_one_top_track(tracks, engine, station, wait_until):
    engine.look_up(tracks[0].url("deezer"))
    hear(station, name_of(tracks[0]))
    hear(station, f"{name_of(tracks[0])} (2011 Remaster)", 300)
    wait_until(lambda: not Song.objects.filter(page=None).exists())
    assert [song["plays"] for song in reads.top(station.id, 1, 10)] == [2]
