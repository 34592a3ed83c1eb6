"""`lookup` and `dlq` as real processes."""

import json

import pytest

from tests.fixtures.engine import STORES
from tests.fixtures.waiting import wait_until
from tests.lookups.truth import ids, truth


@pytest.fixture
def service(service):
    service.environment |= {f"{name.upper()}_REQUESTS_PER_SECOND": "1000" for name in STORES}
    service.environment["BRIDGEBEATS_PROVIDERS"] = ",".join(STORES)
    return service


def results(run):
    return [json.loads(line) for line in run.stdout.splitlines()]


def test_with_no_service_running_tracks_and_albums_of_every_service_resolve_in_order(service, simulator):
    catalogue = simulator.catalogue
    music = [*map(catalogue.track, range(4)), *map(catalogue.album, range(4))]
    inputs = [one.url(source) for one, source in zip(music, STORES * 2, strict=True)]

    run = service.run("lookup", "--json", *inputs, "gibberish")

    assert (run.returncode, run.stderr) == (0, "")
    *found, words = results(run)
    assert [(result["input"], ids(result)) for result in found] == list(
        zip(inputs, map(truth, music), strict=True)
    )
    assert words["status"] == "unsupported"
    for_people = service.run("lookup", inputs[0]).stdout
    assert music[0].title in for_people
    assert music[0].url("tidal") in for_people


@pytest.mark.parametrize(
    ("option", "cause"), [("--to=napster", "Unknown provider 'napster'"), ("--country=XX", "XX")]
)
def test_a_wrong_call_names_the_cause(service, option, cause):
    run = service.run("lookup", option, "GBAYE0601498")

    assert (run.returncode, run.stdout) == (2, "")
    assert cause in run.stderr
    assert "Traceback" not in run.stderr


def test_a_failure_exits_with_1_and_its_dead_letter_can_be_listed_and_replayed(service, simulator):
    simulator.inject("tidal", "bad_request", times=1)
    url = simulator.catalogue.track(1).url("deezer")

    run = service.run("lookup", "--json", url)

    assert (run.returncode, results(run)[0]["status"]) == (1, "partial")
    [letter] = results(service.run("dlq", "list", "--json"))
    assert (letter["queue"], letter["saga_id"]) == ("tidal", results(run)[0]["id"])
    assert service.run("dlq", "replay").stdout == "Replayed 1 dead letter.\n"
    assert service.run("lookup", url).returncode == 0


@pytest.mark.guarantee(id="G1")
def test_killing_the_worker_in_the_middle_of_a_lookup_loses_nothing(service, simulator):
    service.environment["BRIDGEBEATS_RECLAIM_SECONDS"] = "1"
    track = simulator.catalogue.track(1)
    simulator.stall("tidal", operation="isrc", times=1)
    worker = service.start("worker")
    with service.redis.client() as client:
        wait_until(lambda: client.exists("heartbeats"), timeout=60)
    lookup = service.spawn("lookup", "--json", "--wait=90", track.url("spotify"))
    simulator.wait_for_stalled(timeout=60)

    worker.kill()
    service.start("worker")

    wait_until(lambda: not lookup.running, timeout=90)
    assert ids(json.loads(lookup.output)) == truth(track)
