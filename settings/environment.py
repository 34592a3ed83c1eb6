"""The settings that operators give, checked once at start."""

import re
from collections.abc import Mapping
from ipaddress import IPv4Network, IPv6Network
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, IPvAnyNetwork, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from bridgebeats.supervisor.environment import SetupError

JETSTREAM_URLS = (
    "wss://jetstream.us-east.bsky.network/xrpc/network.bsky.jetstream.subscribeEvents",
    "wss://jetstream.us-west.bsky.network/xrpc/network.bsky.jetstream.subscribeEvents",
    "wss://jetstream2.us-east.bsky.network/subscribe",
    "wss://jetstream2.us-west.bsky.network/subscribe",
)


def _split(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _country(code: str) -> str:
    if not re.fullmatch("[A-Za-z]{2}", code):
        raise ValueError("should be a two-letter country code, such as US")
    return code.upper()


def _not_everyone(network: IPv4Network | IPv6Network) -> IPv4Network | IPv6Network:
    if not network.prefixlen:
        raise ValueError("should name your proxies: trusting every address lets callers forge their own")
    return network


def _origin(origin: str) -> str:
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/]+/?", origin):
        raise ValueError("should be * or origins, such as https://example.com")
    return origin


def _options(text: str) -> str:
    if not re.fullmatch(r"\??\w+=[^&]+(&\w+=[^&]+)*", text):
        raise ValueError("should be options such as ssl_cert_reqs=none, with & between them")
    return text.removeprefix("?")


def _address(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError:
            # The library's message quotes a part of the address, which may be its password.
            raise ValueError("is not a valid address; percent-encode any / # ? [ in its password") from None
        if parts.scheme not in schemes or "://" not in url:
            raise ValueError("should start with " + " or ".join(f"{scheme}://" for scheme in schemes))
        return url

    return AfterValidator(check)


CommaSeparated = BeforeValidator(_split)
Capitals = BeforeValidator(str.upper)
Addresses = BeforeValidator(lambda text: text.replace(",", " ").split() or [text])  # their letter case counts
Proxies = Annotated[IPvAnyNetwork, AfterValidator(_not_everyone)]
Origin = Annotated[str, AfterValidator(_origin)]
DatabaseUrl = Annotated[str, _address("postgres", "postgresql", "sqlite")]


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        alias_generator=str.upper,
        case_sensitive=True,
        extra="ignore",
        frozen=True,
        str_strip_whitespace=True,
        validate_default=False,
    )

    port: int = Field(default=8000, ge=1, le=65535)
    secret_key: str | None = None
    allowed_hosts: Annotated[list[str], CommaSeparated] = []
    database_url: DatabaseUrl | None = None
    database_replica_url: DatabaseUrl | None = None
    database_pool_size: int = Field(default=16, ge=2)
    redis_url: Annotated[str, _address("redis", "rediss", "unix", "fakeredis")] | None = None
    redis_url_options: Annotated[str, AfterValidator(_options)] = ""
    bridgebeats_country: Annotated[str, AfterValidator(_country)] = "US"
    bridgebeats_public: Annotated[frozenset[Literal["lookup", "radio"]], CommaSeparated] = frozenset()
    bridgebeats_base_url: Annotated[str, _address("https", "http")] = ""
    bridgebeats_allowed_networks: Annotated[tuple[IPvAnyNetwork, ...], CommaSeparated] = ()
    bridgebeats_trusted_proxies: Annotated[tuple[Proxies, ...], CommaSeparated] = ()
    bridgebeats_cors_origins: Annotated[list[Origin], CommaSeparated] = []
    bridgebeats_log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], Capitals] = "WARNING"
    bridgebeats_log_format: Annotated[Literal["plain", "json"], BeforeValidator(str.lower)] = "plain"
    jetstream_url: Annotated[tuple[Annotated[str, _address("wss", "ws")], ...], Addresses] = JETSTREAM_URLS
    bluesky_api_url: Annotated[str, _address("https", "http")] = "https://public.api.bsky.app"
    discord_bot_token: str = ""
    discord_api_url: Annotated[str, _address("https", "http")] = "https://discord.com/api/v10"
    discord_allowed_chats: Annotated[frozenset[int], CommaSeparated] = frozenset()
    telegram_bot_token: str = ""
    telegram_api_url: Annotated[str, _address("https", "http")] = "https://api.telegram.org"
    telegram_allowed_chats: Annotated[frozenset[int], CommaSeparated] = frozenset()

    @classmethod
    def checked(cls, variables: Mapping[str, str]) -> Self:
        try:
            return cls.model_validate(variables)
        except ValidationError as error:
            # Values are left out: an address may hold a password.
            problems = (
                f"{problem['loc'][0]} {re.sub('^(Value error,|Input|value) ', '', problem['msg'])}."
                for problem in error.errors()
            )
            raise SetupError("\n".join(dict.fromkeys(problems))) from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Reads only the given variables, which the tunables and the providers read too."""
        return (init_settings,)
