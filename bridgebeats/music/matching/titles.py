"""Parsing the title into its name, subtitles, version and guests."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.normalising import Words, fold, respelled, standardise, symbols, tidy


def any_of(phrases: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))


MOST_BREAKS = 40
"""Whatever follows this many brackets and dashes is read as one piece, which keeps the time linear."""
MOST_SUBTITLES = 5
LONGEST_CACHED_NOTE = 80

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
MEANINGS = {
    fold(phrase): meaning
    for table in (vocabulary.PERFORMANCES, vocabulary.LANGUAGES, vocabulary.MARKS)
    for meaning, phrases in table.items()
    for phrase in phrases
}
_LONGEST_PHRASE = {phrase[0]: len(phrase) for phrase in sorted(MEANINGS, key=len)}
"""By its first word."""
_IN_ENGLISH = {label: english for english, labels in vocabulary.EAST_ASIAN_LABELS.items() for label in labels}
_EAST_ASIAN_LABEL = re.compile(
    # Han is written without spaces. Kana and Hangul labels count only as whole runs: ドライブ is not ライブ.
    rf"{any_of(label for label in _IN_ENGLISH if '一' <= label[-1] <= '鿿')}|(?:バージョン|버전)\b"
    rf"|(?<![ァ-ー가-힣])(?:{any_of(_IN_ENGLISH)})(?=バージョン|버전|[^ァ-ー가-힣]|$)"
)
_MARKS = frozenset(vocabulary.MARKS)
_LANGUAGES = frozenset(vocabulary.LANGUAGES)
_VERSION_WORDS = frozenset(word for phrase in vocabulary.VERSION_WORDS for word in fold(phrase))
_UNTELLING = vocabulary.FILLER | vocabulary.MIX_WORDS | _VERSION_WORDS


# Notes: what the text in a title's brackets, or after its dash, says about the recording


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
    phrase = " ".join(words)
    if _ORIGIN.search(phrase):
        return _read_origin(text, words)
    if not phrase.isascii():
        words = _in_english(phrase)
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


def _in_english(phrase: str) -> Words:
    """The words of a note, with its Chinese, Japanese and Korean labels as the vocabulary has them."""
    phrase = vocabulary.LONE_LABELS.get(phrase, phrase)
    return tuple(_EAST_ASIAN_LABEL.sub(lambda found: f" {_IN_ENGLISH[found[0]]} ", phrase).split())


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
        while size and words[start : start + size] not in MEANINGS:
            size -= 1
        if size and _means_it(words, start):
            meanings.append(MEANINGS[words[start : start + size]])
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


# Titles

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
    dashed: tuple[Words, ...] = ()
    """The subtitles that follow a dash, where stores put the version."""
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

    @property
    def is_classical(self) -> bool:
        return not vocabulary.CLASSICAL_WORDS.isdisjoint(self.all_words)

    def add_name(self, text: str, words: Words) -> None:
        self.text = f"{self.text} {text}" if self.text else text
        self.words += words
        self.all_words += words
        self.sections += (words,)

    def add_subtitle(self, words: Words, *, dashed: bool) -> None:
        self.subtitles += (words,)
        self.all_words += words
        self.sections += (words,)
        if dashed:
            self.dashed += (words,)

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
        if not (text := parts[place + 1].strip()):
            continue
        if depth or title.text:
            pieces = (_read_short_stretch if len(text) <= LONGEST_CACHED_NOTE else _read_stretch)(text)
            continues = not depth and (before == ": " or (in_name and before in _CLOSING))
        else:
            name, *rest = _split(text, _BEFORE_NOTE)
            title.add_name(name, _name_words(name, fold(name)))
            pieces, continues, in_name = tuple(map(_read_piece, rest)), False, True
        for piece in pieces:
            in_name = _add_piece(title, piece, continues=continues, dashed=not depth)
            continues = False
    title.key = _key(title)
    return title


def _key(title: Title) -> str:
    return "".join(title.words) or symbols(title.text)


class _Piece(NamedTuple):
    """Text that follows the name, with each thing that it could be."""

    text: str
    words: Words
    is_part: bool
    guests: str | None
    note: Note | None


def _split(text: str, pattern: re.Pattern[str]) -> list[str]:
    if ";" in text or not _NOTE_STARTS.isdisjoint(fold(text)[1:]):
        return pattern.split(text, MOST_BREAKS)
    return [text]


def _read_stretch(text: str) -> tuple[_Piece, ...]:
    """Read the text between two breaks. Here "Kaito Radio Edit" must stay whole."""
    return tuple(map(_read_piece, _split(text, _WITHIN_NOTE)))


_read_short_stretch = lru_cache(maxsize=512)(_read_stretch)
"""Most notes recur: "Live", "2011 Remaster", "Deluxe Edition"."""
forget_notes = _read_short_stretch.cache_clear


def _read_piece(text: str) -> _Piece:
    if not (words := fold(text)):
        return _Piece(text, words, False, None, None)
    guests = _GUESTS.match(text)
    return _Piece(text, words, _is_part(text, words), guests and guests[1], read_note(text, words))


def _add_piece(title: Title, piece: _Piece, *, continues: bool, dashed: bool) -> bool:
    """File one piece where it belongs, and say whether it was part of the name or a subtitle."""
    text, words, is_part, guests, note = piece
    if not words:
        return False
    if is_part:
        title.add_name(text, _name_words(text, words))
    elif guests and not continues:
        title.guests += (guests,)
        return False
    elif note and not (continues and note.details and not _ends_in_version(note, words)):
        title.add_note(text, note)
        return False
    elif continues:
        title.add_name(text, standardise(words))
    else:
        title.add_subtitle(standardise(words), dashed=dashed)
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


def differ_only_in_brackets(a: Title, b: Title) -> bool:
    """Such as "Undertow Kaito Remix" and "Undertow (Kaito Remix)", or "Undertow / Remastered 2002"."""
    noted, bare = (a, b) if len(a.all_words) < len(b.all_words) else (b, a)
    size = len(noted.all_words)
    if bare.versions or len(bare.words) <= size or bare.words[:size] != noted.all_words:
        return False
    note = read_note(bare.text, bare.all_words[size:])
    if note and noted.versions:
        return (note.performances, note.details) == (noted.performances, standardise(noted.details))
    return bool(note and not note.performances) and bare.words[size].startswith("remaster")


def is_subtitle_of(name: Title, other: Title) -> bool:
    """Such as "This Is Me" and "The Greatest Showman (This Is Me)"."""
    is_a_form = other.key in vocabulary.GENERIC_TITLES and vocabulary.THEME_WORDS.isdisjoint(other.words)
    if not other.subtitles or is_a_form or name.key in vocabulary.GENERIC_TITLES:
        return False
    subtitles = other.subtitles[:MOST_SUBTITLES]
    return any(name.key == "".join(words) or respelled(name.words, words) for words in subtitles)
