"""Station lists: JSON, CSV, M3U, PLS, XSPF and ASX. The content decides which, not the file's name."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from io import SEEK_END
from itertools import islice
from typing import IO

from pydantic import ValidationError

from bridgebeats.radio.importing.listing import Listing, find_fields
from bridgebeats.radio.streams.playlists import read_playlist
from bridgebeats.tables import TableError, read_lines, read_table

MAX_FILE_BYTES = 128 * 1024 * 1024
MAX_ROWS = 200_000

# Also below a comment or a code fence, so that the message names the real fault.
_JSON = re.compile(r"(?:\s*+(?://|/\*|#|```).*+)*+\s*(?:\{|\[\s*(?:[{\[\]\"\d]|$))")
_PLAYLIST = re.compile(
    r"^\s*(?:#EXT(?:M3U|INF)|\[playlist\]|<(?:\?xml|playlist|asx))", re.IGNORECASE | re.MULTILINE
)
_ONLY_AN_ADDRESS = re.compile(r"\s*(?:#.*|\w+://[^\s,;|]*(?:/;\S*)?)?\s*")

Record = tuple[str, dict[str, object]]
"""Where a row is, and its values under our names for them."""


@dataclass
class StationList:
    listings: list[Listing] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read_list(file: IO[bytes]) -> StationList:
    """Raises `TableError` if the file as a whole cannot be used."""
    if file.seek(0, SEEK_END) > MAX_FILE_BYTES:
        raise TableError(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB: split it")
    result = StationList()
    for count, (place, values) in enumerate(_records(file), 1):
        if count > MAX_ROWS:
            raise TableError(f"the file has more than {MAX_ROWS:,} rows: split it")
        values = {key: value for key, value in values.items() if value is not None and str(value).strip()}
        if "resolved_url" in values:
            values["url"] = values["resolved_url"]
        try:
            result.listings.append(Listing.model_validate(values))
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


def _records(file: IO[bytes]) -> Iterator[Record]:
    file.seek(0)
    sample = list(islice(read_lines(file), 50))
    start = "".join(sample)[:100_000]
    file.seek(0)
    if "#EXT-X-" in start:
        raise TableError("this is one HLS stream, not a list of stations: list its address instead")
    if _JSON.match(start):
        return _from_json(file)
    if _PLAYLIST.search(start) or all(map(_ONLY_AN_ADDRESS.fullmatch, sample)):
        return _from_playlist(file)
    return _from_table(file)


def _from_json(file: IO[bytes]) -> Iterator[Record]:
    try:
        items = json.load(file)
    except (ValueError, RecursionError) as error:
        raise TableError(f"the file is not valid JSON: {error}") from None
    if isinstance(items, dict):
        items = next((value for value in items.values() if _is_list_of_objects(value)), [items])
    fields_of = lru_cache(find_fields)
    for number, item in enumerate(items, 1):
        fields = fields_of(tuple(item)) if isinstance(item, dict) else {}
        yield f"Item {number}", {ours: item[theirs] for ours, theirs in fields.items()}


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _from_playlist(file: IO[bytes]) -> Iterator[Record]:
    for entry in read_playlist("".join(read_lines(file))):
        yield f"Line {entry.line}", entry._asdict()


def _from_table(file: IO[bytes]) -> Iterator[Record]:
    table = read_table(
        file, lambda cells: -1 if _addresses(cells) and len(cells) > 1 else len(find_fields(cells))
    )
    header = table.header or []
    columns = {ours: header.index(theirs) for ours, theirs in find_fields(header).items()}
    for line, cells in table.rows:
        values: dict[str, object] = {ours: cells[at] for ours, at in columns.items() if at < len(cells)}
        if not {"url", "resolved_url"} & columns.keys():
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
