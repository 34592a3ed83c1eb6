"""The providers that this installation has."""

from collections.abc import Mapping
from functools import cache

from django.conf import settings

from bridgebeats.providers.base import Provider
from bridgebeats.providers.registry import enabled_providers, missing_settings
from bridgebeats.providers.short_links import ShortLinks
from bridgebeats.supervisor.environment import read_environment


@cache
def provider_settings() -> Mapping[str, str]:
    return read_environment()


@cache
def music_services() -> Mapping[str, Provider]:
    """The music services that can be asked, in the order in which they are tried for a name."""
    return enabled_providers(provider_settings())


@cache
def with_queues() -> Mapping[str, Provider]:
    """Those, and the follower of short links. Each has a queue of the same name."""
    follower = ShortLinks(provider_settings(), settings.ALLOWED_NETWORKS)
    return {**music_services(), follower.name: follower}


def for_feeds() -> Mapping[str, Provider]:
    """The music services that the firehose and radio may call."""
    return {name: provider for name, provider in music_services().items() if provider.serves_feeds}


def catalogues() -> tuple[str, ...]:
    """The services that have a search of their own. A bridge's word about them is never passed on."""
    return tuple(name for name, provider in music_services().items() if not provider.source_only)


def searchable() -> tuple[str, ...]:
    """Those, and the ones that a bridge leads to. Music is looked for on all unless the caller names some."""
    enabled = music_services()
    return tuple(name for name, one in enabled.items() if not one.source_only or enabled.keys() & one.bridges)


def how_to_enable(name: str) -> str:
    if missing := missing_settings(name, provider_settings()):
        return f"set {' and '.join(missing)}"
    return f"add {name} to BRIDGEBEATS_PROVIDERS"
