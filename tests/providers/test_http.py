"""Limits, connections and tokens, which every client gets from the same code."""

import gzip
import socket
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from urllib3.connection import HTTPConnection

from bridgebeats.providers import http
from bridgebeats.providers.applemusic import AppleMusic
from bridgebeats.providers.base import AccessDeniedError, UnavailableError
from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.spotify import Spotify
from bridgebeats.providers.tidal import Tidal
from bridgebeats.providers.youtube import YouTubeData
from bridgebeats.simulator.catalogue import Catalogue

TRACK = Catalogue.tidy().track(0)


def title_from(provider):
    id = TRACK.id(provider.name)
    return provider.fetch("track-id", [id], "US")[id][0].title


def test_calls_share_one_connection(provider_settings, monkeypatch):
    connect, opened = HTTPConnection.connect, []
    monkeypatch.setattr(HTTPConnection, "connect", lambda self: opened.append(connect(self)))
    deezer = Deezer(provider_settings)
    assert [title_from(deezer) for _ in range(5)] == [TRACK.title] * 5
    assert len(opened) == 1


@pytest.mark.parametrize(
    ("fault", "limit"),
    [("stall", "READ_SECONDS"), ("drip", "TOTAL_SECONDS"), ("drip_headers", "TOTAL_SECONDS")],
)
def test_a_slow_reply_is_given_up_and_does_not_reach_the_next_call(
    simulator, provider_settings, fault, limit
):
    deezer = Deezer(provider_settings)
    simulator.inject("deezer", fault)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(UnavailableError, match="in time"):
        patch.setattr(http, limit, 0.4)
        title_from(deezer)
    simulator.clear()
    assert title_from(deezer) == TRACK.title


def test_a_compressed_reply_is_read(replay):
    deezer = replay.serving(Deezer, gzip.compress(b'{"data": []}'), headers={"Content-Encoding": "gzip"})
    assert deezer.fetch("track-search", ["x"], "US") == {"x": []}


def test_a_reply_is_measured_after_decompression(replay, monkeypatch):
    monkeypatch.setattr(http, "MAX_BYTES", 2**20)
    deezer = replay.serving(Deezer, gzip.compress(b" " * 2**21), headers={"Content-Encoding": "gzip"})
    with pytest.raises(UnavailableError, match="more than 1 MB"):
        title_from(deezer)


def test_a_redirect_is_not_followed(replay):
    with pytest.raises(UnavailableError, match="302"):
        title_from(replay.serving(Spotify, b"", 302, {"Location": "/elsewhere"}))
    assert len(replay.requests) == 1


def test_a_value_stays_inside_its_part_of_the_address(replay):
    deezer = replay.serving(Deezer, {"error": {"code": 800}})
    deezer.fetch("track-id", ["../user?x#y"], "US")
    deezer.fetch("track-search", ["R&B #1 \ud800+é\r\n"], "US")
    assert [request.path for request in replay.requests] == [
        "/deezer/track/..%2Fuser%3Fx%23y",
        "/deezer/search/track?q=R%26B%20%231%20%2B%C3%A9%0D%0A&limit=10",
    ]


def test_the_proxy_variables_are_honoured(replay, simulator, monkeypatch):
    replay.serving(Deezer, {"data": []})
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{replay.server_port}")
    Deezer(simulator.environment()).fetch("track-search", ["x"], "US")
    assert replay.requests[0].path.startswith(simulator.url)


def test_a_refused_connection_is_an_outage():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        settings = {"DEEZER_API_URL": f"http://127.0.0.1:{unheard.getsockname()[1]}"}
        with pytest.raises(UnavailableError, match="connection to Deezer failed"):
            title_from(Deezer(settings))


@pytest.mark.parametrize(
    ("client", "variable", "value", "message"),
    [
        (Spotify, "SPOTIFY_CLIENT_SECRET", "hunter2", "SPOTIFY_CLIENT_SECRET"),
        (Tidal, "TIDAL_CLIENT_SECRET", "hunter2", "TIDAL_CLIENT_SECRET"),
        (AppleMusic, "APPLEMUSIC_PRIVATE_KEY", "hunter2", r"\.p8 file"),
        (AppleMusic, "APPLEMUSIC_TEAM_ID", "hunter2", "APPLEMUSIC_TEAM_ID"),
        (YouTubeData, "YOUTUBE_API_KEY", "hunter2", "YOUTUBE_API_KEY"),
        (YouTubeData, "YOUTUBE_API_KEY", "hunter2\nmore", "malformed"),
        (Deezer, "DEEZER_API_URL", "/hunter2", "malformed"),
    ],
)
def test_a_wrong_credential_is_named_but_never_shown(simulator, client, variable, value, message):
    with pytest.raises(AccessDeniedError, match=message) as raised:
        title_from(client({**simulator.environment(), variable: value}))
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("client", [Spotify, Tidal])
def test_many_threads_fetch_one_token_and_renew_it_once(simulator, provider_settings, client):
    provider = client(provider_settings)
    simulator.latency(0.02)
    with ThreadPoolExecutor(8) as threads:
        for issued in (1, 2):
            assert set(threads.map(title_from, [provider] * 8)) == {TRACK.title}
            assert simulator.calls(provider.name, "token") == issued
            simulator.expire_tokens()


def test_a_token_that_is_refused_twice_is_not_tried_a_third_time(simulator, provider_settings):
    simulator.inject("spotify", "unauthorized")
    with pytest.raises(AccessDeniedError):
        title_from(Spotify(provider_settings))
    assert (simulator.calls(), simulator.calls("spotify", "token")) == (2, 2)


def test_an_outage_of_the_token_service_is_not_blamed_on_the_credentials(simulator, provider_settings):
    tidal = Tidal(provider_settings)
    simulator.inject("tidal", "bad_gateway", operation="token", times=1)
    with pytest.raises(UnavailableError):
        title_from(tidal)
    assert title_from(tidal) == TRACK.title


def test_a_token_is_replaced_before_it_expires(monkeypatch):
    issued = iter("ab")
    token = http.Token(lambda: (next(issued), 100))
    for now, expected in [(0, "a"), (80, "a"), (95, "b")]:
        with monkeypatch.context() as patch:
            patch.setattr(http.time, "time", lambda now=now: now)
            assert token.get() == expected
