"""Judging each candidate, and choosing the best of those that pass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bridgebeats.music.matching import findings, vocabulary
from bridgebeats.music.matching.albums import Album
from bridgebeats.music.matching.artists import open_alike, unshared
from bridgebeats.music.matching.findings import (
    EXACT_LENGTH_MS,
    VETO,
    Finding,
    Pair,
    is_same_length,
    length_gap_ms,
    same_code,
)
from bridgebeats.music.matching.name_checks import check_artist, check_title
from bridgebeats.music.matching.normalising import fold, standardise, tidy
from bridgebeats.music.matching.readings import Side, read_listing, read_names
from bridgebeats.music.matching.titles import Title, read_title
from bridgebeats.music.matching.version_checks import (
    check_albums,
    check_cut,
    check_edition,
    check_explicit,
    check_format,
    check_guests,
    check_labels,
    check_length,
    check_performance,
)
from bridgebeats.music.models import Music

BY_CODE = 0.99
BY_NAME_AND_SIZE = 0.95
BY_NAME = 0.9
LEAST_CONFIDENCE = 0.65
"""Doubts add up: below this a candidate is turned down although no single check forbids it."""
CLUE_LENGTH = 3

_SHARED_CHECKS = (check_title, check_artist, check_performance, check_labels, check_guests, check_explicit)
_CHECKS = {
    "track": (*_SHARED_CHECKS, check_cut, check_albums),
    "album": (*_SHARED_CHECKS, check_cut, check_format, check_edition),
}
_SAME_CODE = {"track": findings.SAME_ISRC, "album": findings.SAME_BARCODE}
_KINDS = {"track": "a track", "album": "an album"}
_ALBUM_TYPES = {"album": 0, "ep": 2, "single": 2}
_ONE_TITLE = (findings.SAME_TITLE, findings.SAME_MOVEMENT, findings.TITLE_RESPELLED)

Rejections = tuple[tuple[Music, str], ...]


class Decision(NamedTuple):
    match: Music | None
    confidence: float
    reasons: tuple[str, ...]
    """Wording for people. With no match, the first is the one to show."""
    rejected: Rejections
    near: Music | None = None
    """With no match, the best candidate that was turned down, unless all were unrelated."""
    codes: tuple[str, ...] = ()
    """The code of each reason, for programs. `findings` lists them all."""


@dataclass(slots=True, eq=False)
class _Verdict:
    found: list[Finding]
    """All that was found in a match, or the veto."""
    checks_passed: int = 0
    pair: Pair | None = None
    name_cost: float = 0
    confidence: float = 0
    """Zero if the candidate is turned down."""


_UNRELATED = _Verdict([findings.OTHER_TITLE], -1)


def choose(source: Music, candidates: Sequence[Music]) -> Decision:
    """The candidate that is the same recording or album as the source, or none."""
    if len(candidates) == 1:
        return _judge_one(source, candidates[0])
    verdicts = list(map(_Judge(source, candidates).judge, candidates))
    best = _best(verdicts)
    rejected = [
        (candidate, (findings.OUTRANKED if verdict.confidence else verdict.found[0]).wording)
        for candidate, verdict in zip(candidates, verdicts, strict=True)
    ]
    if best.confidence:
        match, _ = rejected.pop(verdicts.index(best))
        return _match(match, best.confidence, best.found, tuple(rejected))
    if best is _UNRELATED:
        return _nothing(tuple(rejected))
    others = [verdict for verdict in verdicts if verdict is not _UNRELATED]
    others.sort(key=lambda verdict: (-verdict.checks_passed, verdict.found))
    vetoes = list(dict.fromkeys([verdict.found[0] for verdict in (best, *others)]))
    return _near_miss(candidates[verdicts.index(best)], vetoes, tuple(rejected))


def _judge_one(source: Music, candidate: Music) -> Decision:
    """Most replies hold one candidate, found by its code. There is nothing to rank, and often to parse."""
    if found := _nothing_to_check(source, candidate):
        return _match(candidate, BY_CODE, found, ())
    verdict = _Judge(source, (candidate,)).judge(candidate)
    if verdict.confidence:
        return _match(candidate, verdict.confidence, verdict.found, ())
    rejected = ((candidate, verdict.found[0].wording),)
    return _nothing(rejected) if verdict is _UNRELATED else _near_miss(candidate, verdict.found, rejected)


def _match(music: Music, confidence: float, found: list[Finding], rejected: Rejections) -> Decision:
    codes, reasons, _ = zip(*found, strict=True)
    return Decision(music, confidence, reasons, rejected, None, codes)


def _near_miss(near: Music, vetoes: list[Finding], rejected: Rejections) -> Decision:
    codes, wordings, _ = zip(*vetoes, strict=True)
    return Decision(None, 0.0, tuple(map("only {}".format, wordings)), rejected, near, codes)


def _nothing(rejected: Rejections) -> Decision:
    code, wording, _ = findings.NOTHING_RELATED if rejected else findings.NOTHING_FOUND
    return Decision(None, 0.0, (wording,), rejected, None, (code,))


def same_album(a: Music, b: Music) -> bool:
    """True unless both name an album and they differ. Editions of one album are the same album."""
    if a.album == b.album:
        return True
    ours, theirs = Album(a.album), Album(b.album)
    return not (ours.title.key and theirs.title.key) or ours.is_same(Title(), theirs, Title())


def same_details(hint: Music, listing: Music) -> bool:
    """Whether a listing that matches a hint also has all that it states: names, version, album and length.

    A shared code carries a match over all of these, so it is given no say here.
    """
    gap = length_gap_ms(hint, listing)
    if (gap is not None and abs(gap) > EXACT_LENGTH_MS) or {hint.explicit, listing.explicit} == {True, False}:
        return False
    if (hint.title, hint.album) == (listing.title, listing.album) and open_alike(
        hint.artists, listing.artists
    ):
        return True
    pair = Pair(read_listing(hint), read_listing(listing))
    a, b = pair.source, pair.candidate
    if pair.other_album or (a.artists and b.artists and check_artist(pair) is findings.ARTIST_RENAMED):
        return False
    if a.is_called_clean != b.is_called_clean and not (a.is_explicit is b.is_explicit is False):
        return False
    return not a.title.key or hint.title == listing.title or _same_title_and_version(pair)


def _same_title_and_version(pair: Pair) -> bool:
    a, b = pair.source, pair.candidate
    if check_title(pair) not in _ONE_TITLE or check_labels(pair) or check_cut(pair):
        return False
    if check_performance(pair) not in (None, findings.SAME_VERSION):
        return False
    if "remaster" in a.title.marks ^ b.title.marks and a.is_remaster != b.is_remaster:
        return False
    return not any(
        guest in one.credit.in_title
        for one, other in ((a, b), (b, a))
        if one.title.guests != other.title.guests
        for guest in unshared(one.credit, other.credit, other.title.versions)
    )


def _nothing_to_check(a: Music, b: Music) -> list[Finding]:
    """What is found in a match that needs no parsing: one code, and no difference for any check to weigh."""
    if not (
        same_code(a, b)
        and (a.kind, a.title) == (b.kind, b.title)
        and a.title.strip()
        and open_alike(a.artists, b.artists)
        and (a.explicit == b.explicit or None in (a.explicit, b.explicit))
        and (a.track_count == b.track_count or a.kind == "track")
        and (a.album == b.album or not (Album(a.album).is_clean or Album(b.album).is_clean))
    ):
        return []
    found = [_SAME_CODE[a.kind], findings.SAME_TITLE, findings.SAME_ARTIST]
    if (gap := length_gap_ms(a, b)) is not None:
        if not is_same_length(a, gap):
            return []
        found.append(findings.SAME_LENGTH)
    return [*found, findings.SAME_ALBUM] if a.album and a.album == b.album else found


class _Judge:
    """Reads the source once, then judges candidates one by one."""

    def __init__(self, source: Music, candidates: Sequence[Music]) -> None:
        self.source = source
        self.readings = read_names(source, candidates)
        self.first = self.readings[0]
        self.opening = self.first.title.text.lower()
        self.clues: list[tuple[Side, set[str]]] = []

    def judge(self, candidate: Music) -> _Verdict:
        source = self.source
        if candidate.kind != source.kind:
            return _Verdict([findings.OTHER_KIND.about(_KINDS[candidate.kind], _KINDS[source.kind])])
        if not self.first.title.key or not candidate.title.strip():
            if not same_code(source, candidate):
                return _Verdict([findings.OTHER_CODE if source.code else findings.NO_TITLE])
            pair = Pair(self.first, self._read(candidate))
            return _Verdict([_SAME_CODE[source.kind]], 0, pair, math.inf, BY_CODE)
        readings = self.readings
        if not (candidate.title.lower().startswith(self.opening) or same_code(source, candidate)):
            readings = self._readings_like(candidate.title)
        if not readings:
            return _UNRELATED
        side = self._read(candidate)
        if len(readings) == 1:
            return _weigh(Pair(readings[0], side))
        return _best([_weigh(Pair(reading, side)) for reading in readings])

    def _read(self, candidate: Music) -> Side:
        """Whatever it spells as the source does is not parsed again."""
        first = self.first
        # Some stores write a bar as the letter l.
        repeated = candidate.title.replace("|", "l") == self.source.title.replace("|", "l")
        title = first.title if repeated and not first.video else read_title(candidate.title)
        album = first.album if candidate.album == self.source.album else Album(candidate.album)
        return Side(candidate, title, candidate.artists, album)

    def _readings_like(self, title: str) -> list[Side]:
        """A cheap test that spares most unrelated candidates from being parsed."""
        words = fold(tidy(title))
        standard = standardise(words)
        letters = "".join(words if standard is words else words + standard)
        if not letters.isascii():
            return self.readings
        self.clues = self.clues or [(reading, _clues(reading.title)) for reading in self.readings]
        found = []
        for reading, fragments in self.clues:
            for fragment in fragments:
                if fragment in letters:
                    found.append(reading)
                    break
        return found


def _clues(title: Title) -> set[str]:
    """Fragments, one of which any listing of this title has."""
    if not title.key.isascii() or not title.words or title.is_classical:
        return {""}
    name = "".join(title.words[1:] if title.words[0] in vocabulary.ARTICLES else title.words)
    fragments = {name[:CLUE_LENGTH], name[-CLUE_LENGTH:]}
    for subtitle in map("".join, title.subtitles):
        fragments |= {subtitle[:CLUE_LENGTH], subtitle[-CLUE_LENGTH:]}
    return fragments


def _weigh(pair: Pair) -> _Verdict:
    source = pair.source
    checks = _CHECKS[source.music.kind]
    found = [_SAME_CODE[source.music.kind]] if pair.same_code else []
    name_cost = 0.0
    for check in checks:
        if finding := check(pair):
            if finding.cost == VETO:
                unrelated = finding is findings.OTHER_TITLE
                return _UNRELATED if unrelated else _Verdict([finding], checks.index(check), pair)
            found.append(finding)
            name_cost += finding.cost
    if source.guess:
        found.append(findings.GUESSED.about(source.guess.value))
        name_cost += findings.GUESSED.cost
    cost = name_cost
    if length := check_length(pair, doubted=name_cost > 0.01):
        if length.cost == VETO:
            return _Verdict([length], len(checks), pair)
        found.append(length)
        cost += length.cost
    # Beside a shared code, albums are not worth parsing for one more reason.
    if (not pair.same_code or source.album is pair.candidate.album) and pair.same_album:
        found.append(findings.SAME_ALBUM)
    ceiling = BY_NAME_AND_SIZE if pair.same_size else BY_NAME
    confidence = BY_CODE if pair.same_code else round(ceiling - cost, 2)
    if confidence < LEAST_CONFIDENCE:
        return _Verdict([findings.TOO_MANY_DOUBTS], len(checks), pair)
    return _Verdict(found, len(checks), pair, name_cost, confidence)


def _best(verdicts: list[_Verdict]) -> _Verdict:
    """The best match, or else the nearest miss. A tie goes to the first, as the service ranked them."""
    rivals = [verdict for verdict in verdicts if verdict.confidence]
    if not rivals:
        most = max([verdict.checks_passed for verdict in verdicts], default=-1)
        if most < 0:
            return _UNRELATED
        rivals = [verdict for verdict in verdicts if verdict.checks_passed == most]
    return min(rivals, key=_rank) if len(rivals) > 1 else rivals[0]


def _rank(verdict: _Verdict) -> tuple[object, ...]:
    """Lowest first: the code, the length, the names, the same album, then the most original release."""
    if not (pair := verdict.pair):
        return (math.inf, verdict.found)
    ours, theirs = pair.source, pair.candidate
    music = theirs.music
    return (
        not pair.same_code,
        not pair.same_length,
        round(verdict.name_cost, 2),
        not pair.same_album,
        ours.title.text.endswith("?") != theirs.title.text.endswith("?"),
        pair.same_album and ours.album.title.marks != theirs.album.title.marks,
        ours.music.explicit not in (None, music.explicit),
        _release_rank(theirs),
        music.release_date or "unknown",
        len(ours.title.marks ^ theirs.title.marks),
        math.inf if pair.gap_ms is None else abs(pair.gap_ms),
        # A search lists the best known first, but the order of one code's copies means nothing.
        (music.link.id if music.link else "", music.album or "") if pair.same_code else (),
    )


def _release_rank(side: Side) -> int:
    if side.is_on_a_compilation:
        return 3
    unstated = 2 if side.album.title.marks & {"single", "ep"} else 1
    return _ALBUM_TYPES.get(side.music.album_type or "", unstated)
