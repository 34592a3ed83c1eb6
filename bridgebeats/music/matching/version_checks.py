"""Whether two descriptions of one song or album are the same version of it."""

import re

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.artists import Artist, extends, is_respelled, leads_in, names, same_names
from bridgebeats.music.matching.findings import Finding, Pair, doubt, veto
from bridgebeats.music.matching.name_checks import is_classical, spelled_alike
from bridgebeats.music.matching.normalising import Words, fold, in_other_scripts, sound, standardise
from bridgebeats.music.matching.readings import Side
from bridgebeats.music.matching.titles import YEAR, Title

SAME_VERSION = Finding("same version")

_MIXES = frozenset({vocabulary.REMIX, "a club mix", "a dub", "a VIP mix", vocabulary.EXTENDED})
_ON_STAGE = frozenset({vocabulary.LIVE, "an acoustic version"})
_ORDER = [*vocabulary.PERFORMANCES, *vocabulary.LANGUAGES, vocabulary.OTHER_VERSION]


def check_performance(pair: Pair) -> Finding | None:
    a, b = pair.source, pair.candidate
    if not (a.title.performances or b.title.performances):
        if pair.same_code or a.album is b.album:
            return None
        if not (a.album.performances or b.album.performances):
            return _check_albums(pair)
    elif spelled_alike(a.title, b.title):
        return SAME_VERSION
    ours, theirs = _performances(a), _performances(b)
    if ours == theirs:
        return _check_details(pair, ours) if ours else None
    if _is_only_unlabelled(pair, ours, theirs):
        return doubt("version named on one side only")
    if extra := theirs - ours:
        return veto(min(extra, key=_ORDER.index))
    return veto(f"the original, not {min(ours - theirs, key=_ORDER.index)}")


def _check_albums(pair: Pair) -> Finding | None:
    """Two plain titles may still be told apart by the albums that they are on."""
    a, b = pair.source.album.title, pair.candidate.album.title
    if a.performances != b.performances:
        ours, theirs = (album.performances & vocabulary.LANGUAGES.keys() for album in (a, b))
        if ours != theirs and ((ours and theirs) or pair.other_code):
            return veto(min(theirs) if theirs else f"the original, not {min(ours)}")
    if pair.other_code and pair.other_album:
        differing = (set(a.all_words) ^ set(b.all_words)).difference(pair.source.title.words)
        if not vocabulary.NEW_PERFORMANCE_HINTS.isdisjoint(differing):
            return veto("another recording, on another album")
    return None


def _performances(side: Side) -> frozenset[str]:
    found = side.title.performances | side.album.performances
    if found.isdisjoint(_MIXES):
        return found
    if side.title.details:
        return found | {vocabulary.REMIX}
    return found - {vocabulary.REMIX} if len(found & _MIXES) > 1 else found  # A "Club Remix" is a "Club Mix".


def _is_only_unlabelled(pair: Pair, ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Whether the rest agrees so well that one service has just left the version's name out."""
    differing = ours ^ theirs
    if not (ours < theirs or theirs < ours) or not differing.isdisjoint(vocabulary.AS_LONG_AS_THE_ORIGINAL):
        return False
    if pair.same_code and pair.same_length:
        return (
            pair.same_album or pair.is_album or bool(ours & theirs) or differing == {vocabulary.OTHER_VERSION}
        )
    if not pair.same_length or pair.other_code:
        return False
    if differing == {vocabulary.EXTENDED}:  # A club track's original mix is often its extended mix.
        return pair.same_album or "original" in pair.source.title.marks | pair.candidate.title.marks
    on_a_live_album = all("live" in side.album.title.all_words for side in (pair.source, pair.candidate))
    return pair.same_album and (
        differing <= vocabulary.FORMS
        or (differing == {vocabulary.LIVE} and on_a_live_album)
        or (differing <= _ON_STAGE and "unplugged" in pair.source.album.title.all_words)
    )


def _check_details(pair: Pair, performances: frozenset[str]) -> Finding:
    """Which remix, which concert, which take."""
    ours, theirs = _details(pair.source), _details(pair.candidate)
    if "".join(ours) == "".join(theirs) or _without_possessives(ours) == _without_possessives(theirs):
        if not ours and pair.other_album and not pair.same_code:
            if vocabulary.LIVE in performances and (pair.other_code or not pair.exact_length):
                return veto("another live version")
            if performances <= vocabulary.FORMS and not pair.same_length:
                return veto("a track of that name from another album")
        return SAME_VERSION
    if (
        pair.same_place
        and not (ours and theirs)
        and not pair.other_code
        and vocabulary.REMIX not in performances
    ):
        return doubt("version named more fully on one side", 0.02)
    if _details_fit(pair, set(ours), set(theirs), performances):
        return doubt("version named more fully on one side")
    name = min(performances, key=_ORDER.index)
    return veto(name if name == vocabulary.OTHER_VERSION else f"another {name.partition(' ')[2]}")


def _without_possessives(words: Words) -> set[str]:
    return {word.removesuffix("s") for word in words}


def _details_fit(pair: Pair, ours: set[str], theirs: set[str], performances: frozenset[str]) -> bool:
    nested = ours < theirs or theirs < ours
    if pair.verified:
        return nested or not ours.isdisjoint(theirs)
    if not nested:
        return False
    vague = pair.source if ours < theirs else pair.candidate
    missing = ours ^ theirs
    if vocabulary.REMIX in performances or vocabulary.OTHER_VERSION in performances:
        named = {word for artist in vague.credit.everyone for word in artist.words}
        return missing <= named or (all(map(str.isdigit, missing)) and bool(ours and theirs))
    if ours and theirs:
        return True
    if missing & set(vague.album.title.all_words):
        return True
    return not pair.other_album and (pair.same_size or vague is pair.source)


def _details(side: Side) -> Words:
    """From the title or, for a track on a live album, from where the album says it was played."""
    if side.title.details or vocabulary.LIVE not in side.album.performances:
        return standardise(side.title.details)
    words = side.album.title.details or side.album.title.all_words
    start = words.index("live") + 1 if "live" in words else 0 if side.album.title.details else len(words)
    return tuple(word for word in standardise(words[start:]) if word not in vocabulary.FILLER)


ONE_SIDED = doubt("a guest on one side only", 0.02)


def check_guests(pair: Pair) -> Finding | None:
    """Services often leave a guest out, but two different guests mean two recordings."""
    a, b = pair.source, pair.candidate
    if pair.same_code or (a.artists == b.artists and a.title.guests == b.title.guests):
        return None
    if len(a.credit.everyone) == len(b.credit.everyone) == 1:
        return None
    only_ours, only_theirs = _unshared(a, b), _unshared(b, a)
    if only_ours and only_theirs:
        in_one_place = pair.same_length if pair.is_album else pair.same_place and not pair.other_code
        if in_one_place and not (a.title.guests and b.title.guests):
            return doubt("other artists credited", 0.1)
        if in_other_scripts(only_ours[0].key, only_theirs[0].key):
            return doubt("guests in another script")
        return veto("a version with other performers")
    if not (only_ours or only_theirs):
        return None
    fuller, plainer = (a, b) if only_ours else (b, a)
    if is_classical(a.title) and pair.other_album and _names_only_the_first(plainer, fuller):
        return veto("a performance by other players")  # The first is the composer.
    if pair.other_code and not _are_always_there(pair, fuller, only_ours or only_theirs):
        return veto("a version without the guest" if only_ours else "a version with a guest")
    return ONE_SIDED


def _names_only_the_first(side: Side, other: Side) -> bool:
    return len(side.credit.everyone) == 1 and leads_in(other.credit, side.credit)


def _are_always_there(pair: Pair, side: Side, artists: list[Artist]) -> bool:
    """Whether they look like a backing band, a composer or a cast, whom a reissue may or may not credit."""
    if any(artist in side.credit.guests for artist in artists):
        return False
    if pair.same_album or (pair.is_album and pair.same_size):
        return True
    if not pair.same_length:
        return False
    in_one_name = len(side.artists) == 1 and " the " in side.artists[0].lower()
    return (
        in_one_name
        or bool(pair.source.title.origin or pair.candidate.title.origin)
        or is_classical(side.title)
    )


def _unshared(one: Side, other: Side) -> list[Artist]:
    """Those whom one side credits and the other does not mention, even as its remixer."""
    if same_names(one.credit, other.credit):
        artists = one.credit.guests
    else:
        artists = one.credit.everyone if leads_in(other.credit, one.credit) else one.credit.everyone[1:]
    if not (artists := [artist for artist in artists if not names(other.credit, artist)]):
        return []
    words = [word for artist in other.credit.everyone for word in artist.words]
    mentioned = sound("".join([*words, *standardise(fold(" ".join(other.title.versions)))]))
    return [
        artist
        for artist in artists
        if artist.key not in mentioned
        and not any(_resembles(artist, named) for named in other.credit.everyone)
    ]


def _resembles(a: Artist, b: Artist) -> bool:
    return (
        a.words == b.words[-1:]
        or b.words == a.words[-1:]
        or extends(a, b)
        or extends(b, a)
        or is_respelled(a, b)
    )


def check_cut(pair: Pair) -> Finding | None:
    """An edit is the same performance cut short: only length, or a source with none, can allow it."""
    a, b = pair.source.title, pair.candidate.title
    if (
        a.year != b.year
        and not pair.same_code
        and ((a.year and b.year) or (pair.other_code and pair.other_album))
    ):
        return veto("a version from another year")
    if ("edit" in a.marks) != ("edit" in b.marks):
        if pair.same_code or pair.gap_ms is not None:
            return doubt("called an edit on one side only", 0.02)
        if pair.source.music.duration_ms and not pair.source.video and not pair.same_album:
            return veto("an edit" if "edit" in b.marks else "the full version, not an edit")
        return doubt("an edit" if "edit" in b.marks else "not called an edit", 0.06)
    if ("mono" in a.marks) != ("mono" in b.marks):
        return doubt("mono on one side only", 0.02)
    if b.year and not a.year:
        return doubt("a year on one side only", 0.02)
    return None


def check_explicit(pair: Pair) -> Finding | None:
    a, b = pair.source, pair.candidate
    if a.album is b.album and a.title.marks == b.title.marks and a.music.explicit == b.music.explicit:
        return None
    ours, theirs = _is_explicit(a), _is_explicit(b)
    if ours is None and theirs is False and _is_labelled_clean(b):
        return Finding("a clean version", 0.01)
    if ours is None or theirs is None or ours == theirs:
        return None
    # Services flag one recording differently, so a flag alone does not outweigh a code.
    if pair.same_code and not (_is_labelled_clean(a) or _is_labelled_clean(b)):
        return doubt("flagged explicit on one side only")
    return veto("a clean version" if ours else "an explicit version")


def _is_labelled_clean(side: Side) -> bool:
    return "clean" in side.title.marks or (
        "explicit" not in side.title.marks and "clean" in side.album.title.marks
    )


def _is_explicit(side: Side) -> bool | None:
    if _is_labelled_clean(side):
        return False
    return True if "explicit" in side.title.marks else side.music.explicit


_LABEL_WORD = re.compile(vocabulary.LABEL_WORD)


def check_qualifiers(pair: Pair) -> Finding | None:
    """No list holds every name for a version, so unknown words count as one until something vouches."""
    a, b = pair.source.title, pair.candidate.title
    if pair.same_code or not (a.subtitles or a.remarks or b.subtitles or b.remarks):
        return None
    # People and stations add all sorts of words to a name, and leave out a subtitle of any kind.
    informal = pair.source.is_informal
    ours = () if informal else _unexplained(pair.source, pair.candidate)
    theirs = _unexplained(pair.candidate, pair.source)
    if not (ours or theirs):
        return None
    words = ours or theirs
    # A lone word, such as "Restrung", is more often a version than a subtitle that someone left out.
    uncoded = not (pair.source.music.code or pair.candidate.music.code)
    vouched = (uncoded and pair.exact_length) or (informal and len(words) > 1)
    if not pair.other_code and (pair.same_place or (vouched and not _reads_as_label(words))):
        return doubt("an unexplained label on one side only", 0.02)
    if theirs:
        return veto(f"a version labelled “{_shown(theirs)}”")
    return veto(f"a version not labelled “{_shown(ours)}”")


def _unexplained(side: Side, other: Side) -> Words:
    """The first subtitle or remark that the other side lacks and that does not read as part of the name."""
    title = side.title
    known = {*other.title.all_words, *other.title.remarks, *other.title.details}
    if title.remarks and not known.issuperset(title.remarks):
        return title.remarks
    if title.key != other.title.key:
        return ()  # The title check has matched a subtitle to a name, or a respelling.
    labels = (words for words in title.subtitles if not _reads_as_name(words, title))
    return next((words for words in labels if words[-1] not in known), ())


def _reads_as_name(subtitle: Words, title: Title) -> bool:
    """Versions are named by nouns, after the title. A subtitle is a line of the song, or a translation."""
    if not vocabulary.THEME_WORDS.isdisjoint(subtitle) or title.sections[0] is subtitle:
        return True
    if subtitle[0] in vocabulary.LABEL_OPENERS or any(map(YEAR.fullmatch, subtitle)):
        return False
    if not vocabulary.SUNG_WORDS.isdisjoint(subtitle) or in_other_scripts(title.key[:1], subtitle[0][:1]):
        return True
    return any(len(word) > 2 for word in {*subtitle} & {*title.words} - vocabulary.FILLER)


def _reads_as_label(words: Words) -> bool:
    """Such as "At Home", "Solo on Air", "Lisbon 2019" and "Reshaped by Ola"."""
    return (
        words[0] in vocabulary.LABEL_OPENERS
        or words[0] in vocabulary.ARRANGEMENTS
        or words[-1] in vocabulary.VENUES
        or any(map(_LABEL_WORD.fullmatch, words))
    )


def _shown(words: Words) -> str:
    return " ".join(words[:6])[:60]


NEAR_MS = 7000
NEAR_ON_THE_SAME_ALBUM_MS = 12_000
NEAR_WITH_THE_SAME_CODE_MS = 20_000
NEAR_WITH_ANOTHER_CODE_MS = 5000
"""A re-recording is seldom labelled: it has a new code, a new album and nearly the old length."""
NEAR_SHARE = 0.02
VIDEO_OVERRUN_MS = 90_000
"""A music video often opens and closes with a scene."""

SAME_LENGTH = Finding("same length")

_FORMATS = {"single": "a single", "ep": "an EP", "album": "an album", "compilation": "an album"}


def check_length(pair: Pair, *, doubted: bool) -> Finding | None:
    """The less the names agree, the more the lengths must."""
    if pair.gap_ms is None:
        return None
    if pair.same_length:
        return SAME_LENGTH
    seconds = round(abs(pair.gap_ms) / 1000)
    difference = f"{seconds} s {'longer' if pair.gap_ms > 0 else 'shorter'}"
    if abs(pair.gap_ms) > _slack_ms(pair, pair.gap_ms, doubted):
        return veto(f"a version {difference}")
    return doubt(difference, min(0.01 + seconds / 1000, 0.1))


def _slack_ms(pair: Pair, gap_ms: int, doubted: bool) -> float:
    share = (pair.source.music.duration_ms or 0) * NEAR_SHARE
    if pair.source.video:
        return VIDEO_OVERRUN_MS if gap_ms < 0 else NEAR_WITH_THE_SAME_CODE_MS
    if pair.same_code:
        return max(NEAR_MS, share) if doubted else max(NEAR_WITH_THE_SAME_CODE_MS, 3 * share)
    if pair.same_album:
        return NEAR_MS if doubted else max(NEAR_ON_THE_SAME_ALBUM_MS, share)
    if (
        pair.other_code
        and not pair.is_album
        and not (_is_remaster(pair.source) or _is_remaster(pair.candidate))
    ):
        return NEAR_WITH_ANOTHER_CODE_MS
    return 5000 if doubted else max(NEAR_MS, share)


def _is_remaster(side: Side) -> bool:
    return "remaster" in side.title.marks or "remaster" in side.album.title.marks


def check_edition(pair: Pair) -> Finding | None:
    ours, theirs = pair.source.music.track_count, pair.candidate.music.track_count
    if ours and theirs and ours != theirs:
        reason = f"an edition with {theirs} track{'s' * (theirs != 1)}, not {ours}"
        return doubt(reason) if pair.same_code else veto(reason)
    if _edition(pair.source) == _edition(pair.candidate):
        return None
    if pair.same_code or pair.same_size:
        return doubt("edition named differently", 0.03)
    return veto("another edition" if _edition(pair.candidate) else "the standard edition")


def _edition(side: Side) -> frozenset[str]:
    marks = side.title.marks
    return (marks & vocabulary.EDITIONS) - {"edition"} | set(side.title.remarks)


def check_format(pair: Pair) -> Finding | None:
    if pair.same_code or pair.same_size:
        return None
    ours, theirs = _format(pair.source), _format(pair.candidate)
    labelled = [side for side in (pair.source, pair.candidate) if side.title.marks & {"single", "ep"}]
    if ours == theirs or (not labelled and None in (ours, theirs)):
        return None
    # Spotify calls every EP a single.
    if {ours, theirs} == {"a single", "an EP"} and len(labelled) < 2:
        return doubt("a single on one side, an EP on the other")
    if None in (ours, theirs) and pair.gap_ms is not None:
        return None
    return veto(f"{theirs} of that name" if theirs else f"a release that may not be {ours}")


def _format(side: Side) -> str | None:
    label = next((mark for mark in ("ep", "single") if mark in side.title.marks), side.music.album_type)
    return _FORMATS.get(label or "")
