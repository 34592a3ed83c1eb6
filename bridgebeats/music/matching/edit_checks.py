"""Whether two listings of one performance are cut and worded alike."""

from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.sides import Side


def check_cut(pair: Pair) -> Finding | None:
    """An edit is the same performance cut short: only length, or a source with none, can allow it."""
    a, b = pair.source.title, pair.candidate.title
    if (
        a.year != b.year
        and not pair.same_code
        and ((a.year and b.year) or (pair.other_code and pair.other_album))
    ):
        return veto("a version from another year")
    if ("edit" in a.marks) != ("edit" in b.marks):
        if pair.same_code or pair.gap_ms is not None:
            return doubt("called an edit on one side only", 0.02)
        if pair.source.music.duration_ms and not pair.source.video and not pair.same_album:
            return veto("an edit" if "edit" in b.marks else "the full version, not an edit")
        return doubt("an edit" if "edit" in b.marks else "not called an edit", 0.06)
    if ("mono" in a.marks) != ("mono" in b.marks):
        return doubt("mono on one side only", 0.02)
    if b.year and not a.year:
        return doubt("a year on one side only", 0.02)
    return None


def check_explicit(pair: Pair) -> Finding | None:
    a, b = pair.source, pair.candidate
    if a.album is b.album and a.title.marks == b.title.marks and a.music.explicit == b.music.explicit:
        return None
    ours, theirs = _is_explicit(a), _is_explicit(b)
    if ours is None and theirs is False and _is_labelled_clean(b):
        return Finding("a clean version", 0.01)
    if ours is None or theirs is None or ours == theirs:
        return None
    # Services flag one recording differently, so a flag alone does not outweigh a code.
    if pair.same_code and not (_is_labelled_clean(a) or _is_labelled_clean(b)):
        return doubt("flagged explicit on one side only")
    return veto("a clean version" if ours else "an explicit version")


def _is_labelled_clean(side: Side) -> bool:
    return "clean" in side.title.marks or (
        "explicit" not in side.title.marks and "clean" in side.album.title.marks
    )


def _is_explicit(side: Side) -> bool | None:
    if _is_labelled_clean(side):
        return False
    return True if "explicit" in side.title.marks else side.music.explicit
