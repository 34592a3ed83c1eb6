"""Whether two listings of one song are the same performance."""

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.folding import Words, standardise
from bridgebeats.music.matching.sides import Side
from bridgebeats.music.matching.title_checks import spelled_alike

SAME_VERSION = Finding("same version")

_MIXES = frozenset({vocabulary.REMIX, "a club mix", "a dub", "a VIP mix", vocabulary.EXTENDED})
_ON_STAGE = frozenset({vocabulary.LIVE, "an acoustic version"})
_ORDER = [*vocabulary.PERFORMANCES, *vocabulary.LANGUAGES, vocabulary.OTHER_VERSION]


def check_performance(pair: Pair) -> Finding | None:
    a, b = pair.source, pair.candidate
    if not (a.title.performances or b.title.performances):
        if pair.same_code or a.album is b.album:
            return None
        if not (a.album.performances or b.album.performances):
            return _check_albums(pair)
    elif spelled_alike(a.title, b.title):
        return SAME_VERSION
    ours, theirs = _performances(a), _performances(b)
    if ours == theirs:
        return _check_details(pair, ours) if ours else None
    if _is_only_unlabelled(pair, ours, theirs):
        return doubt("version named on one side only")
    if extra := theirs - ours:
        return veto(min(extra, key=_ORDER.index))
    return veto(f"the original, not {min(ours - theirs, key=_ORDER.index)}")


def _check_albums(pair: Pair) -> Finding | None:
    """Two plain titles may still be told apart by the albums that they are on."""
    a, b = pair.source.album.title, pair.candidate.album.title
    if a.performances != b.performances:
        ours, theirs = (album.performances & vocabulary.LANGUAGES.keys() for album in (a, b))
        if ours != theirs and ((ours and theirs) or pair.other_code):
            return veto(min(theirs) if theirs else f"the original, not {min(ours)}")
    if pair.other_code and pair.other_album:
        differing = (set(a.all_words) ^ set(b.all_words)).difference(pair.source.title.words)
        if not vocabulary.NEW_PERFORMANCE_HINTS.isdisjoint(differing):
            return veto("another recording, on another album")
    return None


def _performances(side: Side) -> frozenset[str]:
    found = side.title.performances | side.album.performances
    if found.isdisjoint(_MIXES):
        return found
    if side.title.details:
        return found | {vocabulary.REMIX}
    return found - {vocabulary.REMIX} if len(found & _MIXES) > 1 else found  # A "Club Remix" is a "Club Mix".


def _is_only_unlabelled(pair: Pair, ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Whether the rest agrees so well that one service has just left the version's name out."""
    differing = ours ^ theirs
    if not (ours < theirs or theirs < ours) or not differing.isdisjoint(vocabulary.AS_LONG_AS_THE_ORIGINAL):
        return False
    if pair.same_code and pair.same_length:
        return (
            pair.same_album or pair.is_album or bool(ours & theirs) or differing == {vocabulary.OTHER_VERSION}
        )
    if not pair.same_length or pair.other_code:
        return False
    if differing == {vocabulary.EXTENDED}:  # A club track's original mix is often its extended mix.
        return pair.same_album or "original" in pair.source.title.marks | pair.candidate.title.marks
    on_a_live_album = all("live" in side.album.title.all_words for side in (pair.source, pair.candidate))
    return pair.same_album and (
        differing <= vocabulary.FORMS
        or (differing == {vocabulary.LIVE} and on_a_live_album)
        or (differing <= _ON_STAGE and "unplugged" in pair.source.album.title.all_words)
    )


def _check_details(pair: Pair, performances: frozenset[str]) -> Finding:
    """Which remix, which concert, which take."""
    ours, theirs = _details(pair.source), _details(pair.candidate)
    if "".join(ours) == "".join(theirs) or _without_possessives(ours) == _without_possessives(theirs):
        if not ours and pair.other_album and not pair.same_code:
            if vocabulary.LIVE in performances and (pair.other_code or not pair.exact_length):
                return veto("another live version")
            if performances <= vocabulary.FORMS and not pair.same_length:
                return veto("a track of that name from another album")
        return SAME_VERSION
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


def _without_possessives(words: Words) -> set[str]:
    return {word.removesuffix("s") for word in words}


def _details_fit(pair: Pair, ours: set[str], theirs: set[str], performances: frozenset[str]) -> bool:
    nested = ours < theirs or theirs < ours
    if pair.verified:
        return nested or not ours.isdisjoint(theirs)
    if not nested:
        return False
    vague = pair.source if ours < theirs else pair.candidate
    missing = ours ^ theirs
    if vocabulary.REMIX in performances or vocabulary.OTHER_VERSION in performances:
        named = {word for artist in vague.credit.everyone for word in artist.words}
        return missing <= named or (all(map(str.isdigit, missing)) and bool(ours and theirs))
    if ours and theirs:
        return True
    if missing & set(vague.album.title.all_words):
        return True
    return not pair.other_album and (pair.same_size or vague is pair.source)


def _details(side: Side) -> Words:
    """From the title or, for a track on a live album, from where the album says it was played."""
    if side.title.details or vocabulary.LIVE not in side.album.performances:
        return standardise(side.title.details)
    words = side.album.title.details or side.album.title.all_words
    start = words.index("live") + 1 if "live" in words else 0 if side.album.title.details else len(words)
    return tuple(word for word in standardise(words[start:]) if word not in vocabulary.FILLER)
