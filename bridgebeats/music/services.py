"""The one table of the services that music is found on: their names, addresses and column headings."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from bridgebeats.music.models import Kind, Music


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    label: str
    site: str = ""
    """What the website is called, if that is not the label."""
    domains: tuple[str, ...] = ()
    """One that ends in a dot is the start of a host whose ending differs by country."""
    short_link_hosts: tuple[str, ...] = ()
    addresses: Mapping[Kind, str] = field(default_factory=dict)
    """The canonical address, where an id is enough to write it."""
    patterns: Mapping[Kind, str] = field(default_factory=dict)
    """An address without its scheme, with the id as its one group. For services with no reader in `links`."""
    columns: str = ""
    """A pattern for the service's name in the heading of a column of links or ids."""
    search: str = ""
    """The address of its search page. Only the main services have one."""


LONGEST_SEARCH = 150

_WORD = r"[\w-]+"
_AMAZON = r"music\.amazon\.(?:com|[a-z]{2}|co\.[a-z]{2}|com\.[a-z]{2})"
_MUSICBRAINZ = r"(?:www\.|beta\.)?musicbrainz\.org"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_SOUNDCLOUD = r"(?:www\.|m\.)?soundcloud\.com/(?!(?:discover|search|you|charts|tags|stations|pages)/)"
_SOUNDCLOUD_TABS = "sets|albums|tracks|popular-tracks|reposts|likes|comments|followers|following"

_TABLE = (
    Service(
        "applemusic",
        "Apple Music",
        domains=("apple.com",),
        short_link_hosts=("apple.co",),
        addresses={
            "track": "https://music.apple.com/{storefront}/song/{id}",
            "album": "https://music.apple.com/{storefront}/album/{id}",
        },
        columns="apple|applemusic|itunes",
        search="https://music.apple.com/{storefront}/search?term={words}",
    ),
    Service(
        "deezer",
        "Deezer",
        domains=("deezer.com",),
        short_link_hosts=("link.deezer.com", "deezer.page.link", "dzr.page.link"),
        addresses={
            "track": "https://www.deezer.com/track/{id}",
            "album": "https://www.deezer.com/album/{id}",
        },
        columns="deezer",
        search="https://www.deezer.com/search/{words}",
    ),
    Service(
        "tidal",
        "Tidal",
        domains=("tidal.com", "tidalhifi.com"),
        short_link_hosts=("tidal.link",),
        addresses={"track": "https://tidal.com/track/{id}", "album": "https://tidal.com/album/{id}"},
        columns="tidal",
        search="https://tidal.com/search?q={words}",
    ),
    Service(
        "spotify",
        "Spotify",
        domains=("spotify.com", "tospotify.com"),
        short_link_hosts=("spotify.link", "spotify.app.link", "spotify-alternate.app.link", "spoti.fi"),
        addresses={
            "track": "https://open.spotify.com/track/{id}",
            "album": "https://open.spotify.com/album/{id}",
        },
        columns="spotify",
        search="https://open.spotify.com/search/{words}",
    ),
    Service(
        "musicbrainz",
        "MusicBrainz",
        domains=("musicbrainz.org",),
        addresses={
            "track": "https://musicbrainz.org/recording/{id}",
            "album": "https://musicbrainz.org/release/{id}",
        },
        patterns={
            "track": rf"{_MUSICBRAINZ}/recording/({_UUID})",
            "album": rf"{_MUSICBRAINZ}/release/({_UUID})",
        },
    ),
    Service(
        "youtube",
        "YouTube Music",
        site="YouTube",
        domains=("youtube.com", "youtube-nocookie.com", "youtu.be"),
        addresses={
            "track": "https://music.youtube.com/watch?v={id}",
            "album": "https://music.youtube.com/playlist?list={id}",
        },
        columns="youtube|youtubemusic",
        search="https://music.youtube.com/search?q={words}",
    ),
    Service(
        "qobuz",
        "Qobuz",
        domains=("qobuz.com",),
        patterns={
            "track": r"(?:open|play)\.qobuz\.com/track/(\d+)",
            "album": rf"(?:open|play|www)\.qobuz\.com/(?:{_WORD}/)?album/(?:{_WORD}/)?(\w+)",
        },
    ),
    Service(
        "bandcamp",
        "Bandcamp",
        domains=("bandcamp.com",),
        addresses={"track": "https://{id}", "album": "https://{id}"},
        patterns={
            "track": rf"({_WORD}\.bandcamp\.com/track/{_WORD})",
            "album": rf"({_WORD}\.bandcamp\.com/(?:album|track)/{_WORD})",  # a single is a track's page
        },
    ),
    Service(
        "soundcloud",
        "SoundCloud",
        domains=("soundcloud.com",),
        short_link_hosts=("on.soundcloud.com",),
        addresses={"track": "https://soundcloud.com/{id}", "album": "https://soundcloud.com/{id}"},
        patterns={
            "track": rf"{_SOUNDCLOUD}({_WORD}/(?!(?:{_SOUNDCLOUD_TABS})$){_WORD})",
            "album": rf"{_SOUNDCLOUD}({_WORD}/sets/{_WORD})",
        },
    ),
    Service(
        "amazonmusic",
        "Amazon Music",
        domains=("music.amazon.",),
        patterns={
            "track": rf"{_AMAZON}/(?:tracks/|albums/\w+\?trackAsin=)(\w+)",
            "album": rf"{_AMAZON}/albums/(\w+)",
        },
    ),
    Service("listenbrainz", "ListenBrainz"),
)

SERVICES = {service.name: service for service in _TABLE}
LABELS = {service.name: service.label for service in _TABLE}


def site_name(name: str) -> str:
    """What to call a service when speaking of its website or API."""
    return SERVICES[name].site or LABELS[name]


def search_urls(music: Music, country: str, linked: Container[str]) -> dict[str, str]:
    """For each main service that is not `linked`, the page where a person can search for the music."""
    # Some services take the words as part of the path, where even an encoded slash divides them.
    names = " ".join([*music.artists[:1], music.title]).replace("/", " ")
    words = quote(names[:LONGEST_SEARCH].strip(), errors="ignore")
    return {
        service.name: service.search.format(words=words, storefront=country.lower())
        for service in _TABLE
        if service.search and words and service.name not in linked
    }
