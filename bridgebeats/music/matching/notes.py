"""What the text in a title's brackets, or after its dash, says about the recording."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.folding import fold

YEAR = re.compile(r"(?:19|20)\d\d")
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
_QUOTED = re.compile(r"[\"“«][^\"“”«»]*[\"”»]")
_OWN_VERSION = re.compile(r"['’]s version", re.IGNORECASE)
_ORIGIN_OPENERS = tuple(f"{opener} " for opener in vocabulary.ORIGIN_OPENERS)
_MEANINGS = {
    tuple(fold(phrase)): meaning
    for table in (vocabulary.PERFORMANCES, vocabulary.LANGUAGES, vocabulary.MARKS)
    for meaning, phrases in table.items()
    for phrase in phrases
}
_FIRST_WORDS = frozenset(phrase[0] for phrase in _MEANINGS)
_LONGEST_PHRASE = max(map(len, _MEANINGS))
_VERSION_WORDS = frozenset(word for phrase in vocabulary.VERSION_WORDS for word in fold(phrase))
_UNTELLING = vocabulary.FILLER | vocabulary.MIX_WORDS | _VERSION_WORDS


class Note(NamedTuple):
    performances: set[str]
    """How this differs from the studio original, as phrases fit to show: "a live version"."""
    marks: set[str]
    """Keys of `vocabulary.MARKS`."""
    details: list[str]
    """Which such performance: the remixer, the venue, the take. With none, the year or the edition."""


def read_note(text: str, words: Sequence[str]) -> Note | None:
    """Read one note, given its folded words. None means that it is part of the name: a subtitle."""
    if " ".join(words).startswith(_ORIGIN_OPENERS) or not vocabulary.ORIGIN_WORDS.isdisjoint(words):
        meanings, _ = _scan(fold(_QUOTED.sub(" ", text)))
        marks = meanings & vocabulary.MARKS.keys()
        return Note(meanings - marks, marks, [])

    meanings, rest = _scan(words)
    marks = meanings & vocabulary.MARKS.keys()
    performances = meanings - marks
    details = [word for word in rest if word not in _UNTELLING]
    if "video" in marks and not vocabulary.FILLER.isdisjoint(rest) and "lyrics" in words:
        performances -= vocabulary.LANGUAGES.keys()  # The language of the captions, not of the singing.
    if "remaster" in marks or "anniversary" in marks:
        details = [word for word in details if not (word.isdigit() or _ORDINAL.fullmatch(word))]
    if not performances and _OWN_VERSION.search(text):
        performances.add(vocabulary.RERECORDING)
    if not performances and (unlisted := _unlisted_performance(rest, marks, details)):
        performances.add(unlisted)
    if performances or marks or all(map(YEAR.fullmatch, details)):
        return Note(performances, marks, details)
    return None


def _scan(words: Sequence[str]) -> tuple[set[str], list[str]]:
    """The meanings of the known phrases, longest first, and the words left over."""
    meanings, rest = set(), []
    start = 0
    while start < len(words):
        size = _LONGEST_PHRASE if words[start] in _FIRST_WORDS else 0
        while size and tuple(words[start : start + size]) not in _MEANINGS:
            size -= 1
        if size and _means_it(words, start):
            meanings.add(_MEANINGS[tuple(words[start : start + size])])
        else:
            rest.append(words[start])
            size = 1
        start += size
    return meanings, rest


def _means_it(words: Sequence[str], position: int) -> bool:
    """A bare 7 or 12 is a record's size only before a word that says so."""
    if not words[position].isdigit():
        return True
    following = words[position + 1] if position + 1 < len(words) else ""
    return (
        following in _UNTELLING or following == "inch" or (following.isalpha() and following in _FIRST_WORDS)
    )


def _unlisted_performance(rest: Sequence[str], marks: set[str], details: Sequence[str]) -> str | None:
    """Any words before "mix", "edit" or "version" name one, although no list could hold them all."""
    if not details:
        return None
    named = not all(map(YEAR.fullmatch, details))
    if named and ("edit" in marks or not vocabulary.MIX_WORDS.isdisjoint(rest)):
        return vocabulary.REMIX
    if not _VERSION_WORDS.isdisjoint(rest) and (named or not marks) and marks.isdisjoint(vocabulary.EDITIONS):
        return vocabulary.OTHER_VERSION
    if rest[0] == "at" and not vocabulary.VENUES.isdisjoint(rest):
        return vocabulary.LIVE
    numbered = named and not marks and all(map(str.isdigit, details))
    if numbered or rest[-1] in vocabulary.VERSION_ENDINGS or vocabulary.ARRANGEMENTS.issuperset(details):
        return vocabulary.OTHER_VERSION
    if details[0] == "take" and details[-1].isdigit():
        return vocabulary.ALTERNATE_TAKE
    return None
