"""Probers on real Redis."""

import asyncio
import json
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest
from redis.asyncio import Redis

from bridgebeats.radio import events
from bridgebeats.radio.models import Station
from bridgebeats.radio.prober import assignment, producer, service
from bridgebeats.runtime import tunables
from bridgebeats.runtime.tunables import overrides
from bridgebeats.simulator.stations import stations_thread
from bridgebeats.simulator.stations_schedule import Schedule
from tests.radio.scripted import LOOPBACK

SCHEDULE = Schedule(stations=24, servers=24, song_seconds=10**9)


def sent(client):
    entries = (entry for shard in range(events.SHARDS) for entry in client.xrange(events.probe_stream(shard)))
    return [events.NowPlayingProbed.from_entry(fields) for _, fields in entries]


@contextmanager
def running_prober(url):
    loop, stop = asyncio.new_event_loop(), asyncio.Event()
    client = Redis.from_url(url)
    prober = service.Prober(client, LOOPBACK)

    def run():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(prober.run(stop))
            runner.run(client.aclose())

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield prober
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()


@pytest.fixture
def on_air():
    with stations_thread(SCHEDULE) as transmitters:
        yield transmitters


@pytest.fixture
def start_prober(transactional_db, redis_client, settings, monkeypatch):
    monkeypatch.setattr(service, "TICK_SECONDS", 0.02)
    monkeypatch.setattr(service, "DATABASE_SECONDS", 0.05)
    tunables.change({"probe_interval_seconds": "0.5"})
    with ExitStack() as stack:
        yield lambda url=None: stack.enter_context(running_prober(url or settings.REDIS_URL))
    overrides.forget()


def add_stations(on_air, count):
    return [Station.objects.create(name=SCHEDULE.name(n), url=on_air.url(n)) for n in range(count)]


def test_it_stops_although_a_cancellation_is_swallowed(start_prober, settings, monkeypatch):
    started, swallowed = threading.Event(), []

    async def run(self):
        started.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError as error:
            swallowed.append(error)
        await asyncio.Event().wait()

    monkeypatch.setattr(producer.Producer, "run", run)

    with running_prober(settings.REDIS_URL):
        started.wait()

    assert len(swallowed) == 1


def test_stations_are_picked_up_changed_and_dropped_while_it_runs(
    start_prober, on_air, redis_client, wait_until
):
    prober, track = start_prober(), SCHEDULE.track(0, time.time())
    [station] = add_stations(on_air, 1)
    event = wait_until(lambda: sent(redis_client))[0]
    assert (event.radio_id, event.parsed_track) == (station.id, track.title)

    station.order = "title-artist"
    station.save()
    wait_until(lambda: sent(redis_client)[-1].parsed_artist == track.title)

    Station.objects.update(enabled=False)
    wait_until(lambda: prober.details()["stations"] == 0)


def test_listeners_get_changes_between_turns_up_to_the_cap(start_prober, on_air, redis_client, wait_until):
    tunables.change({"probe_interval_seconds": "86400", "probes_held": "1"})
    first, second = add_stations(on_air, 2)
    redis_client.zadd(events.LISTENERS, {first.id: time.time() + 600, "nonsense": time.time() + 600})
    prober = start_prober()
    wait_until(lambda: sent(redis_client))
    redis_client.zadd(events.LISTENERS, {second.id: time.time() + 300})
    on_air.set_title(0, "Blur - Parklife")
    wait_until(lambda: "Parklife" in {event.parsed_track for event in sent(redis_client)})
    assert (prober.details()["followed"], on_air.requests["/0"]) == (1, 1)

    redis_client.zadd(events.LISTENERS, {first.id: time.time(), second.id: time.time()})
    wait_until(lambda: not on_air.listeners and prober.details()["followed"] == 0)


def test_probers_share_the_stations_and_take_over_from_one_that_dies(
    start_prober, on_air, redis_client, wait_until
):
    def shares():
        return [prober.details()["stations"] for prober in probers]

    add_stations(on_air, 24)
    tunables.change({"probe_interval_seconds": "86400"})
    probers = [start_prober(), start_prober()]
    wait_until(lambda: sum(shares()) == 24 and all(shares()))

    redis_client.zadd(assignment.PROBERS, {f"other-{n}": time.time() + 600 for n in range(9)})
    wait_until(lambda: sum(shares()) < 24)
    redis_client.zadd(assignment.PROBERS, {f"other-{n}": time.time() - 1 for n in range(9)})
    wait_until(lambda: sum(shares()) == 24)


def test_it_slows_down_while_the_writers_are_far_behind(start_prober, on_air, redis_client, wait_until):
    add_stations(on_air, 1)
    with redis_client.pipeline() as pipeline:
        for _ in range(2000):
            pipeline.xadd(events.probe_stream(0), {"event": ""})
        pipeline.execute()
    prober = start_prober()
    wait_until(lambda: prober.details()["slowdown"] == 3)
    redis_client.delete(events.probe_stream(0))
    wait_until(lambda: prober.details()["slowdown"] == 1)


def test_events_from_a_redis_outage_arrive_after_it(start_prober, on_air, spare_redis, wait_until):
    def probes():
        return prober.details()["totals"].get("probes", 0)

    add_stations(on_air, 2)
    prober = start_prober(spare_redis.url)
    wait_until(probes)
    spare_redis.stop()
    before = probes()
    wait_until(lambda: probes() > before + 1)
    total, back_at = probes(), time.time()
    spare_redis.start()
    with spare_redis.client() as client:
        wait_until(
            lambda: (
                len({(e.radio_id, e.probed_at) for e in sent(client) if e.probed_at.timestamp() < back_at})
                >= total
            )
        )


def test_unsent_events_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(producer, "MAX_UNSENT", 3)
    outbox = producer.Producer(Redis(unix_socket_path=str(tmp_path / "none")))
    for id in range(5):
        outbox.send(
            events.NowPlayingProbed(radio_id=id, stream_url="", status="offline", probed_at=time.time())
        )
    assert outbox.dropped == 2


def test_a_prober_process_takes_over_from_a_killed_one_and_leaves_cleanly(service, on_air, wait_until):
    def shares():
        return [json.loads(beat)["details"]["stations"] for beat in client.hvals("heartbeats")]

    service.environment["BRIDGEBEATS_ALLOWED_NETWORKS"] = "127.0.0.1/32"
    doomed, survivor = service.start("prober"), service.start("prober")
    assert "24 added" in service.run("stations", "import", "-", input=on_air.playlist()).stdout
    with service.redis.client() as client:
        wait_until(lambda: client.zcard(assignment.PROBERS) == 2)
        wait_until(lambda: sum(shares()) == 24 and all(shares()))
        doomed.kill()
        wait_until(lambda: 24 in shares())
        wait_until(lambda: len({event.radio_id for event in sent(client) if event.kind == "track"}) == 24)
        assert (survivor.stop(), survivor.output) == (0, "")
        assert not client.exists(assignment.PROBERS)
