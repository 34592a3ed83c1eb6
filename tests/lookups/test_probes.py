"""One bad value stops nobody else's lookups, and a real outage or block costs no lookup its attempts."""

from itertools import pairwise

import pytest

from bridgebeats.lookups.models import DeadLetter
from bridgebeats.providers import checkup
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime import providers
from bridgebeats.runtime.models import ProviderPause
from bridgebeats.simulator.short_links import short_link
from tests.jobs import helpers as jobs


@pytest.fixture
def tracks(simulator):
    return list(map(simulator.catalogue.track, range(10)))


def pauses():
    return list(ProviderPause.objects.values_list("provider", "operation", "cause"))


@pytest.mark.guarantee(id="G16")
def test_ids_that_always_get_a_500_are_dead_letters_and_their_job_ends(engine, tracks):
    for track in tracks[-3:]:
        engine.simulator.inject("deezer", "server_error", value=track.id("deezer"))

    results = jobs.finish(jobs.submit([track.url("deezer") for track in tracks], to=["deezer"]))

    assert [result["status"] for result in results] == ["complete"] * 7 + ["failed"] * 3
    assert (DeadLetter.objects.count(), pauses()) == (3, [])


@pytest.mark.parametrize(
    ("name", "service", "fault"),
    [
        ("deezer", "deezer", "blocked"),
        ("applemusic", "itunes", "throttle"),
        ("deezer", "deezer", "forbidden"),
    ],
)
def test_a_search_text_that_is_refused_fails_alone(idle_engine, tracks, name, service, fault):
    idle_engine.enable(name, keyless=True)
    idle_engine.simulator.inject(service, fault, value="Select Union")
    engine = idle_engine.start()

    refused = engine.look_up("Union - Select")

    assert (refused["status"], pauses()) == ("failed", [])
    assert "refused" in refused["reason"]
    assert engine.look_up(tracks[0].url(name))["status"] == "complete"


def test_a_403_that_the_probe_gets_too_is_a_throttle(engine, tracks, lift_pauses):
    engine.tune(retry_seconds=1)
    engine.simulator.inject("deezer", "blocked")

    result = engine.look_up(tracks[0].url("deezer"), to="deezer")

    assert (result["providers"]["deezer"]["state"], pauses()) == (
        "rate_limited",
        [("deezer", "*", Cause.RATE_LIMIT)],
    )
    engine.simulator.clear()
    lift_pauses("deezer")
    assert engine.finish([result["id"]])[0]["status"] == "complete"


@pytest.mark.parametrize(
    ("name", "fault"), [("deezer", "throttle"), ("tidal", "throttle"), ("spotify", "quota")]
)
def test_a_429_or_a_quota_code_is_obeyed_with_no_probe(engine, tracks, name, fault):
    engine.simulator.inject(name, fault, retry_after=3600)

    assert engine.look_up(tracks[0].url(name), to=name)["providers"][name]["state"] == "rate_limited"
    assert engine.simulator.calls(name) == 1


def test_an_outage_pauses_only_the_operation_that_is_down_and_its_probes_keep_to_the_pace(
    engine, tracks, wait_until
):
    engine.tune(deezer_requests_per_second=10, cooldown_seconds=0.1)
    engine.simulator.inject("deezer", "bad_gateway", operation="isrc")
    [saga] = engine.begin(tracks[0].code, to="deezer")
    engine.simulator.wait_for_calls(8, "deezer")

    assert pauses() == [("deezer", "isrc", Cause.OUTAGE)]
    asked = engine.simulator.log("deezer")
    assert {call.values[0] for call in asked} == {tracks[0].code, checkup.SUBJECTS[0].code}
    assert engine.queue("deezer").counts["calls"] >= len(asked)
    assert sum(later.at - call.at for call, later in pairwise(asked)) > 0.1 * (len(asked) - 3)
    assert engine.look_up(tracks[1].url("deezer"), to="deezer")["status"] == "complete"
    engine.simulator.clear()
    assert engine.finish([saga])[0]["status"] == "complete"


@pytest.mark.parametrize("keyless", [False, True])
def test_the_simulator_answers_every_probe(idle_engine, keyless):
    idle_engine.enable(keyless=keyless)

    for provider in providers.music_services().values():
        for operation, values in checkup.samples(provider).items():
            assert list(provider.titles(operation, values[:1], checkup.COUNTRY)) == [values[0]]


@pytest.mark.parametrize("fault", ["throttle", "server_error"])
def test_one_short_link_hosts_trouble_pauses_no_other(engine, tracks, fault):
    spoiled = [short_link(track, "spotify") for track in tracks[:4]]
    for link in spoiled:
        engine.simulator.inject("links", fault, value=link, retry_after=3600)
    assert "complete" not in {engine.look_up(link)["status"] for link in spoiled}

    assert engine.look_up(short_link(tracks[5], "deezer"))["status"] == "complete"
    assert pauses() == [("links", "spotify.link", Cause.RATE_LIMIT)] * (fault == "throttle")
