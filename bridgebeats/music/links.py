"""Reading the music services' addresses, alone or inside text, and writing their canonical form."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import dropwhile
from urllib.parse import unquote

from bridgebeats.music.countries import COUNTRIES
from bridgebeats.music.models import Kind, Link, Query
from bridgebeats.music.services import SERVICES, site_name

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
    "last.fm": "Last.fm",
    "discogs.com": "Discogs",
    "genius.com": "Genius",
    "allmusic.com": "AllMusic",
    "rateyourmusic.com": "Rate Your Music",
    "listenbrainz.org": "ListenBrainz",
    "audius.co": "Audius",
    "jiosaavn.com": "JioSaavn",
    "gaana.com": "Gaana",
    "iheart.com": "iHeartRadio",
    "kkbox.com": "KKBOX",
    "joox.com": "JOOX",
    "melon.com": "Melon",
    "zvuk.com": "Zvuk",
    "7digital.com": "7digital",
    "traxsource.com": "Traxsource",
    "junodownload.com": "Juno Download",
    "jamendo.com": "Jamendo",
    "music.163.com": "NetEase Cloud Music",
    "y.qq.com": "QQ Music",
}
_LINK_PAGES = frozenset({"lnk.to", "ffm.to", "orcd.co", "fanlink.tv", "bfan.link", "hyperfollow.com"})

_ODESLI_DOMAINS = ("song.link", "album.link", "odesli.co")
_ODESLI_PREFIXES = {"s": "spotify", "i": "applemusic", "d": "deezer", "t": "tidal", "y": "youtube"}

# The redirectors whose addresses hold their destination: host and path, and the parameters that may hold it.
_REDIRECTORS = (
    (re.compile(r"(?:www\.)?google\.(?:com?\.)?(?:com|[a-z]{2})/url"), ("q", "url")),
    (re.compile(r"(?:l|lm|m|www)\.facebook\.com/l\.php"), ("u",)),
    (re.compile(r"l\.instagram\.com"), ("u",)),
    (re.compile(r"(?:www\.|m\.)?youtube\.com/redirect"), ("q",)),
)
MOST_WRAPPERS = 3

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
    for _ in range(MOST_WRAPPERS + 1):
        if isinstance(read := _read_or_unwrap(url.strip()), Query):
            return read
        url = read
    return NOT_MUSIC


def _read_or_unwrap(url: str) -> Query | str:
    """Text is the address that this one wraps."""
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
    if domain in _ODESLI_DOMAINS:
        return _odesli(domain, rest)
    if "=" in rest and (wrapped := _wrapped_address(host, rest)):
        return wrapped
    service = _DOMAINS.get(domain) or _DOMAINS.get(_start_of(host))
    if service is None:
        return _other_site(host, domain)
    reader = _READERS.get(service)
    return reader(host, _segments(rest), rest) if reader else _by_pattern(service, url, _segments(rest))


def read_service_link(url: str, kind: Kind) -> Link | None:
    """The link for a track's or album's address on any service, if it can be of this kind."""
    query = read_link(url)
    if not (query.provider and query.id):
        return None
    if SERVICES[query.provider].patterns:
        return _matching(query.provider, kind, query.url or "")
    return link_to(query.provider, kind, query.id, query.storefront) if query.kind == kind else None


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
    if page == _PAGES["playlist"] and provider in _READERS:
        reason += " singly. For its songs, use `lookup --playlist` or start a job"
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


def _matching(provider: str, kind: Kind, url: str) -> Link | None:
    service, address = SERVICES[provider], _bare_address(url)
    if len(address) > LONGEST_ADDRESS - len("https://"):
        return None
    if not (match := re.fullmatch(service.patterns[kind], address, re.ASCII)):
        return None
    return (
        link_to(provider, kind, match[1])
        if service.addresses
        else Link(provider, match[1], f"https://{address}")
    )


def _by_pattern(provider: str, url: str, path: list[str]) -> Query:
    for kind in SERVICES[provider].patterns:
        if link := _matching(provider, kind, url):
            return Query(kind, provider, link.id, link.url)
    return _other_page(provider, path)


def _wrapped_address(host: str, rest: str) -> str | None:
    address = "/".join([host, *_segments(rest)])
    names = (name for pattern, names in _REDIRECTORS if pattern.fullmatch(address) for name in names)
    return next(filter(None, (_parameter(rest, name) for name in names)), None)


def _odesli(domain: str, rest: str) -> Query | str:
    """Its pages are not fetched. Most of their addresses hold a service's id, or a whole link."""
    if (wrapped := unquote(rest[1:])).lower().startswith(("http:", "https:", "spotify:")):
        return re.sub("^(https?:)/+", r"\1//", wrapped)
    match _segments(rest):
        case [*before, prefix, id] if prefix in _ODESLI_PREFIXES and len(before) <= 2:
            kind: Kind = "album" if domain == "album.link" or "album" in before else "track"
            storefront = next((part for part in before if part.upper() in COUNTRIES), None)
            return link_to(_ODESLI_PREFIXES[prefix], kind, id, storefront).url
    return Query(
        "unsupported",
        reason=f"this {domain} address names no id that we can read: use one service's own link",
    )


def _start_of(host: str) -> str:
    """Such as `music.amazon.`, whose ending differs by country."""
    return host[: host.find(".", len("music.")) + 1]


def _other_site(host: str, domain: str) -> Query:
    if domain in _LINK_PAGES:
        return Query("unsupported", reason=f"{domain} pages cannot be read: use one service's own link")
    for key in (domain, host, _start_of(host)):
        if label := _OTHER_SITES.get(key):
            return Query("unsupported", reason=f"{label} is not covered")
    return NOT_MUSIC


_READERS: dict[str, Callable[[str, list[str], str], Query]] = {
    "spotify": _spotify,
    "applemusic": _apple,
    "tidal": _tidal,
    "deezer": _deezer,
    "youtube": _youtube,
}
