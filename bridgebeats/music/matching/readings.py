"""The ways to read a source's name. A video's title, or a station's text, can be read in several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.albums import Album
from bridgebeats.music.matching.cutting import TRAILING_NOISE, Cut, KnownArtists, cuts, may_divide
from bridgebeats.music.matching.folding import fold, tidy
from bridgebeats.music.matching.notes import Note, read_note
from bridgebeats.music.matching.sides import Side
from bridgebeats.music.matching.titles import Title, any_of, read_title
from bridgebeats.music.models import Music

TRIMMED = "trailing words ignored"
LONGEST_ENDING = 20
"""Of what playout software puts after a name: a file type, a flag or a length."""

_CHANNEL_ENDING = re.compile(rf"(?<=.) ?(?:{any_of(vocabulary.CHANNEL_ENDINGS)})$", re.IGNORECASE)
_ATTACHED_ENDING = re.compile(rf"(?<=[a-z])(?:{any_of(vocabulary.ATTACHED_CHANNEL_ENDINGS)})$")
_LEADING_NOTE = re.compile(
    rf"[\[(【]([^\])】]{{1,40}})[\])】] ?(?=.)|((?:(?:{any_of(vocabulary.TRAILING_NOISE)}) ?){{1,4}}): ",
    re.IGNORECASE,
)
_TRACK_NUMBER = re.compile(r"\d{1,3}(?:\.| -) (?=\D)")
_PLAYOUT_ENDING = re.compile(r"\.(?i:mp3|m4a|flac|wav|wmv|mp4|avi)$| \*{1,3}\w+\*+$| [-(] ?\d\d?:\d\d\)?$")


def read_names(music: Music, candidates: Sequence[Music] = ()) -> list[Side]:
    """Every sensible reading, the likeliest first. Far-fetched ones wait for a candidate to suggest them."""
    if music.code or music.album:
        return [_read(music, music.title, music.artists)]
    text = tidy(music.title)
    bare = _without_playout_noise(text)
    credited = tuple(filter(None, map(tidy, music.artists)))
    if not credited:
        divided = _read_divided(music, bare, candidates)
        return divided if divided and not divided[0].guess else [_read(music, text, ()), *divided]

    artists = tuple(map(_without_channel_ending, credited))
    plain = _read(music, text, artists)
    readings = [plain]
    if plain.video or may_divide(text):
        divided = _read_divided(music, bare, candidates)
        from_channel = artists != credited and not credited[0].lower().endswith("topic")
        is_clear = bool(divided) and not divided[0].guess
        is_video = is_clear and (plain.video or from_channel or divided[0].credit.key == plain.credit.key)
        readings = [*divided, plain] if is_video else [plain, *divided]
    if artists != credited:
        readings.append(_read(music, text, credited))
    if bare != text:
        readings.append(_read(music, bare, artists, "track number or file name ignored"))
    if len(artists) == 1 and artists[0][:3].lower() in [one.title[:3].lower() for one in candidates]:
        readings.append(_read(music, artists[0], (text,), "artist and title swapped"))
    return readings


def _without_playout_noise(text: str) -> str:
    if number := _TRACK_NUMBER.match(text):
        text = text[number.end() :]
    return text[:-LONGEST_ENDING] + _PLAYOUT_ENDING.sub("", text[-LONGEST_ENDING:])


def _without_channel_ending(artist: str) -> str:
    if artist.lower().endswith(vocabulary.CHANNEL_ENDINGS):
        return _CHANNEL_ENDING.sub("", artist)
    # "RexRoyalMusic" is a channel, but "Roxy Music" is a band.
    if " " not in artist and artist.endswith(vocabulary.ATTACHED_CHANNEL_ENDINGS):
        return _ATTACHED_ENDING.sub("", artist)
    return artist


def _read(music: Music, text: str, artists: tuple[str, ...], guess: str | None = None) -> Side:
    title = read_title(text)
    return Side(music, title, artists, Album(music.album), guess, "video" in title.marks)


def _read_divided(music: Music, text: str, candidates: Sequence[Music]) -> list[Side]:
    """Readings in which the title names the artist too."""
    channel = "".join(music.artists).strip()
    if "karaoke" in channel.lower():
        text += " (karaoke)"
    texts = [text]
    if note := _LEADING_NOTE.match(text):  # Words in brackets may yet be the start of a name.
        texts = [f"{text[note.end() :]} ({note[1] or note[2]})", *([text] if note[1] else [])]
    known = KnownArtists(candidates)
    return [
        side
        for whole in texts
        for cut in cuts(whole, known, credited=bool(channel))
        for side in _read_cut(music, cut, known)
    ]


def _read_cut(music: Music, cut: Cut, known: KnownArtists) -> Iterator[Side]:
    artist = read_title(cut.artist)
    if note := _version_in(artist.text, known):
        artist.add_note(artist.text, note)
    names = (artist.text, *map(" ".join, artist.subtitles))
    for text in dict.fromkeys((cut.title, TRAILING_NOISE.sub("", cut.title))):
        guess = cut.guess or (None if text == cut.title else TRIMMED)
        yield Side(music, _with_notes_of(artist, read_title(text)), names, Album(None), guess, video=True)


def _version_in(artist: str, known: KnownArtists) -> Note | None:
    """There is one in "Song - Artist Remix", but "Culture Club" is no club mix."""
    words = fold(artist)
    strange = tuple(filterfalse(known.words.__contains__, words))
    note = read_note(artist, strange) if 0 < len(strange) < len(words) else None
    return note if note and vocabulary.OTHER_VERSION not in note.performances else None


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
