"""CSV that a spreadsheet opens without running any of it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO

# Where the list separator is not a comma, a spreadsheet starts a new cell at a semicolon or tab.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t]))(?=[\s\"]{0,100}[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """One for each row. The first has the byte-order mark that Excel needs to read UTF-8."""
    line = StringIO()
    writer = csv.writer(line)
    for number, row in enumerate(rows):
        writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in row])
        yield line.getvalue().encode("utf-8" if number else "utf-8-sig")
        line.seek(0)
        line.truncate()


def as_text(cell: str) -> str:
    """A cell that no spreadsheet runs as a formula."""
    if not cell or (cell[0].isalnum() and ";" not in cell and "\t" not in cell):
        return cell  # most cells, for which the pattern is slow
    return cell if _NEGATIVE_NUMBER.fullmatch(cell) else _FORMULA_START.sub("'", cell)
