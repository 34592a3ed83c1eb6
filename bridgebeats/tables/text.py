"""A CSV or TSV file as people save it, read as a stream of rows of cells."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import chain, islice
from typing import IO, NamedTuple, TypeVar

import chardet

MAX_LINE_LENGTH = 100_000
MAX_LINES_IN_A_ROW = 30
MAX_COLUMNS = 500
SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200
_ENCODINGS = """
    utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 mac-roman cp932 gb18030 cp949
"""


T = TypeVar("T")
HeaderScore = Callable[[list[str]], int]
"""How many of a row's cells are known column names, or -1 for a row that is certainly data."""


class TableError(ValueError):
    """The file cannot be used. The message names the cause and the fix."""


class Row(NamedTuple):
    line: int
    """Where the row starts, counting from 1."""
    cells: list[str]
    """Trimmed, and without empty cells at the end."""


@dataclass(frozen=True, slots=True)
class Table:
    header: list[str] | None
    rows: Iterator[Row]
    """The rows below the header that are neither blank nor a repeat of it."""


def read_table(file: IO[bytes], score: HeaderScore) -> Table:
    """The table in a seekable file, which must stay open until its rows have been read."""
    sample, lines = peek(read_lines(file))
    separator, header = find_header(sample, score) or (find_separator(sample), None)
    rows = split_rows(lines, separator)
    return Table(header.cells, rows_below(header, rows)) if header else Table(None, rows)


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation: `Artist Name(s)` is `artistnames`."""
    return re.sub(r"[\W_]", "", name.casefold())


def read_lines(file: IO[bytes]) -> Iterator[str]:
    """The lines of a seekable file in any common encoding. An over-long line is cut."""
    text = TextIOWrapper(file, _encoding(file), errors="replace")
    try:
        while line := text.readline(MAX_LINE_LENGTH):
            yield line.replace("\0", "").replace("\ufeff", "")
            while line and not line.endswith("\n"):
                line = text.readline(MAX_LINE_LENGTH)
    finally:
        if not file.closed:
            text.detach()


def peek(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """The first lines, and all of them."""
    sample = list(islice(lines, _SAMPLE_LINES))
    return sample, chain(sample, lines)


def find_header(sample: list[str], score: HeaderScore) -> tuple[str, Row] | None:
    """The separator and the row, above any data, that give the most known column names."""
    best, found = (0, 0), None
    for separator in SEPARATORS:
        for row in islice(split_rows(sample, separator), 30):
            known = score(row.cells)
            if known < 0:
                break
            if known and (known, len(row.cells)) > best:
                best, found = (known, len(row.cells)), (separator, row)
    return found


def find_separator(sample: list[str]) -> str | None:
    """The separator that splits most rows alike, if one does."""
    best, found = 0.5, None
    for separator in SEPARATORS:
        widths = Counter(len(cells) for _, cells in _records(sample, separator) if "".join(cells).strip())
        split = [count for width, count in widths.items() if width > 1]
        if split and (share := (max(split) + sum(split)) / 2 / widths.total()) > best:
            best, found = share, separator
    return found


def split_rows(lines: Iterable[str], separator: str | None) -> Iterator[Row]:
    """The rows that are not blank. With no separator, each line is one cell."""
    for number, record in _records(lines, separator or "\0"):
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MAX_COLUMNS:
            cells[MAX_COLUMNS - 1 :] = [" ".join(cells[MAX_COLUMNS - 1 :])]
        if cells and (len(cells) > 1 or cells[0].strip(SEPARATORS + " ")):
            yield Row(number, cells)


def rows_below(header: Row, rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if row.line > header.line and row.cells != header.cells)


def in_groups(rows: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, size)), [])


def _encoding(file: IO[bytes]) -> str:
    # Plain ASCII says nothing about the encoding, so the sample is the first block with anything else.
    first = file.read(65536)
    blocks = chain([first], iter(lambda: file.read(65536), b""))
    sample = next((block for block in blocks if not block.isascii()), first)
    file.seek(0)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS.split(), compat_names=False)["encoding"]
    if encoding is None:
        raise TableError("the file is not text: if it is a spreadsheet, save it as CSV")
    return encoding


def _records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Like `csv.reader`, but a quote that is never closed spoils only its own line."""
    source = iter(lines)
    ahead: deque[str] = deque()

    def following() -> Iterator[str]:
        yield from ahead
        for line in islice(source, MAX_LINES_IN_A_ROW - len(ahead)):
            ahead.append(line)
            yield line

    number = 1
    while (line := ahead.popleft() if ahead else next(source, None)) is not None:
        cells, length = _record(line, following(), separator) if '"' in line else (line.split(separator), 1)
        yield number, cells
        number += length
        for _ in range(length - 1):
            ahead.popleft()


def _record(line: str, following: Iterator[str], separator: str) -> tuple[list[str], int]:
    """The cells of the row that starts on this line, and how many lines it takes."""
    reader = csv.reader(chain([line], following), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        if line.count('"') % 2 or separator not in ",;":
            return line.split(separator), 1
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True)), 1
