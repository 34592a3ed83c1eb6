"""A job's results as JSON Lines, or as the person's own table with links added."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import StringIO
from itertools import islice
from typing import Any, Literal, NamedTuple

import orjson

Format = Literal["jsonl", "csv"]
_ROWS_AT_ONCE = 200

# Where the list separator is not a comma, a spreadsheet starts a new cell at a semicolon or tab.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t]))(?=[\s\"]{0,100}[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")


class Answered(NamedTuple):
    cells: Sequence[str]
    result: Mapping[str, Any]


def as_jsonl(rows: Iterable[Answered]) -> Iterator[bytes]:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
    for group in _groups(rows):
        yield b"".join(orjson.dumps(row.result, option=options) for row in group)


def as_csv(header: Sequence[str], providers: Sequence[str], rows: Iterable[Answered]) -> Iterator[bytes]:
    """`header` names every column of the rows. Excel needs the byte-order mark to read UTF-8."""
    added = [f"{provider}_{part}" for provider in providers for part in ("url", "state")]
    added += ["status", "reason", "found_title", "found_artists", "found_code"]
    yield _lines([[*header, *_distinct(added, header)]]).encode("utf-8-sig")
    for group in _groups(rows):
        yield _lines(
            [*cells, *[""] * (len(header) - len(cells)), *_added_cells(result, providers)]
            for cells, result in group
        ).encode()


def as_text(cell: str) -> str:
    """A cell that no spreadsheet runs as a formula."""
    return cell if _NEGATIVE_NUMBER.fullmatch(cell) else _FORMULA_START.sub("'", cell)


def _groups(rows: Iterable[Answered]) -> Iterator[list[Answered]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, _ROWS_AT_ONCE)), [])


def _distinct(names: list[str], header: Sequence[str]) -> list[str]:
    taken = {name.lower() for name in header}
    return [f"bridgebeats_{name}" if name in taken else name for name in names]


def _lines(rows: Iterable[list[str]]) -> str:
    text = StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue()


def _added_cells(result: Mapping[str, Any], providers: Sequence[str]) -> list[str]:
    cells: list[str] = []
    reasons = [result["reason"]] if result.get("reason") else []
    for provider in providers:
        standing = result["providers"].get(provider, {})
        cells += result["links"].get(provider, {}).get("url", ""), standing.get("state") or _unasked(result)
        if standing.get("retry_at"):
            reasons.append(f"{provider}: throttled until {standing['retry_at']}")
        elif standing.get("reason") and standing["reason"] not in reasons:
            reasons.append(f"{provider}: {standing['reason']}")
    found = (
        result.get("title"),
        ", ".join(result.get("artists") or ()),
        result.get("isrc") or result.get("upc"),
    )
    return [*cells, result["status"], " | ".join(reasons), *(value or "" for value in found)]


def _unasked(result: Mapping[str, Any]) -> str:
    """The state of a provider that the result does not name. It is never blank."""
    return "skipped" if result["status"] in ("complete", "partial") else str(result["status"])
