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

SAME_ARTIST = Finding("same artist")
OTHER_ARTIST = veto("the same title by another artist")
CREDITED_DIFFERENTLY = doubt("artist credited differently")
RELATED = doubt(CREDITED_DIFFERENTLY.reason, 0.1)
RENAMED = doubt("artist under another name", 0.1)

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
    if _is_shorter_credit(a, b, pair) or _is_shorter_credit(b, a, pair) or _joins(a, b):
        return CREDITED_DIFFERENTLY
    if _may_omit_the_first(pair) and _joins(b, a):
        return CREDITED_DIFFERENTLY
    may_be_careless = not pair.other_code and (pair.source.is_informal or pair.same_album)
    if may_be_careless and is_respelled(a.main[0], b.main[0]):
        return doubt("artist spelled differently", 0.1)
    if _is_bilingual(a, b) or _is_bilingual(b, a):
        return doubt("artist in two scripts on one side", 0.02)
    if transliterates(a.key, b.key) or transliterates(a.key, "".join(reversed(b.words))):
        return doubt("artist in another script")
    return _check_by_other_evidence(pair)


def _may_omit_the_first(pair: Pair) -> bool:
    """A video may name its guests first, and a classical listing its composer."""
    return pair.source.video or (pair.same_length and is_classical(pair.source.title))


def _check_by_other_evidence(pair: Pair) -> Finding:
    """The names differ, so a code, or the same album and length, must vouch for them."""
    a, b = pair.source.credit, pair.candidate.credit
    if _is_impostor(a) != _is_impostor(b):
        return OTHER_ARTIST
    if pair.source.is_informal and _have_the_same_guests(a, b):
        return RENAMED
    in_one_place = pair.same_length if pair.is_album else pair.same_place
    if not (pair.same_code or in_one_place):
        return OTHER_ARTIST
    if not _VARIOUS_ARTISTS.isdisjoint((a.key, b.key)):
        return doubt("credited to various artists")
    if _share_a_name(a, b):
        return RELATED
    if not (pair.same_code or pair.same_place):
        return OTHER_ARTIST
    if in_other_scripts(a.key, b.key):
        fits = pair.same_album or _may_be_one_name_abroad(a.key, b.key)
        return doubt("artist in another script") if fits else OTHER_ARTIST
    if pair.other_code:
        return OTHER_ARTIST
    if _are_related(a, b):
        return RELATED
    return RENAMED if in_one_place and (pair.same_code or _album_names_both(pair)) else OTHER_ARTIST


def _may_be_one_name_abroad(one: str, other: str) -> bool:
    return not is_always_transliterated(one + other) or resemblance_aloud(one, other) >= 50


def _have_the_same_guests(a: Credit, b: Credit) -> bool:
    """A cover does not bring the guests along. One guest is enough if the leads have a word in common."""
    enough = len(a.guests) > 1 or (bool(a.guests) and not {*a.main[0].words}.isdisjoint(b.main[0].words))
    return enough and all(names(b, guest) for guest in a.guests) and not leads_in(b, a)


def _album_names_both(pair: Pair) -> bool:
    """As a duo's album may: "Rex and Dee Present Twin Engine"."""
    album = sound("".join(pair.source.album.title.all_words))
    return all(side.credit.main[0].key in album for side in (pair.source, pair.candidate))


def _are_related(a: Credit, b: Credit) -> bool:
    """A word in common, or a name as close as "Berlin Philharmonic" and "Berliner Philharmoniker"."""
    return not {*a.words}.isdisjoint(b.words) or resemblance(a.main[0].key, b.main[0].key) >= 80


def _by_surnames(short: Credit, full: Credit) -> bool:
    """Such as "Hall & Oates"."""
    return len(short.main) > 1 and [one.words for one in short.main] == [one.words[-1:] for one in full.main]


def _share_a_name(a: Credit, b: Credit) -> bool:
    return any(names(b, artist) for artist in a.everyone)


def _is_shorter_credit(a: Credit, b: Credit, pair: Pair) -> bool:
    """Whether `a` is `b` under a shorter credit."""
    lead, other = a.main[0], b.main[0]
    if _is_impostor(b) and not _is_impostor(a):
        return False
    if len(a.everyone) > 1 and (other.key.startswith(lead.key + a.everyone[1].key) or _by_surnames(a, b)):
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
