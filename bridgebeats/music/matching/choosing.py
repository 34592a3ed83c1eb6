"""Judging each candidate, and choosing the best of those that pass."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.artist_checks import check_artist, check_guests
from bridgebeats.music.matching.evidence import Finding, Pair, Side, doubt, read_album, same_code
from bridgebeats.music.matching.readings import Reading, read_names, read_swapped
from bridgebeats.music.matching.size_checks import check_edition, check_format, check_length
from bridgebeats.music.matching.title_checks import (
    DIFFERENT_TITLE,
    check_title,
    clue_letters,
    clues,
    has_a_clue,
)
from bridgebeats.music.matching.titles import Title, read_title
from bridgebeats.music.matching.version_checks import check_cut, check_explicit, check_performance
from bridgebeats.music.models import Music

BY_CODE = 0.99
BY_NAME_AND_SIZE = 0.95
BY_NAME = 0.9
LEAST_CONFIDENCE = 0.65
"""Doubts add up: below this a candidate is turned down although no single check forbids it."""

_CHECKS = (
    check_title,
    check_artist,
    check_performance,
    check_guests,
    check_explicit,
    check_cut,
    check_format,
    check_edition,
)
_COMPILATION = re.compile(vocabulary.COMPILATIONS)
_ALBUM_TYPES = {"album": 0, "ep": 2, "single": 2, "compilation": 3}


@dataclass(frozen=True, slots=True)
class Decision:
    match: Music | None
    confidence: float
    reasons: tuple[str, ...]
    """With no match, the first is the one to show."""
    rejected: tuple[tuple[Music, str], ...]


class _Accepted(NamedTuple):
    rank: tuple[object, ...]
    confidence: float
    reasons: tuple[str, ...]


class _Refused(NamedTuple):
    checks_passed: int
    reason: str


_UNRELATED = _Refused(0, DIFFERENT_TITLE.reason)


def choose(source: Music, candidates: Sequence[Music]) -> Decision:
    """The candidate that is the same recording or album as the source, or none."""
    judge = _Judge(source, candidates)
    verdicts = [judge(candidate) for candidate in candidates]
    accepted = [(v.rank, place, v) for place, v in enumerate(verdicts) if isinstance(v, _Accepted)]
    _, chosen, best = min(accepted) if accepted else ((), -1, None)
    rejected = tuple(
        (
            candidates[place],
            verdict.reason if isinstance(verdict, _Refused) else "another listing fits better",
        )
        for place, verdict in enumerate(verdicts)
        if place != chosen
    )
    if best:
        return Decision(candidates[chosen], best.confidence, best.reasons, rejected)
    return Decision(None, 0.0, _explain([v for v in verdicts if isinstance(v, _Refused)]), rejected)


def _explain(refusals: list[_Refused]) -> tuple[str, ...]:
    """The near misses, nearest first."""
    near = [refusal for refusal in refusals if refusal.reason != _UNRELATED.reason]
    near.sort(key=lambda refusal: -refusal.checks_passed)
    reasons = tuple(dict.fromkeys(f"only {refusal.reason}" for refusal in near))
    return reasons or ("nothing with that title" if refusals else "nothing found",)


class _Judge:
    """Reads the source once, then judges candidates one by one."""

    def __init__(self, source: Music, candidates: Sequence[Music]) -> None:
        self.source = source
        self.album = read_album(source.album)
        self.readings = read_names(source) + read_swapped(source, candidates)
        self.is_plain = len(self.readings) == 1 and not self.readings[0].video
        self.clues = [clues(reading.title) for reading in self.readings]
        self.every_clue = set[str]().union(*self.clues)

    def __call__(self, candidate: Music) -> _Accepted | _Refused:
        source = self.source
        if candidate.kind != source.kind:
            return _Refused(
                0, "an album, not a track" if candidate.kind == "album" else "a track, not an album"
            )
        coded = same_code(source, candidate)
        if not candidate.title.strip() or not self.readings[0].title.key:
            if not coded:
                return _Refused(0, "another code" if source.code else "a listing with no title to compare")
            rank = (
                False,
                True,
                0,
                True,
                False,
                False,
                *_originality(candidate, read_album(candidate.album).title),
            )
            return _Accepted(rank, BY_CODE, (_code_reason(source),))
        if coded or candidate.title.startswith(self.readings[0].title.text):
            return self._best(candidate, self.readings)
        letters = clue_letters(candidate.title)
        if not has_a_clue(letters, self.every_clue):
            return _UNRELATED
        pairs = zip(self.readings, self.clues, strict=True)
        return self._best(candidate, [reading for reading, own in pairs if has_a_clue(letters, own)])

    def _best(self, candidate: Music, readings: list[Reading]) -> _Accepted | _Refused:
        repeated = self.is_plain and candidate.title == self.source.title
        title = self.readings[0].title if repeated else read_title(candidate.title)
        album = self.album if candidate.album == self.source.album else read_album(candidate.album)
        side = Side(candidate, title, album)
        first = self.readings[0]
        if self.is_plain and candidate.artists == self.source.artists and title.guests == first.title.guests:
            side.known_credit = first.credit
        accepted, refused = [], _UNRELATED
        for reading in readings:
            ours = Side(self.source, reading.title, self.album, reading.credit)
            verdict = _weigh(Pair(reading, ours, side))
            if isinstance(verdict, _Accepted):
                accepted.append(verdict)
            elif refused is _UNRELATED or verdict.checks_passed > refused.checks_passed:
                refused = verdict
        return min(accepted) if accepted else refused


def _weigh(pair: Pair) -> _Accepted | _Refused:
    findings = [Finding(_code_reason(pair.source.music))] if pair.same_code else []
    for passed, check in enumerate(_CHECKS):
        if finding := check(pair):
            if finding.cost == math.inf:
                wrong_code = pair.same_code and finding is DIFFERENT_TITLE
                return _Refused(passed, "other music under the same code" if wrong_code else finding.reason)
            findings.append(finding)
    if pair.reading.guess:
        findings.append(doubt(pair.reading.guess, 0.03))
    name_cost = sum(finding.cost for finding in findings)
    if length := check_length(pair, doubted=name_cost > 0.01):
        if length.cost == math.inf:
            return _Refused(len(_CHECKS), length.reason)
        findings.append(length)
    if pair.same_album:
        findings.append(Finding("same album"))

    ceiling = BY_NAME_AND_SIZE if pair.same_size else BY_NAME
    confidence = BY_CODE if pair.same_code else round(ceiling - sum(finding.cost for finding in findings), 2)
    if confidence < LEAST_CONFIDENCE:
        return _Refused(len(_CHECKS), "a listing that differs in too many ways")
    return _Accepted(_rank(pair, name_cost), confidence, tuple(dict.fromkeys(f.reason for f in findings)))


def _rank(pair: Pair, name_cost: float) -> tuple[object, ...]:
    """Lowest first: the code, the length, the names, the same album, then the most original release."""
    ours, theirs = pair.source, pair.candidate
    return (
        not pair.same_code,
        not pair.same_length,
        round(name_cost, 2),
        not pair.same_album,
        pair.same_album and ours.album.title.marks != theirs.album.title.marks,
        ours.music.explicit != theirs.music.explicit and ours.music.explicit is not None,
        *_originality(theirs.music, theirs.album.title),
        len(ours.title.marks ^ theirs.title.marks),
        abs(pair.gap_ms) if pair.gap_ms is not None else math.inf,
    )


def _originality(music: Music, album: Title) -> tuple[int, str]:
    kind = music.album_type or ("single" if album.marks & {"single", "ep"} else "")
    if _COMPILATION.search(" ".join(album.all_words)):
        kind = "compilation"
    return _ALBUM_TYPES.get(kind, 1), music.release_date or "unknown"


def _code_reason(music: Music) -> str:
    return "same barcode" if music.kind == "album" else "same ISRC"
