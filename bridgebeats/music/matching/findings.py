"""A pair of descriptions with the evidence that they share, and all that the checks can find in it."""

import math
from typing import NamedTuple

from bridgebeats.music.matching.readings import Side
from bridgebeats.music.models import Music

SAME_LENGTH_MS = 3500
"""Services round differently and trim silence, so one recording's listings are up to 3 s apart."""
EXACT_LENGTH_MS = 1500
SAME_ALBUM_LENGTH_SHARE = 0.005
VETO = math.inf


class Pair:
    """A source, read one way, beside a candidate."""

    def __init__(self, source: Side, candidate: Side) -> None:
        self.source, self.candidate = source, candidate
        ours, theirs = source.music, candidate.music
        self.is_album = ours.kind == "album"
        self.same_code = same_code(ours, theirs)
        self.other_code = bool(ours.code and theirs.code) and not self.same_code
        self.gap_ms = length_gap_ms(ours, theirs)
        self.same_length = is_same_length(ours, self.gap_ms)
        self._same_album: bool | None = None

    @property
    def same_album(self) -> bool:
        if self._same_album is None:
            a, b = self.source, self.candidate
            self._same_album = a.album.is_same(a.title, b.album, b.title)
        return self._same_album

    @property
    def other_album(self) -> bool:
        return bool(self.source.album.name and self.candidate.album.name) and not self.same_album

    @property
    def exact_length(self) -> bool:
        return self.gap_ms is not None and abs(self.gap_ms) <= EXACT_LENGTH_MS

    @property
    def same_size(self) -> bool:
        count = self.source.music.track_count
        return self.same_length or (
            self.is_album and bool(count) and count == self.candidate.music.track_count
        )

    @property
    def verified(self) -> bool:
        """The code is the same and the length does not speak against it."""
        return self.same_code and (self.same_length or self.gap_ms is None)

    @property
    def same_place(self) -> bool:
        """As long, on the same album, and under no other code: nearly as good as the same code."""
        return self.same_length and not self.other_code and self.same_album

    @property
    def same_track(self) -> bool:
        """On the same album under no other code, and exactly as long unless one side has no length."""
        return (self.exact_length or self.gap_ms is None) and not self.other_code and self.same_album


def same_code(a: Music, b: Music) -> bool:
    if not a.code or not b.code:
        return False
    return a.code.lstrip("0") == b.code.lstrip("0")


def length_gap_ms(source: Music, candidate: Music) -> int | None:
    """How much longer the candidate is, when both lengths are known."""
    if source.duration_ms and candidate.duration_ms:
        return candidate.duration_ms - source.duration_ms
    return None


def is_same_length(source: Music, gap_ms: int | None) -> bool:
    if gap_ms is None:
        return False
    return abs(gap_ms) <= SAME_LENGTH_MS or (
        source.kind == "album" and abs(gap_ms) <= (source.duration_ms or 0) * SAME_ALBUM_LENGTH_SHARE
    )


class Finding(NamedTuple):
    code: str
    """For programs. It stays the same when the wording changes."""
    wording: str
    cost: float = 0
    """The confidence that it takes away. `VETO` turns the candidate down."""

    def about(self, *details: object) -> "Finding":
        """The same finding, with the blanks of its wording filled in."""
        return Finding(self.code, self.wording.format(*details), self.cost)


# Agreement

SAME_ISRC = Finding("same_code", "same ISRC")
SAME_BARCODE = Finding("same_code", "same barcode")
SAME_TITLE = Finding("same_title", "same title")
SAME_MOVEMENT = Finding("same_title", "same work and movement")
SAME_ARTIST = Finding("same_artist", "same artist")
SAME_VERSION = Finding("same_version", "same version")
SAME_LENGTH = Finding("same_length", "same length")
SAME_ALBUM = Finding("same_album", "same album")

# Doubts

GUESSED = Finding("name_guessed", "{}", 0.03)
TITLE_RESPELLED = Finding("title_respelled", "title spelled differently", 0.03)
TITLE_MISSPELT = Finding("title_misspelt", "a slip in the title on one side", 0.03)
TITLE_FULLER = Finding("title_fuller", "title given more fully on one side", 0.05)
TITLE_IN_PART = Finding("title_in_part", "only part of the title is the same", 0.1)
TITLE_SIMILAR = Finding("title_similar", "a similar title", 0.05)
TITLE_IN_TWO_SCRIPTS = Finding("title_in_two_scripts", "title in two scripts on one side", 0.05)
TITLE_IN_OTHER_SCRIPT = Finding("title_in_other_script", "title in another script", 0.1)
MOVEMENT_REWORDED = Finding("movement_reworded", "same work and movement, worded differently", 0.05)
SUBTITLE = Finding("subtitle", "a subtitle on one side only", 0.05)
UNKNOWN_WORDS = Finding("unknown_words", "unexplained words on one side only", 0.07)
NO_ARTIST = Finding("no_artist", "no artist to compare", 0.05)
ARTIST_FULLER = Finding("artist_fuller", "artist credited differently", 0.05)
ARTIST_RESPELLED = Finding("artist_respelled", "artist spelled differently", 0.1)
ARTIST_IN_OTHER_SCRIPT = Finding("artist_in_other_script", "artist in another script", 0.05)
ARTIST_RENAMED = Finding("artist_renamed", "artist under another name", 0.1)
GUEST_ON_ONE_SIDE = Finding("guest_on_one_side", "a guest on one side only", 0.02)
GUESTS_DIFFER = Finding("guests_differ", "other artists credited", 0.1)
VERSION_ON_ONE_SIDE = Finding("version_on_one_side", "version named on one side only", 0.05)
VERSION_FULLER = Finding("version_fuller", "version named more fully on one side", 0.05)
EDIT_ON_ONE_SIDE = Finding("edit_on_one_side", "called an edit on one side only", 0.02)
EDIT_UNMEASURED = Finding("edit_unmeasured", "an edit on one side, with no length to compare", 0.06)
MONO_ON_ONE_SIDE = Finding("mono_on_one_side", "mono on one side only", 0.02)
YEAR_ON_ONE_SIDE = Finding("year_on_one_side", "a year on one side only", 0.02)
CALLED_CLEAN = Finding("called_clean", "a clean version", 0.01)
FLAGS_DIFFER = Finding("flags_differ", "flagged explicit on one side only", 0.05)
LENGTH_DIFFERS = Finding("length_differs", "{} s {}", 0.01)
"""Each second costs a further 0.001."""
TRACK_COUNTS_DIFFER = Finding("track_counts_differ", "an edition with {}, not {}", 0.05)
EDITION_RENAMED = Finding("edition_renamed", "edition named differently", 0.03)
SINGLE_OR_EP = Finding("single_or_ep", "a single on one side, an EP on the other", 0.05)

# Vetoes. Their wording follows "only" in the reasons for a miss.

OTHER_TITLE = Finding("other_title", "a different title", VETO)
OTHER_KIND = Finding("other_kind", "{}, not {}", VETO)
OTHER_CODE = Finding("other_code", "another code", VETO)
NO_TITLE = Finding("no_title", "a listing with no title to compare", VETO)
WRONG_CODE = Finding("wrong_code", "other music under the same code", VETO)
OTHER_PART = Finding("other_part", "another part or movement", VETO)
NAMESAKE = Finding("namesake", "a track of that name from another album", VETO)
OTHER_ARTIST = Finding("other_artist", "the same title by another artist", VETO)
ARTIST_UNCONFIRMED = Finding("artist_unconfirmed", "a matching title, with no artist to confirm it", VETO)
OTHER_VERSION = Finding("other_version", "{}", VETO)
NOT_THAT_VERSION = Finding("not_that_version", "the original, not {}", VETO)
OTHER_RECORDING = Finding("other_recording", "another recording, on another album", VETO)
OTHER_YEAR = Finding("other_year", "a version from another year", VETO)
LABEL_ADDED = Finding("label_added", "a version labelled “{}”", VETO)
LABEL_MISSING = Finding("label_missing", "a version not labelled “{}”", VETO)
GUEST_ADDED = Finding("guest_added", "a version with a guest", VETO)
GUEST_MISSING = Finding("guest_missing", "a version without the guest", VETO)
OTHER_PERFORMERS = Finding("other_performers", "a version with other performers", VETO)
CLEAN = Finding("clean", "a clean version", VETO)
EXPLICIT = Finding("explicit", "an explicit version", VETO)
EDIT = Finding("edit", "an edit", VETO)
OTHER_LENGTH = Finding("other_length", "a version {} s {}", VETO)
OTHER_TRACK_COUNT = Finding("other_track_count", "an edition with {}, not {}", VETO)
OTHER_EDITION = Finding("other_edition", "another edition", VETO)
STANDARD_EDITION = Finding("standard_edition", "the standard edition", VETO)
OTHER_FORMAT = Finding("other_format", "{} of that name", VETO)
FORMAT_UNCONFIRMED = Finding("format_unconfirmed", "a release that may not be {}", VETO)
TOO_MANY_DOUBTS = Finding("too_many_doubts", "a listing that differs in too many ways", VETO)

# Outcomes

NOTHING_FOUND = Finding("nothing_found", "nothing found")
NOTHING_RELATED = Finding("nothing_related", "nothing with that title")
OUTRANKED = Finding("outranked", "another listing fits better")
