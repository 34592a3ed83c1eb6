import os
import subprocess
import sys
from pathlib import Path

import pytest

from bridgebeats.music.services import LABELS
from bridgebeats.providers.registry import CLIENTS, NAMES, enabled_providers, missing_settings
from bridgebeats.providers.short_links import ShortLinks
from bridgebeats.providers.tidal import Tidal
from bridgebeats.supervisor.environment import SetupError, read_environment
from tests.fixtures.environment import provider_classes, provider_variables
from tests.providers.clients import LISTENBRAINZ, ROWS

NO_PREVIEWS = {"BRIDGEBEATS_LINK_PREVIEWS": "false"}


def test_with_no_credentials_the_keyless_providers_are_on_and_itunes_serves_apple_music(keyless_settings):
    providers = enabled_providers(keyless_settings)
    assert tuple(providers) == NAMES
    assert [name for name, one in providers.items() if not one.source_only] == [
        "applemusic",
        "deezer",
        "musicbrainz",
    ]
    assert providers["applemusic"].slow
    assert missing_settings("applemusic", {}) == []


def test_with_previews_off_no_services_pages_are_read():
    assert list(enabled_providers(NO_PREVIEWS)) == [
        "applemusic",
        "deezer",
        "musicbrainz",
        "youtube",
        "listenbrainz",
    ]
    assert missing_settings("spotify", NO_PREVIEWS) == ["SPOTIFY_CLIENT_ID", "SPOTIFY_CLIENT_SECRET"]
    assert missing_settings("soundcloud", NO_PREVIEWS) == ["BRIDGEBEATS_LINK_PREVIEWS=true"]


def test_with_all_credentials_every_provider_is_on(provider_settings):
    providers = enabled_providers(provider_settings)
    assert tuple(providers) == NAMES == tuple(provider.name for provider in providers.values())
    assert not providers["applemusic"].slow
    assert set(NAMES) <= set(LABELS)


def test_a_choice_of_providers_is_read_loosely_and_keeps_our_order():
    settings = {**os.environ, "BRIDGEBEATS_PROVIDERS": " YouTube, deezer,", "TIDAL_CLIENT_ID": "unused"}
    assert list(enabled_providers(settings)) == ["deezer", "youtube"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"BRIDGEBEATS_PROVIDERS": "deezer,napster"}, "unknown provider: napster"),
        ({"BRIDGEBEATS_LINK_PREVIEWS": "perhaps"}, "must be true or false"),
        ({"BRIDGEBEATS_PROVIDERS": "tidal", **NO_PREVIEWS}, "TIDAL_CLIENT_ID and TIDAL_CLIENT_SECRET"),
        ({"SPOTIFY_CLIENT_ID": "id"}, "needs SPOTIFY_CLIENT_SECRET"),
        ({"APPLEMUSIC_KEY_ID": "id"}, "needs APPLEMUSIC_TEAM_ID and APPLEMUSIC_PRIVATE_KEY"),
    ],
)
def test_wrong_settings_are_named(given, message):
    with pytest.raises(SetupError, match=message):
        enabled_providers({**os.environ, **given})


def test_the_env_file_is_read_and_an_empty_variable_unsets_it(tmp_path, monkeypatch):
    file = tmp_path / ".env"
    file.write_text("TIDAL_CLIENT_SECRET=a${b}\nTIDAL_CLIENT_ID=saved\n", encoding="utf-8-sig")
    monkeypatch.setenv("BRIDGEBEATS_ENV_FILE", str(file))
    monkeypatch.setenv("TIDAL_CLIENT_ID", "")
    settings = Tidal(read_environment()).settings
    assert (settings["TIDAL_CLIENT_ID"], settings["TIDAL_CLIENT_SECRET"]) == ("", "a${b}")


def test_planning_imports_no_http_or_signing_library(simulator):
    script = """
import os, sys
from bridgebeats.providers import registry
registry.enabled_providers(os.environ)
assert not {"requests", "jwt", "django"} & set(sys.modules)
"""
    environment = {**simulator.environment(), "BRIDGEBEATS_ENV_FILE": "/dev/null"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0


def test_every_provider_that_is_written_is_registered_and_held_to_the_contract():
    assert provider_classes() - {ShortLinks} == set(CLIENTS) == {row.client for row in (*ROWS, LISTENBRAINZ)}


def test_the_simulator_stands_in_for_every_address_and_credential(simulator):
    needed = {name for name in provider_variables() if name.endswith("_URL")}
    needed.update(*(client.credentials for client in CLIENTS))
    assert needed - set(simulator.environment()) == set()


def test_every_variable_is_documented():
    manual = (Path(__file__).parents[2] / "docs/providers.md").read_text()
    assert {name for name in provider_variables() if f"`{name}`" not in manual} == set()
