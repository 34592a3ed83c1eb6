"""The ways to read a source's name. A video's title, or a station's text, can be read in several."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.credits import Credit, read_credit
from bridgebeats.music.matching.folding import fold, tidy
from bridgebeats.music.matching.titles import Title, any_of, read_title
from bridgebeats.music.models import Music

_CHANNEL_ENDING = re.compile(rf"(?<=.) ?(?:{any_of(vocabulary.CHANNEL_ENDINGS)})$", re.IGNORECASE)
_DIVIDERS = (
    re.compile(r" [-–—−‐~•|]+ | // "),
    re.compile(r"[-–—] | [-–—]|[–—]|: | / | by "),
    re.compile(r"[-/]"),
)
_QUOTED = re.compile(r"(?:(?<= )[\"“„'‘«]|[「『《])(.{1,200}?)(?:[\"”“'’»](?!\w)|[」』》])")
_LEADING_NOTE = re.compile(r"[\[(【]([^\])】]{1,40})[\])】] ?(?=.)")
_TRAILING_NOISE = re.compile(r"(?<=\S) (?:(?:19|20)\d\d|video|audio|official)(?= ?[(\[]|$)", re.IGNORECASE)
_TRACK_NUMBER = re.compile(r"\d{1,3}(?:\.| -) (?=\D)")


@dataclass(frozen=True, slots=True)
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
    artists = tuple(_CHANNEL_ENDING.sub("", artist) for artist in credited)
    plain = _read(text, artists)
    divided = list(_read_divided(text, plain))
    named_twice = bool(divided) and divided[0].credit.key == plain.credit.key
    from_channel = list(artists) != credited and not credited[0].lower().endswith("topic")
    if not artists or named_twice or from_channel or plain.video:
        readings = [*divided, plain]
    else:
        readings = [plain, *divided]
    if list(artists) != credited:
        readings.append(_read(text, tuple(credited)))
    if len(artists) == 1:
        readings.append(_read(artists[0], (text,), "artist and title swapped"))
    return readings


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
        for form in dict.fromkeys((title, _TRAILING_NOISE.sub("", title))):
            parsed = read_title(form)
            # "Song - Artist (Live)" is live, and so is "Artist (Live) - Song".
            parsed.performances |= credit.performances
            parsed.details += credit.details
            parsed.versions += credit.versions
            if "karaoke" in fold(plain.credit.text):
                parsed.performances.add(vocabulary.KARAOKE)
            names = (credit.text, *(" ".join(words) for words in credit.subtitles))
            assumed = guess if form == title else "trailing words ignored"
            yield Reading(parsed, read_credit(names, [*credit.guests, *parsed.guests]), assumed, video=True)


def _halves(text: str, *, credited: bool) -> Iterator[tuple[str, str, str | None]]:
    """Each artist and title that the text can be cut into, and what that assumes."""
    quoted = _QUOTED.search(text)
    for divider in _DIVIDERS[:1] if credited else _DIVIDERS:
        cut = divider.search(text)
        if cut and not (quoted and 0 < quoted.start() < cut.start()):
            left, right = text[: cut.start()], text[cut.end() :]
            if not (fold(left) or fold(right)) or not left or not right or _is_only_notes(right, credited):
                break
            if cut[0] != " by ":
                yield left, right, None
            yield right, left, "title before artist"
            break
    if quoted and quoted.start():
        yield text[: quoted.start()].rstrip(" -–—:"), f"{quoted[1]} - {text[quoted.end() :]}", None


def _is_only_notes(text: str, credited: bool) -> bool:
    """With the artist already known, "Song - Radio Edit" is no song called "Radio Edit"."""
    return (
        credited
        and not read_title(f"x - {text}").subtitles
        and not read_title(text).performances
        and (not read_title(text).marks)
    )
