"""Whether two descriptions of one song or album are the same version of it."""

import re
from itertools import chain

from bridgebeats.music.matching import findings, vocabulary
from bridgebeats.music.matching.artists import Artist, leads_in, unshared
from bridgebeats.music.matching.findings import Finding, Pair
from bridgebeats.music.matching.normalising import (
    Words,
    censored,
    fold,
    in_other_scripts,
    is_one_slip,
    respelled,
    standardise,
    tidy,
)
from bridgebeats.music.matching.readings import Side
from bridgebeats.music.matching.titles import (
    MOST_SUBTITLES,
    NOTHING,
    YEAR,
    Title,
    any_of,
    differ_only_in_brackets,
    is_subtitle_of,
)

NEAR_MS = 7000
NEAR_SHARE = 0.02
NEAR_IN_DOUBT_MS = 5000
NEAR_ON_THE_SAME_ALBUM_MS = 12_000
NEAR_WITH_THE_SAME_CODE_MS = 20_000
SAME_FILE_MS = 20
ROUNDING_MS = 1000
"""Some services round a length to seconds, and others cut it."""
NEW_RELEASE_YEARS = 2
"""A single and its album often come out a year apart."""
VIDEO_OVERRUN_MS = 90_000
"""A music video often opens and closes with a scene."""

_ORDER = [*vocabulary.PERFORMANCES, *vocabulary.LANGUAGES, vocabulary.OTHER_VERSION]
_LABEL_WORD = re.compile(vocabulary.LABEL_WORD)
_STAGE = re.compile(rf"\b(?:{any_of(vocabulary.STAGES)})\b")
_PLAYOUT_CODE = re.compile(r"\d+[a-z]+\w*|[a-z]+\d\w*")
_FORMATS = {"single": "a single", "ep": "an EP", "album": "an album"}


def check_performance(pair: Pair) -> Finding | None:
    """Live, remix, karaoke and the like, whether the title says so or the album's name."""
    a, b = pair.source, pair.candidate
    ours, theirs = a.title.performances, b.title.performances
    if pair.same_code:  # With no code, unknown words turn a candidate down anyway.
        ours, theirs = ours | _unlisted_instrumental(a.title), theirs | _unlisted_instrumental(b.title)
    if not (ours or theirs):
        if pair.same_code or a.album is b.album:
            return None
    elif differ_only_in_brackets(a.title, b.title):
        return findings.SAME_VERSION
    ours, theirs = _with_album(a, ours), _with_album(b, theirs)
    if ours == theirs:
        return _check_details(pair, ours) if ours else None
    if _is_only_unlabelled(pair, ours, theirs):
        return findings.VERSION_ON_ONE_SIDE
    if extra := theirs - ours:
        return findings.OTHER_VERSION.about(min(extra, key=_ORDER.index))
    return findings.NOT_THAT_VERSION.about(min(ours - theirs, key=_ORDER.index))


def _unlisted_instrumental(title: Title) -> frozenset[str]:
    """Such as a misspelt "Instumental", or "Harmonic Accompaniment"."""
    for word in chain(title.details, *title.subtitles):
        if any(word == known or is_one_slip(word, known) for known in vocabulary.INSTRUMENTAL_WORDS):
            return frozenset({vocabulary.INSTRUMENTAL})
    return NOTHING


def _with_album(side: Side, found: frozenset[str]) -> frozenset[str]:
    if side.album.may_tell:
        found |= side.album.performances_of(side.title)
        if side.is_on_a_tribute_to_its_artist:
            found |= {vocabulary.COVER}
    if found.isdisjoint(vocabulary.MIXES):
        return found
    if side.title.details:
        return found | {vocabulary.REMIX}
    # A "Club Remix" is a "Club Mix".
    return found - {vocabulary.REMIX} if len(found & vocabulary.MIXES) > 1 else found


def _is_only_unlabelled(pair: Pair, ours: frozenset[str], theirs: frozenset[str]) -> bool:
    """Whether the rest agrees so well that one service has just left the version's name out."""
    differing = ours ^ theirs
    if pair.same_code:
        # "Acoustic" and "Unplugged" agree, while "Acoustic" and "Remix" contradict each other.
        a, b = ({*map(vocabulary.KINDRED.get, x, x)} - {vocabulary.OTHER_VERSION} for x in (ours, theirs))
        agree = (a <= b or b <= a) and _may_agree(_details(pair.source), _details(pair.candidate))
        return agree and differing.isdisjoint(vocabulary.PART_OF_THE_SOUND)
    if not (ours < theirs or theirs < ours) or not (pair.same_place or pair.same_track):
        return False
    albums = {*pair.source.album.words} & {*pair.candidate.album.words}
    # A club track's original mix is often its extended mix.
    unsaid = {*vocabulary.FORMS, vocabulary.EXTENDED} if pair.same_length else set()
    if "live" in albums:
        unsaid.add(vocabulary.LIVE)
    if "unplugged" in albums or _is_one_file(pair):
        unsaid |= vocabulary.PLAYED_AGAIN
    return differing <= unsaid


def _is_one_file(pair: Pair) -> bool:
    """Two performances are never equally long to the millisecond."""
    is_precise = bool((pair.source.music.duration_ms or 0) % 1000)
    return is_precise and pair.gap_ms is not None and abs(pair.gap_ms) <= SAME_FILE_MS


def _check_details(pair: Pair, performances: frozenset[str]) -> Finding:
    """Which remix, which concert, which take."""
    a, b = _details(pair.source), _details(pair.candidate)
    ours, theirs = ({word.removesuffix("s") for word in words} for words in (a, b))
    if ours == theirs or "".join(a) == "".join(b):
        if ours or pair.same_code or not pair.other_album:
            return findings.SAME_VERSION
        if performances <= vocabulary.FORMS:
            return findings.SAME_VERSION if pair.same_length else findings.NAMESAKE
        if vocabulary.LIVE not in performances or (pair.exact_length and not pair.other_code):
            return findings.SAME_VERSION
    elif _may_agree(a, b) if pair.same_code else _details_fit(pair, {*a}, {*b}, performances):
        return findings.VERSION_FULLER
    name = min(performances, key=_ORDER.index)
    return findings.OTHER_VERSION.about(f"another {name.partition(' ')[2]}")


def _may_agree(a: Words, b: Words) -> bool:
    """Beside a shared code, details are in conflict only if both sides give some and they share no word."""
    return not (a and b) or not {*a}.isdisjoint(b) or in_other_scripts("".join(a), "".join(b))


def _details_fit(pair: Pair, ours: set[str], theirs: set[str], performances: frozenset[str]) -> bool:
    """Whether one side only says less than the other."""
    if not (ours < theirs or theirs < ours):
        return False
    vague, fuller = (pair.source, pair.candidate) if ours < theirs else (pair.candidate, pair.source)
    missing = ours ^ theirs
    # One album may hold two concerts, so a place in one title alone needs the very same length.
    in_one_place = pair.same_track or (pair.same_place and not fuller.title.details)
    if vocabulary.REMIX in performances or vocabulary.OTHER_VERSION in performances:
        credited = {word for artist in vague.credit.everyone for word in artist.words}
        return missing <= credited or (all(map(str.isdigit, missing)) and bool(ours and theirs))
    if (ours and theirs) or in_one_place or not missing.isdisjoint(vague.album.words):
        return True
    if pair.is_album:
        return pair.same_size
    return not pair.other_album and (pair.exact_length or (vague is pair.source and pair.gap_ms is None))


def _details(side: Side) -> Words:
    """From the title or, for a track on a live album, from where the album says it was played."""
    if side.title.details or vocabulary.LIVE not in side.album.performances_of(side.title):
        return standardise(side.title.details)
    words = side.album.title.details or side.album.title.all_words
    start = words.index("live") + 1 if "live" in words else 0 if side.album.title.details else len(words)
    return tuple(word for word in standardise(words[start:]) if word not in vocabulary.FILLER)


def check_albums(pair: Pair) -> Finding | None:
    """Two plain titles may still be told apart by the names of their albums."""
    a, b = pair.source, pair.candidate
    if pair.same_code or a.title.performances or a.album is b.album or not (a.album.name and b.album.name):
        return None
    ours, theirs = a.album.languages, b.album.languages
    if ours != theirs and ((ours and theirs) or pair.other_code):
        return findings.OTHER_VERSION.about(min(theirs)) if theirs else findings.OTHER_RECORDING
    drifts = pair.gap_ms is not None and not pair.exact_length
    if not (pair.other_code or drifts) or pair.same_album:
        return None
    differing = ({*a.album.words} ^ {*b.album.words}).difference(a.title.words)
    return None if vocabulary.NEW_PERFORMANCE_HINTS.isdisjoint(differing) else findings.OTHER_RECORDING


def check_guests(pair: Pair) -> Finding | None:
    """A guest makes another version, unless the side without one may just have left the name out."""
    a, b = pair.source, pair.candidate
    if pair.same_code or (a.title.guests == b.title.guests and ", ".join(a.artists) == ", ".join(b.artists)):
        return None
    only_ours = unshared(a.credit, b.credit, b.title.versions)
    only_theirs = unshared(b.credit, a.credit, a.title.versions)
    if only_ours and only_theirs:
        in_one_place = pair.same_length if pair.is_album else pair.same_place
        if in_one_place and not (a.title.guests and b.title.guests):
            return findings.GUESTS_DIFFER
        translated = in_other_scripts(only_ours[0].key, only_theirs[0].key)
        return findings.GUESTS_DIFFER if translated else findings.OTHER_PERFORMERS
    if not (only_ours or only_theirs):
        return None
    fuller, plainer = (a, b) if only_ours else (b, a)
    only_the_composer = len(plainer.credit.everyone) == 1 and leads_in(fuller.credit, plainer.credit)
    if a.title.is_classical and only_the_composer and pair.other_album:
        return findings.OTHER_PERFORMERS
    if _may_be_left_out(pair, only_ours or only_theirs, fuller, plainer):
        return findings.GUEST_ON_ONE_SIDE
    return findings.GUEST_MISSING if only_ours else findings.GUEST_ADDED


def _may_be_left_out(pair: Pair, artists: list[Artist], fuller: Side, plainer: Side) -> bool:
    featured = any(artist in fuller.credit.guests for artist in artists)
    if not featured and _is_part_of_the_act(pair, fuller):
        return True
    if pair.other_code:
        return not featured and pair.same_album and not fuller.is_on_its_own_single
    if not plainer.credits_everyone:
        return True
    if any(artist in fuller.credit.in_title for artist in artists):
        # A guest in the title names the version. Stores do shorten or reorder a list of several.
        return pair.same_place and (
            bool(plainer.credit.guests) or not leads_in(fuller.credit, plainer.credit)
        )
    # Stores disagree on members and producers, while a version with a new partner comes out as a single.
    may_be_new = fuller.is_on_its_own_single and not fuller.title.performances
    return fuller.is_informal or (not may_be_new and (pair.same_length or not pair.gap_ms))


def _is_part_of_the_act(pair: Pair, side: Side) -> bool:
    """Whether further names look like a backing band, a composer or a cast, who often go uncredited."""
    if pair.is_album:
        return pair.same_size
    is_backed = len(side.artists) == 1 and " the " in side.artists[0].lower()
    sides = (pair.source, pair.candidate)
    return pair.same_length and (is_backed or side.title.is_classical or any(x.is_from_a_film for x in sides))


def check_labels(pair: Pair) -> Finding | None:
    """No list holds every name for a version, so unknown words count as one until something vouches."""
    a, b = pair.source, pair.candidate
    if a.video and (stage := _stage(a, b)):
        return findings.LABEL_MISSING.about(stage)
    if a.title.origin != b.title.origin and not pair.same_code:
        for side, finding in (b, findings.LABEL_ADDED), (a, findings.LABEL_MISSING):
            if not vocabulary.ROOMS.isdisjoint(side.title.origin[-1:]):
                return finding.about(f"from {side.title.origin[-1]}")
    if (a.title.subtitles, a.title.remarks) == (b.title.subtitles, b.title.remarks):
        return None
    if a.title.remarks == b.title.remarks and (
        (a.title.is_classical and b.title.is_classical)
        or differ_only_in_brackets(a.title, b.title)
        or is_subtitle_of(a.title, b.title)
        or is_subtitle_of(b.title, a.title)
    ):
        return None  # The subtitles were compared as part of the title.
    ours, theirs = _extras(a, b), _extras(b, a)
    if not (ours or theirs):
        return None
    if a.video:  # An uploader's remarks may be anything.
        ours = [words for words in ours if theirs and not vocabulary.SUNG_WORDS.isdisjoint(words)]
    two_tracks = bool(ours and theirs) or (pair.same_album and pair.other_code)
    if pair.same_code and (pair.verified or not two_tracks):
        return findings.SUBTITLE
    if pair.is_album:
        # A film's soundtrack is released again in each language, as long as the first.
        may_be_dubbed = pair.other_code and (a.is_from_a_film or b.is_from_a_film)
        unknown = [] if pair.same_size and not may_be_dubbed else ours + theirs
    else:
        unknown = [
            w for side, extras in ((a, ours), (b, theirs)) for w in extras if not _is_subtitle(w, side)
        ]
    if not (unknown or two_tracks):
        return findings.SUBTITLE
    if not two_tracks and all(_may_be_a_subtitle(words, pair) for words in unknown):
        return findings.UNKNOWN_WORDS
    shown = " ".join((theirs or ours)[0][:6])[:60]
    return (findings.LABEL_ADDED if theirs else findings.LABEL_MISSING).about(shown)


def _stage(video: Side, listing: Side) -> str | None:
    """The show or the players of a video that is a performance, unless the listing names them too."""
    said, listed = (
        " ".join(fold(tidy(" ".join([music.title, *music.artists, music.album or ""]))))
        for music in (video.music, listing.music)
    )
    stages = [stage for stage in _STAGE.findall(said) if stage not in listed]
    return next(iter(stages), None) or video.other_players(listed.split())


def _extras(side: Side, other: Side) -> list[Words]:
    """The subtitles and remarks that nothing on the other side accounts for."""
    title, facing = side.title, other.title
    has_remarks = title.remarks and side.music.kind == "track"  # An album's remarks name its edition.
    extras = (*title.subtitles, title.remarks) if has_remarks else title.subtitles
    if not extras:
        return []
    known = {*facing.all_words, *facing.remarks, *facing.details, *facing.origin, *vocabulary.SHOP_WORDS}
    if side.is_informal:
        known.update(other.album.words, other.credit.words, filter(_PLAYOUT_CODE.fullmatch, title.all_words))
    sections, written = facing.sections[:MOST_SUBTITLES], f"{side.music.title} {other.music.title}"
    return [
        words
        for words in extras
        if not known.issuperset(words)
        and not any(respelled(words, section) or censored(words, section, written) for section in sections)
    ]


def _is_subtitle(words: Words, side: Side) -> bool:
    """Versions are named by nouns, after the title. A subtitle is a line of the song, or a translation."""
    title = side.title
    if words is title.remarks:
        return False
    if words[-1] in vocabulary.THEME_WORDS or words[0] == "theme" or title.sections[0] is words:
        return True
    if words == side.credit.words or (side.is_from_a_film and words == side.album.title.words):
        return True
    if words[0] in vocabulary.LABEL_OPENERS or any(map(YEAR.fullmatch, words)):
        return False
    if in_other_scripts(title.key[:1], words[0][:1]):
        return True
    return words not in title.dashed and not vocabulary.SUNG_WORDS.isdisjoint(words)


def _may_be_a_subtitle(words: Words, pair: Pair) -> bool:
    """Stores put a version after a dash, and name it in a word or two. People leave out longer phrases."""
    a, b = pair.source, pair.candidate
    if pair.same_track and a.title.performances:
        return True  # They go on describing a version that both sides name.
    is_dashed = words in a.title.dashed or (words in b.title.dashed and not b.is_informal)
    if len(words) < 2 or is_dashed or _reads_as_label(words):
        return False
    is_phrase = len(words) > 3 or (len(words) == 3 and not vocabulary.PHRASE_WORDS.isdisjoint(words))
    has_extras = not b.album.title.marks.isdisjoint(vocabulary.EDITIONS)
    if pair.same_track:
        return pair.exact_length or not has_extras
    return a.is_informal and is_phrase and not has_extras


def _reads_as_label(words: Words) -> bool:
    """Such as "At Home", "Solo on Air", "Lisbon 2019" and "Reshaped by Ola"."""
    return (
        words[0] in vocabulary.LABEL_OPENERS
        or words[0] in vocabulary.ARRANGEMENTS
        or words[-1] in vocabulary.VENUES
        or any(map(_LABEL_WORD.fullmatch, words))
    )


def check_cut(pair: Pair) -> Finding | None:
    """An edit is the same performance cut short, so the length decides when there is one."""
    a, b = pair.source.title, pair.candidate.title
    if a.year == b.year and a.marks == b.marks:
        return None
    dated = (a.year and b.year) or (pair.other_code and pair.other_album)
    if a.year != b.year and dated and not pair.same_code:
        return findings.OTHER_YEAR
    if ("edit" in a.marks) != ("edit" in b.marks):
        if pair.same_code or pair.gap_ms is not None:
            return findings.EDIT_ON_ONE_SIDE
        is_whole = "edit" in b.marks and pair.source.music.duration_ms and not pair.source.video
        return findings.EDIT if is_whole and not pair.same_album else findings.EDIT_UNMEASURED
    if ("mono" in a.marks) != ("mono" in b.marks):
        return findings.MONO_ON_ONE_SIDE
    return findings.YEAR_ON_ONE_SIDE if b.year and not a.year else None


def check_explicit(pair: Pair) -> Finding | None:
    a, b = pair.source, pair.candidate
    ours, theirs = a.is_explicit, b.is_explicit
    if ours is None and theirs is False and b.is_called_clean:
        return findings.CALLED_CLEAN
    if ours is None or theirs is None or ours == theirs:
        return None
    # Services flag one recording differently, so a flag alone does not outweigh a code.
    if pair.same_code and not (a.is_called_clean or b.is_called_clean):
        return findings.FLAGS_DIFFER
    return findings.CLEAN if ours else findings.EXPLICIT


def check_length(pair: Pair, *, doubted: bool) -> Finding | None:
    """The less the names agree, the more the lengths must."""
    if pair.gap_ms is None:
        return None
    seconds, way = round(abs(pair.gap_ms) / 1000), "longer" if pair.gap_ms > 0 else "shorter"
    if not pair.same_length and abs(pair.gap_ms) > _slack_ms(pair, pair.gap_ms, doubted):
        return findings.OTHER_LENGTH.about(seconds, way)
    if _may_be_recorded_again(pair, abs(pair.gap_ms)):
        return findings.OTHER_RECORDING
    if pair.same_length:
        return findings.SAME_LENGTH
    found = findings.LENGTH_DIFFERS.about(seconds, way)
    return found._replace(cost=min(found.cost + seconds / 1000, 0.1))


def _may_be_recorded_again(pair: Pair, gap_ms: int) -> bool:
    """A new recording is seldom labelled, so on another release only its length may give it away."""
    a, b = pair.source, pair.candidate
    if gap_ms < ROUNDING_MS or pair.same_code or pair.is_album or pair.same_album:
        return False
    if a.is_remaster or b.is_remaster:
        return False
    if gap_ms > ROUNDING_MS:
        # The length of a video or of a typed name is too rough to go by.
        return not a.is_informal or bool(a.music.release_date)
    # Rounding explains one second between whole seconds, but it can also hide two.
    ours, theirs = ((one.music.release_date or "")[:4] for one in (a, b))
    if not (ours.isdecimal() and theirs.isdecimal()):
        return False
    later = a if ours > theirs else b
    return abs(int(ours) - int(theirs)) >= NEW_RELEASE_YEARS and not later.is_on_a_compilation


def _slack_ms(pair: Pair, gap_ms: int, doubted: bool) -> float:
    share = (pair.source.music.duration_ms or 0) * NEAR_SHARE
    if pair.source.video:
        return VIDEO_OVERRUN_MS if gap_ms < 0 else NEAR_WITH_THE_SAME_CODE_MS
    if pair.same_code:
        return max(NEAR_MS, share) if doubted else max(NEAR_WITH_THE_SAME_CODE_MS, 3 * share)
    if doubted:
        return NEAR_IN_DOUBT_MS
    if pair.same_album:
        return max(NEAR_ON_THE_SAME_ALBUM_MS, share)
    return max(NEAR_MS, share)


def check_edition(pair: Pair) -> Finding | None:
    ours, theirs = pair.source.music.track_count, pair.candidate.music.track_count
    if ours and theirs and ours != theirs:
        found = findings.TRACK_COUNTS_DIFFER if pair.same_code else findings.OTHER_TRACK_COUNT
        return found.about(f"{theirs} track{'s' * (theirs != 1)}", ours)
    if _edition(pair.source) == _edition(pair.candidate):
        return None
    if pair.same_code or pair.same_size:
        return findings.EDITION_RENAMED
    return findings.OTHER_EDITION if _edition(pair.candidate) else findings.STANDARD_EDITION


def _edition(side: Side) -> frozenset[str]:
    return (side.title.marks & vocabulary.EDITIONS) - {"edition"} | set(side.title.remarks)


def check_format(pair: Pair) -> Finding | None:
    if pair.same_code or pair.same_size:
        return None
    ours, theirs = _format(pair.source), _format(pair.candidate)
    labelled = [side for side in (pair.source, pair.candidate) if side.title.marks & {"single", "ep"}]
    if ours == theirs or (None in (ours, theirs) and (not labelled or pair.gap_ms is not None)):
        return None
    if {ours, theirs} == {"single", "ep"} and len(labelled) < 2:  # Spotify calls every EP a single.
        return findings.SINGLE_OR_EP
    if theirs:
        return findings.OTHER_FORMAT.about(_FORMATS[theirs])
    return findings.FORMAT_UNCONFIRMED.about(_FORMATS[ours or "album"])


def _format(side: Side) -> str | None:
    label = next((mark for mark in ("ep", "single") if mark in side.title.marks), side.music.album_type)
    return "album" if label == "compilation" else label if label in _FORMATS else None
