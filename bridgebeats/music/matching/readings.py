"""The ways to read a source's name. A video's title, or a station's text, can be read in several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.credits import Credit, read_credit
from bridgebeats.music.matching.cutting import TRAILING_NOISE, Cut, KnownArtists, cuts, may_divide
from bridgebeats.music.matching.folding import tidy
from bridgebeats.music.matching.titles import Title, any_of, read_title
from bridgebeats.music.models import Music

TRIMMED = "trailing words ignored"

_CHANNEL_ENDING = re.compile(rf"(?<=.) ?(?:{any_of(vocabulary.CHANNEL_ENDINGS)})$", re.IGNORECASE)
_ATTACHED_ENDING = re.compile(rf"(?<=[a-z])(?:{any_of(vocabulary.ATTACHED_CHANNEL_ENDINGS)})$")
_LEADING_NOTE = re.compile(
    rf"[\[(【]([^\])】]{{1,40}})[\])】] ?(?=.)|((?:(?:{any_of(vocabulary.TRAILING_NOISE)}) ?){{1,4}}): ",
    re.IGNORECASE,
)
_TRACK_NUMBER = re.compile(r"\d{1,3}(?:\.| -) (?=\D)")
_FILE_ENDING = re.compile(r"\.(?i:mp3|m4a|flac|wav|wmv|mp4|avi)$| \*{1,3}\w+\*+$")


@dataclass(slots=True)
class Reading:
    title: Title
    artists: tuple[str, ...]
    guess: str | None = None
    """What had to be assumed to read the name this way."""
    video: bool = False

    def credit(self) -> Credit:
        return read_credit(self.artists, self.title.guests)


def is_informal(music: Music) -> bool:
    """Written by a person, a station or an uploader rather than taken from a catalogue."""
    return not (music.code or music.album)


def read_names(music: Music, candidates: Sequence[Music] = ()) -> list[Reading]:
    """Every sensible reading, the likeliest first. Far-fetched ones wait for a candidate to suggest them."""
    if not is_informal(music):
        return [_read(music.title, music.artists)]
    text = tidy(music.title)
    bare = _without_playout_noise(text)
    credited = tuple(filter(None, map(tidy, music.artists)))
    artists = tuple(map(_without_channel_ending, credited))
    if not artists:
        divided = list(_read_divided(bare, artists, candidates))
        return divided if divided and not divided[0].guess else [_read(text, artists), *divided]

    plain = _read(text, artists)
    readings = [plain]
    if plain.video or may_divide(text):
        divided = list(_read_divided(bare, artists, candidates))
        from_channel = artists != credited and not credited[0].lower().endswith("topic")
        is_video = plain.video or from_channel or (divided and divided[0].credit().key == plain.credit().key)
        readings = [*divided, plain] if is_video else [plain, *divided]
    if artists != credited:
        readings.append(_read(text, credited))
    if bare != text:
        readings.append(_read(bare, artists, "track number or file name ignored"))
    if len(artists) == 1 and artists[0][:3].lower() in [one.title[:3].lower() for one in candidates]:
        readings.append(_read(artists[0], (text,), "artist and title swapped"))
    return readings


def _without_playout_noise(text: str) -> str:
    if number := _TRACK_NUMBER.match(text):
        text = text[number.end() :]
    return _FILE_ENDING.sub("", text) if "." in text[-5:] or text.endswith("*") else text


def _without_channel_ending(artist: str) -> str:
    if artist.lower().endswith(vocabulary.CHANNEL_ENDINGS):
        return _CHANNEL_ENDING.sub("", artist)
    # "RexRoyalMusic" is a channel, but "Roxy Music" is a band.
    if " " not in artist and artist.endswith(vocabulary.ATTACHED_CHANNEL_ENDINGS):
        return _ATTACHED_ENDING.sub("", artist)
    return artist


def _read(title: str, artists: tuple[str, ...], guess: str | None = None) -> Reading:
    parsed = read_title(title)
    return Reading(parsed, artists, guess, "video" in parsed.marks)


def _read_divided(text: str, channel: tuple[str, ...], candidates: Sequence[Music]) -> Iterator[Reading]:
    """Readings in which the title names the artist too."""
    texts = [text]
    if note := _LEADING_NOTE.match(text):
        texts.insert(0, f"{text[note.end() :]} ({note[1] or note[2]})")
    known = KnownArtists(candidates)
    karaoke = " (karaoke)" if "karaoke" in "".join(channel).lower() else ""
    for whole in texts:
        for cut in cuts(whole + karaoke, known, credited=bool(channel)):
            yield from _read_cut(cut)


def _read_cut(cut: Cut) -> Iterator[Reading]:
    artist = read_title(cut.artist)
    names = (artist.text, *map(" ".join, artist.subtitles))
    yield Reading(_with_notes_of(artist, read_title(cut.title)), names, cut.guess, video=True)
    if (trimmed := TRAILING_NOISE.sub("", cut.title)) != cut.title:
        yield Reading(_with_notes_of(artist, read_title(trimmed)), names, cut.guess or TRIMMED, video=True)


def _with_notes_of(artist: Title, title: Title) -> Title:
    """A video called "Song - Artist (Live)" is live, and so is "Artist (Live) - Song"."""
    if not (artist.performances or artist.guests):
        return title
    return replace(
        title,
        performances=title.performances | artist.performances,
        details=title.details + artist.details,
        versions=title.versions + artist.versions,
        guests=artist.guests + title.guests,
    )
