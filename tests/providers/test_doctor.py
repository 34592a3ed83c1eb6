import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from bridgebeats.management.recording import Recorder
from bridgebeats.providers import checkup
from bridgebeats.providers.base import UnavailableError
from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.musicbrainz import MusicBrainz
from bridgebeats.providers.registry import NAMES, enabled_providers
from bridgebeats.providers.spotify import Spotify
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime.models import ProviderPause
from tests.fixtures.service import Service
from tests.providers.clients import ROWS
from tests.providers.test_contract import check_recording


@pytest.fixture
def service(simulator):
    paces = {f"{name.upper()}_REQUESTS_PER_SECOND": "1000" for name in NAMES}
    with Service(simulator.environment() | paces) as service:
        yield service


def doctor(service, **variables):
    result = service.run("doctor", "--json", **variables)
    assert "Traceback" not in result.stderr
    findings = map(json.loads, result.stdout.splitlines())
    return result.returncode, {it["check"]: it["message"] for it in findings if it["level"] == "problem"}


def levels(provider):
    return [finding.level for finding in checkup.check_provider(provider, 1000)]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.client.__name__)
def test_every_operation_is_called_once_with_a_sample_that_is_accepted(simulator, provider_settings, row):
    assert "problem" not in levels(row.client(provider_settings))
    assert simulator.calls() == len(row.client.batch_sizes)


def test_a_sample_that_is_found_is_ok(replay):
    deezer = replay.serving(Deezer, {"id": 1, "title": "Song", "artist": {"name": "Artist"}})
    result = next(checkup.check_provider(deezer, 1000))
    assert (result.check, result.level, result.message) == ("deezer track-id", "ok", "found 'Song'")


def test_a_missing_contact_is_a_note(keyless_settings):
    result = next(checkup.check_provider(MusicBrainz(keyless_settings), 1000))
    assert (result.check, result.level) == ("musicbrainz", "note")
    assert "MUSICBRAINZ_CONTACT" in result.message


def test_the_calls_keep_to_the_pace(simulator, provider_settings):
    simulator.limit("deezer", 1, seconds=0.04)
    list(checkup.check_provider(Deezer(provider_settings), 20))
    assert (simulator.calls(), simulator.violations()) == (6, 0)


def test_refused_batches_are_no_problem_if_single_calls_work(simulator, provider_settings):
    simulator.inject("spotify", "batch_forbidden")
    assert "problem" not in levels(Spotify(provider_settings))
    assert simulator.calls("spotify", "track-id") == 2


@pytest.mark.parametrize(("fault", "calls"), [("forbidden", 2), ("quota", 1), ("no_premium", 1)])
def test_a_refusal_or_a_throttle_ends_a_providers_check(simulator, provider_settings, fault, calls):
    simulator.inject("spotify", fault)
    assert levels(Spotify(provider_settings))[-1] == "problem"
    assert simulator.calls() == calls


def test_a_sound_installation_passes(service, simulator, provider_settings):
    assert doctor(service) == (0, {})
    assert simulator.calls() == sum(
        len(it.batch_sizes) for it in enabled_providers(provider_settings).values()
    )


def test_each_fault_is_named_with_its_remedy_and_hides_no_other(service, spare_redis):
    with spare_redis.client() as client:
        client.config_set("maxmemory-policy", "allkeys-lru")
    (service.root / "damaged").write_text("not a database " * 100)
    status, problems = doctor(
        service,
        DATABASE_URL=f"sqlite:///{service.root / 'damaged'}",
        REDIS_URL=spare_redis.url,
        TIDAL_CLIENT_SECRET="wrong",
    )
    assert (status, list(problems)) == (1, ["database", "redis", "tidal track-id"])
    assert "DATABASE_URL" in problems["database"]
    assert "noeviction" in problems["redis"]
    assert "TIDAL_CLIENT_SECRET" in problems["tidal track-id"]


def test_an_absent_redis_and_half_set_credentials_are_problems(service):
    status, problems = doctor(service, REDIS_URL=f"unix://{service.root}/none.sock", SPOTIFY_CLIENT_ID="")
    assert status == 1
    assert "REDIS_URL" in problems["redis"]
    assert "SPOTIFY_CLIENT_ID" in problems["providers"]


def test_a_provider_that_asked_us_to_wait_is_not_called(service, simulator, database_url):
    until = timezone.now() + timedelta(hours=1)
    ProviderPause.objects.create(provider="spotify", operation="", until=until, cause=Cause.RATE_LIMIT)
    status, problems = doctor(service, DATABASE_URL=database_url)
    assert (status, list(problems), simulator.calls("spotify")) == (1, ["spotify"], 0)


def test_what_is_recorded_passes_the_contract_and_holds_no_secret(service, simulator, replay):
    folder = service.root / "replies"
    assert service.run("doctor", "--record", str(folder)).returncode == 0
    assert check_recording(replay, folder) == simulator.calls()
    saved = "".join(file.read_text() for file in folder.rglob("*.json*"))
    assert not re.search("simulated-(secret|client|youtube-key)|-token-", saved)

    again = service.run("doctor", "--record", str(folder))
    assert (again.returncode, "not empty" in again.stderr) == (2, True)


def record_one_reply(replay, folder, body, status=200):
    Recorder(folder).save(next(checkup.check_provider(replay.serving(Deezer, body, status), 1000)).call)
    return (folder / "deezer/track-id.json").read_text()


def test_a_recorded_track_keeps_its_fields_but_no_token_or_signature(replay, tmp_path):
    track = {"id": 2947516331, "title": 'A "key=\\" song', "artist": {"name": "Artist"}}
    secrets = {"track_token": "AAAA", "preview": "https://cdn.example/a.mp3?hdnea=exp=1~hmac=AAAA"}
    saved = record_one_reply(replay, tmp_path, track | secrets)
    assert "AAAA" not in saved
    assert json.loads(saved)["artist"] == track["artist"]
    assert check_recording(replay, tmp_path) == 1


def test_an_error_page_is_recorded_without_the_credentials_that_it_quotes(replay, tmp_path, settings):
    settings.ENVIRONMENT = {"YOUTUBE_API_KEY": "hunter22"}
    saved = record_one_reply(replay, tmp_path, b"<p>Bad hunter22, Authorization: Bearer abc </p>", 502)
    assert saved == "<p>Bad [hidden], Authorization: Bearer [hidden] </p>"
    with pytest.raises(UnavailableError, match="502"):
        check_recording(replay, tmp_path)
