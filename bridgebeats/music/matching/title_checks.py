"""Whether two titles name the same song or album, versions aside."""

from collections.abc import Sequence

from rapidfuzz.distance import OSA

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.folding import (
    LONGEST_FUZZY_KEY,
    fold,
    in_other_scripts,
    numbers,
    resemblance,
    sound,
    standardise,
    transliterates,
)
from bridgebeats.music.matching.titles import Title

DIFFERENT_TITLE = veto("a different title")
SAME_TITLE = Finding("same title")
SHORTEST_WORD_WITH_A_TYPO = 7
"""One letter makes another word of a short one: "heart" and "heat", "sacred" and "scared"."""


def may_be_one_title(a: Title, b: Title) -> bool:
    """A quick test that spares most candidates the rest of the work."""
    if a.subtitles or b.subtitles or a.versions or b.versions or not (a.key + b.key).isascii():
        return True
    return resemblance(a.key, b.key) >= 50


def check_title(pair: Pair) -> Finding:
    a, b = pair.source.title, pair.candidate.title
    if a.key == b.key and a.key in vocabulary.GENERIC_TITLES and not pair.same_code:
        if pair.other_album or a.subtitles != b.subtitles:
            return veto("a track of that name from another album")
        return SAME_TITLE
    if spelled_alike(a, b) or ("".join(a.all_words) or a.key) == ("".join(b.all_words) or b.key):
        return SAME_TITLE
    if _is_classical(a) and _is_classical(b):
        return _check_movement(pair)
    return _check_wording(pair) or _check_by_other_evidence(pair) or _why_not(a, b)


def spelled_alike(a: Title, b: Title) -> bool:
    """Whether only brackets differ: "Undertow Kaito Remix" and "Undertow (Kaito Remix)"."""
    if bool(a.versions) == bool(b.versions):
        return False
    bare, noted = (b, a) if a.versions else (a, b)
    return bare.all_words == noted.all_words + standardise(fold(" ".join(noted.versions)))


def _check_wording(pair: Pair) -> Finding | None:
    a, b = pair.source.title, pair.candidate.title
    if _respelled(a.all_words, b.all_words):
        return doubt("title spelled differently", 0.03)
    if pair.is_album and not (pair.same_size or pair.same_code):
        return None
    if a.key == b.key or _respelled(a.words, b.words):
        if not a.subtitles or not b.subtitles:
            return doubt("a subtitle on one side only")
        if pair.verified or _share_a_subtitle(a, b):
            return doubt("subtitles worded differently", 0.03)
        return None
    if _is_subtitle_of(a, b) or _is_subtitle_of(b, a):
        return doubt("title given as a subtitle", 0.1)
    return None


def _respelled(a: Sequence[str], b: Sequence[str]) -> bool:
    if not a or not b or numbers(a) != numbers(b):
        return False
    if (a[0] in vocabulary.ARTICLES) != (b[0] in vocabulary.ARTICLES):
        a, b = (a[1:], b) if a[0] in vocabulary.ARTICLES else (a, b[1:])
    ours, theirs = ("".join(word for word in words if word != "and") for words in (a, b))
    if ours == theirs or (min(len(ours), len(theirs)) > 5 and sound(ours) == sound(theirs)):
        return True
    differing = [(x, y) for x, y in zip(a, b, strict=False) if x != y]
    return len(a) == len(b) and len(differing) == 1 and _is_typo(*differing[0])


def _is_typo(a: str, b: str) -> bool:
    if not SHORTEST_WORD_WITH_A_TYPO <= max(len(a), len(b)) <= LONGEST_FUZZY_KEY or not (a + b).isascii():
        return False
    return a[0] == b[0] and a[-1] == b[-1] and a.isalpha() and OSA.distance(a, b, score_cutoff=1) == 1


def _share_a_subtitle(a: Title, b: Title) -> bool:
    ours, theirs = ({word for words in title.subtitles for word in words} for title in (a, b))
    if numbers(sorted(ours)) != numbers(sorted(theirs)) and numbers(ours) and numbers(theirs):
        return False
    return ours <= theirs or theirs <= ours or _respelled(a.subtitles[0], b.subtitles[0])


def _is_subtitle_of(name: Title, other: Title) -> bool:
    if name.key in vocabulary.GENERIC_TITLES or other.key in vocabulary.GENERIC_TITLES:
        return False
    return any(name.key == "".join(words) for words in other.subtitles)


def _is_classical(title: Title) -> bool:
    return not vocabulary.CLASSICAL_WORDS.isdisjoint(title.all_words)


def _check_movement(pair: Pair) -> Finding:
    """Services add or omit the composer, the key and the opus; a movement's own words must all be there."""
    fewer, more = sorted((pair.source.title.all_words, pair.candidate.title.all_words), key=len)
    remaining = iter(more)
    in_order = all(word in remaining for word in fewer)
    same_end = fewer[-2:] == more[-2:] and len(fewer) > 3
    if pair.verified and (in_order or numbers(fewer) == numbers(more)):
        return Finding("same work and movement")
    if in_order and (pair.same_length or (same_end and pair.gap_ms is None)):
        return doubt("same work and movement, named more fully on one side")
    return veto("another part or movement")


def _check_by_other_evidence(pair: Pair) -> Finding | None:
    a, b = pair.source.title, pair.candidate.title
    if numbers(a.words) != numbers(b.words) and not (pair.same_code and in_other_scripts(a.key, b.key)):
        return None
    if pair.same_code and in_other_scripts(a.key, b.key):
        return doubt("title in another script")
    if (pair.same_length or in_other_scripts(a.key, b.key)) and transliterates(a.key, b.key):
        return doubt("title in another script", 0.1)
    contained = a.key.startswith(b.key) or b.key.startswith(a.key) if len(a.key + b.key) > 8 else False
    if pair.same_code and pair.same_length and (contained or resemblance(a.key, b.key) >= 85):
        return doubt("a similar title")
    return None


def _why_not(a: Title, b: Title) -> Finding:
    ours, theirs = ([word for word in title.words if not word.isdigit()] for title in (a, b))
    if ours and ours == theirs and a.key != b.key:
        return veto("another part or movement")
    return DIFFERENT_TITLE
