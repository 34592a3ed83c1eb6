"""Whether two listings are the same amount of music: length, track count, edition and format."""

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.sides import Side

NEAR_MS = 7000
NEAR_ON_THE_SAME_ALBUM_MS = 12_000
NEAR_WITH_THE_SAME_CODE_MS = 20_000
NEAR_WITH_ANOTHER_CODE_MS = 5000
"""A re-recording is seldom labelled: it has a new code, a new album and nearly the old length."""
NEAR_SHARE = 0.02
VIDEO_OVERRUN_MS = 90_000
"""A music video often opens and closes with a scene."""

SAME_LENGTH = Finding("same length")

_FORMATS = {"single": "a single", "ep": "an EP", "album": "an album", "compilation": "an album"}


def check_length(pair: Pair, *, doubted: bool) -> Finding | None:
    """The less the names agree, the more the lengths must."""
    if pair.gap_ms is None:
        return None
    if pair.same_length:
        return SAME_LENGTH
    seconds = round(abs(pair.gap_ms) / 1000)
    difference = f"{seconds} s {'longer' if pair.gap_ms > 0 else 'shorter'}"
    if abs(pair.gap_ms) > _slack_ms(pair, pair.gap_ms, doubted):
        return veto(f"a version {difference}")
    return doubt(difference, min(0.01 + seconds / 1000, 0.1))


def _slack_ms(pair: Pair, gap_ms: int, doubted: bool) -> float:
    share = (pair.source.music.duration_ms or 0) * NEAR_SHARE
    if pair.source.video:
        return VIDEO_OVERRUN_MS if gap_ms < 0 else NEAR_WITH_THE_SAME_CODE_MS
    if pair.same_code:
        return max(NEAR_MS, share) if doubted else max(NEAR_WITH_THE_SAME_CODE_MS, 3 * share)
    if pair.same_album:
        return NEAR_MS if doubted else max(NEAR_ON_THE_SAME_ALBUM_MS, share)
    if (
        pair.other_code
        and not pair.is_album
        and not (_is_remaster(pair.source) or _is_remaster(pair.candidate))
    ):
        return NEAR_WITH_ANOTHER_CODE_MS
    return 5000 if doubted else max(NEAR_MS, share)


def _is_remaster(side: Side) -> bool:
    return "remaster" in side.title.marks or "remaster" in side.album.title.marks


def check_edition(pair: Pair) -> Finding | None:
    ours, theirs = pair.source.music.track_count, pair.candidate.music.track_count
    if ours and theirs and ours != theirs:
        reason = f"an edition with {theirs} track{'s' * (theirs != 1)}, not {ours}"
        return doubt(reason) if pair.same_code else veto(reason)
    if _edition(pair.source) == _edition(pair.candidate):
        return None
    if pair.same_code or pair.same_size:
        return doubt("edition named differently", 0.03)
    return veto("another edition" if _edition(pair.candidate) else "the standard edition")


def _edition(side: Side) -> frozenset[str]:
    marks = side.title.marks
    return (marks & vocabulary.EDITIONS) - {"edition"} | set(side.title.remarks)


def check_format(pair: Pair) -> Finding | None:
    if pair.same_code or pair.same_size:
        return None
    ours, theirs = _format(pair.source), _format(pair.candidate)
    labelled = [side for side in (pair.source, pair.candidate) if side.title.marks & {"single", "ep"}]
    if ours == theirs or (not labelled and None in (ours, theirs)):
        return None
    # Spotify calls every EP a single.
    if {ours, theirs} == {"a single", "an EP"} and len(labelled) < 2:
        return doubt("a single on one side, an EP on the other")
    if None in (ours, theirs) and pair.gap_ms is not None:
        return None
    return veto(f"{theirs} of that name" if theirs else f"a release that may not be {ours}")


def _format(side: Side) -> str | None:
    label = next((mark for mark in ("ep", "single") if mark in side.title.marks), side.music.album_type)
    return _FORMATS.get(label or "")
