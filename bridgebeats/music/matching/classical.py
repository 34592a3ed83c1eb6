"""Whether two classical titles name one movement. No two services word them alike."""

import re

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.folding import Words, numbers
from bridgebeats.music.matching.titles import Title

OTHER_MOVEMENT = veto("another part or movement")

_KEY = re.compile(r"\b([a-g])(?: (flat|sharp))? (major|minor)\b")


def is_classical(title: Title) -> bool:
    return not vocabulary.CLASSICAL_WORDS.isdisjoint(title.all_words)


def check_movement(pair: Pair) -> Finding:
    """Services add or omit the composer, the key and the opus; a movement's own words must all be there."""
    fewer, more = sorted((pair.source.title.all_words, pair.candidate.title.all_words), key=len)
    remaining = iter(more)
    in_order = all(word in remaining for word in fewer)
    if pair.verified and (
        in_order or numbers(fewer) == numbers(more) or _landmarks(fewer) <= _landmarks(more)
    ):
        return Finding("same work and movement")
    ending = 2 if fewer[-1] in vocabulary.CLASSICAL_WORDS else 1  # A work may have two allegros.
    same_end = fewer[-ending:] == more[-ending:] and len(fewer) > 3
    if in_order and not same_end and pair.same_album and pair.other_code:
        return OTHER_MOVEMENT  # Such as "Aria" and "Aria da capo".
    if in_order and (pair.same_length or (same_end and pair.gap_ms is None)):
        return doubt("same work and movement, named more fully on one side")
    if pair.same_length and _landmarks_agree(pair.source.title, pair.candidate.title):
        return doubt("same work and movement, worded differently")
    return OTHER_MOVEMENT


def _landmarks_agree(a: Title, b: Title) -> bool:
    """One side may have more of them, but the key and the movement are the same."""
    ours, theirs = _landmarks(a.all_words), _landmarks(b.all_words)
    our_key, their_key = (_KEY.findall(" ".join(title.all_words))[:1] for title in (a, b))
    if len(ours & theirs) < 2 or (our_key and their_key and our_key != their_key):
        return False
    one_work = ours <= theirs or theirs <= ours or (bool(our_key and their_key) and len(ours & theirs) > 3)
    return one_work and _one_movement(a, b)


def _one_movement(a: Title, b: Title) -> bool:
    ours, theirs = numbers(a.all_words), numbers(b.all_words)
    if ours[-1:] == theirs[-1:] or sorted(ours) == sorted(theirs):
        return True
    shorter, longer = sorted((a.sections[-1], b.sections[-1]), key=len)
    return longer[1:] == shorter and longer[0].isdigit()  # Such as "I. Prelude" and "Prelude".


def _landmarks(words: Words) -> set[str]:
    """The numbers, forms and tempos of a title, which survive any rewording."""
    singular = (word.removesuffix("s") for word in words)
    return {word for word in singular if word.isdigit() or word in vocabulary.CLASSICAL_WORDS}
