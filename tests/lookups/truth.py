from dataclasses import replace

from bridgebeats.music.models import Music
from tests.fixtures.engine import STORES


def ids(result):
    return {name: link["id"] for name, link in result["links"].items()}


def truth(music, providers=STORES):
    return {name: music.id(name) for name in providers if music.id(name)}


def name_of(track):
    return f"{track.artists[0]} - {track.title}"


def row_of(track, **changes):
    """What an exported row says about a track."""
    row = Music(
        title=track.title,
        artists=track.artists,
        album=track.album.title,
        code=track.code,
        duration_ms=track.duration_ms,
    )
    return replace(row, **changes)
