"""What to ask a catalogue or a provider for, in order to find candidates."""

from typing import NamedTuple

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.folding import fold, sound, standardise
from bridgebeats.music.matching.readings import TRIMMED, read_names
from bridgebeats.music.matching.sides import Side
from bridgebeats.music.models import Music

LONGEST_KEY = 200
LONGEST_TERM = 200
MOST_QUERIES = 3


class Terms(NamedTuple):
    title: str
    artist: str


def name_key(music: Music) -> str:
    """An index key that listings of one recording usually share. `choose` must still verify what it finds."""
    reading = read_names(music)[0]
    title = reading.title
    if not title.key:
        return ""
    lead = "".join(artist.key for artist in reading.credit.main[:1])
    version = [*sorted(name.partition(" ")[2] for name in title.performances), *standardise(title.details)]
    return f"{music.kind}|{lead[:60]}|{title.key[:100]}|{' '.join(version)}"[:LONGEST_KEY]


def search_terms(music: Music) -> list[Terms]:
    """A few distinct queries, best first."""
    readings = read_names(music)
    if not readings[0].title.key:
        return []
    first = readings[0]
    others = [reading for reading in readings[1:] if _is_worth_asking(reading, first)]
    queries = [*_queries(first)[:1], *(_queries(other)[0] for other in others[:1]), *_queries(first)[1:]]
    distinct: dict[tuple[str, ...], Terms] = {}
    for title, artist in queries:
        terms = Terms(_printable(title), _printable(artist))
        distinct.setdefault((*fold(terms.title), "|", *fold(terms.artist)), terms)
    return list(distinct.values())[:MOST_QUERIES]


def _is_worth_asking(other: Side, first: Side) -> bool:
    """A dash may divide artist from song, or song from subtitle. A call is spent only on a real doubt."""
    if other.guess not in (None, TRIMMED) or other.credit.key.startswith(sound(other.title.key)):
        return False
    return other.video and (first.video or bool(first.title.subtitles))


def _queries(reading: Side) -> list[Terms]:
    title, credit = reading.title, reading.credit
    artist = "" if credit.key in vocabulary.VARIOUS_ARTISTS else credit.text
    lead = credit.main[0].text if artist and credit.main else artist
    return [
        Terms(" ".join([title.text, *title.versions]), artist),
        Terms(title.text, lead),
    ]


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text[:LONGEST_TERM])).strip()
