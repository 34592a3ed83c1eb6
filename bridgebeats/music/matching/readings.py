"""The ways to read a description, and the searches that follow. A video's title can be read in several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.artists import JOINING_WORDS, Credit, read_credit
from bridgebeats.music.matching.normalising import fold, sound, standardise, tidy
from bridgebeats.music.matching.titles import Album, Note, Title, any_of, read_note, read_title
from bridgebeats.music.models import Music


@dataclass(slots=True)
class Side:
    """A candidate, or a source read in one of the ways that it can be."""

    music: Music
    title: Title
    artists: tuple[str, ...]
    album: Album
    guess: str | None = None
    """What had to be assumed to read the name this way."""
    video: bool = False
    _credit: Credit | None = None

    @property
    def credit(self) -> Credit:
        """Read on first use: most candidates fall at their title, or spell the artist as the source does."""
        if self._credit is None:
            self._credit = read_credit(self.artists, self.title.guests)
        return self._credit

    @property
    def is_informal(self) -> bool:
        """Written by a person, a station or an uploader rather than taken from a catalogue."""
        return not (self.music.code or self.music.album)


MOST_PARTS = 6
MOST_TITLES = 2
"""Among many parts, the song is one of the first that are not the artist."""
LONGEST_UNDIVIDED_ARTIST = 7
"""Words, in a video title that has nothing between artist and song."""

_NOISE = rf" (?i:(?:19|20)\d\d|{any_of(vocabulary.TRAILING_NOISE)}|#\w+|[+&])"
TRAILING_NOISE = re.compile(rf"{_NOISE}(?:{_NOISE}){{0,5}}(?= ?[(\[|]| - |\W?$)")
_STRONG = re.compile(r" (?:[-–—−‐~•|★►●]+|//) ")
_WEAK = re.compile(r"[-–—] | [-–—]|[–—]|: | / | by ")
_BARE = re.compile(r"[-/]")
_ANY = re.compile(rf"{_STRONG.pattern}|: ")
_QUOTED = re.compile(r"(?: [\"“„'‘«]|[「『《【〈])(.{1,200}?)(?:[\"”“'’»](?!\w)|[」』》】〉])")
_MAY_DIVIDE = re.compile(r"[-–—−‐~•|★►●/:\"“„«「『《【〈]| ['‘]| by ")
_NOTES = re.compile(r" (?=[-–—|] |[(\[]|$)")
_FILLER = JOINING_WORDS | frozenset(vocabulary.GUEST_WORDS) | {"the"}


class Cut(NamedTuple):
    artist: str
    title: str
    guess: str | None = None
    """What has to be assumed to cut the text this way."""


class KnownArtists:
    """The words in the candidates' credits. An unusual cut is tried only if its artist is made of them."""

    def __init__(self, candidates: Sequence[Music]) -> None:
        self.words = set(fold(tidy(" ".join([artist for one in candidates for artist in one.artists]))))

    def open(self, text: str) -> bool:
        """Whether the text starts with one of them, or is in a script that hides it."""
        first = next((word for word in fold(text[:40]) if word not in _FILLER), "")
        return bool(self.words) and (first in self.words or not first.isascii())

    def sizes_in(self, tokens: Sequence[str]) -> list[int]:
        """How many of these words, from the first on, could be an artist's name: the most first."""
        sizes = []
        for size, token in enumerate(tokens, start=1):
            words = set(fold(token)) - _FILLER
            if not words <= self.words:
                break
            if words:
                sizes.append(size)
        return sizes[::-1]


def may_divide(text: str) -> bool:
    return bool(_MAY_DIVIDE.search(text))


def cuts(text: str, known: KnownArtists, *, credited: bool) -> Iterator[Cut]:
    """Each artist and title that the text can be cut into, the likeliest first."""
    quoted = _QUOTED.search(text)
    dividers = _dividers(text, credited=credited)
    dividers = [
        one for one in dividers if one.start() and not (quoted and 0 < quoted.start() < one.start() - 1)
    ]
    for divider in dividers:
        left, right = text[: divider.start()], text[divider.end() :]
        if divider[0] == " by ":
            yield Cut(right, left)
            continue
        yield Cut(left, right)
        if known.open(right):
            yield Cut(right, left, "title before artist")
    if dividers:
        yield from _among_many_parts(text, known)
    elif quoted and quoted.start():
        yield Cut(text[: quoted.start()].rstrip(" -–—:"), f"{quoted[1]} - {text[quoted.end() :]}")
    if not (dividers and " " in dividers[0][0] and known.open(text)):
        yield from _at_a_space(text, known)


def _dividers(text: str, *, credited: bool) -> list[re.Match[str]]:
    """A weak divider counts only if no artist is credited, and if it comes first: "Artist: Song - Album"."""
    strong = _STRONG.search(text)
    if credited:
        return [strong] if strong else []
    if strong:
        return [strong, weak] if (weak := _WEAK.search(text, 0, strong.start())) else [strong]
    return [only] if (only := _WEAK.search(text) or _BARE.search(text)) else []


def _among_many_parts(text: str, known: KnownArtists) -> Iterator[Cut]:
    """Such as "Show | Artist - Song", "Artist - Album - Song" and "Song | Film | Cast | Singers"."""
    parts = _ANY.split(text, MOST_PARTS)
    if len(parts) < 3:
        return
    for artist in (place for place, part in enumerate(parts) if known.open(part)):
        others = parts[:artist] + parts[artist + 1 :]
        for place, title in enumerate(others[:MOST_TITLES]):
            reordered = " | ".join([title, *others[:place], *others[place + 1 :]])
            yield Cut(parts[artist], reordered, "part of the title ignored")


def _at_a_space(text: str, known: KnownArtists) -> Iterator[Cut]:
    """For a text that starts or ends with the artist, with only a space between."""
    name, notes = _NOTES.split(f"{text} ", 1)
    tokens = TRAILING_NOISE.sub("", name).split(" ")
    most = min(len(tokens) - 1, LONGEST_UNDIVIDED_ARTIST)
    halves = [(tokens[:size], tokens[size:]) for size in known.sizes_in(tokens[:most])]
    halves += [(tokens[-size:], tokens[:-size]) for size in known.sizes_in(tokens[::-1][:most])]
    for artist, title in halves:
        yield Cut(" ".join(artist), " ".join([*title, notes]), "artist and title run together")


TRIMMED = "trailing words ignored"
LONGEST_ENDING = 20
"""Of what playout software puts after a name: a file type, a flag or a length."""

_CHANNEL_ENDING = re.compile(rf"(?<=.) ?(?:{any_of(vocabulary.CHANNEL_ENDINGS)})$", re.IGNORECASE)
_ATTACHED_ENDING = re.compile(rf"(?<=[a-z])(?:{any_of(vocabulary.ATTACHED_CHANNEL_ENDINGS)})$")
_LEADING_NOTE = re.compile(
    rf"[\[(【]([^\])】]{{1,40}})[\])】] ?(?=.)|((?:(?:{any_of(vocabulary.TRAILING_NOISE)}) ?){{1,4}}): ",
    re.IGNORECASE,
)
_TRACK_NUMBER = re.compile(r"\d{1,3}(?:\.| -) (?=\D)")
_PLAYOUT_ENDING = re.compile(r"\.(?i:mp3|m4a|flac|wav|wmv|mp4|avi)$| \*{1,3}\w+\*+$| [-(] ?\d\d?:\d\d\)?$")


def read_names(music: Music, candidates: Sequence[Music] = ()) -> list[Side]:
    """Every sensible reading, the likeliest first. Far-fetched ones wait for a candidate to suggest them."""
    if music.code or music.album:
        return [_read(music, music.title, music.artists)]
    text = tidy(music.title)
    bare = _without_playout_noise(text)
    credited = tuple(filter(None, map(tidy, music.artists)))
    if not credited:
        divided = _read_divided(music, bare, candidates)
        return divided if divided and not divided[0].guess else [_read(music, text, ()), *divided]

    artists = tuple(map(_without_channel_ending, credited))
    plain = _read(music, text, artists)
    readings = [plain]
    if plain.video or may_divide(text):
        divided = _read_divided(music, bare, candidates)
        from_channel = artists != credited and not credited[0].lower().endswith("topic")
        is_clear = bool(divided) and not divided[0].guess
        is_video = is_clear and (plain.video or from_channel or divided[0].credit.key == plain.credit.key)
        readings = [*divided, plain] if is_video else [plain, *divided]
    if artists != credited:
        readings.append(_read(music, text, credited))
    if bare != text:
        readings.append(_read(music, bare, artists, "track number or file name ignored"))
    if len(artists) == 1 and artists[0][:3].lower() in [one.title[:3].lower() for one in candidates]:
        readings.append(_read(music, artists[0], (text,), "artist and title swapped"))
    return readings


def _without_playout_noise(text: str) -> str:
    if number := _TRACK_NUMBER.match(text):
        text = text[number.end() :]
    return text[:-LONGEST_ENDING] + _PLAYOUT_ENDING.sub("", text[-LONGEST_ENDING:])


def _without_channel_ending(artist: str) -> str:
    if artist.lower().endswith(vocabulary.CHANNEL_ENDINGS):
        return _CHANNEL_ENDING.sub("", artist)
    # "RexRoyalMusic" is a channel, but "Roxy Music" is a band.
    if " " not in artist and artist.endswith(vocabulary.ATTACHED_CHANNEL_ENDINGS):
        return _ATTACHED_ENDING.sub("", artist)
    return artist


def _read(music: Music, text: str, artists: tuple[str, ...], guess: str | None = None) -> Side:
    title = read_title(text)
    return Side(music, title, artists, Album(music.album), guess, "video" in title.marks)


def _read_divided(music: Music, text: str, candidates: Sequence[Music]) -> list[Side]:
    """Readings in which the title names the artist too."""
    channel = "".join(music.artists).strip()
    if "karaoke" in channel.lower():
        text += " (karaoke)"
    texts = [text]
    if note := _LEADING_NOTE.match(text):  # Words in brackets may yet be the start of a name.
        texts = [f"{text[note.end() :]} ({note[1] or note[2]})", *([text] if note[1] else [])]
    known = KnownArtists(candidates)
    return [
        side
        for whole in texts
        for cut in cuts(whole, known, credited=bool(channel))
        for side in _read_cut(music, cut, known)
    ]


def _read_cut(music: Music, cut: Cut, known: KnownArtists) -> Iterator[Side]:
    artist = read_title(cut.artist)
    if note := _version_in(artist.text, known):
        artist.add_note(artist.text, note)
    names = (artist.text, *map(" ".join, artist.subtitles))
    for text in dict.fromkeys((cut.title, TRAILING_NOISE.sub("", cut.title))):
        guess = cut.guess or (None if text == cut.title else TRIMMED)
        yield Side(music, _with_notes_of(artist, read_title(text)), names, Album(None), guess, video=True)


def _version_in(artist: str, known: KnownArtists) -> Note | None:
    """There is one in "Song - Artist Remix", but "Culture Club" is no club mix."""
    words = fold(artist)
    strange = tuple(filterfalse(known.words.__contains__, words))
    note = read_note(artist, strange) if 0 < len(strange) < len(words) else None
    return note if note and vocabulary.OTHER_VERSION not in note.performances else None


def _with_notes_of(artist: Title, title: Title) -> Title:
    """A video called "Song - Artist (Live)" is live, and so is "Artist (Live) - Song"."""
    if not (artist.performances or artist.guests):
        return title
    return replace(
        title,
        performances=title.performances | artist.performances,
        details=title.details + artist.details,
        versions=title.versions + artist.versions,
        guests=artist.guests + title.guests,
    )


LONGEST_KEY = 200
LONGEST_TERM = 200
MOST_QUERIES = 3


class Terms(NamedTuple):
    title: str
    artist: str


def name_key(music: Music) -> str:
    """An index key that listings of one recording usually share. `choose` must still verify what it finds."""
    reading = read_names(music)[0]
    title = reading.title
    if not title.key:
        return ""
    lead = "".join(artist.key for artist in reading.credit.main[:1])
    version = [*sorted(name.partition(" ")[2] for name in title.performances), *standardise(title.details)]
    return f"{music.kind}|{lead[:60]}|{title.key[:100]}|{' '.join(version)}"[:LONGEST_KEY]


def search_terms(music: Music) -> list[Terms]:
    """A few distinct queries, best first."""
    readings = read_names(music)
    if not readings[0].title.key:
        return []
    first = readings[0]
    others = [reading for reading in readings[1:] if _is_worth_asking(reading, first)]
    queries = [*_queries(first)[:1], *(_queries(other)[0] for other in others[:1]), *_queries(first)[1:]]
    distinct: dict[tuple[str, ...], Terms] = {}
    for title, artist in queries:
        terms = Terms(_printable(title), _printable(artist))
        distinct.setdefault((*fold(terms.title), "|", *fold(terms.artist)), terms)
    return list(distinct.values())[:MOST_QUERIES]


def _is_worth_asking(other: Side, first: Side) -> bool:
    """A dash may divide artist from song, or song from subtitle. A call is spent only on a real doubt."""
    if other.guess not in (None, TRIMMED) or other.credit.key.startswith(sound(other.title.key)):
        return False
    return other.video and (first.video or bool(first.title.subtitles))


def _queries(reading: Side) -> list[Terms]:
    title, credit = reading.title, reading.credit
    artist = "" if credit.key in vocabulary.VARIOUS_ARTISTS else credit.text
    lead = credit.main[0].text if artist and credit.main else artist
    return [
        Terms(" ".join([title.text, *title.versions]), artist),
        Terms(title.text, lead),
    ]


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text[:LONGEST_TERM])).strip()
