"""Reads station lists: JSON, CSV, workbooks, playlists and Icecast's directory, told by their content."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from io import SEEK_END
from itertools import islice
from typing import IO, Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from bridgebeats.radio.models import Station, time_zones
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.playlists import read_playlist
from bridgebeats.radio.streams.results import ProbeFailed
from bridgebeats.radio.titles.types import Order, is_charset
from bridgebeats.tables import (
    LimitError,
    TableError,
    column_key,
    kind_of,
    read_json,
    read_lines,
    read_table,
    xml_elements,
    xml_root,
)

# Best first. A bare `id` is left out: two lists that both count from 1 would overwrite each other.
_NAMES = {
    "external_id": "stationuuid uuid externalid",
    "name": "name stationname radioname station radio title stationtitle sender nom nombre nome naam"
    " servername",
    "resolved_url": "urlresolved",
    "url": "streamurl streamuri streamaddress streamlink streamingurl listenurl stream stationurl radiourl"
    " url uri address link adresse",
    "homepage": "homepage website",
    "country": "country countrycode",
    "language": "language languages",
    "genre": "genre genres tags",
    "codec": "codec",
    "bitrate": "bitrate",
    "order": "titleorder order",
    "charset": "charset",
    "ignore": "ignore ignorelist",
    "time_zone": "timezone",
}
_GROUP_KEYS = {"stations", "radios", "channels", "items", "results", "data"}
_ADDRESSES = {"url", "resolved_url"}
_CONTROLS = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")

MAX_FILE_BYTES = 128 * 1024 * 1024
MAX_ROWS = 200_000
MAX_JSON_DEPTH = 20

# JSON is recognised below a comment or a code fence too, so that the error says it is invalid JSON.
_JSON = re.compile(r"(?:\s*+(?://|/\*|#|```).*+)*+\s*(?:\{|\[\s*(?:[{\[\]\"\d]|$))")
_PLAYLIST = re.compile(
    r"^\s*(?:#EXT(?:M3U|INF)|\[playlist\]|<(?:\?xml|playlist|asx))", re.IGNORECASE | re.MULTILINE
)
_ONLY_AN_ADDRESS = re.compile(r"\s*(?:#.*|\w+://[^\s,;|]*(?:/;\S*)?)?\s*")

Row = tuple[str, dict[str, object]]
"""Where a row is, and its values under our names for them."""


def find_fields(names: Iterable[str]) -> dict[str, str]:
    """Which of a list's columns or keys holds each of our fields."""
    by_key = {column_key(name): name for name in reversed(list(names))}
    found = {field: [by_key[key] for key in keys.split() if key in by_key] for field, keys in _NAMES.items()}
    return {field: names[0] for field, names in found.items() if names}


def _stream_url(url: str) -> str:
    if len(url) > _longest("url"):
        raise ValueError(f"The address is longer than {_longest('url')} characters.")
    try:
        Address.parse(url)
    except ProbeFailed as error:
        raise ValueError(str(error)) from None
    return _CONTROLS.sub("", url.strip())


def _bitrate(value: object) -> int | None:
    found = re.match(r"\d+(\.\d+)?(e\+?\d+)?", str(value).strip(), re.IGNORECASE)
    return round(float(found[0])) if found and 8 <= float(found[0]) < 10_000 else None


def _order(value: object) -> str | None:
    """A column of numbers is the list's own sort order."""
    return None if str(value).isdigit() else "-".join(re.findall("[a-z]+", str(value).lower()))


def _charset(name: str) -> str:
    if len(name) > _longest("charset") or not is_charset(name):
        raise ValueError("The charset is not a known one.")
    return name


def _time_zone(name: str) -> str:
    if name not in time_zones():
        raise ValueError("The time zone is not a known one, such as Europe/Berlin.")
    return name


def _longest(field: str) -> int:
    return int(getattr(Station._meta.get_field(field), "max_length", 0))


class ListedStation(BaseModel):
    """One station as a list describes it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    url: Annotated[str, AfterValidator(_stream_url)]
    external_id: str = ""
    name: str = ""
    homepage: str = ""
    country: str = ""
    language: str = ""
    genre: str = ""
    codec: str = ""
    bitrate: Annotated[int | None, BeforeValidator(_bitrate)] = None
    order: Annotated[Order | None, BeforeValidator(_order)] = None
    charset: Annotated[str, AfterValidator(_charset)] = ""
    ignore: str = ""
    time_zone: Annotated[str, AfterValidator(_time_zone)] = ""

    @field_validator("external_id", "name", "homepage", "country", "language", "genre", "codec", "ignore")
    @classmethod
    def _tidy(cls, text: str, info: ValidationInfo) -> str:
        text = _CONTROLS.sub("", text)
        if info.field_name != "ignore":
            text = " ".join(text.split())
        return text[: _longest(info.field_name or "")].strip()

    @field_validator("language", "genre", mode="before")
    @classmethod
    def _join(cls, value: object) -> object:
        return ",".join(map(str, value)) if isinstance(value, list) else value

    def given(self) -> dict[str, Any]:
        """The fields that have a value. An empty one must not erase what is stored."""
        return {field: value for field, value in self if value}


@dataclass
class ParsedList:
    stations: list[ListedStation] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read_list(file: IO[bytes]) -> ParsedList:
    """Raises `TableError` if the file as a whole cannot be used."""
    if file.seek(0, SEEK_END) > MAX_FILE_BYTES:
        raise TableError(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB: split it")
    result = ParsedList()
    for count, (place, values) in enumerate(_rows(file), 1):
        if count > MAX_ROWS:
            raise TableError(f"the file has more than {MAX_ROWS:,} rows: split it")
        values = {key: value for key, value in values.items() if value is not None and str(value).strip()}
        # A resolved address can expire within a minute, so it only stands in for a missing one.
        if "resolved_url" in values and not str(values.get("url")).strip().lower().startswith("http"):
            values["url"] = values["resolved_url"]
        try:
            result.stations.append(ListedStation.model_validate(values))
        except ValidationError as error:
            name = f" ({str(values['name']).strip()[:60]!r})" if "name" in values else ""
            result.problems.append(f"{place}{name}: {_explain(error)}")
    return result


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    if problem["type"] == "missing":
        return "There is no stream address."
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    return f"{problem['loc'][0]}: {problem['msg']}."


def _rows(file: IO[bytes]) -> Iterator[Row]:
    kind = kind_of(file)
    if kind in ("workbook", "zip"):
        return _from_table(file)
    sample = list(islice(read_lines(file), 50))
    start = "".join(sample)[:100_000]
    file.seek(0)
    if "#EXT-X-" in start:
        raise TableError("this is one HLS stream, not a list of stations: list its address instead")
    if _JSON.match(start):
        return _from_json(file)
    if "<directory" in start[:1000] and xml_root(file) == "directory":
        return _from_icecast_directory(file)
    if _PLAYLIST.search(start) or all(map(_ONLY_AN_ADDRESS.fullmatch, sample)):
        return _from_playlist(file)
    return _from_table(file)


def _from_json(file: IO[bytes]) -> Iterator[Row]:
    fields_of = lru_cache(find_fields)
    for number, item in enumerate(_json_items(read_json(file), fields_of), 1):
        fields = fields_of(tuple(item)) if isinstance(item, dict) else {}
        yield f"Item {number}", {ours: item[theirs] for ours, theirs in fields.items()}


def _json_items(
    value: Any, fields_of: Callable[[tuple[str, ...]], dict[str, str]], depth: int = 0, in_list: bool = True
) -> Iterator[Any]:
    """The stations, however they are grouped or keyed, and whatever else stands among them in a list."""
    if depth > MAX_JSON_DEPTH:
        raise LimitError(f"the JSON is nested more than {MAX_JSON_DEPTH} deep")
    if isinstance(value, dict):
        fields = fields_of(tuple(value))
        has_address = any(isinstance(value[fields[name]], str) for name in _ADDRESSES & fields.keys())
        groups = [inner for inner in value.values() if _holds_objects(inner)]
        # A list can have an address of its own, such as its homepage's.
        is_group = any(column_key(key) in _GROUP_KEYS and inner in groups for key, inner in value.items())
        if not groups or (has_address and not is_group):
            if fields or in_list:
                yield value
            return
        for group in groups:
            yield from _json_items(group, fields_of, depth + 1, in_list=False)
    for inner in value if isinstance(value, list) else ():
        if isinstance(inner, dict | list):
            yield from _json_items(inner, fields_of, depth + 1)
        else:
            yield inner


def _holds_objects(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(it, dict) for it in value))


def _from_icecast_directory(file: IO[bytes]) -> Iterator[Row]:
    for number, (_, entry) in enumerate(xml_elements(file, "entry"), 1):
        values = {child.tag: child.text for child in entry}
        yield f"Entry {number}", {ours: values[theirs] for ours, theirs in find_fields(values).items()}


def _from_playlist(file: IO[bytes]) -> Iterator[Row]:
    for entry in read_playlist("".join(read_lines(file))):
        yield f"Line {entry.line}", {"url": entry.url, "name": entry.name, "external_id": entry.external_id}


def _from_table(file: IO[bytes]) -> Iterator[Row]:
    table = read_table(
        file, lambda cells: -1 if _addresses(cells) and len(cells) > 1 else len(find_fields(cells))
    )
    header = table.header or []
    columns = {ours: header.index(theirs) for ours, theirs in find_fields(header).items()}
    for line, cells in table.rows:
        values: dict[str, object] = {ours: cells[at] for ours, at in columns.items() if at < len(cells)}
        if not _ADDRESSES & columns.keys():
            values["url"] = _only_address(line, [cell for cell in cells if cell != values.get("homepage")])
        if not header:
            values["name"] = next(
                (cell for cell in cells if cell != values["url"] and not cell.isdigit()), ""
            )
        yield f"Line {line}", values


def _addresses(cells: list[str]) -> list[str]:
    return [cell for cell in cells if re.match(r"\w+://", cell)]


def _only_address(line: int, cells: list[str]) -> str:
    addresses = _addresses(cells)
    if len(addresses) > 1:
        raise TableError(f'line {line} has several addresses: add a header that calls the stream\'s "url"')
    return addresses[0] if addresses else ""
