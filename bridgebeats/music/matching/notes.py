"""What the text in a title's brackets, or after its dash, says about the recording."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.folding import Words, fold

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
