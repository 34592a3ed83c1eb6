import json
from datetime import timedelta

import pytest
from django.utils import timezone

from bridgebeats.providers import checkup
from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.registry import NAMES, enabled_providers
from bridgebeats.providers.spotify import Spotify
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime.models import ProviderPause
from tests.fixtures.service import Service
from tests.providers.clients import ROWS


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
    assert next(checkup.check_provider(deezer, 1000)) == checkup.CheckResult(
        "deezer track-id", "ok", "found 'Song'"
    )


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
