"""Reducing text to what stays the same when two people write one name, and comparing spellings."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

from anyascii import anyascii
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, Indel

from bridgebeats.music.matching import vocabulary

Words = tuple[str, ...]

LONGEST_FUZZY_KEY = 300
"""Edit distance is quadratic, so longer keys are compared for equality only."""
LEAST_RESEMBLANCE = 70
SHORTEST_WORD_WITH_A_SLIP = 7
"""One letter makes another word of a short one: "heart" and "heat", "sacred" and "scared"."""

_MASK = re.compile(r"(?<=\w)\*+")
_INFLECTION = re.compile(r"(?:ing|ed|er|ly)?s?$")
_UNHEARD = re.compile(vocabulary.UNHEARD)
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U000323af]")
_TWO_SCRIPTS = re.compile(r"([a-z0-9]+)([^a-z]+)|([^a-z]+)([a-z][a-z0-9]*)")
_ESCAPE = re.compile(r"\\u([0-9a-cA-C][0-9a-fA-F]{3})")
_NAMED_LETTER = re.compile(r"\[(LATIN [A-Z ]{10,60})\]")
_ENTITY = re.compile(r"&#?\w{2,8};")
_STYLISED = re.compile(r"(?<=[a-z])!(?=[a-z])")
_DOUBLED = re.compile(r"([a-z])(?=\1)")
_ASCII_LETTERS = bytes(point if chr(point).isalnum() else 32 for point in range(256)).lower()
_IRREGULAR = frozenset(
    {*vocabulary.NUMBERS, *vocabulary.NUMBER_LABELS, *vocabulary.CONJUNCTIONS, *vocabulary.SHORT_FORMS}
    - {"and"}
)
_EMOJI_STYLES = "\ufe0e\ufe0f"
_KANA_SHIFT = ord("ア") - ord("あ")


@cache
def _han_converters() -> list[Callable[[str], str]]:
    """Traditional, Japanese and Taiwanese forms to simplified ones. They take 7 MB, so they load late."""
    from opencc import OpenCC

    return [OpenCC(config).convert for config in ("t2s", "jp2t", "tw2s")]


class _Letters(dict[int, str]):
    """A `str.translate` table that works out each character when it first meets it."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        category = unicodedata.category(character)
        if category[0] not in "LMN":
            return "" if category == "Cf" else " "
        if category == "Mn" and (0x590 <= point < 0x700 or character in _EMOJI_STYLES):
            return ""  # Hebrew and Arabic are written with or without their vowels.
        if point < 0x530 or 0x1E00 <= point < 0x2000:
            # Accents are optional in Latin, Greek and Cyrillic; in other scripts a mark makes another letter.
            bare = "".join(filter(str.isalnum, unicodedata.normalize("NFD", character)))
            self[point] = anyascii(bare).lower() if bare < "\u0250" else bare
        elif _HAN.match(character):
            for convert in _han_converters():
                character = convert(character)
            self[point] = character
        else:
            self[point] = chr(point + _KANA_SHIFT) if "ぁ" <= character <= "ゖ" else character
        return self[point]


_LETTERS = _Letters(
    {point: " " for point in range(128) if not chr(point).isalnum()}
    | dict.fromkeys(map(ord, "'`’‘ʼʻ′"), "")
    | {ord("♭"): " flat ", ord("♯"): " sharp "}
)


class _Scripts(dict[str, str]):
    """The script of each letter, worked out when it is first met."""

    def __missing__(self, character: str) -> str:
        name = unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""
        self[character] = name.partition("-")[0]
        return self[character]


_SCRIPTS = _Scripts()


def tidy(text: str) -> str:
    """Undo what transport does to a name: escapes, full-width forms, underscores and odd spaces."""
    if "\\u" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    if "[LATIN " in text:
        text = _NAMED_LETTER.sub(_named_letter, text)
    if ";" in text:
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.replace("´", "'").replace("º", "o").replace("™", ""))
    if "_" in text:
        text = text.replace(" _ ", " - ").replace("_ ", ", ").replace("_", " ")
    return " ".join(text.split())


def _named_letter(found: re.Match[str]) -> str:
    try:
        return unicodedata.lookup(found[1])
    except KeyError:
        return found[0]


def fold(text: str) -> Words:
    """The words of tidy text, without case, accents or punctuation, and with Han characters simplified."""
    if "!" in text:
        text = _STYLISED.sub("i", text.casefold())
    text = text.replace("&", " and ").replace(" + ", " and ").replace("$", "s")
    if text.isascii():
        return tuple(text.encode().translate(_ASCII_LETTERS, b"'`").decode().split())
    return tuple(text.casefold().translate(_LETTERS).split())


def standardise(words: Words) -> Words:
    """Write conjunctions, short forms and numbers one way: "Pt. II" and "Part Two" are both "2"."""
    if _IRREGULAR.isdisjoint(words):
        return words
    standard: list[str] = []
    last = len(words) - 1
    for position, word in enumerate(words):
        if word not in _IRREGULAR and not word.isdigit():
            standard.append(word)
            continue
        before = words[max(position - 2, 0) : position]
        labelled = position > 0 and before[-1] in vocabulary.NUMBER_LABELS
        counted = labelled or (
            position > 1 and before[0] in vocabulary.NUMBER_LABELS and standard[-1].isdigit()
        )
        if len(word) == 1 and not counted and _is_initial(words, position):
            standard.append(word)
            continue
        if word in vocabulary.NUMBERS and (len(word) > 1 or counted):
            word = vocabulary.NUMBERS[word]
            if position and before[-1] in vocabulary.TENS and len(word) == 1:
                word = standard.pop()[0] + word
        if labelled and word.isdigit() and standard:
            standard.pop()
        elif word in vocabulary.CONJUNCTIONS and 0 < position < last:
            word = "and"
        standard.append(vocabulary.SHORT_FORMS.get(word, word) if last else word)
    return tuple(standard)


def _is_initial(words: Words, position: int) -> bool:
    """The letters of "U.K." are not the words "you" and "K"."""
    beside = (*words[max(position - 1, 0) : position], *words[position + 1 : position + 2])
    return words[position].isalpha() and any(len(word) == 1 and word.isalpha() for word in beside)


def symbols(text: str) -> str:
    """The key of a name that has no letters, such as "÷" or "!!!"."""
    return "".join(
        character for character in text if character.isprintable() and character not in f" {_EMOJI_STYLES}"
    )


def sound(key: str) -> str:
    """A key without the differences that are not heard: "believing" and "believin", "oe" and "ö"."""
    for spelling, heard in vocabulary.SOUNDALIKES.items():
        if spelling in key:
            key = key.replace(spelling, heard)
    return _DOUBLED.sub("", key)


def numbers(words: Iterable[str]) -> list[str]:
    return list(filter(str.isdigit, words))


def in_other_scripts(one: str, other: str) -> bool:
    """Whether two keys are written so differently that comparing their letters says nothing."""
    return not (one.isascii() and other.isascii()) and _scripts(one) != _scripts(other)


def _scripts(key: str) -> set[str]:
    return set(map(_SCRIPTS.__getitem__, set(key))) - {""}


def script_halves(key: str) -> tuple[str, ...]:
    """The two keys of a name that is given in Latin letters and then in another script, or the reverse."""
    halves = None if key.isascii() or len(key) > LONGEST_FUZZY_KEY else _TWO_SCRIPTS.fullmatch(key)
    return tuple(filter(None, halves.groups())) if halves else ()


def is_alphabetic(key: str) -> bool:
    """Whether it is all Latin, Greek or Cyrillic."""
    return max(key, default="") < "\u0530"


def romanise(text: str) -> str:
    return "".join(fold(anyascii(text)))


def resemblance(one: str, other: str) -> float:
    """How alike two keys look, from 0 to 100."""
    if max(len(one), len(other)) > LONGEST_FUZZY_KEY:
        return 100 * (one == other)
    return fuzz.ratio(one, other)


def letters_apart(one: str, other: str) -> int:
    """How many letters must be added and removed to make one key the other."""
    if max(len(one), len(other)) > LONGEST_FUZZY_KEY:
        return len(one + other)
    return Indel.distance(one, other)


def resemblance_aloud(one: str, other: str) -> float:
    return resemblance(sound(romanise(one)), sound(romanise(other)))


def is_one_slip(one: str, other: str) -> bool:
    """Whether one letter, not the first, is added, changed or out of place."""
    if len(one) > LONGEST_FUZZY_KEY or one[:1] != other[:1] or not (one + other).isascii():
        return False
    return OSA.distance(one, other, score_cutoff=1) == 1


def transliterates(one: str, other: str) -> bool:
    """Whether two keys are one name in two scripts."""
    return in_other_scripts(one, other) and resemblance_aloud(one, other) >= 85


def respelled(a: Words, b: Words) -> bool:
    """Whether two runs of words differ only in an article, in "and", or in accepted spellings."""
    likeness = resemblance("".join(a), "".join(b)) if a and b else 0
    if likeness < LEAST_RESEMBLANCE:
        return False
    if likeness == 100 or (len(a) == len(b) > 2 and _as_sung(a) == _as_sung(b)):
        return True
    if numbers(a) != numbers(b):
        return False
    if (a[0] in vocabulary.ARTICLES) != (b[0] in vocabulary.ARTICLES):
        a, b = (a[1:], b) if a[0] in vocabulary.ARTICLES else (a, b[1:])
    ours, theirs = (" ".join([word for word in words if word != "and"]) for words in (a, b))
    if min(len(ours), len(theirs)) > 5:
        ours, theirs = (
            _UNHEARD.sub("", text.replace("ph", "f").replace("y", "i")) for text in (ours, theirs)
        )
    return ours.replace(" ", "") == theirs.replace(" ", "")


def is_misspelt(a: Words, b: Words, *, vouched: bool) -> bool:
    """Whether one long word has one slip in it. An added ending is always another word.

    With nothing else to vouch for it, the stem must be long: "mourning" is no slip for "morning".
    """
    differing = [(x, y) for x, y in zip(a, b, strict=False) if x != y]
    if len(a) != len(b) or len(differing) != 1:
        return False
    short, long = sorted(differing[0], key=len)
    if not (long.isalpha() and is_one_slip(short, long)):
        return False
    if short[-1] != long[-1]:  # A wrong last letter, as in "meinen" for "meinem".
        return len(a) > 2 and len(short) == len(long) >= SHORTEST_WORD_WITH_A_SLIP - 1
    if vouched:
        return len(long) >= SHORTEST_WORD_WITH_A_SLIP
    return len(_INFLECTION.sub("", long)) > SHORTEST_WORD_WITH_A_SLIP


def censored(a: Words, b: Words, written: str) -> bool:
    """Whether the letters that one lacks are no more than the asterisks that were written for them."""
    if "*" not in written:
        return False
    ours, theirs = "".join(a), "".join(b)
    masked = len("".join(_MASK.findall(written)))
    return ours[:1] == theirs[:1] and letters_apart(ours, theirs) == abs(len(ours) - len(theirs)) <= masked


def _as_sung(words: Words) -> list[str]:
    return list(map(vocabulary.SUNG_FORMS.get, words, words))
