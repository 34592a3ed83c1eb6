import asyncio
import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import urlencode

import pytest
import requests
from django.db import connection

from bridgebeats import lookups
from bridgebeats.lookups import waiting
from bridgebeats.runtime.heartbeats import Heartbeat
from bridgebeats.runtime.provider_status import pause_provider
from tests.fixtures.engine import STORES
from tests.fixtures.site import serving


def waiters():
    return sum(len(each) for watcher in waiting._watchers.values() for each in list(watcher.waiters.values()))


@pytest.fixture
def call(api):
    """Sends a request and does not wait for its answer."""

    def call(path, **query):
        caller = callers.enter_context(closing(http.client.HTTPConnection(api.url.removeprefix("http://"))))
        caller.request("GET", f"{path}?{urlencode({'wait': 30, 'key': api.secret, **query})}")
        return caller

    with ExitStack() as callers:
        yield call


def test_a_hundred_callers_for_one_new_link_call_each_provider_once(engine, call, track):
    callers = [call("/api/v1/lookup", q=track.url("spotify")) for _ in range(100)]

    assert {json.load(caller.getresponse())["status"] for caller in callers} == {"complete"}
    assert [engine.simulator.calls(name) for name in STORES] == [1, 1, 1, 1]


def test_two_hundred_callers_on_a_stalled_provider_hold_nothing_that_others_need(
    engine, api, call, track, wait_until
):
    api.look_up(track.code)
    catalogue, threads = engine.simulator.catalogue, threading.active_count()
    engine.simulator.stall("tidal")
    links = [catalogue.track(100 + number % 8).url("spotify") for number in range(100)]
    callers = [call("/api/v1/lookup", q=link) for link in links]
    callers += [call("/v1-alpha.1/links", url=link) for link in links]
    wait_until(lambda: waiters() == 200)

    assert api.look_up(track.code).json()["status"] == "complete"
    assert [api.get(path).status_code for path in ("/api/openapi.json", "/admin/login/")] == [200, 200]
    with Heartbeat("worker"):
        wait_until(lambda: api.get("/healthz").ok)
    assert threading.active_count() < threads + 50
    if connection.vendor == "postgresql":
        wait_until(lambda: connection.pool.get_stats()["pool_available"] > 1)
    assert waiters() == 200

    engine.simulator.release()
    assert all(b"tidal.com" in caller.getresponse().read() for caller in callers)


def test_callers_on_one_saga_share_each_reading_of_it(idle_engine, call, track, wait_until, monkeypatch):
    for _ in range(20):
        call("/api/v1/lookup", q=track.code)
    wait_until(lambda: waiters() == 20)
    rounds, reads = [], []
    read, answers = waiting._read, lookups.get
    monkeypatch.setattr(lookups, "get", lambda ids, to: reads.append(ids) or answers(ids, to))
    monkeypatch.setattr(waiting, "_read", lambda waits: (read(waits), rounds.append(len(waits)))[0])

    wait_until(lambda: 20 in rounds)

    assert len(reads) <= len(rounds) + 2


@pytest.mark.parametrize("path", ["/api/v1/lookup", "/v1-alpha.1/links"])
def test_a_caller_who_leaves_stops_waiting(idle_engine, call, track, wait_until, path):
    caller = call(path, q=track.code, url=track.code)
    wait_until(lambda: waiters() == 1)

    caller.close()

    wait_until(lambda: not waiters(), timeout=15)


def test_a_server_that_stops_tells_its_waiting_callers_to_try_again(idle_engine, track, wait_until, caplog):
    with ThreadPoolExecutor() as callers, serving() as site:
        query = {"q": track.code, "wait": 30, "key": site.client().secret}
        [id] = idle_engine.begin(track.code)
        paths = ("/api/v1/lookup", f"/api/v1/lookups/{id}/events")
        calls = [callers.submit(requests.get, site.url + path, query) for path in paths]
        wait_until(lambda: waiters() and lookups.live_answers.feeds)

    lookup, stream = (call.result() for call in calls)
    assert (lookup.status_code, lookup.headers["Retry-After"], stream.status_code) == (503, "1", 200)
    assert "Traceback" not in caplog.text


def test_an_announcement_alone_ends_a_wait(idle_engine, call, track, wait_until, monkeypatch):
    monkeypatch.setattr(waiting, "LOOK_AGAIN_AFTER", 1000)
    caller = call("/api/v1/lookup", q=track.code)
    wait_until(waiters)

    idle_engine.start()

    assert json.load(caller.getresponse())["status"] == "complete"


def test_a_wait_ends_although_every_announcement_is_lost(idle_engine, call, track, wait_until, monkeypatch):
    monkeypatch.setattr(waiting, "CHANNEL", "elsewhere")  # the server is listening to the usual one
    monkeypatch.setattr(waiting, "LOOK_AGAIN_AFTER", 0.05)
    caller = call("/api/v1/lookup", q=track.code)
    wait_until(waiters)

    idle_engine.start()

    assert json.load(caller.getresponse())["status"] == "complete"


def test_a_wait_ends_at_its_deadline_with_what_is_known(engine, api, track, wait_until):
    engine.simulator.stall("tidal")
    [saga_id] = engine.begin(track.url("spotify"))
    wait_until(lambda: len(engine.result(saga_id)["links"]) == 3)

    result = api.look_up(track.url("spotify"), wait=0.1).json()

    assert (result["status"], result["providers"]["tidal"]) == ("partial", {"state": "pending"})


def test_any_event_loop_can_follow_a_lookup_from_pending_to_complete(idle_engine, track):
    requests = [idle_engine.ask(track.url("spotify")), idle_engine.ask("just some words")]

    async def follow():
        seen = []
        async for answers in lookups.follow(requests, 30):
            if not seen:
                await asyncio.to_thread(idle_engine.start)
            seen.append([answer.result["status"] for answer in answers])
        return seen, asyncio.all_tasks() - {asyncio.current_task()}

    seen, left_running = asyncio.run(follow())

    assert (seen[0], seen[-1]) == (["pending", "unsupported"], ["complete", "unsupported"])
    assert not left_running


def test_a_pause_alone_ends_a_wait(idle_engine, call, track, wait_until, monkeypatch):
    monkeypatch.setattr(waiting, "LOOK_AGAIN_AFTER", 1000)
    caller = call("/api/v1/lookup", q=track.code)
    wait_until(waiters)
    caller.sock.settimeout(20)

    for name in STORES:
        pause_provider(name)

    assert "paused by the operator" in caller.getresponse().read().decode()
