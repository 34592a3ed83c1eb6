import json

import pytest

from tests.fixtures.waiting import wait_until
from tests.jobs.helpers import BATCHING, links, table

JOBS = "/api/v1/jobs"


def wait_for(caller, path):
    wait_until(lambda: caller.get(path).json()["finished"], interval=0.1)
    return caller.get(path).json()


def test_a_list_of_inputs_becomes_results_in_order(engine, site):
    caller, inputs = site.client(["jobs"]), [*links(engine.simulator, 3), "what?\0", "\ud800"]
    started = caller.post(JOBS, json={"inputs": inputs, "to": BATCHING, "country": "us"})
    assert (started.status_code, started.json()["total"]) == (202, 5)
    assert started.json()["estimates"].keys() == {"spotify", *BATCHING}

    path = started.headers["Location"]
    assert wait_for(caller, path).items() >= {"id": started.json()["id"], "total": 5, "done": 5}.items()
    found = [json.loads(line) for line in caller.get(f"{path}/results").iter_lines()]
    assert [result["input"] for result in found] == [*inputs[:4], "?"]
    assert [result["status"] for result in found] == ["complete"] * 3 + ["unsupported"] * 2
    assert found[0]["page_url"].startswith(site.url)


@pytest.mark.parametrize("padding", [0, 30_000], ids=["held in memory", "spooled to disk"])
def test_an_uploaded_file_comes_back_with_its_columns_and_links(engine, site, padding):
    caller, track = site.client(), engine.simulator.catalogue.track(2)
    data = (f"My list\r\nisrc;Note\r\n{track.code};=é\r\n" + (" " * 50 + "\r\n") * padding).encode("utf-16")
    path = caller.post(JOBS, files={"file": ("list.csv", data)}, data={"to": "tidal"}).headers["Location"]
    wait_for(caller, path)
    [row] = table(caller.get(f"{path}/results?format=csv").content)
    assert (row["Note"], row["tidal_url"], row["tidal_state"]) == ("'=é", track.url("tidal"), "found")


def test_a_job_is_readable_only_by_its_key_and_by_staff(idle_engine, site):
    owner, other = site.client(), site.client()
    path = owner.post(JOBS, json={"inputs": ["Low - Words"]}).headers["Location"]
    callers = owner, site.staff(), other, site.client(["lookup"]), site.anonymous()
    for address in (path, f"{path}/results"):
        assert [caller.get(address).status_code for caller in callers] == [200, 200, 404, 403, 401]
    assert other.delete(path).status_code == 404
    assert owner.get(path).json()["finished"] is False


def test_a_job_says_who_is_waited_for_and_can_be_cancelled(idle_engine, site):
    idle_engine.tune(tidal_paused=True)
    caller = site.client()
    started = caller.post(JOBS, json={"inputs": ["Low - Words"], "to": ["tidal"]})
    assert started.json()["waiting"] == {"tidal": {"reason": "paused by the operator", "until": None}}
    path = started.headers["Location"]
    for _ in range(2):
        assert caller.delete(path).json().items() >= {"status": "cancelled", "finished": True}.items()
    assert caller.get(f"{path}/results").json()["status"] == "failed"


def test_a_bad_request_names_its_cause(idle_engine, site):
    caller = site.client()
    for request, status, cause in [
        ({"json": {}}, 422, "`inputs`"),
        ({"json": []}, 422, "inputs"),
        ({"json": {"inputs": []}}, 422, "no rows"),
        ({"json": {"inputs": ["a", None]}}, 422, "`inputs.1`"),
        ({"json": {"inputs": ["a"], "to": ["napster"]}}, 422, "napster"),
        ({"json": {"inputs": ["a"], "country": "UK"}}, 422, "GB"),
        ({"data": '{"inputs": ['}, 400, "not valid JSON"),
        ({"data": "[" * 50_000}, 400, "not valid JSON"),
        ({"files": {"other": b"a"}}, 422, "`file`"),
        ({"files": {"file": b"PK\x03\x04" + bytes(range(256))}}, 422, "damaged"),
    ]:
        response = caller.post(JOBS, **request)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text


def test_the_routes_are_documented(site):
    bodies = site.client().get("/api/openapi.json").json()["paths"][JOBS]["post"]["requestBody"]["content"]
    assert bodies.keys() == {"application/json", "multipart/form-data"}


def test_a_key_lists_its_own_jobs_and_asks_again_for_what_was_not_finished(idle_engine, site):
    caller, track = site.client(), idle_engine.simulator.catalogue.track(2)
    site.client().post(JOBS, json={"inputs": ["Low - Words"]})
    uploads = [("file", ("a.csv", track.code)), ("file", ("b.m3u", f"#EXTM3U\n{track.url('spotify')}"))]
    path = caller.post(JOBS, files=uploads, data={"to": "tidal", "country": "US,GB"}).headers["Location"]
    assert caller.post(f"{path}/retry").status_code == 409
    caller.delete(path)
    idle_engine.start()
    wait_until(lambda: caller.get(path).json()["failed"] == 4)
    assert site.client().post(f"{path}/retry").status_code == 404
    assert caller.post(f"{path}/retry").status_code == 202
    wait_for(caller, path)

    [job] = caller.get(JOBS).json()["jobs"]
    assert (job["name"], job["failed"], job["services"]["tidal"]["found"]) == ("a and 1 more", 0, 4)
    assert caller.get(f"{path}/results?format=m3u8").text.count(track.url("tidal")) == 2
    assert caller.get(f"{JOBS}?page=0").status_code == 422
