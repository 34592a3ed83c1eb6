"""Files as people save them, read as rows and records, and tables written so that text stays text.

`containers` tells what a file is and opens zips, XML and JSON. `text` reads CSV and its kin, `workbooks`
reads and writes `.xlsx`, and `writing` writes CSV.
"""

from collections.abc import Iterator
from typing import IO

from bridgebeats.tables.containers import Expansion, Kind, kind_of, read_json, unzip, xml_elements, xml_root
from bridgebeats.tables.text import (
    HeaderScore,
    LimitError,
    Row,
    Table,
    TableError,
    aligned_rows,
    column_key,
    find_header,
    find_separator,
    header_among,
    in_groups,
    peek,
    read_lines,
    rows_below,
    split_rows,
)
from bridgebeats.tables.workbooks import MAX_SHEET_ROWS, read_workbook, workbook_chunks, xml_text
from bridgebeats.tables.writing import as_text, csv_lines

__all__ = [
    "MAX_SHEET_ROWS",
    "Expansion",
    "HeaderScore",
    "Kind",
    "LimitError",
    "Row",
    "Table",
    "TableError",
    "aligned_rows",
    "as_text",
    "column_key",
    "csv_lines",
    "find_header",
    "find_separator",
    "header_among",
    "in_groups",
    "kind_of",
    "peek",
    "read_json",
    "read_lines",
    "read_table",
    "read_workbook",
    "rows_below",
    "split_rows",
    "unzip",
    "workbook_chunks",
    "xml_elements",
    "xml_root",
    "xml_text",
]


def read_table(file: IO[bytes], score: HeaderScore) -> Table:
    """The table in a text file, or in a workbook's first sheet that has a header.

    The file must be seekable, and stay open until the rows have been read.
    """
    kind = kind_of(file)
    if kind == "workbook":
        return _from_workbook(file, score)
    if kind in ("zip", "xml", "json"):
        raise TableError(f"the file is {'a zip' if kind == 'zip' else kind.upper()}, not a table")
    sample, lines = peek(read_lines(file))
    separator, header = find_header(sample, score) or (find_separator(sample), None)
    return _table(header, split_rows(lines, separator))


def _from_workbook(file: IO[bytes], score: HeaderScore) -> Table:
    first = None
    for _, sheet in read_workbook(file):
        sample, rows = peek(sheet)
        if header := header_among(sample, score):
            return _table(header, rows)
        first = first or (rows if sample else None)
    return Table(None, first or iter(()))


def _table(header: Row | None, rows: Iterator[Row]) -> Table:
    return Table(header.cells, rows_below(header, rows)) if header else Table(None, rows)
