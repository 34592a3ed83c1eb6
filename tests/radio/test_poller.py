"""One prober's handling of its stations, with no Redis or database."""

import asyncio
import json
import threading
from dataclasses import replace
from unittest.mock import Mock

import pytest

from bridgebeats.radio.prober import poller, status_pages
from bridgebeats.radio.prober.assignment import Assignment
from bridgebeats.radio.prober.pacing import ProbeLimits
from bridgebeats.radio.prober.poller import ProberContext
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.http import Connector
from bridgebeats.radio.titles.types import Rules, Tag
from tests.radio.scripted import LOOPBACK, icy, icy_body, icy_head, page

QUICK = ProbeLimits(interval=0.1, timeout=30)
PREROLL = b"StreamTitle='';adw_ad='true';insertionType='preroll';"


class Rig:
    def __init__(self, runner, limits=QUICK):
        self.runner, self.events = runner, []
        self.context = ProberContext(Connector(LOOPBACK), limits, self.events.append)

    def poll(self, *urls, follow=False, rules=None):
        async def start():
            for id, url in enumerate(urls, 1):
                one = poller.StationPoller(Assignment(id, url, "one server", rules or Rules()), self.context)
                one.follow() if follow else one.poll(len(urls))

        self.runner.run(start())

    def until(self, predicate):
        async def wait():
            async with asyncio.timeout(30):
                while not predicate():
                    await asyncio.sleep(0.005)

        self.runner.run(wait())

    def next_event(self, **fields):
        """The first event from now on that has these values."""
        start = len(self.events)

        def find():
            return next((e for e in self.events[start:] if fields.items() <= dict(e).items()), None)

        self.until(find)
        return find()


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.setattr(status_pages, "FRESH_SECONDS", 0.05)
    monkeypatch.setattr(poller, "QUICK_POLL_SECONDS", 0.1)
    monkeypatch.setattr(poller, "RECONNECT_SECONDS", 0)
    with asyncio.Runner() as runner:
        yield Rig(runner)


def list_on_page(server, padding=0, **titles):
    sources = [{"listenurl": f"http://localhost/{mount}", "title": title} for mount, title in titles.items()]
    server.serve("/status-json.xsl", page(json.dumps({"icestats": {"source": sources}}) + " " * padding))


def test_every_probe_gives_an_event_read_by_the_stations_rules(rig, server):
    reply = icy_head("icy-name:Lantern FM", "icy-genre:Pop", "icy-br:96") + icy_body(
        "Parklife - Blur - Lantern FM"
    )
    rig.poll(url := server.serve("/a", reply), rules=Rules(order="title-artist"))
    rig.until(lambda: len(rig.events) >= 3)
    wire = json.loads(rig.events[2].to_entry()[b"event"])
    assert wire.pop("probedAt").endswith("Z")
    assert wire.pop("probeLatencyMs") >= 0
    assert wire == {
        "radioId": 1,
        "streamUrl": url,
        "status": "ok",
        "kind": "track",
        "rawIcyTitle": "Parklife - Blur - Lantern FM",
        "tagDigest": Tag(b"Parklife - Blur - Lantern FM").digest,
        "parsedArtist": "Blur",
        "parsedTrack": "Parklife",
        "station": "Lantern FM",
        "genre": "Pop",
        "bitrate": 96,
        "bytesRead": len(reply),
        "source": "stream",
        "preroll": False,
        "detail": "",
    }


def test_a_server_without_a_status_page_is_not_tried_at_every_probe(rig, server):
    rig.poll(server.serve("/a", icy("A - B")), server.serve("/b", icy("A - B")))
    rig.until(lambda: len(rig.events) >= 8 and "/7.html" in server.paths)
    assert [path for path in server.paths if len(path) > 2] == [
        "/status-json.xsl",
        "/statistics?json=1",
        "/7.html",
    ]


def test_a_missing_status_page_is_tried_again_after_five_minutes(rig, monkeypatch):
    fetched_at, clock = set(), Mock()

    async def fetch(server, page):
        fetched_at.add(clock.monotonic())
        return {}, 0

    monkeypatch.setattr(status_pages, "time", clock)
    stream = Address.parse("http://127.0.0.1/a")
    status_page = status_pages.StatusPage(stream.server, b"", fetch)
    for now in (0, 299, 300, 899, 900):
        clock.monotonic.return_value = now
        rig.runner.run(status_page.read(stream))

    assert fetched_at == {0, 300, 900}


def test_a_dead_station_is_tried_less_and_less_until_it_is_back(rig, server):
    rig.poll(f"{server.url}/a")
    rig.until(lambda: len(rig.events) == 5)
    assert {event.status for event in rig.events} == {"offline"}
    assert (rig.events[4].probed_at - rig.events[3].probed_at).total_seconds() > 3 * QUICK.interval
    server.serve("/a", icy("A - B"))
    assert rig.next_event().status == "ok"


def test_a_backlog_stretches_the_interval(rig, server):
    rig.context.slowdown = 4
    rig.poll(server.serve("/a", icy("A - B")))
    first, second = rig.next_event(), rig.next_event()
    assert (second.probed_at - first.probed_at).total_seconds() > 3 * QUICK.interval


@pytest.mark.parametrize("limit", ["per_server", "at_once"])
def test_no_more_connections_are_open_than_the_limits_allow(rig, server, limit):
    rig.context.set_limits(replace(QUICK, **{limit: 2}))
    gate = threading.Event()
    rig.poll(*[server.serve("/a", lambda connection: gate.wait())] * 6)
    rig.until(lambda: len(server.paths) >= 2)
    rig.runner.run(asyncio.sleep(2 * QUICK.interval))
    assert len(server.paths) == 2
    gate.set()
    rig.until(lambda: len({event.radio_id for event in rig.events}) == 6)
    assert rig.context.totals["overruns"] > 0


def test_one_request_for_a_status_page_that_agrees_serves_all_of_a_servers_stations(rig, server):
    mounts = "abcdef"
    list_on_page(server, **dict.fromkeys(mounts, "Pulp - Babies"))
    rig.poll(*(server.serve(f"/{mount}", icy("Pulp - Babies")) for mount in mounts))
    rig.until(lambda: len({event.radio_id for event in rig.events if event.source == "status_page"}) == 6)
    rig.events.clear()
    server.paths.clear()
    list_on_page(server, **dict.fromkeys(mounts, "Blur - Parklife"))
    rig.until(lambda: len(rig.events) >= 18)
    assert rig.events[-1].parsed_track == "Parklife"
    assert set(server.paths) == {"/status-json.xsl"}
    assert len(server.paths) <= len(rig.events) / 3


@pytest.mark.parametrize(("listed", "padding"), [("Pulp - Babies", 0), ("Blur - Parklife", 50_000)])
def test_a_page_that_disagrees_or_costs_more_than_the_stream_is_not_used(rig, server, listed, padding):
    list_on_page(server, padding, a=listed)
    rig.poll(server.serve("/a", icy("Blur - Parklife")))
    rig.until(lambda: len(rig.events) >= 3)
    assert {(event.source, event.parsed_track) for event in rig.events} == {("stream", "Parklife")}


def test_a_page_that_goes_away_is_replaced_by_the_stream_with_no_gap(rig, server):
    list_on_page(server, a="Pulp - Babies")
    rig.poll(server.serve("/a", icy("Pulp - Babies")))
    rig.next_event(source="status_page")
    del server.routes["/status-json.xsl"]
    rig.next_event(source="stream")
    assert {event.status for event in rig.events} == {"ok"}


@pytest.mark.parametrize("wait", ["FROZEN_SECONDS", "TRUST_SECONDS"])
def test_a_page_that_has_frozen_is_found_out(rig, server, monkeypatch, wait):
    monkeypatch.setattr(status_pages, wait, 0.4)
    list_on_page(server, a="Pulp - Babies")
    rig.poll(server.serve("/a", icy("Pulp - Babies")))
    rig.next_event()
    server.serve("/a", icy("Blur - Parklife"))
    rig.next_event(parsed_track="Parklife")
    assert rig.next_event().parsed_track == "Parklife"


def test_the_page_tells_what_a_preroll_hides(rig, server):
    list_on_page(server, a="Pulp - Babies")
    rig.poll(server.serve("/a", icy(PREROLL)))
    assert rig.next_event().preroll
    assert rig.next_event().parsed_track == "Babies"


def test_a_followed_station_is_held_open_and_reconnected_without_a_false_offline(rig, server):
    go_on = threading.Event()

    def reply(connection):
        connection.sendall(icy("Pulp - Babies"))
        go_on.wait()
        connection.sendall(icy_body("Blur - Parklife"))

    rig.poll(server.serve("/a", reply), follow=True)
    rig.next_event(parsed_track="Babies")
    server.serve("/a", icy("Suede - Trash"))
    go_on.set()
    rig.next_event(parsed_track="Trash")
    assert [event.parsed_track for event in rig.events[:3]] == ["Babies", "Parklife", "Trash"]


def test_a_followed_station_with_a_good_page_is_polled_quickly_instead(rig, server):
    rig.context.set_limits(ProbeLimits(timeout=30))
    list_on_page(server, a="Pulp - Babies")
    rig.poll(server.serve("/a", icy("Pulp - Babies")), follow=True)
    rig.until(lambda: server.paths.count("/status-json.xsl") >= 2)
    list_on_page(server, a="Blur - Parklife")
    assert rig.next_event(parsed_track="Parklife").source == "status_page"
    assert server.paths.count("/a") == 1


def test_a_followed_hls_station_reports_each_new_segment(rig, server, monkeypatch):
    monkeypatch.setattr("bridgebeats.radio.streams.hls.RELOAD_SECONDS", 0.02)
    playlist = "#EXTM3U\n#EXT-X-VERSION:3\n#EXTINF:5,Pulp - Babies\n1.aac\n"
    rig.poll(server.serve("/a", page(playlist)), follow=True)
    rig.next_event(parsed_track="Babies")
    server.serve("/a", page(playlist + "#EXTINF:5,Blur - Parklife\n2.aac\n"))
    assert rig.next_event(parsed_track="Parklife").status == "ok"
