import json

import pytest

from bridgebeats.lookups import live, live_answers
from bridgebeats.web import streams


def data_of(response):
    return (json.loads(line[5:]) for line in response.iter_lines(None) if line.startswith(b"data:"))


@pytest.mark.parametrize("lane", ["interactive", "background"])
def test_a_lookup_is_followed_until_it_is_final(idle_engine, api, track, monkeypatch, lane):
    monkeypatch.setattr(live, "UNFINISHED_READ_EVERY", 1000)
    [id] = idle_engine.begin(track.url("spotify"), lane=lane)
    path = f"/api/v1/lookups/{id}"
    results = data_of(api.get(f"{path}/events", stream=True))

    assert next(results)["status"] == "pending"
    idle_engine.start()

    assert list(results)[-1] == api.get(path).json()
    assert api.get(f"{path}/events?to=tidal").text.count("event: result\nid: final\n") == 1
    assert api.get(f"{path}/events", headers={"Last-Event-ID": "final"}).status_code == 204
    assert {api.get(f"/api/v1/lookups/{id}/events").status_code for id in ("0", "%00")} == {404}


def test_a_stream_catches_up_although_every_announcement_is_lost(idle_engine, api, track, monkeypatch):
    monkeypatch.setattr("bridgebeats.lookups.waiting.CHANNEL", "elsewhere")
    monkeypatch.setattr(live, "UNFINISHED_READ_EVERY", 0.05)
    [id] = idle_engine.begin(track.code)
    results = data_of(api.get(f"/api/v1/lookups/{id}/events", stream=True))
    next(results)

    idle_engine.start()

    assert list(results)[-1]["status"] == "complete"


def test_a_share_pages_visitors_share_its_readings_start_nothing_and_are_limited(
    engine, site, track, monkeypatch, wait_until
):
    path = engine.look_up(track.url("spotify"))["page_url"] + "/events"
    engine.pass_days(60)
    engine.simulator.reset_counts()
    monkeypatch.setattr(streams, "MOST_ANONYMOUS_STREAMS", 3)
    visitor, opened = site.anonymous(), []

    for _ in range(3):
        response = visitor.get(path, stream=True)
        opened.append((response, events := data_of(response)))
        assert track.url("tidal") in next(events)

    assert (visitor.get(path).status_code, len(live_answers.feeds), engine.simulator.calls()) == (429, 1, 0)
    for response, _ in opened:
        response.close()
    wait_until(lambda: not (live_answers.feeds or streams.open_streams))
    assert list(data_of(visitor.get("/m/0/events"))) == [None]
