"""Deciding what a tag means."""

import re
from functools import lru_cache

from bridgebeats.radio.titles import decorations
from bridgebeats.radio.titles.formats import read_fields
from bridgebeats.radio.titles.markers import is_missing, not_a_song
from bridgebeats.radio.titles.text import decode, repair, words
from bridgebeats.radio.titles.types import Meaning, Order, Rules, Tag, in_order

MAX_RAW_LENGTH = 4080
"""As much as an ICY block holds."""
MAX_NAME_LENGTH = 300

# The plain hyphen comes first: in "A – B - C" the long dash is more likely part of a name.
_DASHES = [re.compile(dash) for dash in (r"(?:^| )-{1,2}(?: |$)", r" [‐‑‒–—―−－] ")]
_LOOSE_DASH = re.compile(r"(?<=\w)- (?=\w)|(?<=\w) -(?=\w)|(?<=\D)[–—](?=\D)|_-_| [|~•] ")
_TITLE_FIRST = [
    re.compile(pattern)
    for pattern in (
        r"(?P<title>.+) (?i:by): ?(?P<artist>.+)",
        r"[\"“„«'](?P<title>.+)[\"”“»'] (?i:by|von|van|par|de|di) (?P<artist>.+)",
        r"(?P<title>.+?) / (?P<artist>.+)",
        r"(?!.*\b(?i:hosted|presented|powered|sponsored|mixed|to you) by )"
        r"(?P<title>.+) by (?!(?i:me|you|my|your|side|one|day|night|step)\b)(?P<artist>.+)",
    )
]
_TRACK_NUMBER = re.compile(r"0\d{1,2}\.?")
_YEAR_OR_LENGTH = re.compile(r"(?:19|20)\d\d|\d{1,2}:\d\d")


def raw_text(tag: Tag, charset: str = "") -> str:
    """The tag as the station wrote it, fit to be stored."""
    text = decode(tag.text, charset)
    return (f"{decode(tag.artist)} - {text}" if tag.artist else text)[:MAX_RAW_LENGTH]


def read_title(tag: Tag, rules: Rules) -> Meaning:
    if tag.advert:
        return Meaning("ad")
    text = repair(decode(tag.text, rules.charset)[:MAX_RAW_LENGTH], rules.charset)
    artist = repair(decode(tag.artist)[:MAX_RAW_LENGTH])
    if _is_ignored(f"{artist} {text}", rules.ignore):
        return Meaning("other")
    fields = Meaning("track", artist, text) if artist else read_fields(text, rules.order)
    if fields is None:
        return _read_line(text, rules)
    if fields.kind != "track":
        return fields
    return _read_names(fields.artist or "", fields.title or "", rules)


def _is_ignored(text: str, phrases: tuple[str, ...]) -> bool:
    return any(_spaced(phrase) in _spaced(text) for phrase in phrases if words(phrase))


@lru_cache(maxsize=64)
def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def _read_names(artist: str, title: str, rules: Rules) -> Meaning:
    """Separate fields, which are not always used as such: the title may hold the whole line."""
    if not artist:
        return _read_line(title, rules)
    artist, title = (decorations.strip_addresses(name[:MAX_NAME_LENGTH]) for name in (artist, title))
    is_a_line = len(_split(title)) > 1
    is_filler = is_missing(artist) or decorations.is_station(artist, rules.names)
    if is_a_line and (is_filler or artist == title):
        return _read_line(title, rules)
    title = decorations.strip_station(title.removeprefix(f"{artist} - "), rules.names)
    if kind := not_a_song([artist, title]):
        return Meaning(kind)
    return _checked(Meaning("track", artist, title), rules)


def _read_line(text: str, rules: Rules) -> Meaning:
    text = decorations.strip_labels(text[: 2 * MAX_NAME_LENGTH])
    if decorations.is_station(text, rules.names):
        return Meaning("station")
    bare = decorations.strip_addresses(text)
    song = decorations.strip_labels(decorations.strip_station(bare, rules.names))
    parts = _split(song)
    kind = not_a_song(parts)
    if kind not in (None, "empty"):
        return Meaning(kind)
    if kind is None and (track := _track(parts, rules.order)):
        return _checked(track, rules)
    if song != bare or decorations.resembles_station(text, rules.names):
        return Meaning("station")
    return Meaning(kind or "other")


def _split(text: str) -> list[str]:
    for dash in _DASHES:
        if len(parts := [part.strip() for part in dash.split(text) if part.strip()]) > 1:
            return parts
    return [text.strip(" -")]


def _track(parts: list[str], order: Order) -> Meaning | None:
    if len(parts) == 1:
        return _track_without_dash(parts[0], order)
    if len(parts) > 2 and _TRACK_NUMBER.fullmatch(parts[0]):
        parts = parts[1:]
    if len(parts) > 2 and _YEAR_OR_LENGTH.fullmatch(parts[-1]):
        parts = parts[:-1]
    # Further parts are usually a version, which belongs to the title.
    cut = 1 if order == "artist-title" else -1
    return in_order(" - ".join(parts[:cut]), " - ".join(parts[cut:]), order)


def _track_without_dash(text: str, order: Order) -> Meaning | None:
    for pattern in _TITLE_FIRST:
        if found := pattern.fullmatch(text):
            return Meaning("track", found["artist"], found["title"].strip('"“”„'))
    first, *rest = _LOOSE_DASH.split(text)
    return in_order(first, rest[0], order) if len(rest) == 1 else None


def _checked(track: Meaning, rules: Rules) -> Meaning:
    artist, title = ((name or "").strip()[:MAX_NAME_LENGTH] for name in (track.artist, track.title))
    if decorations.is_station(artist, rules.names) or decorations.is_station(title, rules.names):
        return Meaning("station")
    if is_missing(artist) or is_missing(title):
        return Meaning("other")
    return Meaning("track", artist, title)
