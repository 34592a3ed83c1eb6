"""The simulator is as strict as the services, and does what it is told."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from bridgebeats.providers.applemusic import AppleMusic
from bridgebeats.providers.base import RejectedError, ThrottledError, UnavailableError
from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.itunes import ITunes
from bridgebeats.providers.musicbrainz import MusicBrainz
from bridgebeats.providers.spotify import Spotify
from bridgebeats.providers.tidal import Tidal
from bridgebeats.providers.youtube import YouTubeData
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.runner import simulator_process
from bridgebeats.supervisor.environment import read_environment

TRACK = Catalogue.tidy().track(0)


def fetch(provider, track=TRACK):
    id = track.id(provider.name)
    return provider.fetch("track-id", [id], "US")[id][0]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/spotify/v1/tracks/x", 401),
        ("/applemusic/v1/catalog/us/songs?ids=1", 401),
        ("/tidal/v2/tracks?filter[id]=1", 401),
        ("/youtube/v3/videos?id=x", 400),
        ("/musicbrainz/ws/2/isrc/QZAAA2600001?fmt=json", 403),
    ],
)
def test_a_caller_that_does_not_identify_itself_is_refused(simulator, path, status):
    assert requests.get(simulator.url + path).status_code == status


@pytest.mark.parametrize(
    ("client", "operation", "count", "error"),
    [
        (Spotify, "track-id", 51, RejectedError),
        (Spotify, "album-id", 21, RejectedError),
        (AppleMusic, "isrc", 26, RejectedError),
        (Tidal, "isrc", 21, RejectedError),
        (YouTubeData, "track-id", 51, RejectedError),
        (ITunes, "track-id", 201, UnavailableError),
    ],
)
def test_one_value_too_many_fails_a_batch(provider_settings, client, operation, count, error):
    with pytest.raises(error):
        client(provider_settings).fetch(operation, [f"{number:022}" for number in range(count)], "US")


@pytest.mark.parametrize("client", [Spotify, AppleMusic, Tidal, Deezer, MusicBrainz])
def test_a_call_beyond_the_rate_limit_is_throttled_and_counted(simulator, provider_settings, client):
    provider = client(provider_settings)
    simulator.limit(provider.name, 2, seconds=600)
    assert fetch(provider) == fetch(provider)
    with pytest.raises(ThrottledError):
        fetch(provider)
    assert (simulator.violations(provider.name), simulator.calls(provider.name)) == (1, 3)


def test_a_fault_hits_only_its_value_and_only_so_many_times(simulator, provider_settings):
    deezer = Deezer(provider_settings)
    simulator.inject("deezer", "busy", value=TRACK.id("deezer"), times=1)
    assert fetch(deezer, Catalogue.tidy().track(1))
    with pytest.raises(UnavailableError):
        fetch(deezer)
    assert fetch(deezer).title == TRACK.title


def test_a_misspelt_fault_is_refused_with_the_known_ones(simulator):
    with pytest.raises(ValueError, match="no_premium"):
        simulator.inject("spotify", "no_premum")


def test_a_stalled_call_is_answered_once_released(simulator, provider_settings):
    simulator.stall("deezer", times=1)
    with ThreadPoolExecutor() as threads:
        call = threads.submit(fetch, Deezer(provider_settings))
        simulator.wait_for_stalled()
        simulator.release("tidal")
        assert fetch(Deezer(provider_settings))
        assert not call.done()
        simulator.release("deezer")
        assert call.result().title == TRACK.title


def test_calls_are_counted_and_logged_until_a_reset(simulator, provider_settings):
    Tidal(provider_settings).fetch("track-id", ["1", "2"], "DE")
    [call] = simulator.log()
    assert (call.provider, call.operation, call.values, call.country) == (
        "tidal",
        "track-id",
        ["1", "2"],
        "DE",
    )
    assert (simulator.calls("tidal"), simulator.values("tidal"), simulator.calls("deezer")) == (1, 2, 0)
    simulator.use(Catalogue.tidy(size=5))
    simulator.reset()
    assert (simulator.calls(), simulator.catalogue) == (0, Catalogue.tidy())


@pytest.mark.parametrize("client", [Spotify, AppleMusic, Tidal, Deezer, ITunes])
def test_the_artwork_that_it_names_is_served(provider_settings, client):
    assert requests.get(fetch(client(provider_settings)).artwork_url).text.startswith("<svg")


def test_it_runs_as_a_process_without_django():
    with simulator_process("--tidy", "--size", "50", "--seed", "7") as simulator:
        track = simulator.catalogue.track(49)
        assert fetch(AppleMusic(simulator.environment()), track).title == track.title
        assert track.title != Catalogue.tidy().track(49).title


def test_as_a_process_it_is_untidy_unless_told_otherwise():
    with simulator_process("--on-single", "1") as simulator:
        assert simulator.catalogue == Catalogue(on_single=1.0)


def test_simulate_says_so_when_its_port_is_taken(simulator):
    command = [sys.executable, "manage.py", "simulate", "--port", simulator.url.rpartition(":")[2]]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "cannot listen" in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )


def test_the_environment_that_it_prints_is_a_working_env_file(simulator, tmp_path, monkeypatch):
    port = simulator.url.rpartition(":")[2]
    command = [sys.executable, "-m", "bridgebeats.simulator", "--port", port, "--environment"]
    (tmp_path / ".env").write_bytes(subprocess.check_output(command))
    monkeypatch.setenv("BRIDGEBEATS_ENV_FILE", str(tmp_path / ".env"))
    for name in simulator.environment():
        monkeypatch.delenv(name, raising=False)
    assert fetch(AppleMusic(read_environment())).title == TRACK.title
