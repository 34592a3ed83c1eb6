import subprocess
import sys

import pytest

from bridgebeats.music.services import LABELS
from bridgebeats.providers.config import ProviderSettings
from bridgebeats.providers.registry import NAMES, enabled_providers, missing_settings
from bridgebeats.supervisor.errors import SetupError


def test_with_no_credentials_the_keyless_providers_are_on_and_itunes_serves_apple_music():
    providers = enabled_providers(ProviderSettings())
    assert list(providers) == ["applemusic", "deezer", "musicbrainz", "youtube"]
    assert providers["applemusic"].slow
    assert missing_settings("applemusic", ProviderSettings()) == []
    assert missing_settings("spotify", ProviderSettings()) == ["SPOTIFY_CLIENT_ID", "SPOTIFY_CLIENT_SECRET"]


def test_with_all_credentials_every_provider_is_on(provider_settings):
    providers = enabled_providers(provider_settings)
    assert tuple(providers) == NAMES == tuple(provider.name for provider in providers.values())
    assert not providers["applemusic"].slow
    assert set(NAMES) <= set(LABELS)
    assert "simulated-secret" not in repr(provider_settings)


def test_a_choice_of_providers_is_read_loosely_and_keeps_our_order():
    settings = ProviderSettings(bridgebeats_providers=" YouTube, deezer,", tidal_client_id="unused")
    assert list(enabled_providers(settings)) == ["deezer", "youtube"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bridgebeats_providers": "deezer,napster"}, "unknown provider: napster"),
        ({"bridgebeats_providers": "tidal"}, "TIDAL_CLIENT_ID and TIDAL_CLIENT_SECRET"),
        ({"spotify_client_id": "id"}, "needs SPOTIFY_CLIENT_SECRET"),
        ({"applemusic_key_id": "id"}, "needs APPLEMUSIC_TEAM_ID and APPLEMUSIC_PRIVATE_KEY"),
    ],
)
def test_wrong_settings_are_named(given, message):
    with pytest.raises(SetupError, match=message):
        enabled_providers(ProviderSettings(**given))


def test_the_env_file_is_read_and_an_empty_variable_unsets_it(tmp_path, monkeypatch):
    file = tmp_path / ".env"
    file.write_text("TIDAL_CLIENT_SECRET=a${b}\nTIDAL_CLIENT_ID=saved\n", encoding="utf-8-sig")
    monkeypatch.setenv("BRIDGEBEATS_ENV_FILE", str(file))
    monkeypatch.setenv("TIDAL_CLIENT_ID", "")
    settings = ProviderSettings()
    assert (settings.tidal_client_id, settings.tidal_client_secret.get_secret_value()) == ("", "a${b}")


def test_planning_imports_no_http_or_signing_library(simulator):
    script = """
import sys
from bridgebeats.providers import config, registry
registry.enabled_providers(config.ProviderSettings())
assert not {"requests", "jwt", "django"} & set(sys.modules)
"""
    environment = {**simulator.environment(), "BRIDGEBEATS_ENV_FILE": "/dev/null"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0
