import json
import socket
import time
from contextlib import ExitStack, contextmanager

import pytest

from bridgebeats.radio import cache
from bridgebeats.radio.events import LISTENERS
from bridgebeats.web import keys, streams
from bridgebeats.web.models import ApiKey
from bridgebeats.web.radio import hub
from tests.now_playing.probes import add_station, hear, name_of


@pytest.fixture
def api(station, site):
    return site.client(["radio"])


@contextmanager
def stream(api, path, **options):
    """Gives an iterator of events, each with its `event`, `id` and `data`."""

    def events(lines):
        for line in lines:
            if line.startswith(b"event: "):
                name, id, data = (
                    text.decode().partition(": ")[2] for text in (line, next(lines), next(lines))
                )
                yield {"event": name, "id": id, **json.loads(data)}

    with api.get(f"/api/v1/radios/{path}", stream=True, **options) as response:
        assert (response.status_code, response.headers["Content-Type"]) == (200, "text/event-stream")
        yield events(response.iter_lines(chunk_size=None))


def titles(events, count):
    return [next(events)["title"] for _ in range(count)]


def test_stations_are_paged_and_searched_and_keep_their_address_secret(api, station):
    add_station("Jazz Lantern", external_id="abc-1", country="Norway", url="http://me:hush@127.0.0.1:9/")
    add_station("Hidden Lantern", enabled=False)
    hear(station, "Parklife")

    def names(**query):
        page = api.get("/api/v1/radios", params=query).json()
        return [item["name"] for item in page["items"]], page["count"]

    assert names(limit=1, offset=1) == (["Jazz Lantern"], 2)
    assert names(q="norway LANTERN\0") == names(q="abc-1") == (["Jazz Lantern"], 1)
    assert names(q="%") == ([], 0)
    response = api.get("/api/v1/radios")
    assert [item["now_playing"]["title"] for item in response.json()["items"]] == ["Parklife", None]
    assert "hush" not in response.text


def test_search_ignores_case_and_accents_in_any_script(api, admin_client):
    searches = {
        "Папа Радио": "папа",
        "Österreich 1": "österreich",
        "Café Işık": "cafe IŞIK",
        "Große  Welle": "GROSSE WELLE",
    }
    for name in searches:
        add_station(name)
    for name, search in searches.items():
        assert [one["name"] for one in api.get("/api/v1/radios", params={"q": search}).json()["items"]] == [
            name
        ]
        found = admin_client.get("/admin/radio/station/", {"q": search}).context["cl"].result_list
        assert [one.name for one in found] == [name]


def test_a_stream_ends_when_its_key_is_revoked(api, station, monkeypatch):
    monkeypatch.setattr(hub, "HEARTBEAT_SECONDS", 0.05)
    with stream(api, f"{station.id}/events") as events:
        next(events)
        keys.revoke(ApiKey.objects.all())
        assert list(events) == []


def test_now_playing_history_and_top(api, station, redis_client):
    for number, heard in enumerate(["A", "B", "A"]):
        hear(station, heard, 200 * number)
    path = f"/api/v1/radios/{station.id}"

    now = api.get(f"{path}/now-playing").json()
    assert (now["radio_id"], now["status"], now["artist"], now["title"]) == (
        str(station.id),
        "track",
        "Blur",
        "A",
    )
    [latest] = api.get(f"{path}/history?limit=1").json()["items"]
    assert (latest["play_id"], latest["started_at"]) == (now["play_id"], now["started_at"])
    earlier = api.get(f"{path}/history?before={now['play_id']}").json()["items"]
    assert [play["title"] for play in earlier] == ["B", "A"]
    assert [(song["title"], song["plays"]) for song in api.get(f"{path}/top").json()["items"]] == [
        ("A", 2),
        ("B", 1),
    ]
    redis_client.flushall()
    assert api.get(f"{path}/now-playing").json() == now


def test_mistakes_are_named(api, station, site):
    for route in ("now-playing", "history", "top", "events"):
        for id in (0, station.id + 1, 10**30):
            assert api.get(f"/api/v1/radios/{id}/{route}").status_code == 404
        assert site.anonymous().get(f"/api/v1/radios/{station.id}/{route}").status_code == 401
        assert site.client(["lookup"]).get(f"/api/v1/radios/{station.id}/{route}").status_code == 403
    for query, name in [
        ("?limit=9999", "limit"),
        (f"?offset={10**30}", "offset"),
        (f"/{station.id}/top?days=nan", "days"),
        (f"/{station.id}/history?before={10**30}", "before"),
        ("/events?ids=1,x", "ids"),
        (f"/events?ids={'1,' * 200}1", "ids"),
    ]:
        response = api.get(f"/api/v1/radios{query}")
        assert (response.status_code, name in response.json()["detail"]) == (422, True)


def test_a_listener_gets_the_current_track_each_change_and_its_links(api, station, engine, redis_client):
    track = engine.simulator.catalogue.track(0)
    hear(station, "ad")
    with stream(api, f"{station.id}/events") as events:
        assert next(events)["status"] == "ad"
        hear(station, name_of(track), 60)
        change, links = next(events), next(events)

        assert (change["event"], change["title"]) == ("track", track.title)
        assert (links["event"], links["play_id"]) == ("links", change["play_id"])
        assert links["links"]["spotify"]["id"] == track.id("spotify")
        assert redis_client.zscore(LISTENERS, station.id) > time.time()


def test_a_client_that_resumes_gets_what_it_missed_and_nothing_twice(api, station):
    hear(station, "A")
    with stream(api, f"{station.id}/events") as events:
        seen = next(events)["id"]
    for number, heard in enumerate("BCD", 1):
        hear(station, heard, 200 * number)

    with stream(api, f"{station.id}/events", headers={"Last-Event-ID": seen}) as events:
        assert titles(events, 2) == ["B", "C"]
        seen = next(events)["id"]
    with stream(api, f"{station.id}/events?since={seen}") as events:
        hear(station, "E", 800)
        assert titles(events, 1) == ["E"]
    for nonsense in ("soon", "-1", str(2**62), "9" * 40):
        with stream(api, f"{station.id}/events", headers={"Last-Event-ID": nonsense}) as events:
            assert titles(events, 1) == ["E"]


def test_a_stream_outlasts_a_wipe_and_a_lost_subscription(api, station, redis_client):
    hear(station, "A")
    with stream(api, f"{station.id}/events") as events:
        assert titles(events, 1) == ["A"]
        redis_client.flushall()
        hear(station, "A", 60)
        redis_client.client_kill_filter(_type="pubsub")
        hear(station, "B", 200)
        assert titles(events, 1) == ["B"]


def test_the_wall_shares_one_stream_and_makes_no_listeners(api, station, redis_client):
    other = add_station()
    with stream(api, f"events?ids={station.id},{other.id}") as events:
        assert titles(events, 2) == [None, None]
        hear(other, "A")
        assert next(events)["radio_id"] == str(other.id)
    assert not redis_client.exists(LISTENERS)


def test_a_quiet_stream_has_heartbeats_and_ends_in_time(api, station, monkeypatch):
    monkeypatch.setattr(hub, "HEARTBEAT_SECONDS", 0.01)
    monkeypatch.setattr(streams, "LONGEST_STREAM", 1)
    assert streams.HEARTBEAT in api.get(f"/api/v1/radios/{station.id}/events").content


def test_a_client_that_stops_reading_is_dropped(api, station, site, redis_client, wait_until):
    def flood():
        for _ in range(50):
            heading = cache.heading(station.id, "track", time.time_ns())
            redis_client.publish(cache.CHANNEL, heading + "x" * 10_000)
        return station.id not in hub.hub._listeners

    request = f"GET /api/v1/radios/{station.id}/events?key={api.secret} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with socket.create_connection(("127.0.0.1", int(site.url.rpartition(":")[2])), timeout=30) as client:
        client.sendall(request.encode())
        wait_until(lambda: station.id in hub.hub._listeners)
        wait_until(flood)
        tail = b""
        while not tail.endswith(b"\r\n0\r\n\r\n"):
            tail = tail[-10:] + client.recv(1 << 20)
    wait_until(lambda: not streams.open_streams)


def test_anonymous_streams_are_limited_for_each_address(station, site, settings, monkeypatch, wait_until):
    settings.PUBLIC_SCOPES = ["radio"]
    monkeypatch.setattr(streams, "MOST_ANONYMOUS_STREAMS", 2)
    with ExitStack() as open_streams:
        held = [
            open_streams.enter_context(stream(site.anonymous(), f"{station.id}/events")) for _ in range(2)
        ]
        assert [titles(events, 1) for events in held] == [[None], [None]]
        assert site.anonymous().get(f"/api/v1/radios/{station.id}/events").status_code == 429
    wait_until(lambda: not streams.open_streams)


def test_a_cached_answer_needs_no_database(api, station, settings):
    hear(station, "A")
    settings.READ_DATABASE = "a replica that is not there"
    assert api.get(f"/api/v1/radios/{station.id}/now-playing").json()["title"] == "A"
