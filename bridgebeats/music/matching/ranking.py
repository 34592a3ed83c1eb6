"""The order of preference among candidates that are all right."""

import math
import re

from bridgebeats.music.matching import vocabulary
from bridgebeats.music.matching.evidence import Pair
from bridgebeats.music.matching.sides import Side

_COMPILATION = re.compile(vocabulary.COMPILATIONS)
_ALBUM_TYPES = {"album": 0, "ep": 2, "single": 2, "compilation": 3}


def rank(pair: Pair, name_cost: float) -> tuple[object, ...]:
    """Lowest first: the code, the length, the names, the same album, then the most original release."""
    ours, theirs = pair.source, pair.candidate
    return (
        not pair.same_code,
        not pair.same_length,
        round(name_cost, 2),
        not pair.same_album,
        pair.same_album and ours.album.title.marks != theirs.album.title.marks,
        ours.music.explicit != theirs.music.explicit and ours.music.explicit is not None,
        _ALBUM_TYPES.get(_album_type(theirs), 1),
        theirs.music.release_date or "unknown",
        len(ours.title.marks ^ theirs.title.marks),
        abs(pair.gap_ms) if pair.gap_ms is not None else math.inf,
    )


def _album_type(side: Side) -> str:
    album = side.album.title
    if _COMPILATION.search(" ".join(album.all_words)):
        return "compilation"
    return side.music.album_type or ("single" if album.marks & {"single", "ep"} else "")
