"""What the columns of a playlist export or spreadsheet hold, judged by their names."""

import re
from typing import Literal, NewType

from bridgebeats.music.services import SERVICES
from bridgebeats.tables import column_key

FixedRole = Literal[
    "input", "link", "album_link", "artist_link", "isrc", "upc", "track", "title", "artist", "album_artist",
    "album", "length", "length_ms", "length_s", "explicit", "type", "platform", "id",
    "playlist", "country", "other_artist", "discogs_artist",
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
    "artist": "(track|song|primary|main)?artists?(names?)?1?|performers?|band|singer|interpret(en|in)?|"
    "künstler(in|name|namen)?|artistes?|artistas?|artiest|исполнитель|アーティスト",
    "other_artist": "artist(name)?[2-9]",
    "album_artist": "(mastermetadata)?(album|release)artists?(names?)?",
    "album": "(mastermetadataalbum)?(album|álbum|release)s?(name|title)?|альбом|アルバム",
    "length_ms": f"{_LENGTH}(ms|millis|milliseconds)|milliseconds",
    "length_s": f"{_LENGTH}(s|secs?|seconds)|seconds",
    "length": f"{_LENGTH}(mmss)?",
    "explicit": "(is)?explicit",
    "type": "(content)?type",
    "playlist": "playlists?(name|title)?",
    "country": "country(code)?|market|storefront|territory",
    "platform": "platform|service",
    "id": "trackid",
    **{role: f"({names})(track|song|video)?(id)?" for role, names in SERVICE_ROLES.items()},
}
_NAMES[ServiceRole("youtube")] += "|videoid"  # as Google Takeout has it
# Exportify names its columns in the user's language, but always has them in this order.
_EXPORTIFY: tuple[Role | None, ...] = (
    "link", "track", "artist_link", "artist", "album_link", "album", None, "album_artist",
    None, None, None, None, "length_ms", None, "explicit", None, "isrc",
)  # fmt: skip
_DISCOGS: dict[Role | None, Role] = {"title": "album", "artist": "discogs_artist"}
_ROLES = re.compile("|".join(f"(?P<{role}>{names})" for role, names in _NAMES.items()))


def roles_of(header: list[str]) -> list[Role | None]:
    """By each column's name, unless the header as a whole tells more."""
    roles, keys = [role_of(name) for name in header], [column_key(name) for name in header]
    start = roles.index("isrc") + 1 - len(_EXPORTIFY) if "isrc" in roles else -1
    if start >= 0 and all("uri" in key for key in keys[start : start + 8 : 2]):
        roles[start : start + len(_EXPORTIFY)] = _EXPORTIFY
    if {"catalog", "releaseid"}.issubset(keys) and "track" not in roles:
        return [_DISCOGS.get(role, role) for role in roles]
    return roles


def role_of(name: str) -> Role | None:
    known = _ROLES.fullmatch(column_key(name)) if len(name) < 60 else None
    return next(role for role in _NAMES if role == known.lastgroup) if known else None
