"""A job's results as JSON Lines, as the person's own table with links added, or as a playlist."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import Literal, NamedTuple
from xml.sax.saxutils import escape

import orjson

from bridgebeats import tables
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.outcomes import outcome_of, reasons_of
from bridgebeats.jobs.rows import Wanted
from bridgebeats.lookups import Result
from bridgebeats.music.inputs import tidy

Format = Literal["jsonl", "csv", "xlsx", "m3u8", "xspf"]
CONTENT_TYPES: dict[Format, str] = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/x-ndjson",
    "m3u8": "audio/x-mpegurl; charset=utf-8",
    "xspf": "application/xspf+xml",
}


class Answered(NamedTuple):
    cells: Sequence[str]
    result: Result
    read: Callable[[], Wanted]
    """Gives what the row itself says, such as its name and playlist. That takes a moment, so it is a call."""
    is_stored: bool = True
    """If not, the result is only how the row stands now."""


def render(format: Format, job: Job, rows: Iterable[Answered]) -> Iterator[bytes]:
    """Each row's bytes come as soon as the row does, except in a workbook, which is whole only at its end."""
    match format:
        case "jsonl":
            options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
            return (orjson.dumps(row.result, option=options) for row in rows)
        case "csv":
            return tables.csv_lines(_table(job, rows))
        case "xlsx":
            return tables.workbook_chunks("Links", _table(job, rows))
        case "m3u8":
            return map(str.encode, _m3u(job, _once_each(job, rows)))
        case "xspf":
            return map(str.encode, _xspf(job, _once_each(job, rows)))


def by_country(rows: Iterable[Answered]) -> Iterator[dict[str, Answered]]:
    """The results of each of the file's rows, which follow one another."""
    group: dict[str, Answered] = {}
    for row in rows:
        first = next(iter(group.values()), row)
        if row.result["country"] in group or row.result["input"] != first.result["input"]:
            yield group
            group = {}
        group[row.result["country"]] = row
    if group:
        yield group


def name_in(wanted: Wanted, result: Result) -> str:
    """The row's own `Artist - Title`, by which a person finds it in the file, or else the services'."""
    if wanted.hint and wanted.hint.title:
        return _name(wanted.hint.artists, wanted.hint.title)
    if result["title"] and not wanted.query.title:
        return _name(result["artists"], result["title"])
    return tidy(wanted.input)


def _name(artists: Sequence[str], title: str) -> str:
    return tidy(f"{', '.join(artists)} - {title}")


# Tables


def _table(job: Job, rows: Iterable[Answered]) -> Iterator[list[object]]:
    """Newer columns come last, since programs may count on the places of the older."""

    def for_each_service(*parts: str) -> list[str]:
        return [f"{name}_{part}" for name in job.providers for part in parts]

    added = [
        *for_each_service("url", "state"),
        "status",
        "reason",
        "found_title",
        "found_artists",
        "found_code",
    ]
    added += ["page_url", *for_each_service("confidence", "method", "code")]
    added += for_each_service("availability") if job.countries else []
    taken = {name.lower() for name in job.header}
    yield [*job.header, *(f"bridgebeats_{name}" if name in taken else name for name in added)]
    for cells, result, *_ in rows:
        yield [*cells, *[""] * (len(job.header) - len(cells)), *_added_cells(job, result)]


def _added_cells(job: Job, result: Result) -> Iterator[object]:
    links = [result["links"].get(name) for name in job.providers]
    for name, link in zip(job.providers, links, strict=True):
        standing = result["providers"].get(name)
        yield link["url"] if link else ""
        yield standing["state"] if standing else _unasked(result)
    yield result["status"]
    yield " | ".join(f"{name}: {reason}" if name else reason for name, reason in reasons_of(result))
    yield from (result["title"] or "", ", ".join(result["artists"]), result["isrc"] or result["upc"] or "")
    yield result["page_url"] or ""
    for link in links:
        yield from (link["confidence"], link["matched_by"], link.get("code", "")) if link else ("", "", "")
    if job.countries:
        yield from (_availability(result, name) for name in job.providers)


def _unasked(result: Result) -> str:
    """The state of a provider that the result does not name. It is never blank."""
    return "skipped" if result["status"] in ("complete", "partial") else result["status"]


def _availability(result: Result, service: str) -> str:
    if (standing := result["providers"].get(service)) and standing.get("not_sold_here"):
        return "not sold here"
    return {"found": "available", "missing": "not found"}.get(outcome_of(result, service), "unknown")


# Playlists


def _once_each(job: Job, rows: Iterable[Answered]) -> Iterable[Answered]:
    """A playlist has each song as it is in the first of its countries."""
    return (next(iter(group.values())) for group in by_country(rows)) if job.countries else rows


def _m3u(job: Job, rows: Iterable[Answered]) -> Iterator[str]:
    """A row with no link is a comment, so that no player stumbles on it."""
    yield "#EXTM3U\n"
    playlist = None
    for row in rows:
        wanted, result = row.read(), row.result
        if (name := tidy(wanted.playlist or _title(job))) != playlist:
            playlist = name
            yield f"#PLAYLIST:{name}\n"
        if urls := _urls(job, result):
            seconds = round(length / 1000) if (length := result["duration_ms"]) else -1
            yield f"#EXTINF:{seconds},{_name(result['artists'], result['title'] or '')}\n{tidy(urls[0])}\n"
        else:
            yield f"# No link: {name_in(wanted, result)}\n"


def _xspf(job: Job, rows: Iterable[Answered]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<playlist version="1" xmlns="http://xspf.org/ns/0/">\n'
    yield f"{_element('title', _title(job))}\n<trackList>\n"
    for row in rows:
        result = row.result
        fields: list[tuple[str, object]] = [
            *(("location", url) for url in _urls(job, result)),
            ("identifier", result["isrc"] and f"isrc:{result['isrc']}"),
            ("title", result["title"] or name_in(row.read(), result)),
            ("creator", ", ".join(result["artists"])),
            ("info", result["page_url"]),
            ("album", result["album"]),
            ("duration", result["duration_ms"]),
        ]
        yield f"<track>{''.join(_element(name, value) for name, value in fields if value)}</track>\n"
    yield "</trackList>\n</playlist>\n"


def _element(name: str, value: object) -> str:
    return f"<{name}>{escape(tables.xml_text(str(value)))}</{name}>"


def _title(job: Job) -> str:
    return PurePath(str(job)).stem


def _urls(job: Job, result: Result) -> list[str]:
    return [
        result["links"][name]["url"]
        for name in job.providers
        if name in result["links"] and outcome_of(result, name) == "found"
    ]
