"""The ways in which an invented song comes out, and the number that each of its tracks and albums has."""

from dataclasses import dataclass
from typing import Literal

Edition = Literal[
    "karaoke", "live", "main", "japanese", "single", "compilation", "japanese_compilation", "rerecording",
    "clean", "live_album",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Traits:
    """How an edition differs from the main one."""

    share: str = ""
    """The field of `Catalogue` that says which songs have it."""
    whole_album: bool = False
    """The share is drawn for each album, not for each song."""
    new_recording: bool = False
    """Otherwise it is a copy of the studio recording on the main album."""
    new_isrc: bool = False
    version: str = ""
    """What the track's title says of it. Only the decoys have one."""
    longer_ms: int = 0
    japan_only: bool = False
    album_type: Literal["album", "single", "compilation"] = "album"
    album_title: str = "{}"
    name_shift: int = 0
    """Added to the seed of the album's name, so that it is nothing like the main album's."""
    years_later: int = 0


EDITIONS: dict[Edition, Traits] = {
    "karaoke": Traits(new_recording=True, new_isrc=True, version="Karaoke Version"),
    "live": Traits(new_recording=True, new_isrc=True, version="Live", longer_ms=21_000),
    "main": Traits(),
    "japanese": Traits("japanese_ids", whole_album=True, japan_only=True),
    "single": Traits("on_single", album_type="single", years_later=-1),
    "compilation": Traits(
        "on_compilation", album_type="compilation", album_title="Hits: {}", name_shift=4000, years_later=6
    ),
    "japanese_compilation": Traits(
        "japanese_compilation",
        new_isrc=True,
        japan_only=True,
        album_type="compilation",
        album_title="Best Selection: {}",
        name_shift=8000,
        years_later=4,
    ),
    "rerecording": Traits(
        "rerecorded", new_recording=True, new_isrc=True, longer_ms=2000, name_shift=12_000, years_later=9
    ),
    "clean": Traits("clean_twin", whole_album=True, new_recording=True, new_isrc=True),
    "live_album": Traits(
        "live_album",
        whole_album=True,
        new_recording=True,
        new_isrc=True,
        longer_ms=6000,
        album_title="{} (Live)",
        years_later=2,
    ),
}
"""In the order of a search that is not shuffled."""

LARGEST_CATALOGUE = 100_000_000
"""Beyond this there are not enough ISRCs."""

# Ids and codes are made from these numbers, and stored databases hold them, so they must never change.
# A song has four: its main track, the two decoys, and a spare for the ISRC that it is refiled under.
_FIRST_PLACES: tuple[Edition, ...] = ("main", "live", "karaoke", "main")
REFILED_OFFSET = 3
_FURTHER_START = LARGEST_CATALOGUE * len(_FIRST_PLACES)
_FURTHER_PLACES: tuple[Edition, ...] = (
    "japanese", "single", "compilation", "japanese_compilation", "rerecording", "clean", "live_album",
)  # fmt: skip
_FURTHER_STEP = 12  # leaves room for more editions


def is_numbered_by_song(kind: str, edition: Edition) -> bool:
    """Otherwise its index is that of the main album."""
    return kind == "track" or edition == "single"


def make_number(kind: str, index: int, edition: Edition) -> int:
    if edition in _FURTHER_PLACES:
        return _FURTHER_START + index * _FURTHER_STEP + _FURTHER_PLACES.index(edition)
    return index * len(_FIRST_PLACES) + _FIRST_PLACES.index(edition) if kind == "track" else index


def read_number(kind: str, number: int) -> tuple[int | None, Edition]:
    """The index and edition of a number. The index is none if no edition has that number."""
    if number >= _FURTHER_START:
        index, place = divmod(number - _FURTHER_START, _FURTHER_STEP)
        return (index, _FURTHER_PLACES[place]) if place < len(_FURTHER_PLACES) else (None, "main")
    if kind == "album":
        return number, "main"
    index, place = divmod(number, len(_FIRST_PLACES))
    return index, _FIRST_PLACES[place]
