"""The ways in which two runs of words can be one title, differently spelled."""

import re

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.folding import Words, is_one_slip, letters_apart, numbers, resemblance, sound

LEAST_RESEMBLANCE = 70
SHORTEST_WORD_WITH_A_TYPO = 7
"""One letter makes another word of a short one: "heart" and "heat", "sacred" and "scared"."""

_MASK = re.compile(r"(?<=\w)\*+")


def respelled(a: Words, b: Words) -> bool:
    if not a or not b or resemblance("".join(a), "".join(b)) < LEAST_RESEMBLANCE:
        return False
    if len(a) == len(b) > 2 and _as_sung(a) == _as_sung(b):
        return True
    if numbers(a) != numbers(b):
        return False
    if (a[0] in vocabulary.ARTICLES) != (b[0] in vocabulary.ARTICLES):
        a, b = (a[1:], b) if a[0] in vocabulary.ARTICLES else (a, b[1:])
    ours, theirs = ("".join([word for word in words if word != "and"]) for words in (a, b))
    if ours == theirs or (min(len(ours), len(theirs)) > 5 and sound(ours) == sound(theirs)):
        return True
    differing = [(x, y) for x, y in zip(a, b, strict=False) if x != y]
    return len(a) == len(b) and len(differing) == 1 and _is_typo(*differing[0], len(a))


def censored(a: Words, b: Words, written: str) -> bool:
    """Whether the letters that one lacks are no more than the asterisks that were written for them."""
    if "*" not in written:
        return False
    ours, theirs = "".join(a), "".join(b)
    masked = len("".join(_MASK.findall(written)))
    return ours[:1] == theirs[:1] and letters_apart(ours, theirs) == abs(len(ours) - len(theirs)) <= masked


def _as_sung(words: Words) -> list[str]:
    return list(map(vocabulary.SUNG_FORMS.get, words, words))


def _is_typo(a: str, b: str, words_in_title: int) -> bool:
    """One slip in a long word. A longer title leaves less doubt; an added ending is always another word."""
    shortest = SHORTEST_WORD_WITH_A_TYPO - (words_in_title > 2)
    same_ending = a[-1] == b[-1] or (len(a) == len(b) and words_in_title > 2)
    return max(len(a), len(b)) >= shortest and a.isalpha() and same_ending and is_one_slip(a, b)
