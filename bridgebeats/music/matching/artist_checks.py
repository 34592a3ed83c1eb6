"""Whether two credits name the same performers."""

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.credits import Artist, Credit
from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.folding import fold, in_other_scripts, sound, standardise, transliterates
from bridgebeats.music.matching.readings import UNDIVIDED

SAME_ARTIST = Finding("same artist")
OTHER_ARTIST = veto("the same title by another artist")

_VARIOUS_ARTISTS = frozenset(map(sound, vocabulary.VARIOUS_ARTISTS))


def check_artist(pair: Pair) -> Finding:
    a, b = pair.source.credit, pair.candidate.credit
    if not a.main or not b.main:
        if pair.same_code or pair.same_place:
            return doubt("no artist to compare")
        return veto("a matching title, with no artist to confirm it")
    if _same_names(a, b) or (_leads_in(a, b) and _leads_in(b, a)):
        return SAME_ARTIST
    if pair.reading.guess == UNDIVIDED:
        return OTHER_ARTIST
    if _stands_in(a, b) or _stands_in(b, a) or _joins(a, b):
        return doubt("artist credited differently")
    if transliterates(a.key, b.key) or transliterates(a.key, "".join(reversed(b.words))):
        return doubt("artist in another script")
    return _check_by_other_evidence(pair)


def _check_by_other_evidence(pair: Pair) -> Finding:
    a, b = pair.source.credit, pair.candidate.credit
    if _is_impostor(a) != _is_impostor(b):
        return OTHER_ARTIST
    if in_other_scripts(a.key, b.key) and (pair.same_code or pair.same_place):
        return doubt("artist in another script")
    if not _VARIOUS_ARTISTS.isdisjoint((a.key, b.key)):
        if pair.same_code or pair.same_place or (pair.is_album and pair.same_length):
            return doubt("credited to various artists")
        return OTHER_ARTIST
    related = not {*a.words}.isdisjoint(b.words) or any(_names(b, artist) for artist in a.everyone)
    if (pair.same_code or pair.same_place) and related and not (pair.other_code and not _share_a_name(a, b)):
        return doubt("artist credited differently", 0.1)
    if pair.same_code and (pair.same_place or (pair.is_album and pair.same_length)):
        return doubt("artist under another name", 0.1)
    return OTHER_ARTIST


def check_guests(pair: Pair) -> Finding | None:
    """Services often leave a guest out, but two different guests mean two recordings."""
    a, b = pair.source.credit, pair.candidate.credit
    if len(a.everyone) == len(b.everyone) == 1:
        return None
    only_ours, only_theirs = _unshared(pair, ours=True), _unshared(pair, ours=False)
    if not (only_ours or only_theirs) or pair.same_code:
        return None
    if only_ours and only_theirs:
        if pair.same_place and not (pair.source.title.guests and pair.candidate.title.guests):
            return doubt("other artists credited", 0.1)
        if in_other_scripts(only_ours[0].key, only_theirs[0].key):
            return doubt("guests in another script")
        return veto("a version with other performers")
    if pair.other_code and not pair.same_album:
        return veto("a version without the guest" if only_ours else "a version with a guest")
    return doubt("a guest on one side only", 0.02)


def _unshared(pair: Pair, *, ours: bool) -> list[Artist]:
    """Those whom one side credits and the other does not mention, even as its remixer."""
    one, other = (pair.source, pair.candidate) if ours else (pair.candidate, pair.source)
    if _same_names(one.credit, other.credit):
        artists = one.credit.everyone[len(one.credit.main) :]
    else:
        artists = one.credit.everyone[1:] if not _leads_in(other.credit, one.credit) else one.credit.everyone
    if not artists:
        return []
    words = [word for artist in other.credit.everyone for word in artist.words]
    mentioned = sound("".join([*words, *standardise(fold(" ".join(other.title.versions)))]))
    return [
        artist
        for artist in artists
        if artist.key not in mentioned
        and not _names(other.credit, artist)
        and not any(_extends(artist, named) or _extends(named, artist) for named in other.credit.everyone)
    ]


def _same_names(a: Credit, b: Credit) -> bool:
    """In any order, which covers a surname put first."""
    return a.key == b.key or (bool(a.words) and sorted(a.words) == sorted(b.words))


def _names(credit: Credit, artist: Artist) -> bool:
    return any(_is(named, artist) for named in credit.everyone)


def _share_a_name(a: Credit, b: Credit) -> bool:
    return any(_names(b, artist) for artist in a.everyone)


def _leads_in(a: Credit, b: Credit) -> bool:
    return bool(a.main) and _names(b, a.main[0])


def _stands_in(a: Credit, b: Credit) -> bool:
    """Whether `a` is `b` under a shorter credit."""
    lead, other = a.main[0], b.main[0]
    if _is_impostor(b) and not _is_impostor(a):
        return False
    if other.key.startswith(lead.key) and len(a.everyone) > 1:
        guest = a.everyone[1].key
        if other.key.startswith(lead.key + guest):
            return True
    return _extends(other, lead) and (
        len(lead.words) > 1 or any(other.key.endswith(guest.key) for guest in b.everyone[1:])
    )


def _joins(source: Credit, listing: Credit) -> bool:
    """People name the best-known artist, who may not be listed first."""
    lead = source.main[0]
    return (
        len(lead.words) > 1
        and not _is_impostor(listing)
        and any(_is(lead, artist) for artist in listing.main)
    )


def _is(a: Artist, b: Artist) -> bool:
    return a.key == b.key or (len(a.words) > 1 and a.words == b.words[::-1])


def _extends(longer: Artist, shorter: Artist) -> bool:
    """Such as "Miles Davis Quintet" and "Miles Davis", or two names run together."""
    size = len(shorter.words)
    return (
        size > 0
        and longer.words[:size] == shorter.words
        and vocabulary.NOT_THE_ARTIST.isdisjoint(longer.words[size:])
    )


def _is_impostor(credit: Credit) -> bool:
    return not vocabulary.NOT_THE_ARTIST.isdisjoint(credit.main[0].words)
