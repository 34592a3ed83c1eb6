"""Whether two credits name the same performers."""

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.artist_names import extends, is_one, is_respelled, leads_in, names, same_names
from bridgebeats.music.matching.classical import is_classical
from bridgebeats.music.matching.credits import Credit
from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.folding import (
    in_other_scripts,
    is_always_transliterated,
    resemblance,
    resemblance_aloud,
    script_halves,
    sound,
    transliterates,
)
from bridgebeats.music.matching.readings import is_informal

SAME_ARTIST = Finding("same artist")
OTHER_ARTIST = veto("the same title by another artist")

_VARIOUS_ARTISTS = frozenset(map(sound, vocabulary.VARIOUS_ARTISTS))


def check_artist(pair: Pair) -> Finding:
    if pair.source.artists == pair.candidate.artists and "".join(pair.source.artists).strip():
        return SAME_ARTIST
    a, b = pair.source.credit, pair.candidate.credit
    if not a.main or not b.main:
        if pair.same_code or pair.same_place:
            return doubt("no artist to compare")
        return veto("a matching title, with no artist to confirm it")
    if same_names(a, b) or (leads_in(a, b) and leads_in(b, a)):
        return SAME_ARTIST
    if (
        _stands_in(a, b, pair)
        or _stands_in(b, a, pair)
        or _joins(a, b)
        or (_may_omit_the_first(pair) and _joins(b, a))
    ):
        return doubt("artist credited differently")
    if (
        (is_informal(pair.source.music) or pair.same_album)
        and not pair.other_code
        and is_respelled(a.main[0], b.main[0])
    ):
        return doubt("artist spelled differently", 0.1)
    if _by_surnames(a, b) or _by_surnames(b, a):
        return doubt("artist credited differently")
    if _is_bilingual(a, b) or _is_bilingual(b, a):
        return doubt("artist in two scripts on one side", 0.02)
    if transliterates(a.key, b.key) or transliterates(a.key, "".join(reversed(b.words))):
        return doubt("artist in another script")
    return _check_by_other_evidence(pair)


def _may_omit_the_first(pair: Pair) -> bool:
    """A video may name its guests first, and a classical listing its composer."""
    return pair.source.video or (pair.same_length and is_classical(pair.source.title))


def _check_by_other_evidence(pair: Pair) -> Finding:
    a, b = pair.source.credit, pair.candidate.credit
    if _is_impostor(a) != _is_impostor(b):
        return OTHER_ARTIST
    if in_other_scripts(a.key, b.key) and (pair.same_code or pair.same_place):
        if (
            is_always_transliterated(a.key + b.key)
            and not pair.same_album
            and resemblance_aloud(a.key, b.key) < 50
        ):
            return OTHER_ARTIST
        return doubt("artist in another script")
    if not _VARIOUS_ARTISTS.isdisjoint((a.key, b.key)):
        if pair.same_code or pair.same_place or (pair.is_album and pair.same_length):
            return doubt("credited to various artists")
        return OTHER_ARTIST
    if (pair.same_code or pair.same_place) and _are_related(a, b) and not pair.other_code:
        return doubt("artist credited differently", 0.1)
    if (pair.same_place or (pair.is_album and pair.same_length)) and _share_a_name(a, b):
        return doubt("artist credited differently", 0.1)
    if pair.same_code and (pair.same_place or (pair.is_album and pair.same_length)):
        return doubt("artist under another name", 0.1)
    if pair.same_place and not pair.other_code and _album_names_both(pair):
        return doubt("artist under another name", 0.1)
    return OTHER_ARTIST


def _album_names_both(pair: Pair) -> bool:
    """As a duo's album may: "Rex and Dee Present Twin Engine"."""
    album = sound("".join(pair.source.album.title.all_words))
    return all(side.credit.main[0].key in album for side in (pair.source, pair.candidate))


def _are_related(a: Credit, b: Credit) -> bool:
    """A word in common, or a name as close as "Berlin Philharmonic" and "Berliner Philharmoniker"."""
    return (
        not {*a.words}.isdisjoint(b.words)
        or _share_a_name(a, b)
        or resemblance(a.main[0].key, b.main[0].key) >= 80
    )


def _by_surnames(short: Credit, full: Credit) -> bool:
    """Such as "Hall & Oates"."""
    return len(short.main) > 1 and [one.words for one in short.main] == [one.words[-1:] for one in full.main]


def _share_a_name(a: Credit, b: Credit) -> bool:
    return any(names(b, artist) for artist in a.everyone)


def _stands_in(a: Credit, b: Credit, pair: Pair) -> bool:
    """Whether `a` is `b` under a shorter credit."""
    lead, other = a.main[0], b.main[0]
    if _is_impostor(b) and not _is_impostor(a):
        return False
    if other.key.startswith(lead.key) and len(a.everyone) > 1:
        guest = a.everyone[1].key
        if other.key.startswith(lead.key + guest):
            return True
    if not extends(other, lead):
        return False
    if any(other.key.endswith(guest.key) for guest in b.everyone[1:]):
        return True
    is_ensemble = other.words[-1] in vocabulary.ENSEMBLES
    return len(lead.words) > 1 and (is_ensemble or not (pair.other_code and pair.other_album))


def _joins(source: Credit, listing: Credit) -> bool:
    """People name the best-known artist, who may not be listed first."""
    lead = source.main[0]
    return (
        len(lead.words) > 1
        and not _is_impostor(listing)
        and any(is_one(lead, artist) for artist in listing.main)
    )


def _is_bilingual(credit: Credit, other: Credit) -> bool:
    return other.key in map(sound, script_halves(credit.words))


def _is_impostor(credit: Credit) -> bool:
    return not vocabulary.NOT_THE_ARTIST.isdisjoint(credit.main[0].words)
