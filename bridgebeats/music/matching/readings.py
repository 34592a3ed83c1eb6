"""The ways to read a description, and the searches that follow. A video's title can be read in several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import filterfalse, islice
from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.albums import Album
from bridgebeats.music.matching.artists import JOINING_WORDS, Credit, open_alike, read_credit
from bridgebeats.music.matching.normalising import fold, numbers, sound, standardise, tidy
from bridgebeats.music.matching.titles import Note, Title, any_of, read_note, read_title
from bridgebeats.music.models import Music

LEAD_ONLY_IN_SEARCH = frozenset({"deezer"})
"""Services whose search hits, which have no code, name only the lead artist."""
_COMPILATION = re.compile(vocabulary.COMPILATIONS)
_SOUNDTRACK = re.compile(vocabulary.SOUNDTRACKS)


class Guess(Enum):
    """What had to be assumed to read a name in some way."""

    TITLE_FIRST = "title before artist"
    SWAPPED = "artist and title swapped"
    RUN_TOGETHER = "artist and title run together"
    AMONG_PARTS = "part of the title ignored"
    TRIMMED = "trailing words ignored"
    RESIDUE = "a number, time or file name ignored"


@dataclass(slots=True)
class Side:
    """A candidate, or a source read in one of the ways that it can be."""

    music: Music
    title: Title
    artists: tuple[str, ...]
    album: Album
    guess: Guess | None = None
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

    @property
    def credits_everyone(self) -> bool:
        """A store's full listing does. A typed name, a bare row or a thin search hit may not."""
        music = self.music
        is_thin = not music.code and music.link is not None and music.link.provider in LEAD_ONLY_IN_SEARCH
        return bool(music.album and music.duration_ms) and not is_thin

    @property
    def is_divided(self) -> bool:
        """Whether it is a video's title that shows where the song's name starts."""
        return self.video and self.guess is not Guess.RUN_TOGETHER

    @property
    def is_called_clean(self) -> bool:
        marks = self.title.marks
        return "clean" in marks or ("explicit" not in marks and self.album.is_clean)

    @property
    def is_explicit(self) -> bool | None:
        if self.is_called_clean:
            return False
        return True if "explicit" in self.title.marks else self.music.explicit

    @property
    def is_remaster(self) -> bool:
        return "remaster" in self.title.marks or "remaster" in self.album.title.marks

    @property
    def is_from_a_film(self) -> bool:
        words = fold(self.music.title) if self.music.kind == "album" else self.album.words
        return bool(self.title.origin or _SOUNDTRACK.search(" ".join(words)))

    @property
    def is_on_a_compilation(self) -> bool:
        return self.music.album_type == "compilation" or bool(_COMPILATION.search(" ".join(self.album.words)))

    @property
    def is_on_its_own_single(self) -> bool:
        return self.music.album_type in (None, "single") and self.album.title.key == self.title.key

    @property
    def is_on_a_tribute_to_its_artist(self) -> bool:
        """Such as "Lullaby Versions of Tom Vane". On a tribute to someone else, the track is its artist's."""
        words = self.album.words
        if vocabulary.TRIBUTE_WORDS.isdisjoint(words) or not self.credit.main or "with" in words:
            return False
        album, artist = sound("".join(words)), self.credit.main[0].key
        return album != artist and album.endswith(artist)

    def other_players(self, listed: Sequence[str]) -> str | None:
        """Unknown people after "Song - Artist |" are playing a cover. A film's title has more parts."""
        parts = _ANY.split(self.music.title, MOST_PARTS)
        if len(parts) != 3 or "video" in self.title.marks or "," not in parts[2]:
            return None
        words = fold(tidy(parts[2]))
        return " ".join(words[:6])[:60] if {*words}.isdisjoint(listed) and not numbers(words) else None


def read_listing(music: Music) -> Side:
    return _read(music, music.title, music.artists)


# Where a text that names both artist and song, such as a video's title, can be cut in two

MOST_PARTS = 9
MOST_TITLES = 2
"""Among many parts, the song is one of the first that are not the artist."""
LONGEST_UNDIVIDED_ARTIST = 7
"""Words, in a video title that has nothing between artist and song."""

_NOISE = rf" (?i:(?:19|20)\d\d|{any_of(vocabulary.TRAILING_NOISE)}|#\w+|[+&])"
TRAILING_NOISE = re.compile(rf"{_NOISE}(?:{_NOISE}){{0,5}}(?= ?[(\[|]| - |\W?$)")
_STRONG = re.compile(r" (?:[-–—−‐~•|★►●]+|//) ")
_WEAK = re.compile(r"[-–—] | [-–—]|[–—]|: | / | by ")
_BARE = re.compile(r"[-/]")
_ANY = re.compile(rf"{_STRONG.pattern}|: | ?\|+ ?")
_QUOTED = re.compile(r"(?: [\"“„'‘«]|[「『《【〈])(.{1,200}?)(?:[\"”“'’»](?!\w)|[」』》】〉])")
_MAY_DIVIDE = re.compile(r"[-–—−‐~•|★►●/:\"“„«「『《【〈]| ['‘]| by ")
_NOTES = re.compile(r" (?=[-–—|] |[(\[]|$)")
_FILLER = JOINING_WORDS | frozenset(vocabulary.GUEST_WORDS) | {"the"}


class Cut(NamedTuple):
    artist: str
    title: str
    guess: Guess | None = None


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
            yield Cut(right, left, Guess.TITLE_FIRST)
    if not dividers and quoted and quoted.start():
        yield Cut(text[: quoted.start()].rstrip(" -–—:"), f"{quoted[1]} - {text[quoted.end() :]}")
    else:
        yield from _among_many_parts(text, known)
    if not (dividers and " " in dividers[0][0] and known.open(text)):
        yield from _at_a_space(text, known)


def _dividers(text: str, *, credited: bool) -> list[re.Match[str]]:
    """A weak divider counts only if no artist is credited, and if it comes first: "Artist: Song - Album"."""
    strong = _STRONG.search(text)
    if credited:
        return [strong] if strong else []
    if strong:
        return [strong, weak] if (weak := _WEAK.search(text, 0, strong.start())) else [strong]
    return [weak] if (weak := _WEAK.search(text)) else list(islice(_BARE.finditer(text), 2))


def _among_many_parts(text: str, known: KnownArtists) -> Iterator[Cut]:
    """Such as "Show | Artist - Song", "Artist - Album - Song" and "Song | Film | Cast | Singers"."""
    parts = _ANY.split(text, MOST_PARTS)
    if len(parts) < 3:
        return
    for artist in (place for place, part in enumerate(parts) if known.open(part)):
        others = parts[:artist] + parts[artist + 1 :]
        for place, title in enumerate(others[:MOST_TITLES]):
            reordered = " | ".join([title, *others[:place], *others[place + 1 :]])
            yield Cut(parts[artist], reordered, Guess.AMONG_PARTS)


def _at_a_space(text: str, known: KnownArtists) -> Iterator[Cut]:
    """For a text that starts or ends with the artist, with only a space between."""
    name, notes = _NOTES.split(f"{text} ", 1)
    tokens = TRAILING_NOISE.sub("", name).split(" ")
    most = min(len(tokens) - 1, LONGEST_UNDIVIDED_ARTIST)
    halves = [(tokens[:size], tokens[size:]) for size in known.sizes_in(tokens[:most])]
    halves += [(tokens[-size:], tokens[:-size]) for size in known.sizes_in(tokens[::-1][:most])]
    for artist, title in halves:
        yield Cut(" ".join(artist), " ".join([*title, notes]), Guess.RUN_TOGETHER)


# Readings

LONGEST_ENDING = 20
"""Of what playout software puts after a name: a file type, a flag or a length."""

_CHANNEL_ENDING = re.compile(rf"(?<=.) ?(?:{any_of(vocabulary.CHANNEL_ENDINGS)})$", re.IGNORECASE)
_ATTACHED_ENDING = re.compile(rf"(?<=[a-z])(?:{any_of(vocabulary.ATTACHED_CHANNEL_ENDINGS)})$")
_LEADING_NOTE = re.compile(
    rf"[\[(【]([^\])】]{{1,40}})[\])】] ?(?=.)|((?:(?:{any_of(vocabulary.TRAILING_NOISE)}) ?){{1,4}}): ",
    re.IGNORECASE,
)
_TRACK_NUMBER = re.compile(r"\d{1,3}(?:\.| -) (?=\D)")
_LIST_PREFIX = re.compile(
    r"(?:(?:[\[(]?\d\d?(?::\d\d){1,2}[\])]?|#?\d{1,3}[.)]|#\d{1,3}|0\d)(?: [-–|])? ){1,3}"
)
_LIST_SUFFIX = re.compile(
    r" \[\d{1,3}\]$| - \d\d?(?= - )| [\[(][^\[(]{0,20}(?i:colou?r coded)[^\])]{0,40}[\])]"
)
_PLAYOUT_ENDING = re.compile(r"\.(?i:mp3|m4a|flac|wav|wmv|mp4|avi)$| \*{1,3}\w+\*+$| [-(] ?\d\d?:\d\d\)?$")


def read_names(music: Music, candidates: Sequence[Music] = ()) -> list[Side]:
    """Every sensible reading, the likeliest first. Far-fetched ones wait for a candidate to suggest them."""
    if music.code or music.album:
        return [read_listing(music)]
    readings = _read_informal(music, candidates)
    if cleaned := _without_list_marks(music):
        readings += [replace(side, guess=Guess.RESIDUE) for side in _read_informal(cleaned, candidates)]
    return readings


def _read_informal(music: Music, candidates: Sequence[Music]) -> list[Side]:
    text = tidy(music.title)
    bare = _without_playout_noise(text)
    credited = tuple(filter(None, map(tidy, music.artists)))
    if not credited:
        divided = _read_divided(music, bare, candidates)
        return divided if divided and not divided[0].guess else [_read(music, text, ()), *divided]

    artists = tuple(map(_without_channel_ending, credited))
    plain = _read(music, text, artists)
    readings = [plain]
    if _may_name_the_artist(plain, text, candidates):
        divided = _read_divided(music, bare, candidates)
        from_channel = artists != credited and not credited[0].lower().endswith("topic")
        is_clear = bool(divided) and not divided[0].guess
        is_video = is_clear and (plain.video or from_channel or divided[0].credit.key == plain.credit.key)
        readings = [*divided, plain] if is_video else [plain, *divided]
    if artists != credited:
        readings.append(_read(music, text, credited))
    if bare != text:
        readings.append(_read(music, bare, artists, Guess.RESIDUE))
    if len(artists) == 1 and artists[0][:3].lower() in [one.title[:3].lower() for one in candidates]:
        readings.append(_read(music, artists[0], (text,), Guess.SWAPPED))
    return readings


def _may_name_the_artist(plain: Side, text: str, candidates: Sequence[Music]) -> bool:
    """Whether a title may hold the artist too, although someone is credited: perhaps only a channel."""
    if plain.video or text.lower().startswith(f"{plain.artists[0].lower()} "):
        return True
    if not _MAY_DIVIDE.search(text):
        return False
    if not candidates or not all(open_alike(plain.artists, one.artists) for one in candidates):
        return True
    artist, words = {*fold(plain.artists[0])} - _FILLER, plain.title.all_words
    return not artist or not artist.isdisjoint(words) or not "".join([*artist, *words]).isascii()


def _without_list_marks(music: Music) -> Music | None:
    """A name without the time or number that a tracklist or a station has added, if it has any."""
    first = music.artists[0] if music.artists else music.title
    prefix = _LIST_PREFIX.match(first)
    if not (prefix or _LIST_SUFFIX.search(music.title)):
        return None
    first = first[prefix.end() if prefix else 0 :]
    title, artists = (music.title, (first, *music.artists[1:])) if music.artists else (first, ())
    return replace(music, title=_LIST_SUFFIX.sub("", title), artists=artists)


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


def _read(music: Music, text: str, artists: tuple[str, ...], guess: Guess | None = None) -> Side:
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
        guess = cut.guess or (None if text == cut.title else Guess.TRIMMED)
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


# Searching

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
    if readings[0].is_informal and (cleaned := _without_list_marks(music)):
        readings = read_names(cleaned)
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
    if other.guess not in (None, Guess.TRIMMED) or other.credit.key.startswith(sound(other.title.key)):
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
