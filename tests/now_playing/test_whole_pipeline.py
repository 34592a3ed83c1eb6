"""Real processes from the stream to the browser."""

import signal

import pytest
from playwright.sync_api import expect

from bridgebeats.radio.backlog import wake_writer
from bridgebeats.radio.events import STREAMS
from tests.now_playing.probes import add_station, playing, probe, send

PATIENCE = 60_000


@pytest.fixture
def processes(service, database_url, redis_client, settings):
    """The service, on this test's own stores."""
    service.environment.update(
        DATABASE_URL=database_url,
        REDIS_URL=settings.REDIS_URL,
        SECRET_KEY="a secret key for tests",
        BRIDGEBEATS_PROVIDERS="spotify,deezer",
        BRIDGEBEATS_PUBLIC="radio",
        BRIDGEBEATS_ALLOWED_NETWORKS="127.0.0.1/32",
        BRIDGEBEATS_BACKGROUND_LINGER_SECONDS="0.05",
        BRIDGEBEATS_PROBE_INTERVAL_SECONDS="1500",  # so that only following a station can explain a change
    )
    return service


def test_a_title_changed_on_icecast_reaches_a_browser_and_then_its_links(processes, icecast, simulator, page):
    sources = [icecast.mp3("Blur", "Parklife"), icecast.ogg("Blur", "Parklife")]
    stations = [add_station(url=source.url) for source in sources]
    for name in ("web", "worker", "scheduler", "prober"):
        processes.start(name)
    processes.wait_until_healthy()

    for number, (source, station) in enumerate(zip(sources, stations, strict=True)):
        track, on_air = simulator.catalogue.track(number), page.get_by_label("Now playing")
        page.goto(f"{processes.url}/radio/{station.id}/")
        expect(on_air).to_contain_text("Parklife", timeout=PATIENCE)

        source.set_title(track.artists[0], track.title)
        expect(on_air).to_contain_text(track.title, timeout=PATIENCE)
        for service in ("Spotify", "Deezer"):
            link = on_air.get_by_role("link", name=service)
            expect(link).to_have_attribute("href", track.url(service.lower()), timeout=PATIENCE)
        expect(page.locator("#history .song-title")).to_have_text([track.title, "Parklife"])


def test_killing_the_writer_for_a_minute_loses_no_play_and_doubles_none(processes, redis_client, wait_until):
    """Time is the probes' own: each station changes song every 20 s, and is probed every 10."""
    stations = [add_station() for _ in range(60)]
    leases = [f"lease:{stream}" for stream in STREAMS]

    def broadcast(start, end):
        send(*(probe(one.id, f"Song {at // 20}", at) for at in range(start, end, 10) for one in stations))

    def caught_in_a_batch():
        wake_writer()
        if redis_client.exists(*leases):
            worker.signal_all(signal.SIGSTOP)
            if redis_client.exists(*leases):
                return True
            worker.signal_all(signal.SIGCONT)
        elif not any(map(redis_client.xlen, STREAMS)):
            broadcast(0, 600)
        return False

    broadcast(0, 600)
    worker = processes.start("worker")
    wait_until(caught_in_a_batch, timeout=90, interval=0.002)
    worker.kill()
    broadcast(590, 660)
    for lease in leases:
        redis_client.pexpire(lease, 1)  # the minute passes

    processes.start("worker", "--queues", "radio")
    wait_until(lambda: wake_writer() or not any(map(redis_client.xlen, STREAMS)), timeout=90, interval=0.1)
    for one in stations:
        assert list(one.plays.order_by("id").values_list("title", flat=True)) == [
            f"Song {n}" for n in range(33)
        ]
        assert playing(one)["title"] == "Song 32"
