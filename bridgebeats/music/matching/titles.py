"""Parsing the title of a track or album into its name, subtitles, version and guests."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.normalising import Words, fold, standardise, symbols, tidy
from bridgebeats.music.models import Music

NOTHING = frozenset[str]()
YEAR = re.compile(r"(?:19|20)\d\d")
_COUNT = re.compile(r"\d+(?:st|nd|rd|th)?")
_VERSION_ENDING = re.compile(vocabulary.VERSION_ENDING)
_QUOTED = re.compile(r"[\"“«][^\"“”«»]*[\"”»]")
_OWN_VERSION = re.compile(r"['’]s version", re.IGNORECASE)
_ORIGIN = re.compile(
    rf"^(?:{'|'.join(vocabulary.ORIGIN_OPENERS)}) |\b(?:{'|'.join(vocabulary.ORIGIN_WORDS)})\b"
    rf"|{'|'.join(vocabulary.ORIGIN_FRAGMENTS)}"
)
_MEANINGS = {
    fold(phrase): meaning
    for table in (vocabulary.PERFORMANCES, vocabulary.LANGUAGES, vocabulary.MARKS)
    for meaning, phrases in table.items()
    for phrase in phrases
}
_LONGEST_PHRASE = {phrase[0]: len(phrase) for phrase in sorted(_MEANINGS, key=len)}
"""By its first word."""
_MARKS = frozenset(vocabulary.MARKS)
_LANGUAGES = frozenset(vocabulary.LANGUAGES)
_VERSION_WORDS = frozenset(word for phrase in vocabulary.VERSION_WORDS for word in fold(phrase))
_UNTELLING = vocabulary.FILLER | vocabulary.MIX_WORDS | _VERSION_WORDS


class Note(NamedTuple):
    performances: frozenset[str]
    """How this differs from the studio original, as phrases fit to show: "a live version"."""
    marks: frozenset[str]
    """Keys of `vocabulary.MARKS`."""
    details: Words
    """Which such performance: the remixer, the venue, the take. With none, the year or the edition."""
    origin: Words = ()


def read_note(text: str, words: Words) -> Note | None:
    """Read one note, given its folded words. None means that it is part of the name: a subtitle."""
    if _ORIGIN.search(" ".join(words)):
        return _read_origin(text, words)
    meanings, rest = _scan(words)
    marks = meanings & _MARKS
    performances = meanings - marks
    details = tuple([word for word in rest if word not in _UNTELLING])
    if performances and _VERSION_WORDS.isdisjoint(rest) and _has_another_use_for_a_language(words, marks):
        performances -= _LANGUAGES
    if "remaster" in marks or "anniversary" in marks:
        details = tuple([word for word in details if not _COUNT.fullmatch(word)])
    if not performances and "new" in rest and "recording" in rest:
        performances = frozenset({vocabulary.RERECORDING})
    if not performances and details and (unlisted := _unlisted_performance(text, rest, marks, details)):
        performances = frozenset({unlisted})
    if performances or marks or all(map(YEAR.fullmatch, details)):
        return Note(performances, marks, details)
    return None


def _has_another_use_for_a_language(words: Words, marks: frozenset[str]) -> bool:
    """It may be that of the captions or of the mastering studio, and not of the singing."""
    return "remaster" in marks or not vocabulary.CAPTIONS.isdisjoint(words)


def _read_origin(text: str, words: Words) -> Note:
    """What stands in quotes is the film's name, whatever its words might mean."""
    meanings, _ = _scan(fold(_QUOTED.sub(" ", text)))
    quoted = _QUOTED.search(text)
    name = fold(quoted[0]) if quoted else words[1:] if words[0] == "from" else ()
    return Note(meanings - _MARKS, meanings & _MARKS, (), name)


def _scan(words: Words) -> tuple[frozenset[str], list[str]]:
    """The meanings of the known phrases, longest first, and the words left over."""
    meanings, rest = [], []
    start = 0
    while start < len(words):
        size = _LONGEST_PHRASE.get(words[start], 0)
        while size and words[start : start + size] not in _MEANINGS:
            size -= 1
        if size and _means_it(words, start):
            meanings.append(_MEANINGS[words[start : start + size]])
        else:
            rest.append(words[start])
            size = 1
        start += size
    return frozenset(meanings), rest


def _means_it(words: Sequence[str], position: int) -> bool:
    """A bare 7 or 12 is a record's size only before a word that says so."""
    if not words[position].isdigit():
        return True
    following = words[position + 1] if position + 1 < len(words) else ""
    return (
        following in _UNTELLING
        or following == "inch"
        or (following.isalpha() and following in _LONGEST_PHRASE)
    )


def _unlisted_performance(
    text: str, rest: Sequence[str], marks: frozenset[str], details: Words
) -> str | None:
    """Any words before "mix", "edit" or "version" name one, although no list could hold them all."""
    if _OWN_VERSION.search(text):
        return vocabulary.RERECORDING
    named = not all(map(YEAR.fullmatch, details))
    if named and ("edit" in marks or not vocabulary.MIX_WORDS.isdisjoint(rest)):
        return vocabulary.REMIX
    if not _VERSION_WORDS.isdisjoint(rest) and (named or not marks) and marks.isdisjoint(vocabulary.EDITIONS):
        return vocabulary.OTHER_VERSION
    if rest[0] == "at" and not vocabulary.VENUES.isdisjoint(rest):
        return vocabulary.LIVE
    numbered = named and not marks and all(map(str.isdigit, details))
    if (
        numbered
        or (not marks and _VERSION_ENDING.fullmatch(rest[-1]))
        or vocabulary.ARRANGEMENTS.issuperset(details)
    ):
        return vocabulary.OTHER_VERSION
    if details[0] == "take" and details[-1].isdigit():
        return vocabulary.ALTERNATE_TAKE
    return None


STOCK_NOTES = {
    text: note
    for phrase in map(" ".join, _MEANINGS)
    for text in (phrase, f"{phrase} version", f"{phrase} edition", f"{phrase} mix")
    if (note := read_note(text, fold(text))) and not note.details
}
"""The vocabulary's own phrases, read once: most notes are just one of them, in any case."""


def any_of(phrases: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))


MOST_BREAKS = 40
"""Whatever follows this many brackets and dashes is read as one piece, which keeps the time linear."""

_OPENING, _CLOSING = frozenset("([{【〔"), frozenset(")]}】〕")
_GUEST_WORD = rf"(?:{any_of(vocabulary.GUEST_WORDS)})(?: ?\.|:| )"
_BREAK = re.compile(r"([()\[\]{}【】〔〕|]|: | (?:[-–—−‐~•★►●]+ |// ?|~|-(?=[^-]{1,40}-$)))")
_WITHIN_NOTE = re.compile(rf" (?={_GUEST_WORD})| ?; ?", re.IGNORECASE)
_BEFORE_NOTE = re.compile(
    rf" (?={_GUEST_WORD}|(?:{any_of(vocabulary.UNBRACKETED_NOTES)})(?![a-z]))", re.IGNORECASE
)
_NOTE_STARTS = frozenset(
    fold(phrase)[0] for phrase in (*vocabulary.GUEST_WORDS, *vocabulary.UNBRACKETED_NOTES)
)
_GUEST_OPENER = rf"(?:{any_of(vocabulary.GUEST_OPENERS)}) (?!(?:{any_of(vocabulary.NOT_GUESTS)})\b)"
_GUESTS = re.compile(rf"(?:{_GUEST_WORD}|{_GUEST_OPENER})(.+)", re.IGNORECASE)
_MOVEMENT = re.compile(r"([IVX]{1,5}|\d{1,2})(?: ?\. |$)")


@dataclass(slots=True)
class Title:
    text: str = ""
    """The name as it was written, without subtitles and notes."""
    words: Words = ()
    """The name, with its part or movement."""
    all_words: Words = ()
    """The name and its subtitles, in the order written."""
    key: str = ""
    sections: tuple[Words, ...] = ()
    """All those words again, as colons, dashes and brackets divide them."""
    subtitles: tuple[Words, ...] = ()
    performances: frozenset[str] = NOTHING
    details: Words = ()
    versions: tuple[str, ...] = ()
    """The notes that name a performance, as they were written."""
    marks: frozenset[str] = NOTHING
    remarks: Words = ()
    """The unknown words of notes that name no performance: the "Midnight" of "Midnight Edition"."""
    origin: Words = ()
    """The film or show that it says it is from."""
    year: str | None = None
    guests: tuple[str, ...] = ()

    def add_name(self, text: str, words: Words) -> None:
        self.text = f"{self.text} {text}" if self.text else text
        self.words += words
        self.all_words += words
        self.sections += (words,)

    def add_subtitle(self, words: Words) -> None:
        self.subtitles += (words,)
        self.all_words += words
        self.sections += (words,)

    def add_note(self, text: str, note: Note) -> None:
        self.marks |= note.marks
        self.origin += note.origin
        if note.performances:
            self.performances |= note.performances
            self.details += note.details
            self.versions += (text,)
        elif note.details and not note.marks:
            self.year = note.details[0]
        elif note.details and note.marks.isdisjoint(("remaster", "anniversary")):
            self.remarks += tuple(filterfalse(YEAR.fullmatch, note.details))


def read_title(text: str) -> Title:
    text = tidy(text)
    first, *rest = _BREAK.split(text, MOST_BREAKS)
    if (words := fold(first)) and _NOTE_STARTS.isdisjoint(words):
        name = first.strip()
        words = _name_words(name, words)
        title = Title(name, words, words, "".join(words), (words,))
        return _with_stretches(title, rest) if rest else title
    title = _with_stretches(Title(), ["", first, *rest])
    if not title.text:  # It is all in brackets.
        title = Title(marks=title.marks)
        title.add_name(text, _name_words(text, fold(text)))
        title.key = _key(title)
    return title


def _with_stretches(title: Title, parts: list[str]) -> Title:
    """Read on through a list of breaks, each followed by its text."""
    depth, in_name = 0, True
    for place in range(0, len(parts), 2):
        before = parts[place]
        if before in _OPENING:
            depth += 1
        elif depth and before in _CLOSING:
            depth -= 1
        if text := parts[place + 1].strip():
            continues = not depth and (before == ": " or (in_name and before in _CLOSING))
            in_name = _add_stretch(title, text, is_name=not (depth or title.text), continues=continues)
    title.key = _key(title)
    return title


def _key(title: Title) -> str:
    return "".join(title.words) or symbols(title.text)


def _add_stretch(title: Title, text: str, *, is_name: bool, continues: bool) -> bool:
    """File the text between two breaks, and say whether it ended within the name or a subtitle."""
    if not is_name and (note := STOCK_NOTES.get(text.lower())):
        title.add_note(text, note)
        return False
    words, rest = fold(text), []
    if ";" in text or not _NOTE_STARTS.isdisjoint(words[1:]):
        # Inside a note, "Kaito Radio Edit" must stay whole.
        text, *rest = (_BEFORE_NOTE if is_name else _WITHIN_NOTE).split(text, MOST_BREAKS)
        words = fold(text)
    if is_name:
        title.add_name(text, _name_words(text, words))
    in_name = is_name or _add_piece(title, text, words, continues=continues)
    for piece in rest:
        in_name = _add_piece(title, piece, fold(piece), continues=False)
    return in_name


def _add_piece(title: Title, piece: str, words: Words, *, continues: bool) -> bool:
    """File one piece where it belongs, and say whether it was part of the name or a subtitle."""
    if not words:
        return False
    if _is_part(piece, words):
        title.add_name(piece, _name_words(piece, words))
        return True
    if not continues and (guests := _GUESTS.match(piece)):
        title.guests += (guests[1],)
        return False
    note = read_note(piece, words)
    if note and not (continues and note.details and not _ends_in_version(note, words)):
        title.add_note(piece, note)
        return False
    if continues:
        title.add_name(piece, standardise(words))
    else:
        title.add_subtitle(standardise(words))
    return True


def _ends_in_version(note: Note, words: Words) -> bool:
    """After a colon, "Live in Oslo" and "Kaito Remix" are versions, but "Piano Sonata" is not."""
    return vocabulary.LIVE in note.performances or words[-1] not in note.details or not note.performances


def _is_part(piece: str, words: Words) -> bool:
    if words[0] in vocabulary.NUMBER_LABELS and len(words) > 1:
        return words[1] in vocabulary.NUMBERS or (words[1].isdigit() and not YEAR.fullmatch(words[1]))
    return bool(_MOVEMENT.match(piece))


def _name_words(piece: str, words: Words) -> Words:
    if len(words) > 1 and piece[-1] == "I" and words[-1] == "i":
        words = (*words[:-1], "1")
    elif len(words) > 1 and words[-1] == "the" and piece[-5:-3] == ", ":
        words = ("the", *words[:-1])
    if words and words[0] in vocabulary.NUMBERS and _MOVEMENT.match(piece):
        words = (vocabulary.NUMBERS[words[0]], *words[1:])
    return standardise(words)


_PERFORMANCES = {name: re.compile(pattern) for name, pattern in vocabulary.ALBUM_PERFORMANCES.items()}


class Album:
    """Parsed on first use: most candidates fall before it matters, or spell it as the source does."""

    __slots__ = ("_title", "name")

    def __init__(self, name: str | None) -> None:
        self.name = name or ""
        self._title = None if name else _UNTITLED

    @property
    def title(self) -> Title:
        if self._title is None:
            self._title = read_title(self.name)
        return self._title

    @property
    def performances(self) -> frozenset[str]:
        """What holds for every track on it. Remixes and extras often sit beside the original."""
        title, found = self.title, NOTHING
        if not vocabulary.ALBUM_HINTS.isdisjoint(title.all_words):
            words = " ".join(title.all_words)
            found = frozenset([name for name, pattern in _PERFORMANCES.items() if pattern.search(words)])
        if title.performances and title.marks.isdisjoint(vocabulary.EDITIONS):
            found |= title.performances & vocabulary.ALBUM_WIDE
        return found

    def is_named_like(self, other: "Album") -> bool:
        a, b = self.title, other.title
        return (a.key == b.key and not (a.subtitles and b.subtitles)) or a.all_words == b.all_words != ()

    def is_origin_of(self, track: Title) -> bool:
        """Whether it is the soundtrack of the film that the track says it is from."""
        return bool(track.origin) and "".join(standardise(track.origin)) == self.title.key


_UNTITLED = Title()


def same_album(a: Music, b: Music) -> bool:
    """True unless both name an album and they differ. Editions of one album are the same album."""
    if a.album == b.album:
        return True
    ours, theirs = Album(a.album), Album(b.album)
    named = ours.title.key and theirs.title.key
    return not named or (ours.is_named_like(theirs) and ours.performances == theirs.performances)
