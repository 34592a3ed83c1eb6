"""Whether two descriptions name the same song or album, by the same artist."""

import re
from string import digits

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.artists import (
    Credit,
    extends,
    is_one,
    is_respelled,
    leads_in,
    names,
    same_names,
)
from bridgebeats.music.matching.findings import Finding, Pair, doubt, veto
from bridgebeats.music.matching.normalising import (
    Words,
    censored,
    in_other_scripts,
    is_always_transliterated,
    numbers,
    resemblance,
    resemblance_aloud,
    respelled,
    script_halves,
    sound,
    standardise,
    transliterates,
)
from bridgebeats.music.matching.titles import YEAR, Title, read_note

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


SAME_ARTIST = Finding("same artist")
OTHER_ARTIST = veto("the same title by another artist")
CREDITED_DIFFERENTLY = doubt("artist credited differently")
RELATED = doubt(CREDITED_DIFFERENTLY.reason, 0.1)
RENAMED = doubt("artist under another name", 0.1)

_VARIOUS_ARTISTS = frozenset(map(sound, vocabulary.VARIOUS_ARTISTS))


def check_artist(pair: Pair) -> Finding:
    if pair.source.artists == pair.candidate.artists and "".join(pair.source.artists).strip():
        return SAME_ARTIST
    a, b = pair.source.credit, pair.candidate.credit
    if not a.main or not b.main:
        if pair.same_code or pair.same_place:
            return doubt("no artist to compare")
        return veto("a matching title, with no artist to confirm it")
    if same_names(a, b) or (leads_in(a, b) and leads_in(b, a)):
        return SAME_ARTIST
    if _is_shorter_credit(a, b, pair) or _is_shorter_credit(b, a, pair) or _joins(a, b):
        return CREDITED_DIFFERENTLY
    if _may_omit_the_first(pair) and _joins(b, a):
        return CREDITED_DIFFERENTLY
    may_be_careless = not pair.other_code and (pair.source.is_informal or pair.same_album)
    if may_be_careless and is_respelled(a.main[0], b.main[0]):
        return doubt("artist spelled differently", 0.1)
    if _is_in_two_scripts(a, b) or _is_in_two_scripts(b, a):
        return doubt("artist in two scripts on one side", 0.02)
    if transliterates(a.key, b.key) or transliterates(a.key, "".join(reversed(b.words))):
        return doubt("artist in another script")
    return _check_other_name(pair)


def _may_omit_the_first(pair: Pair) -> bool:
    """A video may name its guests first, and a classical listing its composer."""
    return pair.source.video or (pair.same_length and is_classical(pair.source.title))


def _check_other_name(pair: Pair) -> Finding:
    """The names differ, so a code, or the same album and length, must vouch for them."""
    a, b = pair.source.credit, pair.candidate.credit
    if _is_impostor(a) != _is_impostor(b):
        return OTHER_ARTIST
    if pair.source.is_informal and _have_the_same_guests(a, b):
        return RENAMED
    in_one_place = pair.same_length if pair.is_album else pair.same_place
    if not (pair.same_code or in_one_place):
        return OTHER_ARTIST
    if not _VARIOUS_ARTISTS.isdisjoint((a.key, b.key)):
        return doubt("credited to various artists")
    if _share_a_name(a, b):
        return RELATED
    if not (pair.same_code or pair.same_place):
        return OTHER_ARTIST
    if in_other_scripts(a.key, b.key):
        fits = pair.same_album or _may_be_one_name_abroad(a.key, b.key)
        return doubt("artist in another script") if fits else OTHER_ARTIST
    if pair.other_code:
        return OTHER_ARTIST
    if _are_related(a, b):
        return RELATED
    return RENAMED if in_one_place and (pair.same_code or _album_names_both(pair)) else OTHER_ARTIST


def _may_be_one_name_abroad(one: str, other: str) -> bool:
    return not is_always_transliterated(one + other) or resemblance_aloud(one, other) >= 50


def _have_the_same_guests(a: Credit, b: Credit) -> bool:
    """A cover does not bring the guests along. One guest is enough if the leads have a word in common."""
    enough = len(a.guests) > 1 or (bool(a.guests) and not {*a.main[0].words}.isdisjoint(b.main[0].words))
    return enough and all(names(b, guest) for guest in a.guests) and not leads_in(b, a)


def _album_names_both(pair: Pair) -> bool:
    """As a duo's album may: "Rex and Dee Present Twin Engine"."""
    album = sound("".join(pair.source.album.title.all_words))
    return all(side.credit.main[0].key in album for side in (pair.source, pair.candidate))


def _are_related(a: Credit, b: Credit) -> bool:
    """A word in common, or a name as close as "Berlin Philharmonic" and "Berliner Philharmoniker"."""
    return not {*a.words}.isdisjoint(b.words) or resemblance(a.main[0].key, b.main[0].key) >= 80


def _by_surnames(short: Credit, full: Credit) -> bool:
    """Such as "Hall & Oates"."""
    return len(short.main) > 1 and [one.words for one in short.main] == [one.words[-1:] for one in full.main]


def _share_a_name(a: Credit, b: Credit) -> bool:
    return any(names(b, artist) for artist in a.everyone)


def _is_shorter_credit(a: Credit, b: Credit, pair: Pair) -> bool:
    """Whether `a` is `b` under a shorter credit."""
    lead, other = a.main[0], b.main[0]
    if _is_impostor(b) and not _is_impostor(a):
        return False
    if len(a.everyone) > 1 and (other.key.startswith(lead.key + a.everyone[1].key) or _by_surnames(a, b)):
        return True
    if not extends(other, lead):
        return False
    if any(other.key.endswith(guest.key) for guest in b.everyone[1:]):
        return True
    is_ensemble = other.words[-1] in vocabulary.ENSEMBLES
    return len(lead.words) > 1 and (is_ensemble or not (pair.other_code and pair.other_album))


def _joins(source: Credit, listing: Credit) -> bool:
    """People name the best-known artist, who may not be listed first."""
    lead = source.main[0]
    return (
        len(lead.words) > 1
        and not _is_impostor(listing)
        and any(is_one(lead, artist) for artist in listing.main)
    )


def _is_in_two_scripts(credit: Credit, other: Credit) -> bool:
    return other.key in map(sound, script_halves(credit.words))


def _is_impostor(credit: Credit) -> bool:
    return not vocabulary.NOT_THE_ARTIST.isdisjoint(credit.main[0].words)
