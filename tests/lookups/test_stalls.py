"""A provider or actor that hangs, and work that waits for longer than its lookup is kept."""

import logging
import time

import pytest
from django.core.management import call_command
from dramatiq.middleware import TimeLimit

from bridgebeats.lookups import dead_letters, maintenance, planner, store
from bridgebeats.lookups.models import DeadLetter, Saga
from bridgebeats.runtime import providers, tunables
from tests.lookups.truth import ids, truth


@pytest.fixture
def track(simulator):
    return simulator.catalogue.track(1)


@pytest.mark.parametrize("typed", ["name", "code"])
@pytest.mark.parametrize("hanging", [1, 2])
def test_others_identify_a_persons_music_while_preferred_providers_hang(
    engine, track, monkeypatch, wait_until, typed, hanging
):
    for module in (planner, store):
        monkeypatch.setattr(module, "PATIENCE", 0.2)
    preferred = list(providers.music_services())
    for name in preferred[:hanging]:
        engine.simulator.stall(name)

    [saga] = engine.begin(track.code if typed == "code" else f"{track.artists[0]} - {track.title}")

    wait_until(lambda: engine.result(saga)["links"].keys() == set(preferred[hanging:]), timeout=10)
    assert engine.result(saga)["status"] == "partial"
    engine.simulator.clear()
    assert ids(engine.finish([saga])[0]) == truth(track)
    assert Saga.objects.get().progress["anchor"].startswith(preferred[0])


def test_a_job_waits_for_the_preferred_provider_however_long_it_takes(idle_engine, track):
    [saga] = idle_engine.begin(f"{track.artists[0]} - {track.title}", lane="background")
    idle_engine.pass_days(1)

    maintenance.seek_stand_ins([saga])

    assert list(Saga.objects.get().steps) == list(providers.music_services())[:1]


@pytest.mark.guarantee(id="G16")
def test_an_actor_that_never_ends_is_stopped_and_its_message_retried(idle_engine, track, monkeypatch):
    def never_end(*arguments):
        monkeypatch.setattr(deezer, "fetch", fetch)
        monkeypatch.setattr(limit, "time_limit", 600_000)
        while True:
            time.sleep(0.01)

    [limit] = [one for one in idle_engine.broker.middleware if isinstance(one, TimeLimit)]
    deezer = providers.with_queues()["deezer"]
    fetch = deezer.fetch
    monkeypatch.setattr(deezer, "fetch", never_end)
    monkeypatch.setattr(limit, "time_limit", 500)
    limit.after_process_boot(idle_engine.broker)  # as a worker's process does

    assert idle_engine.start().look_up(track.url("deezer"), to="deezer")["status"] == "complete"
    assert idle_engine.queue("deezer").counts["failures"] == 1


@pytest.fixture
def failed(engine, track):
    engine.simulator.inject("deezer", "bad_request")
    saga = engine.look_up(track.url("deezer"), to="deezer")["id"]
    engine.simulator.clear()
    return saga


def test_a_lookup_is_kept_for_as_long_as_its_dead_letter_can_be_replayed(engine, failed):
    engine.pass_days(29)
    maintenance.apply_retention()

    assert dead_letters.replay(DeadLetter.objects.all()) == 1
    assert engine.finish([failed])[0]["status"] == "complete"


def test_a_lookup_goes_with_its_dead_letter(engine, failed):
    engine.pass_days(31)
    maintenance.apply_retention()

    assert (DeadLetter.objects.count(), Saga.objects.count()) == (0, 0)


def test_a_dead_letter_whose_lookup_is_gone_is_kept_and_not_called_replayed(failed, capsys):
    Saga.objects.all().delete()

    call_command("dlq", "replay", str(DeadLetter.objects.get().id))

    said = capsys.readouterr()
    assert (said.out, DeadLetter.objects.count()) == ("Replayed 0 dead letters.\n", 1)
    assert "no longer stored" in said.err


def test_a_linger_above_the_expiry_in_the_environment_is_named_and_outlasted(
    idle_engine, track, monkeypatch, caplog
):
    monkeypatch.setitem(vars(tunables.BULK_LINGER), "default", 5 * 86_400.0)
    with caplog.at_level(logging.WARNING):
        idle_engine.start().stop()
    assert "must be below the saga expiry of 172,800 s" in caplog.text
    idle_engine.begin(track.url("spotify"), lane="bulk", discovered=True)

    for days, status in [(5, "open"), (3, "failed")]:
        idle_engine.pass_days(days)
        maintenance.expire_sagas()
        assert Saga.objects.get().status == status
