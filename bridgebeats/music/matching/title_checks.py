"""Whether two titles name the same song or album, versions aside."""

from string import digits

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.classical import OTHER_MOVEMENT, check_movement, is_classical
from bridgebeats.music.matching.evidence import Finding, Pair, doubt, veto
from bridgebeats.music.matching.folding import (
    in_other_scripts,
    numbers,
    resemblance,
    script_halves,
    standardise,
    transliterates,
)
from bridgebeats.music.matching.notes import YEAR, read_note
from bridgebeats.music.matching.spelling import censored, respelled
from bridgebeats.music.matching.titles import Title

DIFFERENT_TITLE = veto("a different title")
SAME_TITLE = Finding("same title")
SHORTEST_CUT_OFF_TITLE = 20
SHORTEST_TITLE_WITH_A_TAIL = 12
MOST_SUBTITLES = 5


def check_title(pair: Pair) -> Finding:
    a, b = pair.source.title, pair.candidate.title
    if a.key == b.key:
        if a.key in vocabulary.GENERIC_TITLES and not pair.same_code:
            one_track = a.subtitles == b.subtitles and not pair.other_album
            return SAME_TITLE if one_track else veto("a track of that name from another album")
        if a.subtitles == b.subtitles:
            return SAME_TITLE
    if "".join(a.all_words) == "".join(b.all_words) != "" or spelled_alike(a, b):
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
    return note is not None and (note.performances, note.details) == (
        noted.performances,
        standardise(noted.details),
    )


def _check_wording(pair: Pair) -> Finding | None:
    a, b = pair.source.title, pair.candidate.title
    subtitled = bool(a.subtitles or b.subtitles)
    if not subtitled and resemblance(a.key, b.key) < 50 and (a.key + b.key).isascii():
        return None
    written = f"{pair.source.music.title} {pair.candidate.music.title}"
    if respelled(a.all_words, b.all_words) or censored(a.all_words, b.all_words, written):
        return doubt("title spelled differently", 0.03)
    if pair.is_album and not (pair.same_size or pair.same_code):
        return None
    if subtitled and (a.key == b.key or respelled(a.words, b.words)):
        return _check_subtitles(pair)
    if a.subtitles == b.subtitles and _is_theme_of(a, b):
        return doubt("called a theme on one side only")
    if pair.source.is_informal and _is_cut_off(a, b):
        return doubt("title cut off", 0.1)
    if pair.source.video and _runs_on(a, b):
        return doubt("trailing words ignored", 0.1)
    if (pair.source.video or pair.same_length) and (_is_bilingual(a, b) or _is_bilingual(b, a)):
        return doubt("title in two scripts on one side")
    # A video's brackets may hold anything, such as the album, unless they translate its title.
    trusted = not pair.source.video or in_other_scripts(a.key, b.key)
    if subtitled and (_is_subtitle_of(a, b) or (trusted and _is_subtitle_of(b, a))):
        return doubt("title given as a subtitle", 0.1)
    return None


def _check_subtitles(pair: Pair) -> Finding | None:
    """The names agree, and the subtitles do not."""
    a, b = pair.source.title, pair.candidate.title
    if pair.same_album and pair.other_code:
        return None  # Two tracks of one album.
    if not a.subtitles or not b.subtitles:
        return doubt("a subtitle on one side only")
    if pair.verified or _share_a_subtitle(a, b):
        return doubt("subtitles worded differently", 0.03)
    if pair.source.video and all(map(vocabulary.SUNG_WORDS.isdisjoint, a.subtitles)):
        return doubt("a subtitle on one side only", 0.1)  # The video's is the uploader's remark.
    return None


def _share_a_subtitle(a: Title, b: Title) -> bool:
    ours, theirs = ({word for words in title.subtitles for word in words} for title in (a, b))
    if numbers(sorted(ours)) != numbers(sorted(theirs)) and numbers(ours) and numbers(theirs):
        return False
    return ours <= theirs or theirs <= ours or respelled(a.subtitles[0], b.subtitles[0])


def _is_theme_of(a: Title, b: Title) -> bool:
    shorter, longer = sorted((a.key, b.key), key=len)
    return longer in (f"{shorter}theme", f"{shorter}stheme")


def _is_cut_off(title: Title, whole: Title) -> bool:
    """Whether a long title stops within a word, as it does in a field of fixed width."""
    last = len(title.words) - 1
    return (
        len(title.key) >= SHORTEST_CUT_OFF_TITLE
        and whole.key.startswith(title.key)
        and 0 <= last < len(whole.words)
        and title.words[last].isalpha()
        and len(whole.words[last]) > len(title.words[last]) + 1
    )


def _runs_on(video: Title, title: Title) -> bool:
    """Whether a long title is followed by words that name no part and no version."""
    size = len(title.words)
    if size < 3 or len(title.key) < SHORTEST_TITLE_WITH_A_TAIL or video.words[:size] != title.words:
        return False
    tail = video.words[size:]
    note = read_note(video.text, tail)
    return all(map(YEAR.fullmatch, numbers(tail))) and not (note and note.performances)


def _is_bilingual(title: Title, other: Title) -> bool:
    """Whether it is the other title beside a translation, with no bracket between them."""
    return (
        not title.key.isascii()
        and other.key in script_halves(title.words)
        and not numbers(title.words)
        and read_note(title.text, title.words) is None
    )


def _is_subtitle_of(name: Title, other: Title) -> bool:
    is_a_form = other.key in vocabulary.GENERIC_TITLES and vocabulary.THEME_WORDS.isdisjoint(other.words)
    if is_a_form or name.key in vocabulary.GENERIC_TITLES:
        return False
    subtitles = other.subtitles[:MOST_SUBTITLES]
    return any(name.key == "".join(words) or respelled(name.words, words) for words in subtitles)


def _check_sections(pair: Pair) -> Finding | None:
    fewer, more = pair.source.title, pair.candidate.title
    if len(fewer.all_words) > len(more.all_words):
        fewer, more = more, fewer
    if len(more.sections) < 2 or not fewer.words or not (pair.same_length or pair.verified):
        return None
    if pair.is_album:
        fits = _has_a_tag_line(more, fewer)
    else:
        fits = _names_the_work(more, fewer) and not (pair.same_album and pair.other_code)
    return doubt("title given more fully on one side") if fits else None


def _has_a_tag_line(album: Title, plain: Title) -> bool:
    """Such as "Hamilton: An American Musical"."""
    tag = album.all_words[len(plain.words) :]
    return plain.words == album.sections[0] and len(tag) > 1 and not numbers(tag)


def _names_the_work(title: Title, piece: Title) -> bool:
    """Such as "Suite bergamasque: III. Clair de lune" for "Clair de lune"."""
    name, last = piece.sections[-1], title.sections[-1]
    return (
        name in (last, last[1:] if last and last[0].isdigit() else last)
        and set(piece.all_words) <= set(title.all_words)
        and "".join(name) not in vocabulary.GENERIC_TITLES
    )


def _check_by_other_evidence(pair: Pair) -> Finding | None:
    a, b = pair.source.title, pair.candidate.title
    if (a.key + b.key).isascii() and not pair.same_code:
        return None
    if pair.same_code and in_other_scripts(a.key, b.key):
        return doubt("title in another script")
    if pair.same_code and pair.same_length and _is_similar(a, b):
        return doubt("a similar title")
    comparable = a.key != b.key and (pair.same_length or in_other_scripts(a.key, b.key))
    if comparable and numbers(a.words) == numbers(b.words) and transliterates(a.key, b.key):
        return doubt("title in another script", 0.1)
    return None


def _is_similar(a: Title, b: Title) -> bool:
    """Close enough for a code and a length to settle it."""
    fewer, more = sorted((a.words, b.words), key=len)
    if len(fewer) > 2 and set(fewer) < set(more) and (is_classical(a) or is_classical(b)):
        return True
    opens = bool(fewer) and more[: len(fewer)] == fewer and len(a.key + b.key) > 8
    return numbers(fewer) == numbers(more) and (opens or resemblance(a.key, b.key) >= 85)


def _why_not(a: Title, b: Title) -> Finding:
    numbered = a.key != b.key and a.key.rstrip(digits) == b.key.rstrip(digits) != ""
    return OTHER_MOVEMENT if numbered else DIFFERENT_TITLE
