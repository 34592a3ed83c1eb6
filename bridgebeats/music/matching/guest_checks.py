"""Whether the people credited beside the lead artist tell of another recording."""

from bridgebeats.music.matching.artist_names import extends, is_respelled, leads_in, names, same_names
from bridgebeats.music.matching.classical import is_classical
from bridgebeats.music.matching.credits import Artist
from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.folding import fold, in_other_scripts, sound, standardise
from bridgebeats.music.matching.sides import Side

ONE_SIDED = doubt("a guest on one side only", 0.02)


def check_guests(pair: Pair) -> Finding | None:
    """Services often leave a guest out, but two different guests mean two recordings."""
    a, b = pair.source, pair.candidate
    if pair.same_code or (a.artists == b.artists and a.title.guests == b.title.guests):
        return None
    if len(a.credit.everyone) == len(b.credit.everyone) == 1:
        return None
    only_ours, only_theirs = _unshared(a, b), _unshared(b, a)
    if only_ours and only_theirs:
        in_one_place = pair.same_length if pair.is_album else pair.same_place and not pair.other_code
        if in_one_place and not (a.title.guests and b.title.guests):
            return doubt("other artists credited", 0.1)
        if in_other_scripts(only_ours[0].key, only_theirs[0].key):
            return doubt("guests in another script")
        return veto("a version with other performers")
    if not (only_ours or only_theirs):
        return None
    fuller, plainer = (a, b) if only_ours else (b, a)
    if is_classical(a.title) and pair.other_album and _names_only_the_first(plainer, fuller):
        return veto("a performance by other players")  # The first is the composer.
    if pair.other_code and not _are_always_there(pair, fuller, only_ours or only_theirs):
        return veto("a version without the guest" if only_ours else "a version with a guest")
    return ONE_SIDED


def _names_only_the_first(side: Side, other: Side) -> bool:
    return len(side.credit.everyone) == 1 and leads_in(other.credit, side.credit)


def _are_always_there(pair: Pair, side: Side, artists: list[Artist]) -> bool:
    """Whether they look like a backing band, a composer or a cast, whom a reissue may or may not credit."""
    if any(artist in side.credit.guests for artist in artists):
        return False
    if pair.same_album or (pair.is_album and pair.same_size):
        return True
    if not pair.same_length:
        return False
    in_one_name = len(side.artists) == 1 and " the " in side.artists[0].lower()
    return (
        in_one_name
        or bool(pair.source.title.origin or pair.candidate.title.origin)
        or is_classical(side.title)
    )


def _unshared(one: Side, other: Side) -> list[Artist]:
    """Those whom one side credits and the other does not mention, even as its remixer."""
    if same_names(one.credit, other.credit):
        artists = one.credit.guests
    else:
        artists = one.credit.everyone if leads_in(other.credit, one.credit) else one.credit.everyone[1:]
    if not (artists := [artist for artist in artists if not names(other.credit, artist)]):
        return []
    words = [word for artist in other.credit.everyone for word in artist.words]
    mentioned = sound("".join([*words, *standardise(fold(" ".join(other.title.versions)))]))
    return [
        artist
        for artist in artists
        if artist.key not in mentioned
        and not any(_resembles(artist, named) for named in other.credit.everyone)
    ]


def _resembles(a: Artist, b: Artist) -> bool:
    return (
        a.words == b.words[-1:]
        or b.words == a.words[-1:]
        or extends(a, b)
        or extends(b, a)
        or is_respelled(a, b)
    )
