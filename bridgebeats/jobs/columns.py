"""What the columns of a playlist export or spreadsheet hold, judged by their names."""

import re
from typing import Literal, NewType

from bridgebeats.music.services import SERVICES
from bridgebeats.tables import column_key

FixedRole = Literal[
    "input", "link", "album_link", "artist_link", "isrc", "upc", "track", "title", "artist", "album_artist",
    "album", "length", "length_ms", "length_s", "explicit", "type", "platform", "id",
]  # fmt: skip
ServiceRole = NewType("ServiceRole", str)
"""A column of one service's links or ids has that service's name as its role."""
Role = FixedRole | ServiceRole

SERVICE_ROLES = {ServiceRole(name): service.columns for name, service in SERVICES.items() if service.columns}
_SERVICE = f"({'|'.join(SERVICE_ROLES.values())}|music|share|external)?"
_ADDRESS = "(url|uri|link|href)s?"
_LENGTH = "(track|song|total)?(duration|length|time|dauer|durée|duración)(in)?"

_NAMES: dict[Role, str] = {
    "input": "inputs?|query|queries|search|music|codes?|artisttitle|artisttrack|artistsong",
    "link": f"{_SERVICE}(track|song)?{_ADDRESS}|lien|enlace",
    "album_link": f"{_SERVICE}(album|release){_ADDRESS}",
    "artist_link": f"{_SERVICE}artists?{_ADDRESS}",
    "isrc": "(track|song|recording)?isrcs?(code|id)?",
    "upc": "(album|release|product)?(upc|ean|ean13|upcean|eanupc|gtin|barcode)s?(code)?",
    "track": "(track|song|recording)s?(name|title)?|(track|song)titel|titelname|nomdutitre|canción|"
    "nombredelacanción|nomedafaixa|nomedellatraccia|mastermetadatatrackname|曲名",
    "title": "titles?|name|titel|titre|título|titulo|titolo|nom|nombre|nome|название|名前",
    "artist": "(track|song|primary|main)?artists?(names?)?|performers?|band|singer|interpret(en|in)?|"
    "künstler(in|name|namen)?|artistes?|artistas?|artiest|исполнитель|アーティスト",
    "album_artist": "(mastermetadata)?(album|release)artists?(names?)?",
    "album": "(mastermetadataalbum)?(album|álbum|release)s?(name|title)?|альбом|アルバム",
    "length_ms": f"{_LENGTH}(ms|millis|milliseconds)|milliseconds",
    "length_s": f"{_LENGTH}(s|secs?|seconds)|seconds",
    "length": f"{_LENGTH}(mmss)?",
    "explicit": "(is)?explicit",
    "type": "type",
    "platform": "platform|service",
    "id": "trackid",
    **{role: f"({names})(track|song|video)?(id)?" for role, names in SERVICE_ROLES.items()},
}
_ROLES = re.compile("|".join(f"(?P<{role}>{names})" for role, names in _NAMES.items()))


def role_of(name: str) -> Role | None:
    known = _ROLES.fullmatch(column_key(name)) if len(name) < 60 else None
    return next(role for role in _NAMES if role == known.lastgroup) if known else None
