import re

import pytest
from django.db import OperationalError
from pydantic import TypeAdapter

from bridgebeats import lookups
from bridgebeats.lookups import corrections, waiting
from bridgebeats.lookups.models import Saga
from bridgebeats.runtime.heartbeats import Heartbeat, is_running
from bridgebeats.web.odesli.description import OdesliAnswer
from tests.fixtures.engine import STORES


def ids(result):
    return {name: link["id"] for name, link in result["links"].items()}


def test_a_track_and_an_album_from_each_service_resolve_to_the_other_three(engine, api):
    catalogue = engine.simulator.catalogue
    for number, source in enumerate(STORES):
        for music in (catalogue.track(number), catalogue.album(number + 10)):
            response = api.look_up(music.url(source))

            assert (response.status_code, response.json()["status"]) == (200, "complete")
            assert ids(response.json()) == {name: music.id(name) for name in STORES}
            assert response.json()["page_url"].startswith(f"{api.url}/m/")


def test_a_lookup_that_is_not_waited_for_is_202_and_can_be_read_later(idle_engine, api, track):
    accepted = api.look_up(track.url("deezer"), wait=0)
    assert (accepted.status_code, accepted.json()["status"]) == (202, "pending")
    assert api.get(accepted.headers["Location"]).status_code == 202

    idle_engine.start().finish([accepted.json()["id"]])

    later = api.get(f"/api/v1/lookups/{accepted.json()['id']}")
    assert (later.status_code, later.json()["title"]) == (200, track.title)


def test_each_choice_of_providers_and_country_has_its_own_answer(engine, api, track):
    for _ in ("new", "cached"):
        assert set(api.look_up(track.code, to="tidal").json()["links"]) == {"tidal"}
        assert set(api.look_up(track.code, to=["deezer", "Tidal"]).json()["links"]) == {"tidal", "deezer"}
        assert api.look_up(track.code, to="tidal", country="de").json()["country"] == "DE"


def test_no_caller_sees_what_another_typed(engine, api, track):
    first = api.look_up(f"my secret {track.url('spotify')}?si=secret")
    second = api.look_up(track.url("spotify"))

    assert "secret" in first.json()["input"]
    assert second.json() == first.json() | {"input": track.url("spotify")}
    for path in (f"/api/v1/lookups/{first.json()['id']}", f"/m/{first.json()['id']}"):
        assert "secret" not in api.get(path).text


def test_every_mistake_is_json_that_names_the_cause(api, track):
    for response, status, cause in [
        (api.get("/api/v1/lookup"), 422, "`q`"),
        (api.look_up(""), 422, "empty"),
        (api.look_up("x" * 5000), 422, "longer than 4096"),
        (api.look_up("\0"), 422, "empty"),
        (api.look_up("https://open.spotify.com/playlist/37i9dQZF1DXcBWIGoYBM5M"), 422, "playlist"),
        (api.look_up("123456789013"), 422, "check digit"),
        (api.look_up(track.code, to="napster"), 422, "napster"),
        (api.look_up(track.code, country="Narnia"), 422, "country"),
        (api.look_up(track.code, wait="-1"), 422, "`wait`"),
        (api.look_up(track.code, wait="nan"), 422, "`wait`"),
        (api.get("/api/v1/lookup?" + "a=1&" * 1001), 400, "too many"),
        (api.get("/api/v1/lookup?q=%ff%fe"), 422, "not a music link"),
        (api.get("/api/v1/lookups/0000"), 404, "no lookup"),
        (api.get("/api/v1/lookups/%00"), 404, "no lookup"),
        (api.get("/api/v1/nothing"), 404, "nothing"),
        (api.post("/api/v1/lookup"), 405, "GET"),
        (api.delete("/api/v1/lookups/0000"), 405, "GET"),
    ]:
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    assert not Saga.objects.exists()


def test_a_throttled_provider_gives_a_partial_answer_that_is_not_cached(engine, api, track, redis_client):
    engine.simulator.inject("tidal", "throttle", retry_after=600)

    result = api.look_up(track.url("spotify"), wait=30).json()

    assert (result["status"], result["providers"]["tidal"]["state"]) == ("partial", "rate_limited")
    assert "retry_at" in result["providers"]["tidal"]
    assert not redis_client.keys("answer:*")


def test_a_cached_answer_needs_no_sql_and_expires(engine, api, track, redis_client):
    first = api.look_up(track.url("spotify")).json()
    engine.describe_as(first["id"], title="Changed in SQL")

    assert api.look_up(track.url("spotify")).json() == first
    [name] = redis_client.keys("answer:*")
    assert 0 < redis_client.ttl(name) <= waiting.CACHE_SECONDS


def test_a_correction_shows_at_once(engine, api, track):
    assert "tidal" in api.look_up(track.url("spotify")).json()["links"]

    corrections.mark_absent(engine.recording(Saga.objects.get().id), "tidal")

    assert "tidal" not in api.look_up(track.url("spotify")).json()["links"]


def test_an_answer_read_just_before_a_correction_is_not_cached_after_it(engine, api, track, monkeypatch):
    engine.look_up(track.url("spotify"))
    begin = lookups.already_started

    def begin_and_be_overtaken(asks):
        monkeypatch.setattr(lookups, "already_started", begin)
        answers = begin(asks)
        corrections.mark_absent(engine.recording(Saga.objects.get().id), "tidal")
        return answers

    monkeypatch.setattr(lookups, "already_started", begin_and_be_overtaken)

    assert "tidal" in api.look_up(track.url("spotify")).json()["links"]
    assert "tidal" not in api.look_up(track.url("spotify")).json()["links"]


@pytest.mark.parametrize("trouble", ["none", "full", "wiped"])
def test_no_answer_is_served_from_before_answers_were_forgotten(
    engine, api, track, redis_client, monkeypatch, trouble
):
    engine.look_up(track.code)
    engine.stop()
    start, readings = lookups.already_started, []

    def start_and_be_overtaken(requests):
        answers = start(requests)
        readings.append(answers)
        if len(readings) == 1:
            redis_client.config_set("maxmemory", int(trouble == "full"))
            waiting.forget_answers()
            redis_client.config_set("maxmemory", 0)
            if trouble == "wiped":
                redis_client.flushall()
        return answers

    monkeypatch.setattr(lookups, "already_started", start_and_be_overtaken)

    assert [api.look_up(track.code).json()["status"] for _ in range(4)] == ["complete"] * 4
    assert len(readings) == 2


def test_a_full_redis_refuses_new_lookups_and_serves_known_ones(engine, api, track, redis_client):
    engine.look_up(track.code)
    engine.stop()
    redis_client.config_set("maxmemory", 1)
    try:
        known, new = api.look_up(track.code), api.look_up(engine.simulator.catalogue.track(8).code)
    finally:
        redis_client.config_set("maxmemory", 0)

    assert known.json()["status"] == "complete"
    assert (new.status_code, new.headers["Retry-After"]) == (503, "5")
    assert "out of memory" in new.json()["detail"]


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(OperationalError("at host db.internal"), 503, "database"), (KeyError("db.internal"), 500, "logged")],
)
def test_a_fault_is_json_without_its_details(api, track, monkeypatch, caplog, error, status, words):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(lookups, "start", fail)
    monkeypatch.setattr(lookups.LiveLookup, "read", fail)

    for path in ("/api/v1/lookup", "/api/v1/lookups/1", "/v1-alpha.1/links"):
        query = {"q": track.code, "url": track.code, "key": api.secret}
        response = api.get(path, params=query)
        assert (response.status_code, words in response.json()["detail"]) == (status, True)
        assert "db.internal" not in response.text
    assert "db.internal" in caplog.text
    assert api.secret not in caplog.text


def test_health_waits_for_a_worker_and_the_web_process_beats(site, wait_until):
    caller = site.anonymous()
    unready = caller.get("/healthz")
    assert (unready.status_code, unready.json()) == (503, {"detail": "No worker is running."})

    with Heartbeat("worker"):
        wait_until(lambda: caller.get("/healthz").status_code == 200)
    wait_until(lambda: is_running("web"))


def test_the_openapi_description_covers_results_and_keys(site):
    description = site.anonymous().get("/api/openapi.json").json()

    assert {"200", "202", "422"} <= set(description["paths"]["/api/v1/lookup"]["get"]["responses"])
    assert description["components"]["securitySchemes"] == {"ApiKey": {"type": "http", "scheme": "bearer"}}
    assert description["security"] == [{"ApiKey": []}]
    assert "matched_by" in description["components"]["schemas"]["LinkResult"]["properties"]


def test_the_openapi_description_has_short_names_job_results_and_the_odesli_route(site, engine, simulator):
    described = site.anonymous().get("/api/openapi.json")
    paths, schemas = described.json()["paths"], described.json()["components"]["schemas"]

    names = [operation["operationId"] for methods in paths.values() for operation in methods.values()]
    assert len(set(names)) == len(names)
    assert {"lookup", "jobs_start", "jobs_results", "radios_now_playing", "odesli_links"} <= set(names)
    assert set(re.findall(r"#/components/schemas/(\w+)", described.text)) <= schemas.keys()
    results = paths["/api/v1/jobs/{id}/results"]["get"]["responses"]["200"]["content"]
    assert results["application/x-ndjson"]["schema"] == {"$ref": "#/components/schemas/Result"}
    answer = site.client().get("/v1-alpha.1/links", params={"url": simulator.catalogue.track(0).url("tidal")})
    assert TypeAdapter(OdesliAnswer).validate_json(answer.content) == answer.json()
