"""Songs from a source that is no table, such as a library or a playlist, as a job's rows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bridgebeats.jobs.columns import Role
from bridgebeats.jobs.sheets import Sheet

LIBRARY = "Library"


class Song(NamedTuple):
    """Whatever is unknown stays empty."""

    playlist: str = ""
    title: str = ""
    artist: str = ""
    """With `;` between several."""
    album: str = ""
    duration_ms: str = ""
    isrc: str = ""
    link: str = ""
    type: str = ""
    """`album`, or one of `rows.NOT_MUSIC`. Anything else is a track."""
    file: str = ""
    """Shown, but never searched for."""


_ROLES: list[Role | None] = [
    "playlist",
    "track",
    "artist",
    "album",
    "length_ms",
    "isrc",
    "link",
    "type",
    None,
]


def sheet_of_songs(songs: Iterable[Song], notes: Iterable[str] = ()) -> Sheet:
    """For `lifecycle.create`, which gives each song one result, in order."""
    return Sheet(list(Song._fields), _ROLES, map(list, songs), tuple(notes))


def song(**fields: object) -> Song:
    """From a file's values, which may be missing or of any type."""
    return Song(**{name: text_of(value) for name, value in fields.items()})


def text_of(value: object) -> str:
    """Empty for anything but text, a number or a list of text."""
    if isinstance(value, list):
        return "; ".join(item for item in value if isinstance(item, str))
    return str(value).strip() if isinstance(value, str | int | float) else ""


def in_playlists(
    tracks: Mapping[str, Song], playlists: Iterable[tuple[str, Iterable[str]]]
) -> Iterator[Song]:
    """A library's playlists, which list keys of `tracks`, and then its songs that are in none."""
    listed = set()
    for name, keys in playlists:
        for key in keys:
            listed.add(key)
            yield tracks.get(key, Song(file=f"track {key}, which is not in the library"))._replace(
                playlist=name
            )
    for key, track in tracks.items():
        if key not in listed:
            yield track._replace(playlist=LIBRARY)
