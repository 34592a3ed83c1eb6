"""Excel workbooks. openpyxl is imported when one is met, since that takes a while."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

from bridgebeats.tables.containers import Expansion, open_zip, xml_root
from bridgebeats.tables.text import MAX_COLUMNS, LimitError, Row, TableError, tidy_rows

MAX_SHEET_ROWS = 1_048_576  # Excel's own limit
MAX_CELL_LENGTH = 32_767  # Excel's too
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")  # of styles and such, unused here


def read_workbook(file: IO[bytes], expansion: Expansion | None = None) -> Iterator[tuple[str, Iterator[Row]]]:
    """Each visible sheet's name and rows. A formula gives the value that was saved with it."""
    from openpyxl import load_workbook

    with open_zip(file) as archive:
        (expansion or Expansion(file)).charge(archive.infolist())
        for name in archive.namelist():
            if name.endswith((".xml", ".rels")):
                with archive.open(name) as part:
                    xml_root(part)
    with _reading():
        sheets = load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
    for sheet in sheets:
        if sheet.sheet_state == "visible":
            yield sheet.title, tidy_rows(_records(sheet))


def workbook_chunks(sheet_name: str, rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """The first row is the header. Text is stored as text, never as a formula or a number.

    Rows pass through a temporary file, and the first chunk comes once the last row has been written.
    """
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = _cell_text(value)
        if not text.startswith(("=", "#")):  # openpyxl takes only these for a formula or an error
            return text or None
        marked = WriteOnlyCell(sheet, text)
        marked.data_type, marked.quotePrefix = "s", True
        return marked

    book = Workbook(write_only=True)
    sheet = book.create_sheet(sheet_name)
    sheet.freeze_panes = "A2"
    for row in rows:
        sheet.append([cell(value) for value in row])
    with TemporaryFile() as file:
        book.save(file)
        file.seek(0)
        yield from iter(lambda: file.read(65_536), b"")


def _cell_text(text: str) -> str:
    return (text if text.isprintable() else xml_text(text))[:MAX_CELL_LENGTH]


def xml_text(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return _NOT_IN_XML.sub("", text)


def _records(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    with _reading():
        rows = sheet.iter_rows(values_only=True)
        for number, values in enumerate(islice(rows, MAX_SHEET_ROWS), 1):
            yield number, [_text(value) for value in values[:MAX_COLUMNS]]
        if next(rows, None) is not None:
            raise LimitError(f"a sheet has more than {MAX_SHEET_ROWS:,} rows")


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case timedelta():
            return str(timedelta(seconds=round(value.total_seconds())))
        case datetime():
            return str(value).removesuffix(" 00:00:00")
        case _:
            return str(value)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except TableError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise TableError(f"the workbook is damaged ({str(error)[:100]}): save it again") from None
