"""A CSV or TSV file as people save it, read as a stream of rows of cells."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import chain, islice
from typing import IO, NamedTuple, TypeVar

MAX_LINE_LENGTH = 100_000
MAX_LINES_IN_A_ROW = 30
MAX_COLUMNS = 500
SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200
_RULE = re.compile(r"[-=]{2}[-= ]{8,}\s*")
_ENCODINGS = """
    utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 mac-roman cp932 gb18030 cp949
"""


T = TypeVar("T")
HeaderScore = Callable[[list[str]], int]
"""How many of a row's cells are known column names, or -1 for a row that is certainly data."""


class TableError(ValueError):
    """The file cannot be used. The message names the cause and the fix."""


class LimitError(TableError):
    """The file is past a limit of size or nesting."""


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


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation: `Artist Name(s)` is `artistnames`."""
    return re.sub(r"[\W_]", "", name.casefold())


@contextmanager
def open_text(file: IO[bytes]) -> Iterator[IO[str]]:
    """A seekable file in any common encoding, from its start. The file itself stays open."""
    text = TextIOWrapper(file, _encoding(file), errors="replace")
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


def read_lines(file: IO[bytes]) -> Iterator[str]:
    """An over-long line is cut."""
    with open_text(file) as text:
        while line := text.readline(MAX_LINE_LENGTH):
            yield line.replace("\0", "").replace("\ufeff", "")
            while line and not line.endswith("\n"):
                line = text.readline(MAX_LINE_LENGTH)


def peek(lines: Iterator[T]) -> tuple[list[T], Iterator[T]]:
    """The first lines or rows, and all of them."""
    sample = list(islice(lines, _SAMPLE_LINES))
    return sample, chain(sample, lines)


def find_header(sample: list[str], score: HeaderScore) -> tuple[str, Row] | None:
    """The separator and the row, above any data, that give the most known column names."""
    found = [(mark, row) for mark in SEPARATORS if (row := header_among(split_rows(sample, mark), score))]
    return max(found, key=lambda one: (score(one[1].cells), len(one[1].cells)), default=None)


def header_among(rows: Iterable[Row], score: HeaderScore) -> Row | None:
    """The row, above any data, that has the most known column names."""
    best, found = (0, 0), None
    for row in islice(rows, 30):
        known = score(row.cells)
        if known < 0:
            break
        if known and (known, len(row.cells)) > best:
            best, found = (known, len(row.cells)), row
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
    return tidy_rows(_records(lines, separator or "\0"))


def aligned_rows(sample: list[str], lines: Iterable[str]) -> Iterator[Row] | None:
    """The rows of a table that is lined up with spaces under a ruled header, if this is one."""
    ruled = [number for number, line in enumerate(sample) if _RULE.fullmatch(line)]
    if not ruled or not ruled[0]:
        return None
    starts = [name.start() for name in re.finditer(r"\S+(?: \S+)*", sample[ruled[0] - 1])]
    if len(starts) < 2 or "\t" in sample[ruled[0] - 1]:
        return None
    # Serato describes the session on one line between two rules.
    caption = ruled[0] + 1 if ruled[0] + 2 in ruled and any(map(str.strip, sample[ruled[0] + 3 :])) else None
    spans = list(zip(starts, [*starts[1:], None], strict=True))
    return tidy_rows(
        (number + 1, [line[start:end] for start, end in spans])
        for number, line in enumerate(lines)
        if number != caption and not _RULE.fullmatch(line)
    )


def tidy_rows(records: Iterable[tuple[int, list[str]]]) -> Iterator[Row]:
    """Numbered records without the blank ones."""
    for number, record in records:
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
    file.seek(0)
    first = file.read(65536)
    blocks = chain([first], iter(lambda: file.read(65536), b""))
    sample = next((block for block in blocks if not block.isascii()), first)
    file.seek(0)
    import chardet  # only now, since every process imports this module

    encoding = chardet.detect(sample, include_encodings=_ENCODINGS.split(), compat_names=False)["encoding"]
    if encoding is None:
        raise TableError("the file is not text: if it is a spreadsheet, save it as .xlsx or CSV")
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
