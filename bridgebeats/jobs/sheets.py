"""A job's input: a file's rows, and which of its columns hold what."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

from bridgebeats import tables
from bridgebeats.jobs.cells import plain
from bridgebeats.jobs.columns import Role, role_of, roles_of
from bridgebeats.jobs.rows import read_row
from bridgebeats.music.inputs import identify
from bridgebeats.tables import Row, TableError, column_key

_SAMPLE_ROWS = 100
_COMMENT = re.compile(r"#(?: |#|EXT|$)|sep=.?$|```")
_WORD = r"[^\W\d]"
_DATE = r"^[0-9]{1,4}[ ./-]\w{1,9}[ ./-][0-9]{2,4}\b|^[A-Z][a-z]+ [0-9]{1,2}, [0-9]{4}"
_LASTFM: list[Role | None] = ["artist", "album", "track", None]


@dataclass(frozen=True, slots=True)
class Sheet:
    header: list[str]
    """Empty if the file has none."""
    roles: list[Role | None]
    rows: Iterable[list[str]]
    notes: tuple[str, ...] = ()
    """What had to be guessed, for the person to check."""
    playlist: str = ""
    """Of the rows that name none themselves."""
    is_guess: bool = False
    """Nothing but its shape says that it lists music."""


def sheet_of(inputs: Iterable[str]) -> Sheet:
    """Inputs that are already told apart. Each gets a result, a blank one too."""
    return Sheet(["input"], ["input"], ([text.encode(errors="replace").decode()] for text in inputs))


def sheet_of_text(sample: list[str], lines: Iterator[str]) -> Sheet:
    """Of a table or a list, given its first lines and all of them."""
    if aligned := tables.aligned_rows(sample, lines):
        return sheet_of_rows(aligned)
    if found := tables.find_header(sample, _header_score):
        separator, header = found
        if len(header.cells) > 1 and not _is_data(list(tables.split_rows(sample, separator)), header):
            return sheet_of_rows(tables.split_rows(lines, separator))
    return sheet_of_rows(tables.split_rows(lines, _separator(sample)))


def sheet_of_rows(rows: Iterator[Row]) -> Sheet:
    sample, rows = tables.peek(rows)
    for end, (names, values) in enumerate(pairwise(sample[:10]), 2):
        if _describes_playlist(names.cells):
            title = dict(zip(map(column_key, names.cells), values.cells, strict=False)).get("title", "")
            return replace(_sheet(sample[end:], islice(rows, end, None)), playlist=title)
    return _sheet(sample, rows)


def _sheet(sample: list[Row], rows: Iterator[Row]) -> Sheet:
    header = tables.header_among(sample, _header_score)
    if header is None or _is_data(sample, header):
        return _without_header(_without_comments(rows))
    return with_header(header.cells, _without_comments(tables.rows_below(header, rows)))


def _describes_playlist(cells: list[str]) -> bool:
    """Google Takeout's older files describe the playlist in a table of its own, above the songs."""
    return {"playlistid", "channelid", "visibility"}.issubset(map(column_key, cells))


def _header_score(cells: list[str]) -> int:
    if len(cells) > 1 and any(map(_is_exact, cells)):
        return -1
    if len(cells) == 1 and " " not in cells[0] and _is_exact(cells[0]):  # a title may quote a link
        return -1
    return len({role_of(cell) for cell in cells} - {None, "playlist", "country"})


def _is_data(rows: list[Row], header: Row) -> bool:
    """A song can be called "Song": one known name among rows that look alike makes no header."""
    above = [row.cells for row in rows if row.line < header.line]
    if _header_score(header.cells) > 1 or not above:
        return False
    if len(header.cells) > 1:
        return len(above[-1]) == len(header.cells)
    below = [row.cells for row in rows if row.line > header.line]
    return all(identify(cells[0]).kind == "text" for cells in [above[-1], *below[:1]])


def _is_exact(cell: str) -> bool:
    """Whether a cell holds a link or a code."""
    return identify(plain(cell)).id is not None


def _separator(sample: list[str]) -> str | None:
    """None for one input a line, where a comma is part of a name."""
    separator = tables.find_separator(sample)
    if separator is None or separator == "\t":
        return separator
    lines = [line for line in map(str.strip, sample) if line.strip(separator)]
    whole = [
        line
        for line in lines
        if identify(line).kind == "text"
        and not re.search(rf'{re.escape(separator)}(\S|$| ")', line)
        and not any(map(_is_exact, line.split(separator)))
    ]
    return None if len(whole) * 2 > len(lines) else separator


def _without_comments(rows: Iterable[Row]) -> Iterator[list[str]]:
    return (cells for _, cells in rows if len(cells) > 1 or not _COMMENT.match(cells[0]))


def with_header(header: list[str], rows: Iterator[list[str]]) -> Sheet:
    sample = list(islice(rows, _SAMPLE_ROWS))
    roles = roles_of(header)
    if roles in (["track"], ["title"], ["album"], ["album_link"]):
        roles = ["input"]
    for index, name in enumerate(
        header
    ):  # Exportify's, in another language and with columns moved or deleted
        if (
            not roles[index]
            and "URI" in name
            and _mostly(_column(sample, index), "^spotify:track:", len(sample))
        ):
            roles[index] = "link"
    if not {"input", "link", "isrc", "upc"}.intersection(roles) or not any_usable(roles, sample):
        guessed = _roles_by_content(sample)
        roles += [None] * (len(guessed) - len(roles))
        for index, role in enumerate(guessed):
            if role == "input" and roles[index] is None and _holds_tracks_or_all(roles, sample, index):
                roles[index] = role
    if sample and not _can_be_usable(roles) and not any_usable(roles, sample):
        raise TableError(
            f"no column to look up among {', '.join(header)[:200]!r}: "
            "name one Link, ISRC or UPC, or two Artist and Title"
        )
    return Sheet(header, roles, chain(sample, rows))


def _holds_tracks_or_all(roles: list[Role | None], sample: list[list[str]], index: int) -> bool:
    """Beside named artists and titles, an unnamed column counts only for its tracks' links and codes."""
    if not any_usable(roles, sample):
        return True
    return any(identify(cell).kind in ("track", "isrc") for cell in _column(sample, index))


def _can_be_usable(roles: list[Role | None]) -> bool:
    named = {"artist", "album_artist", "discogs_artist"}.intersection(roles) and {
        "track",
        "title",
        "album",
    }.intersection(roles)
    return bool(named or {"input", "link", "album_link", "isrc", "upc"}.intersection(roles))


def any_usable(roles: list[Role | None], sample: list[list[str]]) -> bool:
    return any(not read_row(roles, cells).query.reason for cells in sample)


def _without_header(rows: Iterator[list[str]]) -> Sheet:
    sample = list(islice(rows, _SAMPLE_ROWS))
    header: list[str] = []
    notes: list[str] = []
    while len(sample) > 1 and len(notes) < 3 and _is_heading(sample[0], sample[1:], first=not notes):
        heading = sample.pop(0)
        header = heading if len(heading) > 1 else []
        notes.append(f"Read {', '.join(heading)[:80]!r} as a heading, not as music.")
    roles = _roles_by_content(sample)
    if "artist" in roles:
        order = "Last.fm's artist, album, title and date" if roles == _LASTFM else "artist, then title"
        notes.append(f"No header: read the columns as {order}. Add a header if that is wrong.")
    is_guess = roles != _LASTFM and not any(_is_exact(cell) for row in sample for cell in row)
    return Sheet(header, roles, chain(sample, rows), tuple(notes), is_guess=is_guess)


def _is_heading(cells: list[str], below: list[list[str]], *, first: bool) -> bool:
    """Whether a row at the top is a title, or a header in words that we do not know."""
    queries = [identify(plain(cell)) for cell in cells if cell]
    if any(query.id or query.kind == "unsupported" for query in queries) or "://" in "".join(cells):
        return False
    if len(cells) == 1 and sum(len(row) > 1 for row in below) * 2 > len(below):
        return True
    usable = sum(any(not identify(plain(cell)).reason for cell in row) for row in below)
    words = all(query.kind == "not_music" for query in queries)
    return words and (first or len(cells) > 1) and usable * 2 > len(below)


def _roles_by_content(sample: list[list[str]]) -> list[Role | None]:
    """Columns of links or codes; failing that, one of `Artist - Title`, or the first two of words."""
    columns = [_column(sample, index) for index in range(max(map(len, sample), default=1))]
    if len(columns) == 1:
        return ["input"]
    roles: list[Role | None] = ["input" if any(map(_is_exact, cells)) else None for cells in columns]
    if any(roles):
        return roles
    if len(columns) >= len(_LASTFM) and all(
        _mostly(columns[at], pattern, len(sample)) for at, pattern in [(0, _WORD), (2, _WORD), (3, _DATE)]
    ):
        return _LASTFM
    worded = [
        index
        for index, cells in enumerate(columns)
        if _mostly(cells, _WORD, len(sample)) and not _mostly(cells, _DATE, len(sample))
    ]
    if worded and _mostly(columns[worded[0]], r" [-–—] ", len(sample)):
        roles[worded[0]] = "input"
    elif len(worded) > 1:
        roles[worded[0]], roles[worded[1]] = "artist", "track"
    else:
        roles[0] = "input"
    return roles


def _column(sample: list[list[str]], index: int) -> list[str]:
    return [row[index] for row in sample if index < len(row)]


def _mostly(cells: list[str], pattern: str, among: int) -> bool:
    return sum(bool(re.search(pattern, cell)) for cell in cells) * 2 > among
