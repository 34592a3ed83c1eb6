"""Parsing a title into its name, subtitles, version and guests."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.folding import fold, standardise, symbols, tidy
from bridgebeats.music.matching.notes import YEAR, Note, read_note


def any_of(phrases: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))


_OPENING, _CLOSING = frozenset("([{【〔"), frozenset(")]}】〕")
_GUEST_WORD = rf"(?:{any_of(vocabulary.GUEST_WORDS)})(?: ?\.|:| )"
_BREAK = re.compile(
    rf"([()\[\]{{}}【】〔〕|]|: | (?:[-–—−‐~•]+ |// ?|-(?=[^-]{{1,40}}-$)|(?={_GUEST_WORD})"
    rf"|(?=(?:{any_of(vocabulary.UNBRACKETED_NOTES)})(?![a-z]))))",
    re.IGNORECASE,
)
_GUESTS = re.compile(
    rf"(?:{_GUEST_WORD}|(?:{any_of(vocabulary.GUEST_OPENERS)}) (?!lyrics))(.+)", re.IGNORECASE
)
_MOVEMENT = re.compile(r"([IVX]{1,5}|\d{1,2})(?: ?\. |$)")


@dataclass(slots=True)
class Title:
    text: str = ""
    """The name as it was written, without subtitles and notes."""
    words: list[str] = field(default_factory=list)
    """The name, with its part or movement."""
    key: str = ""
    subtitles: list[list[str]] = field(default_factory=list)
    all_words: list[str] = field(default_factory=list)
    """The name and its subtitles, in the order written."""
    performances: set[str] = field(default_factory=set)
    details: list[str] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)
    """The notes that name a performance, as they were written."""
    marks: set[str] = field(default_factory=set)
    edition: list[str] = field(default_factory=list)
    year: str | None = None
    guests: list[str] = field(default_factory=list)

    def add_name(self, text: str, words: list[str]) -> None:
        self.text = f"{self.text} {text}" if self.text and len(self.text) < 1000 else self.text or text
        self.words += words
        self.all_words += words

    def add_subtitle(self, words: list[str]) -> None:
        self.subtitles.append(words)
        self.all_words += words

    def add_note(self, text: str, note: Note) -> None:
        self.marks |= note.marks
        if note.performances:
            self.performances |= note.performances
            self.details += note.details
            self.versions.append(text)
        elif "edition" in note.marks:
            self.edition += note.details
        elif not note.marks and note.details:
            self.year = note.details[0]


def read_title(text: str) -> Title:
    text = tidy(text)
    title = Title()
    in_name = True
    for piece, before, bracketed in _pieces(text):
        if not title.text and not bracketed:
            title.add_name(piece, _name_words(piece))
        else:
            continues = not bracketed and (before == ": " or (in_name and before in _CLOSING))
            in_name = _add_piece(title, piece, continues=continues)
    if not title.text and text:
        title = Title(marks=title.marks)
        title.add_name(text, _name_words(text))
    title.key = "".join(title.words) or symbols(title.text)
    return title


def _pieces(text: str) -> Iterator[tuple[str, str, bool]]:
    """Each stretch between brackets and dashes, the break before it, and whether it is in brackets."""
    parts = _BREAK.split(text)
    depth = 0
    for before, part in zip(["", *parts[1::2]], parts[::2], strict=True):
        if before in _OPENING:
            depth += 1
        elif before in _CLOSING and depth:
            depth -= 1
        if piece := part.strip():
            yield piece, before, depth > 0


def _add_piece(title: Title, piece: str, *, continues: bool) -> bool:
    """File one piece where it belongs, and say whether it was part of the name or a subtitle."""
    words = fold(piece)
    if not words:
        return False
    if _is_part(piece, words):
        title.add_name(piece, _name_words(piece))
        return True
    if not continues and (guests := _GUESTS.match(piece)):
        title.guests.append(guests[1])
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


def _ends_in_version(note: Note, words: list[str]) -> bool:
    """After a colon, "Live in Oslo" and "Kaito Remix" are versions, but "Piano Sonata" goes on with the name."""
    return vocabulary.LIVE in note.performances or words[-1] not in note.details or not note.performances


def _is_part(piece: str, words: list[str]) -> bool:
    if words[0] in vocabulary.NUMBER_LABELS and len(words) > 1:
        return words[1] in vocabulary.NUMBERS or (words[1].isdigit() and not YEAR.fullmatch(words[1]))
    return bool(_MOVEMENT.match(piece))


def _name_words(piece: str) -> list[str]:
    words = fold(piece)
    if len(words) > 1 and words[-1] == "i" and piece[-1] == "I":
        words[-1] = "1"
    if _MOVEMENT.match(piece):
        words[0] = vocabulary.NUMBERS.get(words[0], words[0])
    return standardise(words)
