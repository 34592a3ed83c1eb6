"""What the Apple Music and iTunes APIs share: one catalogue, with the same ids, names and links."""

from collections.abc import Sequence
from dataclasses import replace

from bridgebeats.music.links import link_to
from bridgebeats.music.models import Kind, Link, Query
from bridgebeats.providers.base import Step
from bridgebeats.providers.standard import StandardProvider
from bridgebeats.providers.wire import web_address

ARTWORK_PIXELS = "600"


class AppleProvider(StandardProvider):
    name = "applemusic"
    label = "Apple Music"

    def read(self, link: Query) -> Sequence[Step]:
        """An id can be unknown outside the storefront that the link came from."""
        steps = super().read(link)
        return [*steps, *(replace(step, country=link.storefront) for step in steps if link.storefront)]


def split_album_name(name: str) -> tuple[str, str | None]:
    """An album's title, and the type that Apple appends to it."""
    title, _, suffix = name.rpartition(" - ")
    return (title, suffix.lower()) if title and suffix in ("Single", "EP") else (name, None)


def apple_link(kind: Kind, id: str, url: str | None) -> Link:
    """Apple's own address, which names the storefront, without its tracking parameter."""
    if url := web_address(url):
        return Link("applemusic", id, url.removesuffix("uo=4").rstrip("?&"))
    return link_to("applemusic", kind, id)
