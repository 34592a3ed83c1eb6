"""The settings that operators give, checked once at start."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, IPvAnyNetwork, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from bridgebeats.hosting.errors import SetupError


def _split(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _country(code: str) -> str:
    if not re.fullmatch("[A-Za-z]{2}", code):
        raise ValueError("should be a two-letter country code, such as US")
    return code.upper()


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
    bridgebeats_country: Annotated[str, AfterValidator(_country)] = "US"
    bridgebeats_public: Annotated[frozenset[Literal["lookup", "radio"]], CommaSeparated] = frozenset()
    bridgebeats_base_url: Annotated[str, _address("https", "http")] = ""
    bridgebeats_allowed_networks: Annotated[tuple[IPvAnyNetwork, ...], CommaSeparated] = ()
    bridgebeats_log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], Capitals] = "WARNING"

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
