"""Whether two descriptions name the same song or album, by the same artist."""

import re
from string import digits

from bridgebeats.music.matching import findings, vocabulary
from bridgebeats.music.matching.artists import (
    Credit,
    extends,
    is_one,
    is_respelled,
    leads_in,
    names,
    open_alike,
    same_names,
)
from bridgebeats.music.matching.findings import Finding, Pair
from bridgebeats.music.matching.normalising import (
    Words,
    censored,
    in_other_scripts,
    is_alphabetic,
    is_misspelt,
    numbers,
    resemblance,
    resemblance_aloud,
    respelled,
    script_halves,
    sound,
    transliterates,
)
from bridgebeats.music.matching.titles import YEAR, Title, differ_only_in_brackets, is_subtitle_of, read_note

SHORTEST_CUT_OFF_TITLE = 20
SHORTEST_TITLE_WITH_A_TAIL = 12

_MUSICAL_KEY = re.compile(r"\b([a-g])(?: (flat|sharp))? (major|minor)\b")
_VARIOUS_ARTISTS = frozenset(map(sound, vocabulary.VARIOUS_ARTISTS))


def check_title(pair: Pair) -> Finding:
    """Whether the names agree. Subtitles and versions are left to later checks."""
    a, b = pair.source.title, pair.candidate.title
    if a.key == b.key:
        if a.key in vocabulary.GENERIC_TITLES and not pair.same_code:
            one_track = a.subtitles == b.subtitles and not pair.other_album
            return findings.SAME_TITLE if one_track else findings.NAMESAKE
        if a.subtitles == b.subtitles or not (a.is_classical and b.is_classical):
            return findings.SAME_TITLE
    if "".join(a.all_words) == "".join(b.all_words) != "" or differ_only_in_brackets(a, b):
        return findings.SAME_TITLE
    if a.is_classical and b.is_classical:
        return _check_movement(pair)
    if found := _check_spelling(pair) or _check_scripts(pair) or _check_parts(pair):
        return found
    if pair.verified and _is_similar(a, b):
        return findings.TITLE_SIMILAR
    if a.key.rstrip(digits) == b.key.rstrip(digits) != "":
        return findings.OTHER_PART
    return findings.WRONG_CODE if pair.same_code else findings.OTHER_TITLE


def _check_spelling(pair: Pair) -> Finding | None:
    a, b = pair.source.title, pair.candidate.title
    if censored(a.all_words, b.all_words, f"{pair.source.music.title} {pair.candidate.music.title}"):
        return findings.TITLE_RESPELLED
    if respelled(a.words, b.words) or ((a.subtitles or b.subtitles) and respelled(a.all_words, b.all_words)):
        return findings.TITLE_RESPELLED
    # A store copies its titles from the label, so a slip there needs the album and length to agree.
    vouched = pair.same_code or pair.same_place
    if (vouched or pair.source.is_informal) and is_misspelt(a.words, b.words, vouched=vouched):
        return findings.TITLE_MISSPELT
    return None


def _check_scripts(pair: Pair) -> Finding | None:
    a, b = pair.source.title, pair.candidate.title
    if (a.key + b.key).isascii():
        return None
    ours, theirs = _halves(a), _halves(b)
    # "Моя Love" may be one name, while Chinese, Japanese and Korean titles are often given twice.
    may_be_twice = pair.source.video or pair.same_length or not is_alphabetic(a.key + b.key)
    if may_be_twice and (a.key in theirs or b.key in ours or ours == theirs != set()):
        return findings.TITLE_IN_TWO_SCRIPTS
    if in_other_scripts(a.key, b.key) and (
        pair.same_code or (numbers(a.words) == numbers(b.words) and transliterates(a.key, b.key))
    ):
        return findings.TITLE_IN_OTHER_SCRIPT
    return None


def _halves(title: Title) -> set[str]:
    """The keys of a title that stands beside its translation, with no bracket between them."""
    halves = script_halves(title.key)
    if not halves or any(half.isdigit() or len(half) < 2 for half in halves):
        return set()
    note = read_note(title.text, title.words)
    return set() if note and note.performances else set(halves)


def _check_parts(pair: Pair) -> Finding | None:
    """One side may give only a part of what the other calls its title."""
    a, b = pair.source.title, pair.candidate.title
    if pair.is_album and not (pair.same_size or pair.same_code):
        return None
    fewer, more = (a, b) if len(a.all_words) <= len(b.all_words) else (b, a)
    if a.subtitles == b.subtitles and more.key in (f"{fewer.key}theme", f"{fewer.key}stheme"):
        return findings.TITLE_FULLER
    if pair.source.is_informal and (_is_cut_off(a, b) or (pair.source.is_divided and _runs_on(a, b))):
        return findings.TITLE_IN_PART
    # A video's brackets may hold anything, such as the album, unless they translate its title.
    trusted = not pair.source.video or in_other_scripts(a.key, b.key)
    if _goes_by_its_subtitle(b, a, pair) or (trusted and _goes_by_its_subtitle(a, b, pair)):
        return findings.TITLE_IN_PART
    if len(more.sections) < 2 or not fewer.words or not (pair.same_length or pair.verified):
        return None
    if pair.is_album:
        return findings.TITLE_FULLER if _has_a_tag_line(more, fewer) else None
    fits = _names_the_work(more, fewer) and not (pair.same_album and pair.other_code)
    return findings.TITLE_FULLER if fits else None


def _goes_by_its_subtitle(title: Title, name: Title, pair: Pair) -> bool:
    """Such as "Aladdin (A Whole New World)". A lone word in brackets may well name another song."""
    return is_subtitle_of(name, title) and (
        pair.same_code
        or pair.same_length
        or in_other_scripts(title.key, name.key)
        or len(name.words) > 1
        or not vocabulary.THEME_WORDS.isdisjoint(title.words)
    )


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


def _is_similar(a: Title, b: Title) -> bool:
    """Close enough for a code to settle it. One character is much more of a Chinese title than a letter."""
    fewer, more = sorted((a.words, b.words), key=len)
    if len(fewer) > 2 and set(fewer) < set(more) and (a.is_classical or b.is_classical):
        return True
    opens = bool(fewer) and more[: len(fewer)] == fewer and len(a.key + b.key) > 8
    least = 85 if is_alphabetic(a.key) else 50
    if opens and not numbers(fewer) and numbers(more)[:1] == ["1"]:
        return True  # A first part is often listed as the whole.
    return numbers(fewer) == numbers(more) and (opens or resemblance(a.key, b.key) >= least)


# Classical titles, which no two services word alike


def _check_movement(pair: Pair) -> Finding:
    """Services add or omit the composer, the key and the opus; a movement's own words must all be there."""
    fewer, more = sorted((pair.source.title.all_words, pair.candidate.title.all_words), key=len)
    remaining = iter(more)
    in_order = all(word in remaining for word in fewer)
    if pair.verified and (
        in_order or numbers(fewer) == numbers(more) or _landmarks(fewer) <= _landmarks(more)
    ):
        return findings.SAME_MOVEMENT
    ending = 2 if fewer[-1] in vocabulary.CLASSICAL_WORDS else 1  # A work may have two allegros.
    same_end = fewer[-ending:] == more[-ending:] and len(fewer) > 3
    if in_order and not same_end and pair.same_album and pair.other_code:
        return findings.OTHER_PART  # Such as "Aria" and "Aria da capo".
    if pair.same_length:
        fits = in_order or _landmarks_agree(pair.source.title, pair.candidate.title)
    else:
        fits = in_order and same_end and pair.gap_ms is None
    return findings.MOVEMENT_REWORDED if fits else findings.OTHER_PART


def _landmarks_agree(a: Title, b: Title) -> bool:
    """One side may have more of them, but the key and the movement are the same."""
    ours, theirs = _landmarks(a.all_words), _landmarks(b.all_words)
    our_key, their_key = (_MUSICAL_KEY.findall(" ".join(title.all_words))[:1] for title in (a, b))
    if len(ours & theirs) < 2 or (our_key and their_key and our_key != their_key):
        return False
    if not (ours <= theirs or theirs <= ours):
        return False
    if numbers(a.all_words)[-1:] == numbers(b.all_words)[-1:]:
        return True
    shorter, longer = sorted((a.sections[-1], b.sections[-1]), key=len)
    return longer[1:] == shorter and longer[0].isdigit()  # Such as "I. Prelude" and "Prelude".


def _landmarks(words: Words) -> set[str]:
    """The numbers, forms and tempos of a title, which survive any rewording."""
    singular = (word.removesuffix("s") for word in words)
    return {word for word in singular if word.isdigit() or word in vocabulary.CLASSICAL_WORDS}


# Artists


def check_artist(pair: Pair) -> Finding:
    """Whether the lead artist is the same. Guests are left to a later check."""
    if open_alike(pair.source.artists, pair.candidate.artists):
        return findings.SAME_ARTIST
    a, b = pair.source.credit, pair.candidate.credit
    if not a.main or not b.main:
        return findings.NO_ARTIST if pair.same_code or pair.same_place else findings.ARTIST_UNCONFIRMED
    if same_names(a, b) or (leads_in(a, b) and leads_in(b, a)):
        return findings.SAME_ARTIST
    if _is_shorter_credit(a, b, pair) or _is_shorter_credit(b, a, pair) or _joins(a, b):
        return findings.ARTIST_FULLER
    # A video may name its guests first, and a classical listing its composer.
    if (pair.source.video or (pair.same_length and pair.source.title.is_classical)) and _joins(b, a):
        return findings.ARTIST_FULLER
    may_be_careless = not pair.other_code and (pair.source.is_informal or pair.same_album)
    if may_be_careless and is_respelled(a.main[0], b.main[0]):
        return findings.ARTIST_RESPELLED
    if transliterates(a.key, b.key) or transliterates(a.key, "".join(reversed(b.words))):
        return findings.ARTIST_IN_OTHER_SCRIPT
    if _is_impostor(a) == _is_impostor(b) and _is_vouched_for(pair):
        return findings.ARTIST_RENAMED
    return findings.OTHER_ARTIST


def _is_vouched_for(pair: Pair) -> bool:
    """The names differ, so the code, the guests, or the album and length must show that it is one artist."""
    a, b = pair.source.credit, pair.candidate.credit
    if pair.source.is_informal and _have_the_same_guests(a, b):
        return True
    if pair.same_track and _share_a_name(a, b):
        return True
    in_one_place = pair.same_length and (pair.is_album or pair.same_album)
    if not (pair.same_code or in_one_place):
        return False
    if not _VARIOUS_ARTISTS.isdisjoint((a.key, b.key)) or _share_a_name(a, b):
        return True
    if pair.is_album and not pair.same_code:
        return False
    if in_other_scripts(a.key, b.key):
        # A name in an alphabet keeps its sound abroad. Others are often replaced.
        return pair.same_album or not is_alphabetic(a.key + b.key) or resemblance_aloud(a.key, b.key) >= 50
    # A file's code may have been found by title alone, so it takes the album too. Films credit composers.
    if pair.verified and (pair.same_album or pair.source.is_from_a_film or pair.candidate.is_from_a_film):
        return True
    return not pair.other_code and _are_related(a, b)


def _share_a_name(a: Credit, b: Credit) -> bool:
    return any(names(b, artist) for artist in a.everyone)


def _have_the_same_guests(a: Credit, b: Credit) -> bool:
    """A cover does not bring the guests along."""
    return len(a.guests) > 1 and all(names(b, guest) for guest in a.guests) and not leads_in(b, a)


def _are_related(a: Credit, b: Credit) -> bool:
    """A word in common, or a name as close as "Berlin Philharmonic" and "Berliner Philharmoniker"."""
    return not {*a.words}.isdisjoint(b.words) or resemblance(a.main[0].key, b.main[0].key) >= 80


def _is_shorter_credit(a: Credit, b: Credit, pair: Pair) -> bool:
    """Whether `a` is `b` under a shorter credit."""
    lead, other = a.main[0], b.main[0]
    if _is_impostor(b) and not _is_impostor(a):
        return False
    if len(a.main) > 1 and [one.words for one in a.main] == [one.words[-1:] for one in b.main]:
        return True  # Such as "Hall & Oates".
    if not extends(other, lead):
        return False
    is_ensemble = other.words[-1] in vocabulary.ENSEMBLES
    return len(lead.words) > 1 and (is_ensemble or not (pair.other_code and pair.other_album))


def _joins(source: Credit, listing: Credit) -> bool:
    """People name the best-known artist, who may not be listed first."""
    lead = source.main[0]
    return (
        (len(lead.words) > 1 or not is_alphabetic(lead.key))
        and not _is_impostor(listing)
        and any(is_one(lead, artist) for artist in listing.main)
    )


def _is_impostor(credit: Credit) -> bool:
    return not vocabulary.NOT_THE_ARTIST.isdisjoint(credit.main[0].words)
