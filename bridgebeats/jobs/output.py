"""A job's results as JSON Lines, or as the person's own table with links added."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from typing import Literal, NamedTuple

import orjson

from bridgebeats.lookups import Result
from bridgebeats.tables import as_text, in_groups

Format = Literal["jsonl", "csv"]
_ROWS_AT_ONCE = 200


class Answered(NamedTuple):
    cells: Sequence[str]
    result: Result


def render(
    format: Format, header: Sequence[str], providers: Sequence[str], rows: Iterable[Answered]
) -> Iterator[bytes]:
    return as_csv(header, providers, rows) if format == "csv" else as_jsonl(rows)


def as_jsonl(rows: Iterable[Answered]) -> Iterator[bytes]:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
    for group in in_groups(rows, _ROWS_AT_ONCE):
        yield b"".join(orjson.dumps(row.result, option=options) for row in group)


def as_csv(header: Sequence[str], providers: Sequence[str], rows: Iterable[Answered]) -> Iterator[bytes]:
    """`header` names every column of the rows. Excel needs the byte-order mark to read UTF-8."""
    added = [f"{provider}_{part}" for provider in providers for part in ("url", "state")]
    added += ["status", "reason", "found_title", "found_artists", "found_code"]
    yield _lines([[*header, *_distinct(added, header)]]).encode("utf-8-sig")
    for group in in_groups(rows, _ROWS_AT_ONCE):
        yield _lines(
            [*cells, *[""] * (len(header) - len(cells)), *_added_cells(result, providers)]
            for cells, result in group
        ).encode()


def _distinct(names: list[str], header: Sequence[str]) -> list[str]:
    taken = {name.lower() for name in header}
    return [f"bridgebeats_{name}" if name in taken else name for name in names]


def _lines(rows: Iterable[list[str]]) -> str:
    text = StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue()


def _added_cells(result: Result, providers: Sequence[str]) -> list[str]:
    cells: list[str] = []
    for name in providers:
        link, standing = result["links"].get(name), result["providers"].get(name)
        cells += link["url"] if link else "", standing["state"] if standing else _unasked(result)
    found = result["title"] or "", ", ".join(result["artists"]), result["isrc"] or result["upc"] or ""
    return [*cells, result["status"], " | ".join(_reasons(result)), *found]


def _reasons(result: Result) -> Iterator[str]:
    if overall := result.get("reason"):
        yield overall
    for name, standing in result["providers"].items():
        if standing["state"] == "rate_limited":
            yield f"{name}: throttled until {standing.get('retry_at')}"
        elif (reason := standing.get("reason")) and reason != overall:
            yield f"{name}: {reason}"


def _unasked(result: Result) -> str:
    """The state of a provider that the result does not name. It is never blank."""
    return "skipped" if result["status"] in ("complete", "partial") else result["status"]
