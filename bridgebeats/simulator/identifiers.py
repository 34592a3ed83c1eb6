"""Ids, codes and addresses in each service's own shape, computed from a number and turned back into it."""

import re
import string
from functools import lru_cache
from typing import Literal
from uuid import UUID

Sort = Literal["track", "album", "artist"]
SORTS: tuple[Sort, ...] = ("track", "album", "artist")

_BASE62 = string.digits + string.ascii_letters
_SCATTER = 0x9E3779B97F4A7C15F39CC0605CEDC8341082276BF3A27251F86C6A11D0C18E95**2 // 62 * 62 + 1
_FIRST_NUMBER = {
    "applemusic": 1_400_000_000,
    "tidal": 300_000_000,
    "qobuz": 300_000_000,
    "deezer": 2_900_000_000,
}
_ALBUM_PLAYLIST = "OLAK5uy_"
_UUIDS = 2**128

_URLS = {
    "spotify": ("https://open.spotify.com/track/{}", "https://open.spotify.com/album/{}"),
    "applemusic": (
        "https://music.apple.com/{storefront}/song/{}",
        "https://music.apple.com/{storefront}/album/{}",
    ),
    "tidal": ("https://tidal.com/track/{}", "https://tidal.com/album/{}"),
    "deezer": ("https://www.deezer.com/track/{}", "https://www.deezer.com/album/{}"),
    "musicbrainz": ("https://musicbrainz.org/recording/{}", "https://musicbrainz.org/release/{}"),
    "youtube": ("https://music.youtube.com/watch?v={}", "https://music.youtube.com/playlist?list={}"),
    "soundcloud": ("https://soundcloud.com/{}", "https://soundcloud.com/{}"),
    "qobuz": ("https://open.qobuz.com/track/{}", "https://open.qobuz.com/album/{}"),
}
_PLAYLIST_URLS = {
    "spotify": "https://open.spotify.com/playlist/{}?si=shared",
    "applemusic": "https://music.apple.com/us/playlist/a-playlist/{}",
    "tidal": "https://tidal.com/browse/playlist/{}",
    "deezer": "https://www.deezer.com/en/playlist/{}",
    "youtube": "https://music.youtube.com/playlist?list={}",
}
_ID_IN_URL = {
    "spotify": r"open\.spotify\.com/(?:track|album)/(\w+)",
    "applemusic": r"music\.apple\.com/(?:.*[?&]i=|[^?]*/)(\d+)",
    "tidal": r"(?:\w+\.)?tidal\.com/(?:browse/)?(?:track|album)/(\d+)",
    "deezer": r"www\.deezer\.com/(?:\w+/)?(?:track|album)/(\d+)",
    "musicbrainz": r"musicbrainz\.org/(?:recording|release)/([\w-]+)",
    "youtube": r"(?:youtu\.be/|\w+\.youtube\.com/\w+\?(?:v|list)=)(\w+)",
    "qobuz": r"open\.qobuz\.com/(?:track|album)/(\d+)",
    "soundcloud": r"soundcloud\.com/([\w/-]+)",
    "bandcamp": r"([\w-]+\.bandcamp\.com/(?:track|album)/[\w-]+)",
}


def provider_of(service: str) -> str:
    """The provider whose ids a service uses."""
    return "applemusic" if service == "itunes" else service.removesuffix("_pages")


def make_id(provider: str, sort: Sort, number: int) -> str:
    serial = (number + 1) * len(SORTS) + SORTS.index(sort)
    if provider in _FIRST_NUMBER:
        return str(_FIRST_NUMBER[provider] + serial)
    if provider == "musicbrainz":
        return str(UUID(int=serial * _SCATTER % _UUIDS))
    if provider == "youtube" and sort == "album":
        return _ALBUM_PLAYLIST + _spell(serial, 33)
    return _spell(serial, 22 if provider == "spotify" else 11)


def make_playlist_id(provider: str, number: int) -> str:
    uuid = make_id("musicbrainz", "album", number)
    own = {
        "tidal": uuid,
        "applemusic": f"pl.{uuid.replace('-', '')}",
        "youtube": f"PL{_spell(number + 1, 32)}",
    }
    return own.get(provider) or make_id(provider, "album", number)


def make_playlist_url(provider: str, id: str) -> str:
    return _PLAYLIST_URLS[provider].format(id)


def read_id(provider: str, sort: Sort, id: str) -> int | None:
    try:
        if provider in _FIRST_NUMBER:
            serial = int(id) - _FIRST_NUMBER[provider]
        elif provider == "musicbrainz":
            serial = UUID(id).int * pow(_SCATTER, -1, _UUIDS) % _UUIDS
        else:
            serial = _unspell(id.removeprefix(_ALBUM_PLAYLIST))
    except ValueError:
        return None
    number, place = divmod(serial, len(SORTS))
    return number - 1 if number > 0 and SORTS[place] == sort else None


def make_url(provider: str, sort: Sort, id: str, storefront: str = "us") -> str:
    return _URLS[provider][sort == "album"].format(id, storefront=storefront)


def read_url(url: str) -> tuple[str, str] | None:
    """The provider and id in an address. Checks rely on this, so it does not use the product's own reader."""
    for provider, pattern in _ID_IN_URL.items():
        if found := re.match(f"https://{pattern}", url):
            return provider, found[1]
    return None


def make_isrc(number: int) -> str:
    registrant, designation = divmod(number + 1, 100_000)
    letters = "".join(string.ascii_uppercase[registrant // 26**place % 26] for place in (2, 1, 0))
    return f"QZ{letters}26{designation:05}"


def read_isrc(isrc: str) -> int | None:
    if not re.fullmatch(r"QZ[A-Z]{3}26[0-9]{5}", isrc):
        return None
    registrant = sum((ord(letter) - ord("A")) * 26**place for place, letter in enumerate(isrc[4:1:-1]))
    return registrant * 100_000 + int(isrc[7:]) - 1


def make_barcode(number: int) -> str:
    digits = str(86_000_000_000 + number)
    return f"{digits}{-(3 * sum(map(int, digits[::2])) + sum(map(int, digits[1::2]))) % 10}"


def read_barcode(barcode: str) -> int | None:
    """The number of a barcode in any padding."""
    if not re.fullmatch(r"0*8[0-9]{11}", barcode):
        return None
    number = int(barcode[-12:-1]) - 86_000_000_000
    return number if make_barcode(number) == barcode[-12:] else None


def _spell(serial: int, length: int) -> str:
    value, letters = serial * _SCATTER % 62**length, []
    for _ in range(length):
        value, digit = divmod(value, 62)
        letters.append(_BASE62[digit])
    return "".join(letters)


def _unspell(text: str) -> int:
    value = 0
    for letter in reversed(text):
        value = value * 62 + _BASE62.index(letter)
    return int(value * _unscatter(len(text)) % 62 ** len(text))


@lru_cache(maxsize=8)
def _unscatter(length: int) -> int:
    return int(pow(_SCATTER, -1, 62**length))
