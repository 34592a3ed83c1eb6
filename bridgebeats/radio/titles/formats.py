"""The titles that playout systems write as fields rather than as `Artist - Title`."""

import re
from collections.abc import Callable

from bridgebeats.radio.titles.types import Meaning, Order, in_order

_XML_FIELD = re.compile(r"<(DB_\w+)>(?:<!\[CDATA\[)?([^<]*?)(?:\]\]>)?</")
# Quotes inside a value may be unescaped, so a value ends only before another key or at the end.
_ATTRIBUTE = re.compile(r'\b(\w{1,30})="(.*?)(?:"(?=[,; ] ?\w{1,30}=)|"?[,;]?$)')
_ATTRIBUTES_START = re.compile(r'\b(?:text|title|artist|adContext)="', re.IGNORECASE)
_SPOT = re.compile(r'song_spot=\\?"(\w)')
_ARTIST_LABEL = r"(?:artist|artista|artiste|interpret)"
_TITLE_LABEL = r"(?:title|titolo|titre|titel|t[ií]tulo|song|track)"
_LABELLED = [
    re.compile(rf"{first} ?: (?P<{a}>.+?)(?: [-|/]|[,;])? {second} ?: (?P<{b}>.+)", re.IGNORECASE)
    for first, a, second, b in [
        (_ARTIST_LABEL, "artist", _TITLE_LABEL, "title"),
        (_TITLE_LABEL, "title", _ARTIST_LABEL, "artist"),
    ]
]


def read_fields(text: str, order: Order) -> Meaning | None:
    """None when the text is in none of these formats. A track's names are as found, and may be blank."""
    return next((meaning for read in _FORMATS if (meaning := read(text, order))), None)


def attributes(text: str) -> dict[str, str]:
    """The pairs of `title="...",artist="..."`. The first of a key wins: later ones are nested in `url`."""
    pairs = reversed(_ATTRIBUTE.findall(text))
    return {key.lower(): value.replace('\\"', '"').strip() for key, value in pairs}


def _xml(text: str, order: Order) -> Meaning | None:
    # A block holds 4,080 bytes, so the document is often cut short and no XML parser would take it.
    if not text.startswith(("<?xml", "<RadioInfo")):
        return None
    fields = {name: value.strip() for name, value in _XML_FIELD.findall(text)}
    artist = fields.get("DB_DALET_ARTIST_NAME") or fields.get("DB_LEAD_ARTIST_NAME")
    title = fields.get("DB_DALET_TITLE_NAME") or fields.get("DB_SONG_NAME")
    if fields.get("DB_IS_MUSIC", "1").lower() in ("0", "false") or not (artist and title):
        return Meaning("other")
    return Meaning("track", artist, title)


def _attributes(text: str, order: Order) -> Meaning | None:
    start = _ATTRIBUTES_START.search(text)
    if not start:
        return None
    fields = attributes(text[start.start() :])
    title = fields.get("title") or fields.get("text", "")
    spot = _SPOT.search(text)
    if title.lower().startswith("spot block") or (spot[1] == "T" if spot else "adcontext" in fields):
        return Meaning("ad")
    return Meaning("track", fields.get("artist") or text[: start.start()].strip(" -"), title)


def _tildes(text: str, order: Order) -> Meaning | None:
    fields = [field.strip() for field in text.split("~")]
    # Japanese titles put a subtitle between tildes, after the usual dash.
    if len(fields) < 4 or (len(fields) < 7 and " - " in fields[0]):
        return None
    if not (fields[0] and fields[1]):
        return Meaning("track", "", fields[0] or fields[1])
    return in_order(fields[0], fields[1], order)


def _stars(text: str, order: Order) -> Meaning | None:
    category, *fields = [field.strip() for field in text.split("*")]
    if len(fields) < 3:
        return None
    match category.lower():
        case "song":
            return Meaning("track", fields[1], fields[0])
        case "spot" | "adv":
            return Meaning("ad")
        case "jingle":
            return Meaning("station")
    return None


def _labels(text: str, order: Order) -> Meaning | None:
    found = next((found for pattern in _LABELLED if (found := pattern.fullmatch(text))), None)
    return Meaning("track", found["artist"], found["title"]) if found else None


_FORMATS: list[Callable[[str, Order], Meaning | None]] = [_xml, _attributes, _tildes, _stars, _labels]
