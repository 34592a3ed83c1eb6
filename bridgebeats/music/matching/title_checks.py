"""Whether two titles name the same song or album, versions aside."""

from string import digits

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.classical import check_movement, is_classical
from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.folding import (
    Words,
    in_other_scripts,
    is_one_slip,
    numbers,
    resemblance,
    script_halves,
    sound,
    standardise,
    transliterates,
)
from bridgebeats.music.matching.notes import read_note
from bridgebeats.music.matching.readings import is_informal
from bridgebeats.music.matching.titles import Title

DIFFERENT_TITLE = veto("a different title")
SAME_TITLE = Finding("same title")
SHORTEST_CUT_OFF_TITLE = 20
LEAST_RESEMBLANCE = 70
MOST_SUBTITLES = 5
SHORTEST_WORD_WITH_A_TYPO = 7
"""One letter makes another word of a short one: "heart" and "heat", "sacred" and "scared"."""


def check_title(pair: Pair) -> Finding:
    a, b = pair.source.title, pair.candidate.title
    if a.key == b.key and a.key in vocabulary.GENERIC_TITLES and not pair.same_code:
        if pair.other_album or a.subtitles != b.subtitles:
            return veto("a track of that name from another album")
        return SAME_TITLE
    if (
        (a.key == b.key and a.all_words == b.all_words)
        or "".join(a.all_words) == "".join(b.all_words) != ""
        or spelled_alike(a, b)
    ):
        return SAME_TITLE
    if is_classical(a) and is_classical(b):
        return check_movement(pair)
    return _check_wording(pair) or _check_sections(pair) or _check_by_other_evidence(pair) or _why_not(a, b)


def spelled_alike(a: Title, b: Title) -> bool:
    """Whether only brackets differ: "Undertow Kaito Remix" and "Undertow (Kaito Remix)"."""
    if bool(a.versions) == bool(b.versions):
        return False
    bare, noted = (b, a) if a.versions else (a, b)
    size = len(noted.all_words)
    if len(bare.all_words) <= size or bare.all_words[:size] != noted.all_words:
        return False
    note = read_note(bare.text, bare.all_words[size:])
    return bool(
        note and (note.performances, note.details) == (noted.performances, standardise(noted.details))
    )


def _check_wording(pair: Pair) -> Finding | None:
    a, b = pair.source.title, pair.candidate.title
    close = resemblance(a.key, b.key) >= 50 or not (a.key + b.key).isascii()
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
    if is_informal(pair.source.music) and _is_cut_off(a, b):
        return doubt("title cut off", 0.1)
    if (pair.source.video or pair.same_length) and (_is_bilingual(a, b) or _is_bilingual(b, a)):
        return doubt("title in two scripts on one side")
    if _is_subtitle_of(a, b) or (
        _is_subtitle_of(b, a) and (not pair.source.video or in_other_scripts(a.key, b.key))
    ):
        return doubt("title given as a subtitle", 0.1)
    return None


def _check_sections(pair: Pair) -> Finding | None:
    """One side may name the work too, as in "Suite: III. Clair de lune", or give an album a tag line."""
    fewer, more = pair.source.title, pair.candidate.title
    if len(fewer.all_words) > len(more.all_words):
        fewer, more = more, fewer
    if len(more.sections) < 2 or not (pair.same_length or pair.verified):
        return None
    if pair.is_album:
        fits = fewer.words == more.sections[0] and not numbers(more.all_words[len(fewer.words) :])
    else:
        piece = fewer.sections[-1]
        fits = (
            more.sections[-1][-len(piece) :] == piece
            and all(map(str.isdigit, more.sections[-1][: -len(piece)]))
            and set(fewer.all_words) <= set(more.all_words)
            and not (pair.same_album and pair.other_code)
            and "".join(piece) not in vocabulary.GENERIC_TITLES
        ) or (fewer.words == more.sections[1] and more.sections[0] == ("medley",))
    return doubt("title given more fully on one side") if fits else None


def _respelled(a: Words, b: Words) -> bool:
    if not a or not b or resemblance("".join(a), "".join(b)) < LEAST_RESEMBLANCE:
        return False
    if len(a) == len(b) > 2 and _as_sung(a) == _as_sung(b):
        return True
    if numbers(a) != numbers(b):
        return False
    if (a[0] in vocabulary.ARTICLES) != (b[0] in vocabulary.ARTICLES):
        a, b = (a[1:], b) if a[0] in vocabulary.ARTICLES else (a, b[1:])
    ours, theirs = ("".join(word for word in words if word != "and") for words in (a, b))
    if ours == theirs or (min(len(ours), len(theirs)) > 5 and sound(ours) == sound(theirs)):
        return True
    differing = [(x, y) for x, y in zip(a, b, strict=False) if x != y]
    return len(a) == len(b) and len(differing) == 1 and _is_typo(*differing[0], len(a))


def _as_sung(words: Words) -> list[str]:
    return [vocabulary.SUNG_FORMS.get(word, word) for word in words]


def _censored(a: str, b: str) -> bool:
    if "*" not in a + b or len(a) != len(b) or 2 * (a + b).count("*") > len(a):
        return False
    return all(x == y or "*" in (x, y) for x, y in zip(a.lower(), b.lower(), strict=False))


def _is_typo(a: str, b: str, words_in_title: int) -> bool:
    """One slip in a long word. A longer title leaves less doubt; an added ending is always another word."""
    shortest = SHORTEST_WORD_WITH_A_TYPO - (words_in_title > 2)
    same_ending = a[-1] == b[-1] or (len(a) == len(b) and words_in_title > 2)
    return max(len(a), len(b)) >= shortest and a.isalpha() and same_ending and is_one_slip(a, b)


def _is_theme_of(a: Title, b: Title) -> bool:
    shorter, longer = sorted((a.key, b.key), key=len)
    return longer in (f"{shorter}theme", f"{shorter}stheme")


def _is_cut_off(title: Title, whole: Title) -> bool:
    """Whether a long title stops within a word, as it does in a field of fixed width."""
    last = len(title.words) - 1
    return (
        len(title.key) >= SHORTEST_CUT_OFF_TITLE
        and whole.key.startswith(title.key)
        and title.words[last].isalpha()
        and last < len(whole.words)
        and len(whole.words[last]) > len(title.words[last]) + 1
    )


def _is_bilingual(title: Title, other: Title) -> bool:
    """Whether it is the other title beside a translation, with no bracket between them."""
    return (
        other.key in script_halves(title.words)
        and not numbers(title.words)
        and read_note(title.text, title.words) is None
    )


def _share_a_subtitle(a: Title, b: Title) -> bool:
    ours, theirs = ({word for words in title.subtitles for word in words} for title in (a, b))
    if numbers(sorted(ours)) != numbers(sorted(theirs)) and numbers(ours) and numbers(theirs):
        return False
    return ours <= theirs or theirs <= ours or _respelled(a.subtitles[0], b.subtitles[0])


def _is_subtitle_of(name: Title, other: Title) -> bool:
    if name.key in vocabulary.GENERIC_TITLES or (
        other.key in vocabulary.GENERIC_TITLES and vocabulary.THEME_WORDS.isdisjoint(other.words)
    ):
        return False
    return any(
        name.key == "".join(words) or _respelled(name.words, words)
        for words in other.subtitles[:MOST_SUBTITLES]
    )


def _check_by_other_evidence(pair: Pair) -> Finding | None:
    a, b = pair.source.title, pair.candidate.title
    if pair.same_code and in_other_scripts(a.key, b.key):
        return doubt("title in another script")
    if ((a.key + b.key).isascii() and not pair.same_code) or numbers(a.words) != numbers(b.words):
        return None
    if (
        a.key != b.key
        and (pair.same_length or in_other_scripts(a.key, b.key))
        and transliterates(a.key, b.key)
    ):
        return doubt("title in another script", 0.1)
    contained = all(map(str.__eq__, a.words, b.words)) and len(a.key + b.key) > 8
    if pair.same_code and pair.same_length and (contained or resemblance(a.key, b.key) >= 85):
        return doubt("a similar title")
    return None


def _why_not(a: Title, b: Title) -> Finding:
    if a.key != b.key and a.key.rstrip(digits) == b.key.rstrip(digits) != "":
        return veto("another part or movement")
    return DIFFERENT_TITLE
