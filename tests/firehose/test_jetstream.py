from contextlib import ExitStack
from threading import Event, Thread
from urllib.parse import parse_qs, urlsplit

import pytest

from bridgebeats.firehose import buffer as limits
from bridgebeats.firehose import jetstream
from bridgebeats.firehose.buffer import PostBuffer
from bridgebeats.firehose.jetstream import Reader, subscription
from bridgebeats.simulator.bluesky_records import POST, REPOST, post
from bridgebeats.supervisor.environment import SetupError
from settings.environment import Environment
from tests.firehose.helpers import frame, links_in, now_us, spotify
from tests.fixtures.waiting import wait_until

REWIND_US = jetstream.REWIND * 10**6


@pytest.fixture
def urls(simulator):
    v2, v1 = simulator.environment()["JETSTREAM_URL"].split(",")
    return {1: v1, 2: v2}


@pytest.fixture
def read(idle_engine, monkeypatch):
    """Starts a reader a minute ago, and gives its buffer."""
    monkeypatch.setattr(jetstream, "FIRST_RETRY", 0.01)

    def read(*urls):
        buffer, stopped = PostBuffer(now_us() - 60 * 10**6), Event()
        reader = Reader(urls, buffer, stopped)
        thread = Thread(target=reader.run, daemon=True)
        thread.start()
        for step in (thread.join, reader.interrupt, stopped.set):
            cleanup.callback(step)
        return buffer

    with ExitStack() as cleanup:
        yield read


def share(simulator, number, **options):
    simulator.command("publish", record=post(link=spotify(number)), **options)


def subscriptions(simulator):
    return [call.operation.removeprefix("subscribe-") for call in simulator.log("jetstream")]


def test_a_subscription_has_its_formats_parameters_and_a_rewound_cursor():
    defaults = Environment.checked({}).jetstream_url
    v2, v1 = (parse_qs(urlsplit(subscription(url, 2 * 10**15)).query) for url in defaults[1:3])

    assert (v2["collections"], v2["kinds"], v1["wantedCollections"]) == (
        [POST, REPOST],
        ["commit"],
        [POST, REPOST],
    )
    assert v1["cursor"] == v2["cursor"] == [str(2 * 10**15 - REWIND_US)]
    assert "wantedCollections" not in v2
    assert "cursor" not in subscription(defaults[0], None)


def test_the_hosts_are_listed_with_commas_and_checked():
    listed = Environment.checked({"JETSTREAM_URL": "wss://a.example/xrpc/subscribeEvents, ws://b.example/s"})
    assert listed.jetstream_url == ("wss://a.example/xrpc/subscribeEvents", "ws://b.example/s")

    for wrong in ("https://a.example/subscribe", ","):
        with pytest.raises(SetupError, match="JETSTREAM_URL should start with wss://"):
            Environment.checked({"JETSTREAM_URL": wrong})


@pytest.mark.parametrize("version", [1, 2])
def test_a_dropped_connection_is_resumed_on_the_same_host_with_nothing_lost(simulator, read, urls, version):
    first = now_us()
    share(simulator, 1, time_us=first)
    buffer = read(urls[version], urls[3 - version])
    wait_until(lambda: links_in(buffer))

    simulator.command("hang_up")
    share(simulator, 2)

    wait_until(lambda: spotify(2) in links_in(buffer))
    assert subscriptions(simulator) == [f"v{version}"] * 2
    assert simulator.log("jetstream")[1].values == [str(first - REWIND_US)]


@pytest.mark.parametrize("fault", ["unavailable", "throttle", "html", "too_slow"])
def test_the_next_host_takes_over_from_one_that_fails(simulator, read, urls, fault):
    simulator.inject("jetstream", fault, operation="subscribe-v2")
    share(simulator, 1)

    buffer = read(urls[2], urls[1])

    assert wait_until(lambda: links_in(buffer)) == [spotify(1)]
    assert subscriptions(simulator) == ["v2", "v1"]


@pytest.mark.parametrize("pinging", [True, False])
def test_a_silent_host_is_left_even_if_it_pings(idle_engine, simulator, read, urls, pinging):
    idle_engine.tune(firehose_silence_seconds=0.2)
    if pinging:
        simulator.inject("jetstream", "silent", operation="subscribe-v2")

    read(urls[2], urls[1])

    simulator.wait_for_calls(1, "jetstream", "subscribe-v1")
    assert subscriptions(simulator)[:2] == ["v2", "v1"]


def test_bad_and_oversized_events_are_skipped_on_the_same_connection(simulator, read, urls, caplog):
    caplog.set_level("DEBUG", "bridgebeats")
    half_a_character = frame(1, post("private words")).decode().replace("words", "words\\ud83d")
    bad = ["not json", "\xff\xfe", "[" * 50_000, half_a_character]
    simulator.command("frames", frames=bad)
    simulator.command("frames", frames=[" " * (jetstream.LARGEST_EVENT + 1)])
    share(simulator, 1)

    buffer = read(urls[1])

    assert wait_until(lambda: links_in(buffer)) == [spotify(1)]
    assert (buffer.counts["bad_events"], subscriptions(simulator)) == (5, ["v1"])
    assert "private" not in caplog.text


def test_reading_waits_while_too_much_is_unstored(simulator, read, urls, monkeypatch):
    monkeypatch.setattr(limits, "MOST_UNSTORED", 2)
    for number in range(4):
        share(simulator, number)
    buffer = read(urls[2])

    for expected in ([spotify(0), spotify(1)], [spotify(2), spotify(3)]):
        wait_until(lambda: buffer.is_full)
        assert links_in(buffer) == expected
        buffer.stored(2)
