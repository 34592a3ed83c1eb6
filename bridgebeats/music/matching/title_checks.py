"""Whether two titles name the same song or album, versions aside."""

from collections.abc import Sequence
from string import digits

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
    tidy,
    transliterates,
)
from bridgebeats.music.matching.titles import Title

DIFFERENT_TITLE = veto("a different title")
SAME_TITLE = Finding("same title")
CLUE_LENGTH = 3
MOST_CLUES = 50
MOST_SUBTITLES = 5
SHORTEST_WORD_WITH_A_TYPO = 7
"""One letter makes another word of a short one: "heart" and "heat", "sacred" and "scared"."""


def clues(title: Title) -> set[str]:
    """Fragments, one of which any listing of this title has. They spare most candidates being parsed."""
    if not title.key.isascii() or not title.words or _is_classical(title):
        return {""}
    names = [title.words[1:] if title.words[0] in vocabulary.ARTICLES else title.words, *title.subtitles]
    return {
        fragment for name in map("".join, names) for fragment in (name[:CLUE_LENGTH], name[-CLUE_LENGTH:])
    }


def clue_letters(text: str) -> str:
    words = fold(tidy(text))
    return "".join(words + standardise(words))


def has_a_clue(letters: str, fragments: set[str]) -> bool:
    return not letters.isascii() or len(fragments) > MOST_CLUES or any(map(letters.__contains__, fragments))


def check_title(pair: Pair) -> Finding:
    a, b = pair.source.title, pair.candidate.title
    if a.key == b.key and a.key in vocabulary.GENERIC_TITLES and not pair.same_code:
        if pair.other_album or a.subtitles != b.subtitles:
            return veto("a track of that name from another album")
        return SAME_TITLE
    if ("".join(a.all_words) or a.key) == ("".join(b.all_words) or b.key) or spelled_alike(a, b):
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
    close = resemblance(a.key, b.key) >= 50
    if not (close or a.subtitles or b.subtitles):
        return None
    if _respelled(a.all_words, b.all_words) or _censored(a.text, b.text):
        return doubt("title spelled differently", 0.03)
    if pair.is_album and not (pair.same_size or pair.same_code):
        return None
    if a.key == b.key or (close and (a.subtitles or b.subtitles) and _respelled(a.words, b.words)):
        if pair.same_album and pair.other_code:
            return None  # Two tracks of one album.
        if not a.subtitles or not b.subtitles:
            return doubt("a subtitle on one side only")
        if pair.verified or _share_a_subtitle(a, b):
            return doubt("subtitles worded differently", 0.03)
        return None
    if a.subtitles == b.subtitles and _is_theme_of(a, b):
        return doubt("called a theme on one side only")
    if _is_subtitle_of(a, b) or (_is_subtitle_of(b, a) and not pair.reading.video):
        return doubt("title given as a subtitle", 0.1)
    return None


def _respelled(a: Sequence[str], b: Sequence[str]) -> bool:
    if not a or not b or resemblance("".join(a), "".join(b)) < 60 or numbers(a) != numbers(b):
        return False
    if (a[0] in vocabulary.ARTICLES) != (b[0] in vocabulary.ARTICLES):
        a, b = (a[1:], b) if a[0] in vocabulary.ARTICLES else (a, b[1:])
    ours, theirs = ("".join(word for word in words if word != "and") for words in (a, b))
    if ours == theirs or (min(len(ours), len(theirs)) > 5 and sound(ours) == sound(theirs)):
        return True
    differing = [(x, y) for x, y in zip(a, b, strict=False) if x != y]
    return len(a) == len(b) and len(differing) == 1 and _is_typo(*differing[0], len(a))


def _censored(a: str, b: str) -> bool:
    if "*" not in a + b or len(a) != len(b) or 2 * (a + b).count("*") > len(a):
        return False
    return all(x == y or "*" in (x, y) for x, y in zip(a.lower(), b.lower(), strict=False))


def _is_typo(a: str, b: str, words_in_title: int) -> bool:
    """One slip in a long word. A longer title leaves less doubt; an added ending is always another word."""
    shortest = SHORTEST_WORD_WITH_A_TYPO - (words_in_title > 2)
    if not shortest <= max(len(a), len(b)) <= LONGEST_FUZZY_KEY or not (a + b).isascii() or not a.isalpha():
        return False
    same_ending = a[-1] == b[-1] or (len(a) == len(b) and words_in_title > 2)
    return a[0] == b[0] and same_ending and OSA.distance(a, b, score_cutoff=1) == 1


def _is_theme_of(a: Title, b: Title) -> bool:
    shorter, longer = sorted((a.key, b.key), key=len)
    return longer in (f"{shorter}theme", f"{shorter}stheme")


def _share_a_subtitle(a: Title, b: Title) -> bool:
    ours, theirs = ({word for words in title.subtitles for word in words} for title in (a, b))
    if numbers(sorted(ours)) != numbers(sorted(theirs)) and numbers(ours) and numbers(theirs):
        return False
    return ours <= theirs or theirs <= ours or _respelled(a.subtitles[0], b.subtitles[0])


def _is_subtitle_of(name: Title, other: Title) -> bool:
    if name.key in vocabulary.GENERIC_TITLES or other.key in vocabulary.GENERIC_TITLES:
        return False
    return any(
        name.key == "".join(words) or _respelled(name.words, words)
        for words in other.subtitles[:MOST_SUBTITLES]
    )


def _is_classical(title: Title) -> bool:
    return not vocabulary.CLASSICAL_WORDS.isdisjoint(title.all_words)


def _check_movement(pair: Pair) -> Finding:
    """Services add or omit the composer, the key and the opus; a movement's own words must all be there."""
    fewer, more = sorted((pair.source.title.all_words, pair.candidate.title.all_words), key=len)
    remaining = iter(more)
    in_order = all(word in remaining for word in fewer)
    ending = 2 if fewer[-1] in vocabulary.CLASSICAL_WORDS else 1  # A work may have two allegros.
    same_end = fewer[-ending:] == more[-ending:] and len(fewer) > 3
    if pair.verified and (in_order or numbers(fewer) == numbers(more)):
        return Finding("same work and movement")
    if in_order and (pair.same_length or (same_end and pair.gap_ms is None)):
        return doubt("same work and movement, named more fully on one side")
    return veto("another part or movement")


def _check_by_other_evidence(pair: Pair) -> Finding | None:
    a, b = pair.source.title, pair.candidate.title
    if pair.same_code and in_other_scripts(a.key, b.key):
        return doubt("title in another script")
    if ((a.key + b.key).isascii() and not pair.same_code) or numbers(a.words) != numbers(b.words):
        return None
    if (pair.same_length or in_other_scripts(a.key, b.key)) and transliterates(a.key, b.key):
        return doubt("title in another script", 0.1)
    contained = a.key.startswith(b.key) or b.key.startswith(a.key) if len(a.key + b.key) > 8 else False
    if pair.same_code and pair.same_length and (contained or resemblance(a.key, b.key) >= 85):
        return doubt("a similar title")
    return None


def _why_not(a: Title, b: Title) -> Finding:
    if a.key != b.key and a.key.rstrip(digits) == b.key.rstrip(digits) != "":
        return veto("another part or movement")
    return DIFFERENT_TITLE
