"""The ways to read a source's name. A video's title, or a station's text, can be read in several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.credits import Credit, read_credit
from bridgebeats.music.matching.folding import tidy
from bridgebeats.music.matching.titles import Title, any_of, read_title
from bridgebeats.music.models import Music

TRIMMED = "trailing words ignored"
UNDIVIDED = "artist and title run together"
LONGEST_UNDIVIDED_ARTIST = 4
"""Words, in a video title that has nothing between artist and song."""

_CHANNEL_ENDING = re.compile(rf"(?<=.) ?(?:{any_of(vocabulary.CHANNEL_ENDINGS)})$", re.IGNORECASE)
_ATTACHED_ENDING = re.compile(rf"(?<=[a-z])(?:{any_of(vocabulary.ATTACHED_CHANNEL_ENDINGS)})$")
_DIVIDERS = (
    re.compile(r" [-–—−‐~•|]+ | // "),
    re.compile(r"[-–—] | [-–—]|[–—]|: | / | by "),
    re.compile(r"[-/]"),
)
_QUOTED = re.compile(r"(?:(?<= )[\"“„'‘«]|[「『《])(.{1,200}?)(?:[\"”“'’»](?!\w)|[」』》])")
_LEADING_NOTE = re.compile(r"[\[(【]([^\])】]{1,40})[\])】] ?(?=.)")
_TRAILING_NOISE = re.compile(r"(?<=\S) (?:(?:19|20)\d\d|video|audio|official)(?= ?[(\[]|$)", re.IGNORECASE)
_MAY_DIVIDE = re.compile(r"[-–—−‐~•|/:\"“„«「『《]| ['‘]| by ")
_TRACK_NUMBER = re.compile(r"\d{1,3}(?:\.| -) (?=\D)")


@dataclass(slots=True)
class Reading:
    title: Title
    credit: Credit
    guess: str | None = None
    """What had to be assumed to read the name this way."""
    video: bool = False


def read_names(music: Music) -> list[Reading]:
    """Every sensible reading, the likeliest first."""
    if music.code or music.album:
        return [_read(music.title, music.artists)]
    text = tidy(music.title)
    credited = [tidy(artist) for artist in music.artists if artist.strip()]
    artists = tuple(map(_without_channel_ending, credited))
    plain = _read(text, artists)
    divided = list(_read_divided(text, plain)) if not artists or _MAY_DIVIDE.search(text) else []
    named_twice = bool(divided) and divided[0].credit.key == plain.credit.key
    from_channel = list(artists) != credited and not credited[0].lower().endswith("topic")
    if not artists or named_twice or from_channel or plain.video:
        readings = divided if divided and not artists and divided[0].guess != UNDIVIDED else [*divided, plain]
        readings.sort(key=lambda reading: reading.guess == UNDIVIDED)
    else:
        readings = [plain, *divided]
    if list(artists) != credited:
        readings.append(_read(text, tuple(credited)))
    if number := _TRACK_NUMBER.match(text):
        readings.append(_read(text[number.end() :], artists, "track number ignored"))
    return readings


def read_swapped(music: Music, candidates: Sequence[Music]) -> list[Reading]:
    """The reading for a station that sends the title first, if some candidate's title suggests it."""
    if music.code or music.album or len(music.artists) != 1:
        return []
    start = music.artists[0][:3].lower()
    if start not in [candidate.title[:3].lower() for candidate in candidates]:
        return []
    return [_read(music.artists[0], (music.title,), "artist and title swapped")]


def _without_channel_ending(artist: str) -> str:
    if artist.lower().endswith(vocabulary.CHANNEL_ENDINGS):
        return _CHANNEL_ENDING.sub("", artist)
    # "RexRoyalMusic" is a channel, but "Roxy Music" is a band.
    if " " not in artist and artist.endswith(vocabulary.ATTACHED_CHANNEL_ENDINGS):
        return _ATTACHED_ENDING.sub("", artist)
    return artist


def _read(title: str, artists: tuple[str, ...], guess: str | None = None) -> Reading:
    parsed = read_title(title)
    return Reading(parsed, read_credit(artists, parsed.guests), guess, "video" in parsed.marks)


def _read_divided(text: str, plain: Reading) -> Iterator[Reading]:
    """Readings in which the title names the artist too."""
    if number := _TRACK_NUMBER.match(text):
        yield from _read_halves(text[number.end() :], plain)
    if note := _LEADING_NOTE.match(text):
        yield from _read_halves(f"{text[note.end() :]} ({note[1]})", plain)
    yield from _read_halves(text, plain)


def _read_halves(text: str, plain: Reading) -> Iterator[Reading]:
    for artist, title, guess in _halves(text, credited=bool(plain.credit.main)):
        credit = read_title(artist)
        names = (credit.text, *(" ".join(words) for words in credit.subtitles))
        for form in dict.fromkeys((title, _TRAILING_NOISE.sub("", title))):
            parsed = read_title(form)
            # "Song - Artist (Live)" is live, and so is "Artist (Live) - Song".
            parsed.performances |= credit.performances
            parsed.details += credit.details
            parsed.versions += credit.versions
            if "karaoke" in plain.credit.words:
                parsed.performances.add(vocabulary.KARAOKE)
            assumed = guess or (None if form == title else TRIMMED)
            yield Reading(parsed, read_credit(names, [*credit.guests, *parsed.guests]), assumed, video=True)


def _halves(text: str, *, credited: bool) -> Iterator[tuple[str, str, str | None]]:
    """Each artist and title that the text can be cut into, and what that assumes."""
    quoted = _QUOTED.search(text)
    cuts = [
        cut for divider in (_DIVIDERS[:1] if credited else _DIVIDERS[:2]) if (cut := divider.search(text))
    ]
    if not cuts and not credited and (cut := _DIVIDERS[2].search(text)):
        cuts = [cut]
    # A weaker divider counts only if it comes first: "Artist: Song - Album".
    cuts = [cut for cut in cuts if cut is cuts[0] or cut.end() < cuts[0].start()]
    cuts = [cut for cut in cuts if cut.start() and not (quoted and 0 < quoted.start() < cut.start())]
    for cut in cuts:
        left, right = text[: cut.start()], text[cut.end() :]
        if cut[0] != " by ":
            yield left, right, None
        yield right, left, "title before artist"
    if cuts:
        return
    if quoted and quoted.start():
        yield text[: quoted.start()].rstrip(" -–—:"), f"{quoted[1]} - {text[quoted.end() :]}", None
    elif not credited:
        words = text.split(" ", LONGEST_UNDIVIDED_ARTIST)
        for size in range(1, len(words)):
            yield " ".join(words[:size]), " ".join(words[size:]), UNDIVIDED
