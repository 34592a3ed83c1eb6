"""Reading the music services' addresses, alone or inside text, and writing their canonical form."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import dropwhile
from urllib.parse import unquote

from bridgebeats.music.countries import COUNTRIES
from bridgebeats.music.models import Kind, Link, Query
from bridgebeats.music.services import LABELS, SERVICES, site_name

NOT_MUSIC = Query("not_music", reason="not a link to a music service")

LONGEST_ADDRESS = 250

SHORT_LINK_HOSTS = {host: name for name, service in SERVICES.items() for host in service.short_link_hosts}
_DOMAINS = {domain: name for name, service in SERVICES.items() for domain in service.domains}
_OTHER_SITES = {
    "pandora.com": "Pandora",
    "audiomack.com": "Audiomack",
    "beatport.com": "Beatport",
    "mixcloud.com": "Mixcloud",
    "anghami.com": "Anghami",
    "boomplay.com": "Boomplay",
    "napster.com": "Napster",
    "shazam.com": "Shazam",
    "music.yandex.": "Yandex Music",
}
_LINK_PAGES = frozenset({"song.link", "album.link", "odesli.co", "lnk.to", "ffm.to"})

_PAGES = {
    "artist": "an artist",
    "playlist": "a playlist",
    "mix": "a mix",
    "episode": "a podcast episode",
    "show": "a podcast",
    "podcast": "a podcast",
    "audiobook": "an audiobook",
    "local": "a local file",
    "library": "a private library",
    "search": "a search",
    "results": "a search",
    "station": "a station",
    "label": "a label",
    "video": "a video",
    "music-video": "a video",
    "shorts": "a short video",
    "channel": "a channel",
    "user": "a profile",
    "profile": "a profile",
}

_NUMBER = re.compile(r"[1-9][0-9]{0,18}")
_SPOTIFY_ID = re.compile(r"[0-9A-Za-z]{22}")
_VIDEO_ID = re.compile(r"(?!videoseries|live_stream)[0-9A-Za-z_-]{11}")
_YOUTUBE_ALBUM_ID = re.compile(r"OLAK5uy_[0-9A-Za-z_-]{33}")
_TOKEN = re.compile(r"[0-9A-Za-z_-]{1,64}")

_URL = re.compile(
    r"(?:(?:https?|music|itmss?|deezer):)?(?://)?(?:[^/?#\\\s]*@)?([a-z0-9.-]++)(?::[0-9]+)?([/?#].*)?",
    re.ASCII | re.IGNORECASE,
)
_ADDRESS_CHARACTER = r"""[^\s<>"`\[\]{}|()\\,;\u2018-\u201f\u3000-\u3002\u300c-\u3011]"""
_ADDRESS_IN_TEXT = re.compile(
    rf"""(?: https?:// | tidal:// | (?<![a-z0-9])spotify:(?=[a-z]+:) | (?<![a-z0-9@./-])[a-z0-9.-]++/ )
         (?: {_ADDRESS_CHARACTER} | \({_ADDRESS_CHARACTER}*+\) | [,;](?!https?://|spotify:) )*+""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_ASCII = re.compile(r"[^!-~]")


def link_to(provider: str, kind: Kind, id: str, storefront: str | None = None) -> Link:
    """A track's or album's canonical address. Only Apple Music's has a storefront."""
    url = SERVICES[provider].addresses[kind].format(id=id, storefront=(storefront or "us").lower())
    return Link(provider, id, url)


def read_link(url: str) -> Query:
    """What an address or app URI points at. Never raises."""
    url = url.strip()
    scheme = url[:8].lower()
    if scheme == "spotify:":
        return _spotify("open.spotify.com", _segments(url[8:].replace(":", "/")), url)
    if scheme == "tidal://":
        return _tidal("tidal.com", _segments(url[8:]), url)
    parts = _URL.fullmatch(url)
    if not parts:
        return NOT_MUSIC
    host, rest = parts[1].lower().rstrip("."), parts[2] or ""
    if host in SHORT_LINK_HOSTS:
        return _short_link(SHORT_LINK_HOSTS[host], host, _segments(rest))
    domain = ".".join(host.rsplit(".", 2)[-2:])
    reader = _READERS.get(_DOMAINS.get(domain, ""))
    return reader(host, _segments(rest), rest) if reader else _other_site(host, domain)


def read_service_link(url: str, kind: Kind) -> Link | None:
    """The link for a track's or album's address on any service, also one whose links cannot be looked up."""
    query = read_link(url)
    if query.kind == kind and query.provider and query.id:
        return link_to(query.provider, kind, query.id, query.storefront)
    address = _bare_address(url)
    for name, service in SERVICES.items():
        if kind in service.patterns and (match := re.fullmatch(service.patterns[kind], address, re.ASCII)):
            if service.addresses:
                return link_to(name, kind, match[1])
            link = Link(name, match[1], f"https://{address}")
            return link if len(link.url) <= LONGEST_ADDRESS else None
    return None


def find_links(text: str) -> list[Query]:
    """Every distinct link to a music service in some text, in order, `unsupported` ones included."""
    if "/" not in text and ":" not in text:
        return []
    links = (_read_in_text(address) for address in _ADDRESS_IN_TEXT.findall(text))
    return list(dict.fromkeys(link for link in links if link is not NOT_MUSIC))


def _read_in_text(written: str) -> Query:
    # Some scripts put no space after a link, yet Apple's slugs may be in any script.
    word = _NOT_ASCII.search(written, written.rfind("/") + 1)
    address = (written[: word.start()] if word else written).rstrip(".,;:!?'*~")
    link = read_link(address)
    if link.kind == "unsupported" and address.endswith("_"):  # Markdown's emphasis
        link = read_link(address := address.rstrip("_"))
    if written.startswith(("...", "…"), len(address)) and _may_be_cut_short(link, address):
        return Query("unsupported", link.provider, reason="the link is cut short: copy all of it")
    return link


def _may_be_cut_short(link: Query, address: str) -> bool:
    """Half a number is another valid id, and half an Apple song's address is its album."""
    if link.id is None:
        return False
    if link.provider == "applemusic" and link.kind == "album":
        return True
    return address.endswith(link.id) and (link.id.isdigit() or link.kind == "short_link")


def _bare_address(url: str) -> str:
    """The host and path. Of the query, only Amazon's name for a track on an album's page is kept."""
    parts = _URL.fullmatch(url.strip())
    if not parts:
        return ""
    rest = parts[2] or ""
    address, track = "/".join([parts[1].lower(), *_segments(rest)]), _parameter(rest, "trackAsin")
    return f"{address}?trackAsin={track}" if track else address


def _segments(rest: str) -> list[str]:
    path = rest.partition("?")[0].partition("#")[0]
    return [segment for segment in path.split("/") if segment]


def _parameter(rest: str, name: str) -> str | None:
    for pair in rest.partition("?")[2].partition("#")[0].replace("?", "&").split("&"):
        key, _, value = pair.removeprefix("amp;").partition("=")
        if key == name:
            return unquote(value)
    return None


def _after(path: list[str], *names: str) -> str | None:
    """The segment that follows one of these names: empty at the path's end, None without the name."""
    for index, segment in enumerate(path):
        if segment.lower() in names:
            return path[index + 1] if index + 1 < len(path) else ""
    return None


def _item(provider: str, kind: Kind, id: str, shape: re.Pattern[str], storefront: str | None = None) -> Query:
    if not shape.fullmatch(id):
        return Query("unsupported", provider, reason=f"the {site_name(provider)} link has no valid {kind} id")
    return Query(kind, provider, id, link_to(provider, kind, id, storefront).url, storefront)


def _other_page(provider: str, path: list[str]) -> Query:
    names = {segment.lower() for segment in path}
    page = next((page for name, page in _PAGES.items() if name in names), "another kind of page")
    reason = f"this {site_name(provider)} link is to {page}; only tracks and albums can be looked up"
    return Query("unsupported", provider, reason=reason)


def _short_link(provider: str, host: str, path: list[str]) -> Query:
    if not 1 <= len(path) <= 2 or not all(map(_TOKEN.fullmatch, path)) or path == ["s"]:
        return Query("unsupported", provider, reason=f"the {site_name(provider)} short link is malformed")
    return Query("short_link", provider, path[-1], f"https://{host}/{'/'.join(path)}")


def _spotify(host: str, path: list[str], rest: str) -> Query:
    if host.endswith("tospotify.com"):
        return Query("unsupported", "spotify", reason=f"Spotify no longer runs {host}: share the link again")
    named = _parameter(rest, "highlight") or _parameter(rest, "uri") or ""
    if named.startswith("spotify:") and not {"playlist", "artist"}.intersection(path):
        path = named.split(":")[1:]
    path = list(dropwhile(lambda segment: segment.lower().startswith(("intl-", "embed", "v1")), path))
    match [segment.lower() for segment in path[:1]] + path[1:2]:
        case ["track" | "tracks", *id]:
            return _item("spotify", "track", "".join(id), _SPOTIFY_ID)
        case ["album" | "albums", *id]:
            return _item("spotify", "album", "".join(id), _SPOTIFY_ID)
        case ["s" | "prerelease" as page, token] if host == "open.spotify.com":
            return _short_link("spotify", host, [page, token])
    return _other_page("spotify", path)


def _apple(host: str, path: list[str], rest: str) -> Query:
    if not f".{host}".endswith((".music.apple.com", ".itunes.apple.com")):
        return NOT_MUSIC
    storefront = None
    if path and len(path[0]) == 2:
        storefront = path[0].upper() if path[0].upper() in COUNTRIES else None
        path = path[1:]
    page = path[0].lower() if path else ""
    if page in ("app", "book", "movie"):
        return NOT_MUSIC
    if page not in ("album", "song"):
        return _other_page("applemusic", path[:1])
    song = _parameter(rest, "i")
    kind: Kind = "track" if song or page == "song" else "album"
    return _item("applemusic", kind, song or path[-1].removeprefix("id"), _NUMBER, storefront)


def _numbered(provider: str, path: list[str]) -> Query:
    if not {"search", "artist", "profile", "user"}.intersection(path):
        if (track := _after(path, "track", "tracks")) is not None:
            return _item(provider, "track", track, _NUMBER)
        if (album := _after(path, "album", "albums")) is not None:
            return _item(provider, "album", album, _NUMBER)
    return _other_page(provider, path)


def _tidal(host: str, path: list[str], rest: str) -> Query:
    return _numbered("tidal", path or _segments(rest.partition("#")[2]))


def _deezer(host: str, path: list[str], rest: str) -> Query:
    return _numbered("deezer", path)


def _youtube(host: str, path: list[str], rest: str) -> Query:
    page = path[0].lower() if path else ""
    playlist = _parameter(rest, "list") or ""
    if host.endswith("youtu.be"):
        video = path[0] if path else ""
    elif page == "watch":
        video = _parameter(rest, "v") or "".join(path[1:2])
    else:
        video = _after(path[:2], "embed", "v", "live") or ""
    if video and video != "videoseries":
        link = _item("youtube", "track", video, _VIDEO_ID)
    elif playlist.startswith("OLAK5uy_"):
        link = _item("youtube", "album", playlist, _YOUTUBE_ALBUM_ID)
    elif page == "browse" and path[-1].startswith("MPREb_"):
        return Query("unsupported", "youtube", reason="use the link from this album's Share button")
    else:
        return _other_page("youtube", ["playlist"] if playlist else path)
    if link.url and host != "music.youtube.com":
        return replace(link, url=link.url.replace("//music.", "//www."))
    return link


def _other_site(host: str, domain: str) -> Query:
    if domain in _LINK_PAGES:
        return Query("unsupported", reason=f"{domain} pages cannot be read: use one service's own link")
    for key in (domain, host[: host.find(".", len("music.")) + 1]):
        if label := LABELS[_DOMAINS[key]] if key in _DOMAINS else _OTHER_SITES.get(key):
            return Query("unsupported", reason=f"{label} is not covered")
    return NOT_MUSIC


_READERS: dict[str, Callable[[str, list[str], str], Query]] = {
    "spotify": _spotify,
    "applemusic": _apple,
    "tidal": _tidal,
    "deezer": _deezer,
    "youtube": _youtube,
}
