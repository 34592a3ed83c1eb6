"""Which of the addresses that MusicBrainz's editors have entered are a service's page for the music."""

import re
from collections.abc import Iterable

from bridgebeats.music.links import read_link
from bridgebeats.music.models import Kind, Link

_WORD = r"[\w-]+"
_AMAZON = r"music\.amazon\.(?:com|[a-z]{2}|co\.[a-z]{2}|com\.[a-z]{2})"
_SERVICES_WE_CANNOT_ASK: dict[Kind, dict[str, str]] = {
    "track": {
        "qobuz": r"(?:open|play)\.qobuz\.com/track/(\d+)",
        "bandcamp": rf"({_WORD}\.bandcamp\.com/track/{_WORD})",
        "soundcloud": rf"soundcloud\.com/({_WORD}/(?!sets\b){_WORD})",
        "amazonmusic": rf"{_AMAZON}/(?:tracks/|albums/\w+\?trackAsin=)(\w+)",
    },
    "album": {
        "qobuz": rf"(?:open|play|www)\.qobuz\.com/(?:{_WORD}/)?album/(?:{_WORD}/)?(\w+)",
        "bandcamp": rf"({_WORD}\.bandcamp\.com/(?:album|track)/{_WORD})",
        "soundcloud": rf"soundcloud\.com/({_WORD}/sets/{_WORD})",
        "amazonmusic": rf"{_AMAZON}/albums/(\w+)",
    },
}
LONGEST_ADDRESS = 250


def service_links(kind: Kind, urls: Iterable[str]) -> tuple[Link, ...]:
    """The first link to each service."""
    links: dict[str, Link] = {}
    for url in urls:
        if len(url) <= LONGEST_ADDRESS and (link := _service_link(kind, url)):
            links.setdefault(link.provider, link)
    return tuple(links.values())


def _service_link(kind: Kind, url: str) -> Link | None:
    for name, pattern in _SERVICES_WE_CANNOT_ASK[kind].items():
        if match := re.fullmatch(rf"https?://{pattern}/?", url, re.ASCII):
            return Link(name, match[1], url)
    link = read_link(url)
    if link.kind != kind or not (link.provider and link.id and link.url) or link.provider == "musicbrainz":
        return None
    # A video on YouTube itself is often another cut of the recording, or someone's upload of it.
    if link.provider == "youtube" and "//music.youtube.com/" not in url:
        return None
    return Link(link.provider, link.id, link.url)
