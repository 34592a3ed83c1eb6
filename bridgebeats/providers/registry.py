"""Which providers there are, and which of them the settings turn on."""

from collections.abc import Mapping

from pydantic import TypeAdapter, ValidationError

from bridgebeats.music.services import LABELS
from bridgebeats.providers.applemusic import AppleMusic
from bridgebeats.providers.base import Provider
from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.itunes import ITunes
from bridgebeats.providers.listenbrainz import ListenBrainz
from bridgebeats.providers.musicbrainz import MusicBrainz
from bridgebeats.providers.previews import SoundCloudOEmbed, SpotifyPreviews, TidalPreviews
from bridgebeats.providers.spotify import Spotify
from bridgebeats.providers.tidal import Tidal
from bridgebeats.providers.youtube import YouTubeData, YouTubeOEmbed
from bridgebeats.supervisor.environment import SetupError

CLIENTS: tuple[type[Provider], ...] = (
    AppleMusic,
    ITunes,
    Deezer,
    Tidal,
    TidalPreviews,
    Spotify,
    SpotifyPreviews,
    MusicBrainz,
    YouTubeData,
    YouTubeOEmbed,
    SoundCloudOEmbed,
    ListenBrainz,
)
"""Where two serve one service, the one that needs credentials comes first."""

NAMES = tuple(dict.fromkeys(client.name for client in CLIENTS))
"""In the order in which they are preferred for identifying text."""


def missing_settings(name: str, environment: Mapping[str, str]) -> list[str]:
    """The variables that must still be set before a provider can be asked."""
    client = _client_for(name, environment) or next(client for client in CLIENTS if client.name == name)
    return _unset(client, environment) if _is_on(client, environment) else [f"{client.switch}=true"]


def enabled_providers(environment: Mapping[str, str]) -> dict[str, Provider]:
    """The providers to ask, in the order of `NAMES`. Raises `SetupError`."""
    chosen = environment.get("BRIDGEBEATS_PROVIDERS", "").lower().replace(",", " ").split()
    if unknown := [name for name in chosen if name not in NAMES]:
        raise SetupError(
            f"BRIDGEBEATS_PROVIDERS names an unknown provider: {', '.join(unknown)}. "
            f"Choose from {', '.join(NAMES)}."
        )
    providers: dict[str, Provider] = {}
    for name in NAMES:
        client = _client_for(name, environment)
        if not (name in chosen if chosen else client):
            continue
        if (missing := missing_settings(name, environment)) or client is None:
            raise SetupError(f"{LABELS[name]} needs {' and '.join(missing)} to be set.")
        providers[name] = client(environment)
    return providers


def keyless_provider(name: str, environment: Mapping[str, str]) -> Provider | None:
    """What would serve a service if it had no credentials."""
    clients = (it for it in CLIENTS if it.name == name and not it.credentials and _is_on(it, environment))
    return next((client(environment) for client in clients), None)


def needed_for_playlists(name: str, environment: Mapping[str, str]) -> str:
    client = next(client for client in CLIENTS if client.name == name and client.reads_playlists)
    unset = _unset(client, environment)
    return f"set {' and '.join(unset)}" if unset else f"add {name} to BRIDGEBEATS_PROVIDERS"


def _client_for(name: str, environment: Mapping[str, str]) -> type[Provider] | None:
    """A service's first client for which the operator has set any credential, or which needs none."""
    for client in CLIENTS:
        is_begun = len(_unset(client, environment)) < len(client.credentials)
        if client.name == name and (is_begun or not client.credentials) and _is_on(client, environment):
            return client
    return None


def _is_on(client: type[Provider], environment: Mapping[str, str]) -> bool:
    value = environment.get(client.switch, "").strip()
    try:
        return not value or TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise SetupError(f"{client.switch} must be true or false.") from None


def _unset(client: type[Provider], environment: Mapping[str, str]) -> list[str]:
    return [variable for variable in client.credentials if not environment.get(variable, "").strip()]
