"""Credentials and addresses of the music services."""

from pydantic import SecretStr
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from bridgebeats.supervisor.environment import read_environment


class ProviderSettings(BaseSettings):
    """Read from the environment and `.env`. Each field is the variable of the same name in upper case."""

    model_config = SettingsConfigDict(
        extra="ignore", frozen=True, hide_input_in_errors=True, str_strip_whitespace=True
    )

    bridgebeats_providers: str = ""
    """Comma-separated names. Empty means every provider that has its credentials or needs none."""

    spotify_client_id: str = ""
    spotify_client_secret: SecretStr = SecretStr("")
    tidal_client_id: str = ""
    tidal_client_secret: SecretStr = SecretStr("")
    applemusic_team_id: str = ""
    applemusic_key_id: str = ""
    applemusic_private_key: SecretStr = SecretStr("")
    youtube_api_key: SecretStr = SecretStr("")
    musicbrainz_contact: str = ""
    """The operator's web or e-mail address, which MusicBrainz asks every client to send."""

    spotify_api_url: str = "https://api.spotify.com/v1"
    spotify_token_url: str = "https://accounts.spotify.com/api/token"
    applemusic_api_url: str = "https://api.music.apple.com/v1"
    itunes_api_url: str = "https://itunes.apple.com"
    tidal_api_url: str = "https://openapi.tidal.com/v2"
    tidal_token_url: str = "https://auth.tidal.com/v1/oauth2/token"
    deezer_api_url: str = "https://api.deezer.com"
    musicbrainz_api_url: str = "https://musicbrainz.org/ws/2"
    youtube_api_url: str = "https://www.googleapis.com/youtube/v3"
    youtube_oembed_url: str = "https://www.youtube.com/oembed"
    short_link_gateway_url: str = ""
    """If set, the short link `https://HOST/PATH` is asked for at `GATEWAY/HOST/PATH`."""

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        *_: PydanticBaseSettingsSource,
        **sources: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Arguments first, then the same view of the environment and `.env` that Django's settings have."""
        variables = {name.lower(): value for name, value in read_environment().items()}
        return sources["init_settings"], InitSettingsSource(settings_cls, variables)
