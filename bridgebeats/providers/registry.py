"""Which providers there are, and which of them the settings turn on."""

from collections.abc import Callable

from bridgebeats.music.services import LABELS
from bridgebeats.providers.applemusic import AppleMusic
from bridgebeats.providers.base import Provider
from bridgebeats.providers.config import ProviderSettings
from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.itunes import ITunes
from bridgebeats.providers.musicbrainz import MusicBrainz
from bridgebeats.providers.spotify import Spotify
from bridgebeats.providers.tidal import Tidal
from bridgebeats.providers.youtube import YouTubeData, YouTubeOEmbed
from bridgebeats.supervisor.errors import SetupError

Build = Callable[[ProviderSettings], Provider]

NAMES = ("applemusic", "deezer", "tidal", "spotify", "musicbrainz", "youtube")
"""In the order in which they are preferred for identifying text."""

_WITH_CREDENTIALS: dict[str, tuple[Build, tuple[str, ...]]] = {
    "applemusic": (AppleMusic, ("APPLEMUSIC_TEAM_ID", "APPLEMUSIC_KEY_ID", "APPLEMUSIC_PRIVATE_KEY")),
    "tidal": (Tidal, ("TIDAL_CLIENT_ID", "TIDAL_CLIENT_SECRET")),
    "spotify": (Spotify, ("SPOTIFY_CLIENT_ID", "SPOTIFY_CLIENT_SECRET")),
    "youtube": (YouTubeData, ("YOUTUBE_API_KEY",)),
}
_KEYLESS: dict[str, Build] = {
    "applemusic": ITunes,
    "deezer": Deezer,
    "musicbrainz": MusicBrainz,
    "youtube": YouTubeOEmbed,
}


def missing_settings(name: str, settings: ProviderSettings) -> list[str]:
    """The variables that must still be set before a provider can be asked."""
    variables = _WITH_CREDENTIALS[name][1] if name in _WITH_CREDENTIALS else ()
    unset = [variable for variable in variables if not getattr(settings, variable.lower())]
    return [] if name in _KEYLESS and len(unset) == len(variables) else unset


def enabled_providers(settings: ProviderSettings) -> dict[str, Provider]:
    """The providers to ask, in the order of `NAMES`. Raises `SetupError`."""
    chosen = settings.bridgebeats_providers.lower().replace(",", " ").split()
    if unknown := [name for name in chosen if name not in NAMES]:
        raise SetupError(
            f"BRIDGEBEATS_PROVIDERS names an unknown provider: {', '.join(unknown)}. "
            f"Choose from {', '.join(NAMES)}."
        )
    providers: dict[str, Provider] = {}
    for name in NAMES:
        has_credentials = _has_credentials(name, settings)
        if not (name in chosen if chosen else has_credentials or name in _KEYLESS):
            continue
        if missing := missing_settings(name, settings):
            raise SetupError(f"{LABELS[name]} needs {' and '.join(missing)} to be set.")
        build = _WITH_CREDENTIALS[name][0] if has_credentials else _KEYLESS[name]
        providers[name] = build(settings)
    return providers


def _has_credentials(name: str, settings: ProviderSettings) -> bool:
    """Whether the operator has set any of a provider's credentials."""
    return name in _WITH_CREDENTIALS and any(
        getattr(settings, it.lower()) for it in _WITH_CREDENTIALS[name][1]
    )
