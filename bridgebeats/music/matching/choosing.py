"""Judging each candidate, and choosing the best of those that pass."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import attrgetter
from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.findings import (
    EXACT_LENGTH_MS,
    Pair,
    is_same_length,
    length_gap_ms,
    same_code,
)
from bridgebeats.music.matching.name_checks import (
    DIFFERENT_TITLE,
    SAME_ARTIST,
    SAME_TITLE,
    check_artist,
    check_title,
    is_classical,
)
from bridgebeats.music.matching.normalising import fold, standardise, tidy
from bridgebeats.music.matching.readings import Side, read_names
from bridgebeats.music.matching.titles import Album, Title, read_title, same_album
from bridgebeats.music.matching.version_checks import (
    SAME_LENGTH,
    check_cut,
    check_edition,
    check_explicit,
    check_format,
    check_guests,
    check_length,
    check_performance,
    check_qualifiers,
)
from bridgebeats.music.models import Music

BY_CODE = 0.99
BY_NAME_AND_SIZE = 0.95
BY_NAME = 0.9
LEAST_CONFIDENCE = 0.65
"""Doubts add up: below this a candidate is turned down although no single check forbids it."""
GUESS_COST = 0.03

_SHARED_CHECKS = (check_title, check_artist, check_performance, check_guests, check_explicit, check_cut)
_CHECKS = {
    "track": (*_SHARED_CHECKS, check_qualifiers),
    "album": (*_SHARED_CHECKS, check_format, check_edition),
}
_SAME_CODE = {"track": "same ISRC", "album": "same barcode"}
_SAME_ALBUM = "same album"


class Decision(NamedTuple):
    match: Music | None
    confidence: float
    reasons: tuple[str, ...]
    """With no match, the first is the one to show."""
    rejected: tuple[tuple[Music, str], ...]
    near: Music | None = None
    """With no match, the best candidate that was turned down, unless all were unrelated."""


@dataclass(slots=True, eq=False)
class _Accepted:
    pair: Pair
    name_cost: float
    confidence: float
    reasons: tuple[str, ...]
    reason = "another listing fits better"
    """What is said of it if it is not the one chosen."""


@dataclass(slots=True, eq=False)
class _Refused:
    checks_passed: int
    reason: str


_Verdict = _Accepted | _Refused
_UNRELATED = _Refused(0, DIFFERENT_TITLE.reason)
_REASON = attrgetter("reason")


def choose(source: Music, candidates: Sequence[Music]) -> Decision:
    """The candidate that is the same recording or album as the source, or none."""
    if len(candidates) == 1 and (reasons := _nothing_to_check(source, candidates[0])):
        return Decision(candidates[0], BY_CODE, reasons, ())
    verdicts = list(map(_Judge(source, candidates).judge, candidates))
    best = reduce(_better, verdicts) if verdicts else _UNRELATED
    rejected = tuple(zip(candidates, map(_REASON, verdicts), strict=True))
    if isinstance(best, _Accepted):
        place = verdicts.index(best)
        return Decision(
            candidates[place], best.confidence, best.reasons, rejected[:place] + rejected[place + 1 :]
        )
    near = None if best.reason == _UNRELATED.reason else candidates[verdicts.index(best)]
    return Decision(None, 0.0, _explain([v for v in verdicts if isinstance(v, _Refused)]), rejected, near)


def same_details(hint: Music, listing: Music) -> bool:
    """Whether a listing that matches a hint also has all that it states: title, version, album and length."""
    if hint.title != listing.title:
        ours, theirs = read_title(hint.title), read_title(listing.title)
        if ours.key != theirs.key or ours.performances != theirs.performances or ours.marks != theirs.marks:
            return False
    gap = length_gap_ms(hint, listing)
    return (
        same_album(hint, listing)
        and (gap is None or abs(gap) <= EXACT_LENGTH_MS)
        and (hint.explicit == listing.explicit or None in (hint.explicit, listing.explicit))
    )


def _nothing_to_check(a: Music, b: Music) -> tuple[str, ...]:
    """The reasons for a match that needs no parsing: one code, and no difference for any check to weigh."""
    if not (
        same_code(a, b)
        and (a.kind, a.title, a.artists, a.album) == (b.kind, b.title, b.artists, b.album)
        and (a.title.strip() and a.artists)
        and (a.explicit == b.explicit or None in (a.explicit, b.explicit))
        and (a.track_count == b.track_count or a.kind == "track")
        and is_same_length(a, length_gap_ms(a, b))
    ):
        return ()
    reasons = (_SAME_CODE[a.kind], SAME_TITLE.reason, SAME_ARTIST.reason, SAME_LENGTH.reason)
    return (*reasons, _SAME_ALBUM) if a.album else reasons


def _better(a: _Verdict, b: _Verdict) -> _Verdict:
    """The better match, or else the nearer miss. A tie goes to the first."""
    if isinstance(a, _Refused):
        return b if isinstance(b, _Accepted) or a is _UNRELATED or b.checks_passed > a.checks_passed else a
    return b if isinstance(b, _Accepted) and rank(b.pair, b.name_cost) < rank(a.pair, a.name_cost) else a


def _explain(refusals: list[_Refused]) -> tuple[str, ...]:
    """The near misses, nearest first."""
    near = [refusal for refusal in refusals if refusal.reason != _UNRELATED.reason]
    if not near:
        return ("nothing with that title" if refusals else "nothing found",)
    near.sort(key=attrgetter("checks_passed"), reverse=True)
    return tuple(dict.fromkeys([f"only {refusal.reason}" for refusal in near]))


class _Judge:
    """Reads the source once, then judges candidates one by one."""

    def __init__(self, source: Music, candidates: Sequence[Music]) -> None:
        self.source = source
        self.readings = read_names(source, candidates)
        self.first = self.readings[0]
        self.sieve: Sieve | None = None

    def judge(self, candidate: Music) -> _Verdict:
        source = self.source
        if candidate.kind != source.kind:
            return _Refused(
                0, "an album, not a track" if candidate.kind == "album" else "a track, not an album"
            )
        if not self.first.title.key or not candidate.title.strip():
            return self._judge_by_code(candidate)
        readings = self.readings
        if not (candidate.title.startswith(self.first.title.text) or same_code(source, candidate)):
            self.sieve = self.sieve or Sieve(readings)
            if not (readings := self.sieve.readings_like(candidate.title)):
                return _UNRELATED
        side = self._read(candidate)
        best = _weigh(Pair(readings[0], side))
        for reading in readings[1:]:
            best = _better(best, _weigh(Pair(reading, side)))
        return best

    def _judge_by_code(self, candidate: Music) -> _Verdict:
        source = self.source
        if not same_code(source, candidate):
            return _Refused(0, "another code" if source.code else "a listing with no title to compare")
        pair = Pair(self.first, self._read(candidate))
        return _Accepted(pair, math.inf, BY_CODE, (_SAME_CODE[source.kind],))

    def _read(self, candidate: Music) -> Side:
        """Whatever it spells as the source does is not parsed again."""
        first = self.first
        repeated = candidate.title == self.source.title and not first.video
        title = first.title if repeated else read_title(candidate.title)
        album = first.album if candidate.album == self.source.album else Album(candidate.album)
        return Side(candidate, title, candidate.artists, album)


def _weigh(pair: Pair) -> _Verdict:
    kind = pair.source.music.kind
    checks = _CHECKS[kind]
    reasons = [_SAME_CODE[kind]] if pair.same_code else []
    name_cost = 0.0
    for check in checks:
        if finding := check(pair):
            if finding.cost == math.inf:
                wrong_code = pair.same_code and finding is DIFFERENT_TITLE
                return _Refused(
                    checks.index(check), "other music under the same code" if wrong_code else finding.reason
                )
            reasons.append(finding.reason)
            name_cost += finding.cost
    if pair.source.guess:
        reasons.append(pair.source.guess)
        name_cost += GUESS_COST
    cost = name_cost
    if length := check_length(pair, doubted=name_cost > 0.01):
        if length.cost == math.inf:
            return _Refused(len(checks), length.reason)
        reasons.append(length.reason)
        cost += length.cost
    if pair.same_album:
        reasons.append(_SAME_ALBUM)
    ceiling = BY_NAME_AND_SIZE if pair.same_size else BY_NAME
    confidence = BY_CODE if pair.same_code else round(ceiling - cost, 2)
    if confidence < LEAST_CONFIDENCE:
        return _Refused(len(checks), "a listing that differs in too many ways")
    return _Accepted(pair, name_cost, confidence, tuple(dict.fromkeys(reasons)))


_COMPILATION = re.compile(vocabulary.COMPILATIONS)
_ALBUM_TYPES = {"album": 0, "ep": 2, "single": 2, "compilation": 3}


def rank(pair: Pair, name_cost: float) -> tuple[object, ...]:
    """Lowest first: the code, the length, the names, the same album, then the most original release."""
    ours, theirs = pair.source, pair.candidate
    return (
        not pair.same_code,
        not pair.same_length,
        round(name_cost, 2),
        not pair.same_album,
        pair.same_album and ours.album.title.marks != theirs.album.title.marks,
        ours.music.explicit != theirs.music.explicit and ours.music.explicit is not None,
        _ALBUM_TYPES.get(_album_type(theirs), 1),
        theirs.music.release_date or "unknown",
        len(ours.title.marks ^ theirs.title.marks),
        abs(pair.gap_ms) if pair.gap_ms is not None else math.inf,
    )


def _album_type(side: Side) -> str:
    album = side.album.title
    if _COMPILATION.search(" ".join(album.all_words)):
        return "compilation"
    return side.music.album_type or ("single" if album.marks & {"single", "ep"} else "")


CLUE_LENGTH = 3


class Sieve:
    """Sorts out which readings of a source a candidate's title could match."""

    def __init__(self, readings: list[Side]) -> None:
        self.clues = [(reading, _clues(reading.title)) for reading in readings]

    def readings_like(self, title: str) -> list[Side]:
        words = fold(tidy(title))
        letters = "".join(words + standardise(words))
        if not letters.isascii():
            return [reading for reading, _ in self.clues]
        found = []
        for reading, fragments in self.clues:
            for fragment in fragments:
                if fragment in letters:
                    found.append(reading)
                    break
        return found


def _clues(title: Title) -> set[str]:
    """Fragments, one of which any listing of this title has."""
    if not title.key.isascii() or not title.words or is_classical(title):
        return {""}
    name = "".join(title.words[1:] if title.words[0] in vocabulary.ARTICLES else title.words)
    fragments = {name[:CLUE_LENGTH], name[-CLUE_LENGTH:]}
    for subtitle in map("".join, title.subtitles):
        fragments |= {subtitle[:CLUE_LENGTH], subtitle[-CLUE_LENGTH:]}
    return fragments
