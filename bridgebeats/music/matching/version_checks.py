"""Whether two listings of one song are the same performance, cut and wording."""

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.evidence import Finding, Pair, Side, doubt, veto
from bridgebeats.music.matching.folding import standardise
from bridgebeats.music.matching.title_checks import spelled_alike

_MIXES = frozenset({vocabulary.REMIX, "a club mix", "a dub", "a VIP mix", "an extended version"})
_ORDER = [*vocabulary.PERFORMANCES, *vocabulary.LANGUAGES, vocabulary.OTHER_VERSION]


def check_performance(pair: Pair) -> Finding | None:
    a, b = pair.source, pair.candidate
    if not (a.title.performances or b.title.performances or a.album.performances or b.album.performances):
        return None
    if spelled_alike(pair.source.title, pair.candidate.title):
        return Finding("same version")
    ours, theirs = _performances(pair.source, pair), _performances(pair.candidate, pair)
    if ours == theirs:
        return _check_details(pair, ours) if ours else None
    if _is_only_unlabelled(pair, ours, theirs):
        return doubt("version named on one side only")
    if extra := theirs - ours:
        return veto(min(extra, key=_ORDER.index))
    return veto(f"the original, not {min(ours - theirs, key=_ORDER.index)}")


def _performances(side: Side, pair: Pair) -> set[str]:
    found = set(side.title.performances)
    if not pair.same_code or pair.source.title.performances or pair.candidate.title.performances:
        found |= side.album.performances
    if vocabulary.REMIX in found and len(found & _MIXES) > 1 and not side.title.details:
        found.remove(vocabulary.REMIX)  # A "Club Remix" is a "Club Mix".
    elif found & _MIXES and side.title.details:
        found.add(vocabulary.REMIX)
    return found


def _is_only_unlabelled(pair: Pair, ours: set[str], theirs: set[str]) -> bool:
    """Whether the rest agrees so well that one service has just left the version's name out."""
    differing = ours ^ theirs
    if not (ours < theirs or theirs < ours) or not differing.isdisjoint(vocabulary.AS_LONG_AS_THE_ORIGINAL):
        return False
    if pair.same_code and pair.same_length:
        return (
            pair.same_album or pair.is_album or bool(ours & theirs) or differing == {vocabulary.OTHER_VERSION}
        )
    return False


def _check_details(pair: Pair, performances: set[str]) -> Finding:
    """Which remix, which concert, which take."""
    ours, theirs = _details(pair.source), _details(pair.candidate)
    if set(ours) == set(theirs) or "".join(ours) == "".join(theirs):
        if not ours and vocabulary.LIVE in performances and pair.other_album and not pair.same_code:
            return veto("another live version")
        return Finding("same version")
    if (
        pair.same_place
        and not (ours and theirs)
        and not pair.other_code
        and vocabulary.REMIX not in performances
    ):
        return doubt("version named more fully on one side", 0.02)
    if _details_fit(pair, set(ours), set(theirs), performances):
        return doubt("version named more fully on one side")
    name = min(performances, key=_ORDER.index)
    return veto(name if name == vocabulary.OTHER_VERSION else f"another {name.partition(' ')[2]}")


def _details_fit(pair: Pair, ours: set[str], theirs: set[str], performances: set[str]) -> bool:
    nested = ours < theirs or theirs < ours
    if pair.verified:
        return nested or not ours.isdisjoint(theirs)
    if not nested:
        return False
    vague, precise = (pair.source, pair.candidate) if ours < theirs else (pair.candidate, pair.source)
    missing = ours ^ theirs
    if vocabulary.REMIX in performances or vocabulary.OTHER_VERSION in performances:
        named = {
            word for artist in vague.credit.everyone for word in standardise(artist.text.lower().split())
        }
        return missing <= named or (all(map(str.isdigit, missing)) and bool(ours and theirs))
    if ours and theirs:
        return True
    if missing & set(vague.album.title.all_words):
        return True
    return not pair.other_album and (pair.same_size or (vague is pair.source and precise is pair.candidate))


def _details(side: Side) -> list[str]:
    """From the title or, for a track on a live album, from where the album says it was played."""
    if side.title.details or vocabulary.LIVE not in side.album.performances:
        return standardise(side.title.details)
    words = side.album.title.details or side.album.title.all_words
    start = words.index("live") + 1 if "live" in words else 0 if side.album.title.details else len(words)
    return [word for word in standardise(words[start:]) if word not in vocabulary.FILLER]


def check_cut(pair: Pair) -> Finding | None:
    """An edit is the same performance cut short: only length, or a source with none, can allow it."""
    a, b = pair.source.title, pair.candidate.title
    if a.year and b.year and a.year != b.year and not pair.same_code:
        return veto("a version from another year")
    if ("edit" in a.marks) != ("edit" in b.marks):
        if pair.same_code or pair.gap_ms is not None:
            return doubt("called an edit on one side only", 0.02)
        if pair.source.music.duration_ms and not pair.reading.video and not pair.same_album:
            return veto("an edit" if "edit" in b.marks else "the full version, not an edit")
        return doubt("an edit" if "edit" in b.marks else "not called an edit", 0.06)
    if ("mono" in a.marks) != ("mono" in b.marks):
        return doubt("mono on one side only", 0.02)
    if b.year and not a.year:
        return doubt("a year on one side only", 0.02)
    return None


def check_explicit(pair: Pair) -> Finding | None:
    ours, theirs = _is_explicit(pair.source), _is_explicit(pair.candidate)
    if ours is None and _is_labelled_clean(pair.candidate):
        return Finding("a clean version", 0.01)
    if ours is None or theirs is None or ours == theirs:
        return None
    # Services flag one recording differently, so a flag alone does not outweigh a code.
    if pair.same_code and not (_is_labelled_clean(pair.source) or _is_labelled_clean(pair.candidate)):
        return doubt("flagged explicit on one side only")
    return veto("a clean version" if ours else "an explicit version")


def _is_labelled_clean(side: Side) -> bool:
    return "clean" in side.title.marks or (
        "clean" in side.album.title.marks and "explicit" not in side.title.marks
    )


def _is_explicit(side: Side) -> bool | None:
    if _is_labelled_clean(side):
        return False
    return True if "explicit" in side.title.marks else side.music.explicit
