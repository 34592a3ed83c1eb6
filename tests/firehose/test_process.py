from threading import Thread

import pytest

from bridgebeats.firehose import shares
from bridgebeats.firehose.hydration import Hydrator
from bridgebeats.firehose.service import Firehose
from bridgebeats.firehose.trending import most_shared
from bridgebeats.runtime.heartbeats import heartbeats
from bridgebeats.simulator.bluesky_records import post, repost
from tests.firehose.helpers import now_us
from tests.fixtures.waiting import wait_until


def share_counts():
    return [trend.shares for trend in most_shared(2, 10)]


def test_a_killed_firehose_loses_no_share_and_counts_none_twice(
    engine, simulator, service, database_url, settings
):
    engine.tune(bulk_gate_size=0, bulk_linger_seconds=0.05)
    service.environment.update(
        DATABASE_URL=database_url, REDIS_URL=settings.REDIS_URL, SECRET_KEY="for tests"
    )
    track, start = simulator.catalogue.track(1), now_us() - 100 * 10**6
    old = simulator.command("publish", record=post(card=track.url("tidal")), streamed=False)
    simulator.stall("bluesky")
    first = service.start("firehose")
    simulator.wait_for_calls(1, "jetstream", timeout=60)
    simulator.command("publish", record=repost(old), time_us=start)
    simulator.command("publish", record=post(link=track.url("spotify")), time_us=start + 50 * 10**6)
    wait_until(lambda: share_counts() == [1], interval=0.1)
    assert shares.saved_cursor() == start

    first.kill()
    simulator.release()
    simulator.command("publish", record=post(link=track.url("deezer")), time_us=start + 60 * 10**6)
    second = service.start("firehose")

    wait_until(lambda: shares.saved_cursor() == start + 60 * 10**6, timeout=60, interval=0.1)
    assert share_counts() == [3]
    [beat] = wait_until(
        lambda: [b for b in heartbeats() if b.process.endswith(f":{second.pid}") and b.details["links"] == 3]
    )
    assert (beat.role, beat.details["events"], beat.details["shed_reposts"]) == ("firehose", 3, 0)
    assert beat.details["lag_seconds"] >= 40
    assert (second.stop(), second.output) == (0, "")


@pytest.fixture
def firehose(idle_engine, simulator, settings):
    settings.JETSTREAM_URLS = simulator.environment()["JETSTREAM_URL"].split(",")
    settings.BLUESKY_API_URL = simulator.environment()["BLUESKY_API_URL"]
    return Firehose()


def test_stopping_stores_what_has_been_read(firehose, simulator):
    thread = Thread(target=firehose.run, daemon=True)
    thread.start()
    simulator.wait_for_calls(1, "jetstream")
    simulator.command("publish", record=post("hello"), time_us=(sent := now_us()))
    wait_until(lambda: firehose.details()["events"])

    firehose.stopped.set()
    thread.join()

    assert shares.saved_cursor() == sent


def test_a_part_that_fails_stops_the_process(firehose, monkeypatch):
    monkeypatch.setattr(Hydrator, "step", lambda self: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        firehose.run()
