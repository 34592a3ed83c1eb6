"""Parsing a title into its name, subtitles, version and guests."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.folding import fold, standardise, symbols, tidy
from bridgebeats.music.matching.notes import YEAR, Note, read_note


def any_of(phrases: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))


LONGEST_TEXT = 1000
"""The written name serves searches, so it need not grow without end."""

_OPENING, _CLOSING = frozenset("([{【〔"), frozenset(")]}】〕")
_GUEST_WORD = rf"(?:{any_of(vocabulary.GUEST_WORDS)})(?: ?\.|:| )"
_BREAK = re.compile(r"([()\[\]{}【】〔〕|]|: | (?:[-–—−‐~•]+ |// ?|~|-(?=[^-]{1,40}-$)))")
_MAY_BREAK = re.compile(r"[-–—−‐~•/:()\[\]{}【】〔〕|]")
_BEFORE_GUESTS = re.compile(rf" (?={_GUEST_WORD})", re.IGNORECASE)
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
        self.text = (
            f"{self.text} {text}" if self.text and len(self.text) < LONGEST_TEXT else self.text or text
        )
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
    if not _MAY_BREAK.search(text) and _NOTE_STARTS.isdisjoint(words := fold(text)):
        words = _name_words(text, words)
        return Title(
            text, words, "".join(words) or symbols(text), [], words, set(), [], [], set(), [], None, []
        )
    title = Title()
    in_name = True
    for piece, words, before, bracketed in _pieces(text):
        if not title.text and not bracketed:
            title.add_name(piece, _name_words(piece, words))
        else:
            continues = not bracketed and (before == ": " or (in_name and before in _CLOSING))
            in_name = bool(words) and _add_piece(title, piece, words, continues=continues)
    if not title.text:
        title = Title(marks=title.marks)
        title.add_name(text, _name_words(text, fold(text)))
    title.key = "".join(title.words) or symbols(title.text)
    return title


def _pieces(text: str) -> Iterator[tuple[str, list[str], str, bool]]:
    """Each stretch between brackets and dashes, its words, the break before it, and if it is in brackets."""
    parts = _BREAK.split(text)
    depth, opened = 0, False
    for place in range(0, len(parts), 2):
        before = parts[place - 1] if place else ""
        if before in _OPENING:
            depth += 1
        elif before in _CLOSING and depth:
            depth -= 1
        if not (piece := parts[place].strip()):
            continue
        words = fold(piece)
        if _NOTE_STARTS.isdisjoint(words[1:]):
            yield piece, words, before, depth > 0
        else:
            # Inside a note, "Kaito Radio Edit" must stay whole.
            for part in (_BEFORE_GUESTS if depth or opened else _BEFORE_NOTE).split(piece):
                yield part, fold(part), before, depth > 0
                before = " "
        opened = opened or not depth


def _add_piece(title: Title, piece: str, words: list[str], *, continues: bool) -> bool:
    """File one piece where it belongs, and say whether it was part of the name or a subtitle."""
    if _is_part(piece, words):
        title.add_name(piece, _name_words(piece, words))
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
    """After a colon, "Live in Oslo" and "Kaito Remix" are versions, but "Piano Sonata" is not."""
    return vocabulary.LIVE in note.performances or words[-1] not in note.details or not note.performances


def _is_part(piece: str, words: list[str]) -> bool:
    if words[0] in vocabulary.NUMBER_LABELS and len(words) > 1:
        return words[1] in vocabulary.NUMBERS or (words[1].isdigit() and not YEAR.fullmatch(words[1]))
    return bool(_MOVEMENT.match(piece))


def _name_words(piece: str, words: list[str]) -> list[str]:
    if len(words) > 1 and words[-1] == "i" and piece[-1] == "I":
        words[-1] = "1"
    if words and words[0] in vocabulary.NUMBERS and _MOVEMENT.match(piece):
        words[0] = vocabulary.NUMBERS[words[0]]
    return standardise(words)
