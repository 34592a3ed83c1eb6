"""The ways in which two spellings can be one artist's name."""

from itertools import repeat

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.credits import Artist, Credit
from bridgebeats.music.matching.folding import is_one_slip

SHORTEST_NAME_WITH_A_TYPO = 11


def same_names(a: Credit, b: Credit) -> bool:
    """In any order, which covers a surname put first."""
    return a.key == b.key or (bool(a.words) and sorted(a.words) == sorted(b.words))


def names(credit: Credit, artist: Artist) -> bool:
    return any(map(is_one, credit.everyone, repeat(artist)))


def leads_in(a: Credit, b: Credit) -> bool:
    return bool(a.main) and names(b, a.main[0])


def extends(longer: Artist, shorter: Artist) -> bool:
    """Such as "Miles Davis Quintet" and "Miles Davis", or two names run together."""
    size = len(shorter.words)
    return (
        size > 0
        and longer.words[:size] == shorter.words
        and vocabulary.NOT_THE_ARTIST.isdisjoint(longer.words[size:])
    )


def is_respelled(a: Artist, b: Artist) -> bool:
    """One slip inside a long name, a middle name on one side only, initials, or a word before it."""
    if _abbreviates(a, b) or _abbreviates(b, a) or _is_titled(a, b) or _is_titled(b, a):
        return True
    if abs(len(a.words) - len(b.words)) == 1 and min(len(a.words), len(b.words)) == 2:
        return (a.words[0], a.words[-1]) == (b.words[0], b.words[-1])
    return len(a.key) >= SHORTEST_NAME_WITH_A_TYPO and is_one_slip(a.key, b.key) and a.key[-1] == b.key[-1]


def _is_titled(titled: Artist, plain: Artist) -> bool:
    """Such as "Ms. Lauryn Hill" and "Die Prinzen". One word after "DJ" could be anybody."""
    if not plain.words or titled.words[1:] != plain.words:
        return False
    first = titled.words[0]
    return first in vocabulary.ARTICLES or (first in vocabulary.HONORIFICS and len(plain.words) > 1)


def _abbreviates(short: Artist, full: Artist) -> bool:
    """Such as "CCR", or "J. Lo" for "Jennifer Lopez"."""
    if len(full.words) > 2 and short.text.isupper():
        return "".join(short.words) == "".join([word[0] for word in full.words])
    return (
        len(short.words) == len(full.words) == 2
        and len(short.words[0]) == 1
        and all(map(str.startswith, full.words, short.words))
    )


def is_one(a: Artist, b: Artist) -> bool:
    return a.key == b.key or (len(a.words) > 1 and a.words == b.words[::-1])
