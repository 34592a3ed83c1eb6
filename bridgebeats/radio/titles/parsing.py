"""Reads an artist and a title from a tag, or finds that it is something else."""

import re
from collections.abc import Callable
from functools import lru_cache

from bridgebeats.radio.titles import filters, residue
from bridgebeats.radio.titles.text import decode, repair, words
from bridgebeats.radio.titles.types import Alphabet, Order, ParsedTitle, Rules, Tag, in_order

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
_FROM_ALBUM = re.compile(r"(?<!^Death)(?<!^Dimitri)(?<!^Far)(?<!^Rocket) from .+")
# A bare hyphen is usually part of a name, so it separates only two names of several words each.
_BARE_HYPHEN = re.compile(
    r"(?!.*\b(?i:hip-hop|non-stop|lo-fi|\w+-up|show|radio|fm|hits|mix|musi[ck]|live|top|best)\b)"
    r"([^-]+ [^-\s]{3,})-((?![a-z])[^-\s]{2,} [^-]+)"
)


def raw_text(tag: Tag, charset: str = "", alphabet: Alphabet = "") -> str:
    """The tag as the station wrote it, fit to be stored."""
    artist, text = (decode(field, charset, alphabet) for field in (tag.artist, tag.text))
    return (f"{artist} - {text}" if artist else text)[:MAX_RAW_LENGTH]


def read_title(tag: Tag, rules: Rules) -> ParsedTitle:
    if tag.advert:
        return ParsedTitle("ad")
    text = repair(decode(tag.text, rules.charset, rules.alphabet)[:MAX_RAW_LENGTH], rules.charset)
    artist = repair(decode(tag.artist, rules.charset, rules.alphabet)[:MAX_RAW_LENGTH])
    if is_ignored(f"{artist} {text}", rules.ignore):
        return ParsedTitle("other")
    fields = ParsedTitle("track", artist, text) if artist else read_fields(text, rules.order)
    if fields is None:
        return _read_line(text, rules)
    if fields.kind != "track":
        return fields
    return _read_names(fields.artist or "", fields.title or "", rules)


def is_ignored(text: str, phrases: tuple[str, ...]) -> bool:
    return any(_spaced(phrase) in _spaced(text) for phrase in phrases if words(phrase))


@lru_cache(maxsize=64)
def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def _read_names(artist: str, title: str, rules: Rules) -> ParsedTitle:
    """Separate fields, which are not always used as such: the title may hold the whole line."""
    if not artist:
        return _read_line(title, rules)
    artist, title = (filters.strip_addresses(name[:MAX_NAME_LENGTH]) for name in (artist, title))
    is_a_line = len(_split(title)) > 1
    is_filler = filters.is_missing(artist) or filters.is_station(artist, rules.names)
    if is_a_line and (is_filler or artist == title):
        return _read_line(title, rules)
    title = residue.strip_file_marks(filters.strip_station(title.removeprefix(f"{artist} - "), rules.names))
    if kind := filters.not_a_song([artist, title]):
        return ParsedTitle(kind)
    return _checked(ParsedTitle("track", artist, title), rules)


def _read_line(text: str, rules: Rules) -> ParsedTitle:
    text = filters.strip_labels(text[: 2 * MAX_NAME_LENGTH])
    if filters.is_station(text, rules.names):
        return ParsedTitle("station")
    bare = filters.strip_addresses(residue.strip_residue(text))
    song = filters.strip_labels(filters.strip_station(bare, rules.names))
    parts = _split(residue.strip_file_marks(song))
    kind = filters.not_a_song(parts)
    if kind not in (None, "empty"):
        return ParsedTitle(kind)
    if kind is None and (track := _track(parts, rules.order)):
        return _checked(track, rules)
    if song != bare or filters.resembles_station(text, rules.names):
        return ParsedTitle("station")
    return ParsedTitle(kind or "other")


def _split(text: str) -> list[str]:
    for dash in _DASHES:
        if len(parts := [part.strip() for part in dash.split(text) if part.strip()]) > 1:
            return parts
    return [text.strip(" -")]


def _track(parts: list[str], order: Order) -> ParsedTitle | None:
    if len(parts) == 1:
        return _track_without_dash(parts[0], order)
    if len(parts := residue.names_among(parts)) == 1:
        return None
    # Further parts are usually a version, which belongs to the title.
    cut = 1 if order == "artist-title" else -1
    return in_order(" - ".join(parts[:cut]), " - ".join(parts[cut:]), order)


def _track_without_dash(text: str, order: Order) -> ParsedTitle | None:
    for pattern in _TITLE_FIRST:
        if found := pattern.fullmatch(text):
            return ParsedTitle("track", _FROM_ALBUM.sub("", found["artist"]), found["title"].strip('"“”„'))
    if names := _BARE_HYPHEN.fullmatch(text):
        return in_order(names[1], names[2], order)
    first, *rest = _LOOSE_DASH.split(text)
    return in_order(first, rest[0], order) if len(rest) == 1 else None


def _checked(track: ParsedTitle, rules: Rules) -> ParsedTitle:
    artist, title = ((name or "").strip()[:MAX_NAME_LENGTH] for name in (track.artist, track.title))
    if filters.is_station(artist, rules.names) or filters.is_station(title, rules.names):
        return ParsedTitle("station")
    if filters.is_missing(artist) or filters.is_missing(title):
        return ParsedTitle("other")
    return ParsedTitle("track", artist, title)


# Some playout systems write a title as fields rather than as `Artist - Title`.

_XML_FIELD = re.compile(r"<(DB_\w+)>(?:<!\[CDATA\[)?([^<]*?)(?:\]\]>)?</")
_JAZLER_SONG = re.compile(r'<Song title="(?P<title>[^"]*)"[^<]*<Artist name="(?P<artist>[^"]*)"')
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


def read_fields(text: str, order: Order) -> ParsedTitle | None:
    """None when the text is in none of these formats. A track's names are as found, and may be blank."""
    return next((parsed for read in _FORMATS if (parsed := read(text, order))), None)


def attributes(text: str) -> dict[str, str]:
    """The pairs of `title="...",artist="..."`. The first of a key wins: later ones are nested in `url`."""
    pairs = reversed(_ATTRIBUTE.findall(text))
    return {key.lower(): value.replace('\\"', '"').strip() for key, value in pairs}


def _xml(text: str, order: Order) -> ParsedTitle | None:
    # A block holds 4,080 bytes, so the document is often cut short and no XML parser would take it.
    if not text.startswith(("<?xml", "<RadioInfo", "<Schedule")):
        return None
    if song := _JAZLER_SONG.search(text):
        is_music = 'eventType="song"' in text[: song.start()] or "eventType=" not in text
        return ParsedTitle("track", song["artist"], song["title"]) if is_music else ParsedTitle("other")
    fields = {name: value.strip() for name, value in _XML_FIELD.findall(text)}
    artist = fields.get("DB_DALET_ARTIST_NAME") or fields.get("DB_LEAD_ARTIST_NAME")
    title = fields.get("DB_DALET_TITLE_NAME") or fields.get("DB_SONG_NAME")
    if fields.get("DB_IS_MUSIC", "1").lower() in ("0", "false") or not (artist and title):
        return ParsedTitle("other")
    return ParsedTitle("track", artist, title)


def _attributes(text: str, order: Order) -> ParsedTitle | None:
    start = _ATTRIBUTES_START.search(text)
    if not start:
        return None
    fields = attributes(text[start.start() :])
    title = fields.get("title") or fields.get("text", "")
    spot = _SPOT.search(text)
    if title.lower().startswith("spot block") or (spot[1] == "T" if spot else "adcontext" in fields):
        return ParsedTitle("ad")
    return ParsedTitle("track", fields.get("artist") or text[: start.start()].strip(" -"), title)


def _tildes(text: str, order: Order) -> ParsedTitle | None:
    fields = [field.strip() for field in text.split("~")]
    # Japanese titles put a subtitle between tildes, after the usual dash.
    if len(fields) < 4 or (len(fields) < 7 and " - " in fields[0]):
        return None
    if not (fields[0] and fields[1]):
        return ParsedTitle("track", "", fields[0] or fields[1])
    return in_order(fields[0], fields[1], order)


def _stars(text: str, order: Order) -> ParsedTitle | None:
    category, *fields = [field.strip() for field in text.split("*")]
    if len(fields) < 3:
        return None
    match category.lower():
        case "song":
            return ParsedTitle("track", fields[1], fields[0])
        case "spot" | "adv":
            return ParsedTitle("ad")
        case "jingle":
            return ParsedTitle("station")
    return None


def _labels(text: str, order: Order) -> ParsedTitle | None:
    found = next((found for pattern in _LABELLED if (found := pattern.fullmatch(text))), None)
    return ParsedTitle("track", found["artist"], found["title"]) if found else None


_FORMATS: list[Callable[[str, Order], ParsedTitle | None]] = [_xml, _attributes, _tildes, _stars, _labels]
