"""What one row of a file asks for, from its link, code, names and length together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from bridgebeats.jobs.cells import country_code, plain, read_artists, read_flag, read_length, whole_number
from bridgebeats.jobs.columns import SERVICE_ROLES, Role
from bridgebeats.music.codes import read_isrc
from bridgebeats.music.countries import read_country
from bridgebeats.music.inputs import (
    MAX_NAME_LENGTH,
    identify,
    identify_barcode,
    identify_isrc,
    identify_names,
)
from bridgebeats.music.links import link_to, read_link
from bridgebeats.music.models import Kind, Music, Query

Fields = dict[Role, str]
NOT_MUSIC = frozenset({"podcast", "episode", "audiobook", "movie", "tv show"})
_DISCOGS_MARK = re.compile(r" \([0-9]+\)$|\*$")  # tells artists of one name apart
_BEST_FIRST = ("track", "isrc", "album", "upc", "short_link", "text", "unsupported", "not_music")


@dataclass(frozen=True, slots=True)
class Wanted:
    input: str
    """What the result shows as its input."""
    query: Query
    hint: Music | None = None
    """What the row says about the music. It guides the search and is never a provider's word."""
    country: str = ""
    """Empty for the job's own."""
    playlist: str = ""


def read_row(roles: Sequence[Role | None], cells: Sequence[str]) -> Wanted:
    """Never raises: a row that cannot be looked up has a query with a `reason`."""
    fields: Fields = {}
    inputs: list[Wanted] = []
    for role, cell in zip(roles, cells, strict=False):
        if role and (text := plain(cell)):
            if role == "other_artist":
                fields[role] = f"{fields.get(role, '')};{text}"
            elif role == "discogs_artist":
                fields.setdefault("artist", _DISCOGS_MARK.sub("", text))
            else:
                fields.setdefault(role, text)
            if role in ("input", "link") or (role in SERVICE_ROLES and not text.isalnum()):
                inputs.append(Wanted(cell, identify(text)))
    wanted = _wanted(roles, cells, fields, inputs)
    try:
        country = read_country(country_code(fields["country"])) if "country" in fields else ""
    except ValueError as error:
        wanted, country = replace(wanted, query=Query("unsupported", reason=str(error))), ""
    return Wanted(wanted.input, wanted.query, wanted.hint, country, fields.get("playlist", ""))


def _wanted(
    roles: Sequence[Role | None], cells: Sequence[str], fields: Fields, inputs: list[Wanted]
) -> Wanted:
    if (type := fields.get("type", "").lower()) in NOT_MUSIC:
        return _unusable(roles, cells, f"the row's type is {type}; only tracks and albums can be looked up")
    if type == "artist" and "isrc" in roles and "isrc" not in fields:
        return _unusable(roles, cells, "the row is an artist; only tracks and albums can be looked up")
    kind = _kind(roles, fields, inputs)
    code = _code(fields, kind)
    names = _names(fields, kind, at_commas="artist_link" in roles)
    inputs += [*_ids(fields, kind), *filter(None, [code, _search(fields, names)])]
    if not inputs:
        return _unusable(roles, cells, "the row has no link, ISRC or UPC, nor both an artist and a title")
    best = min(inputs, key=lambda each: _BEST_FIRST.index(each.query.kind))
    return Wanted(best.input, best.query, _hint(fields, names, inputs, best.query))


def _unusable(roles: Sequence[Role | None], cells: Sequence[str], reason: str) -> Wanted:
    own = (cell for role, cell in zip_longest(roles, cells) if cell and role not in ("playlist", "country"))
    return Wanted(", ".join(own), Query("unsupported", reason=reason))


def _kind(roles: Sequence[Role | None], fields: Fields, inputs: list[Wanted]) -> Kind:
    kinds = {each.query.kind for each in inputs}
    if "track" in kinds or "isrc" in kinds:
        return "track"
    if "album" in kinds or fields.get("type", "").lower() == "album":
        return "album"
    if "track" in roles or "isrc" in fields or fields.get("type", "").lower() in ("song", "track"):
        return "track"
    if "title" in fields:  # beside a barcode and no album, "Title" is the album's
        return "album" if "upc" in fields and "album" not in fields else "track"
    return "album" if fields.keys() & {"album", "upc", "album_link"} else "track"


def _code(fields: Fields, kind: Kind) -> Wanted | None:
    if kind == "track":
        isrc = fields.get("isrc")
        return Wanted(isrc, identify_isrc(isrc)) if isrc else None
    # TuneMyMusic puts an album's barcode in its ISRC column.
    barcode = fields.get("upc") or fields.get("isrc")
    if not barcode or read_isrc(barcode):
        return None
    digits = whole_number(barcode)
    return Wanted(barcode, identify_barcode(digits.zfill(12) if len(digits) > 8 else digits))


def _ids(fields: Fields, kind: Kind) -> list[Wanted]:
    """The links that a row gives as a service's bare id, and an album's own link."""
    ids = {str(role): text for role, text in fields.items() if role in SERVICE_ROLES}
    platform = fields.get("platform", "spotify").lower().replace(" ", "")
    if "id" in fields and platform in SERVICE_ROLES:
        ids.setdefault(platform, fields["id"])
    urls = [link_to(service, kind, whole_number(id)).url for service, id in ids.items() if "/" not in id]
    if kind == "album" and "album_link" in fields:
        urls.insert(0, fields["album_link"])
    return [Wanted(url, link) for url in urls if (link := read_link(url)).id]


def _names(fields: Fields, kind: Kind, *, at_commas: bool) -> Music:
    title = fields.get("track") or fields.get("title", "")
    artist = (fields.get("artist") or fields.get("album_artist", "")) + fields.get("other_artist", "")
    if kind == "album":
        title, artist = fields.get("album", title), fields.get("album_artist", artist)
    return Music(kind, title, read_artists(artist, at_commas=at_commas))


def _search(fields: Fields, names: Music) -> Wanted | None:
    if names.title and names.artists:
        artist = ", ".join(names.artists)
        return Wanted(f"{artist} - {names.title}", identify_names(artist, names.title))
    # Exports of videos have "Artist - Title" as the title and no artist.
    whole = identify(names.title)
    return Wanted(names.title, whole) if whole.id or whole.title else None


def _hint(fields: Fields, names: Music, inputs: list[Wanted], query: Query) -> Music | None:
    code_kind = "isrc" if names.kind == "track" else "upc"
    code = next((each.query.id for each in inputs if each.query.kind == code_kind), None)
    named = bool(names.artists) and 0 < len(names.title) <= MAX_NAME_LENGTH >= sum(map(len, names.artists))
    if query.reason or not (named or (code and code != query.id)):
        return None
    if not named:
        return Music(names.kind, code=code)
    if names.kind == "album":
        return Music("album", names.title, names.artists, code=code)
    return Music(
        "track",
        names.title,
        names.artists,
        album=fields.get("album", "")[:MAX_NAME_LENGTH] or None,
        code=code,
        duration_ms=_length(fields),
        explicit=read_flag(fields.get("explicit", "")),
    )


def _length(fields: Fields) -> int | None:
    return (
        read_length(fields.get("length_ms", ""), "ms")
        or read_length(fields.get("length_s", ""), "s")
        or read_length(fields.get("length", ""))
    )
