import time
from datetime import datetime
from threading import Event

import pytest

from bridgebeats import db
from bridgebeats.lookups import dead_letters, maintenance
from bridgebeats.lookups.models import DeadLetter, Listing
from bridgebeats.runtime.provider_status import pause_provider, resume_provider
from tests.lookups.truth import ids, truth


@pytest.fixture
def track(simulator):
    return simulator.catalogue.track(1)


@pytest.mark.parametrize("provider", ["tidal", "deezer", "applemusic"])
@pytest.mark.guarantee(id="G9")
def test_a_throttle_gives_a_prompt_partial_answer_that_completes_by_itself(
    engine, track, provider, lift_pauses
):
    engine.simulator.inject(provider, "throttle", retry_after=3600)

    result = engine.look_up(track.url("spotify"))

    assert (result["status"], result["providers"][provider]["state"]) == ("partial", "rate_limited")
    assert datetime.fromisoformat(result["providers"][provider]["retry_at"]).timestamp() > time.time()
    assert not Listing.objects.filter(provider=provider).exists()
    engine.simulator.clear()
    lift_pauses(provider)
    assert ids(engine.finish([result["id"]])[0]) == truth(track)


@pytest.mark.guarantee(id="G8")
def test_a_long_retry_after_is_obeyed_across_a_wipe_and_a_restart_but_only_for_its_endpoint(engine, track):
    engine.simulator.inject("spotify", "quota", operation="isrc")
    engine.look_up(track.url("deezer"))
    engine.stop()
    engine.broker.client.flushall()
    engine.start()

    other, third = map(engine.simulator.catalogue.track, (2, 3))
    assert engine.look_up(other.url("deezer"))["providers"]["spotify"]["state"] == "rate_limited"
    assert engine.look_up(third.url("spotify"))["status"] == "complete"
    assert engine.simulator.calls("spotify", "isrc") == 1


def test_a_throttled_source_leaves_the_lookup_pending_and_says_until_when(engine, track):
    engine.simulator.inject("spotify", "throttle", retry_after=3600)

    result = engine.look_up(track.url("spotify"))

    assert (result["status"], result["providers"]["spotify"]["state"]) == ("pending", "rate_limited")


@pytest.mark.parametrize("fault", ["server_error", "html", "truncated", "disconnect", "wrong_shape"])
def test_a_passing_fault_is_retried(engine, track, fault):
    engine.simulator.inject("tidal", fault, operation="isrc", times=2)

    assert ids(engine.look_up(track.url("spotify"))) == truth(track)


@pytest.mark.guarantee(id="G3")
def test_exhausted_attempts_fail_the_state_release_the_waiter_and_can_be_replayed(engine, track):
    engine.simulator.inject("tidal", "html", value=track.code)

    result = engine.look_up(track.url("spotify"))

    assert (result["status"], result["providers"]["tidal"]["state"]) == ("partial", "failed")
    assert result["providers"]["tidal"]["reason"].startswith("failed after 5 attempts: Tidal")
    assert not Listing.objects.filter(provider="tidal").exists()
    assert DeadLetter.objects.get().saga_id == result["id"]

    engine.simulator.clear()
    assert dead_letters.replay(DeadLetter.objects.all()) == 1
    assert ids(engine.finish([result["id"]])[0]) == truth(track)
    assert not DeadLetter.objects.exists()


def test_a_source_that_fails_is_failed_not_missing_and_asking_again_tries_again(engine, track):
    engine.simulator.inject("spotify", "bad_request")
    result = engine.look_up(track.url("spotify"))
    assert (result["status"], engine.simulator.calls()) == ("failed", 1)

    engine.simulator.clear()

    assert engine.look_up(track.url("spotify"))["status"] == "complete"


@pytest.mark.guarantee(id="G9")
def test_a_code_is_not_called_missing_while_one_provider_failed(engine):
    engine.simulator.inject("tidal", "bad_request")

    assert engine.look_up("GBAYE0601498")["status"] == "failed"


def test_refused_credentials_are_named_at_once_and_the_work_is_kept(engine, track):
    engine.simulator.inject("spotify", "no_premium", operation="isrc")

    result = engine.look_up(track.url("deezer"))

    assert result["providers"]["spotify"]["state"] == "failed"
    assert "premium" in result["providers"]["spotify"]["reason"].lower()
    engine.simulator.clear()
    resume_provider("spotify")
    assert ids(engine.finish([result["id"]])[0]) == truth(track)


def test_a_provider_paused_by_the_operator_is_not_waited_for(engine, track):
    pause_provider("tidal")

    result = engine.look_up(track.url("spotify"))

    assert result["providers"]["tidal"] == {"state": "pending", "reason": "Tidal is paused by the operator"}
    resume_provider("tidal")
    assert engine.finish([result["id"]])[0]["status"] == "complete"


@pytest.mark.guarantee(id="G4")
def test_an_outage_costs_no_lookup_its_attempts(engine):
    engine.tune(cooldown_seconds=0.002)
    tracks = [engine.simulator.catalogue.track(n) for n in range(12)]
    engine.simulator.inject("deezer", "bad_gateway")
    sagas = engine.begin(*(track.url("deezer") for track in tracks), to="deezer")
    engine.simulator.wait_for_calls(5 * len(tracks) + 10, "deezer")

    engine.simulator.clear()

    assert {result["status"] for result in engine.finish(sagas)} == {"complete"}


def test_a_mangled_message_is_a_dead_letter_and_its_lookup_still_finishes(idle_engine, track, wait_until):
    [saga] = idle_engine.begin(track.url("deezer"), to="deezer")
    client = idle_engine.broker.client
    idle_engine.broker.flush("deezer")
    entry = {"message": b"\xffmangled", "operation": "track-id", "value": track.id("deezer")}
    client.xadd("queue:deezer:interactive", entry)
    idle_engine.pass_days(0.01)

    idle_engine.start()

    assert wait_until(DeadLetter.objects.first).payload_text == "\\xffmangled"
    maintenance.enqueue_lost_steps()
    assert idle_engine.finish([saga])[0]["status"] == "complete"
    assert dead_letters.replay(DeadLetter.objects.all()) == 0


def test_work_for_a_provider_that_was_turned_off_is_settled(idle_engine, track):
    [saga] = idle_engine.begin(track.url("spotify"))
    idle_engine.enable("deezer")

    [result] = idle_engine.start().finish([saga])

    assert (result["status"], result["reason"]) == ("failed", "Spotify: no longer enabled")


def test_calls_that_were_held_up_after_their_claims_do_not_leave_together(
    idle_engine, monkeypatch, wait_until
):
    idle_engine.tune(deezer_requests_per_second=5)
    links = [idle_engine.simulator.catalogue.track(number).url("deezer") for number in range(6)]
    saga_ids = idle_engine.begin(*links, to="deezer")
    read, held, database_is_back = db.column, [], Event()

    def read_after_an_outage(*arguments):
        held.append(arguments)
        database_is_back.wait()
        return read(*arguments)

    monkeypatch.setattr(db, "column", read_after_an_outage)
    idle_engine.start()
    wait_until(lambda: len(held) == len(links))
    database_is_back.set()

    assert {result["status"] for result in idle_engine.finish(saga_ids)} == {"complete"}
    assert idle_engine.queue("deezer").counts.get("waits", 0) > 0
    assert idle_engine.simulator.calls("deezer") == len(links)


def test_a_secret_in_an_unexpected_error_reaches_no_result_or_dead_letter(
    engine, track, monkeypatch, settings
):
    def fail(*arguments):
        raise KeyError("sent s3cret-value to https://api.example/v1?key=abc123")

    settings.ENVIRONMENT = {**settings.ENVIRONMENT, "TIDAL_CLIENT_SECRET": "s3cret-value"}
    monkeypatch.setattr("bridgebeats.providers.tidal.Tidal.fetch", fail)

    reason = engine.look_up(track.url("spotify"))["providers"]["tidal"]["reason"]

    assert reason.endswith("sent [hidden] to https://api.example/v1?key=[hidden]'")
    assert DeadLetter.objects.get().reason == reason


def test_a_code_that_every_provider_misses_is_not_found(engine):
    result = engine.look_up("GBAYE0601498")

    assert (result["status"], result["reason"]) == ("not_found", "no service that was asked has it")
