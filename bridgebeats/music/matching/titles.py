"""Parsing a title into its name, subtitles, version and guests."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import filterfalse

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.folding import Words, fold, standardise, symbols, tidy
from bridgebeats.music.matching.notes import NOTHING, STOCK_NOTES, YEAR, Note, read_note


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
