from io import BytesIO

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats import tables
from bridgebeats.tables import LimitError, TableError, column_key, read_table, workbook_chunks
from bridgebeats.tables.text import MAX_COLUMNS, MAX_LINE_LENGTH
from tests.jobs.helpers import workbook, zipped


def read(data):
    def score(cells):
        return len({"name", "url"}.intersection(map(column_key, cells)))

    table = read_table(BytesIO(data if isinstance(data, bytes) else data.encode()), score)
    return table.header, [tuple(row) for row in table.rows]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_header_is_found_below_a_title_in_any_separator(separator, newline):
    text = 'Stations; all, of them\n\nName~URL\n~\n"a~b" ~ c\n'.replace("~", separator).replace("\n", newline)
    header, [(line, cells)] = read(text)
    assert (header, line, cells[-1]) == (["Name", "URL"], 5, "c")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_any_common_encoding_is_read(encoding):
    assert read("name,url\nBjörk’s Café,x\n".encode(encoding))[1] == [(2, ["Björk’s Café", "x"])]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    text = "name,url\n" + "some words,x\n" * 30_000 + "Beyoncé,x\n"
    assert read(text.encode(encoding))[1][-1][1] == ["Beyoncé", "x"]


def test_a_quoted_cell_may_span_lines():
    assert read('name,url\n"a\n""b""",1\nc,2\n')[1] == [(2, ['a\n"b"', "1"]), (4, ["c", "2"])]


def test_a_quote_that_is_never_closed_spoils_only_its_own_line():
    rows = read('name,url\n"a,1\nb,2\n"c, d",3\n"e,4\nf,5')[1]
    assert [cells[1] for _, cells in rows] == ["1", "2", "3", "4", "5"]


def test_a_huge_line_is_cut_and_stops_nothing():
    rows = read("name,url\n" + "a," * MAX_LINE_LENGTH + "\nb,2\n")[1]
    assert (len(rows[0][1]), rows[1]) == (MAX_COLUMNS, (3, ["b", "2"]))


def test_a_workbook_reads_like_its_text():
    data = workbook(Notes=[["Read me"]], List=[["Mine"], [], ["Name", "URL"], [" é ", 36000291452.0, None]])
    assert read(data) == (["Name", "URL"], [(4, ["é", "36000291452"])])


def written(rows):
    return openpyxl.load_workbook(BytesIO(b"".join(workbook_chunks("List", rows)))).active


def test_text_in_a_written_workbook_stays_text():
    cells = ["=1+1", "#N/A", "036000291452", "+44", "a\0b"]
    for row in written([cells, cells]).rows:
        assert [(cell.value, cell.data_type) for cell in row] == [(text, "s") for text in [*cells[:4], "ab"]]


def test_a_written_workbook_keeps_repeated_columns_short_rows_and_a_lone_header():
    header = ("a", "a", None, None, "b")
    rows = [("x",), (1, "01", "é", 0.5, "y" * 40_000), ("z", 2)]
    sheet = written([[name or "" for name in header], *rows])
    assert sheet.freeze_panes == "A2"
    assert list(sheet.values) == [
        header,
        ("x", None, None, None, None),
        (1, "01", "é", 0.5, "y" * 32_767),
        ("z", 2, None, None, None),
    ]
    assert list(written([["a", "b"]]).values) == [("a", "b")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.7\nname,url", "a PDF"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "save it as .xlsx"),
        (zipped({"content.xml": "<a/>"}), "OpenDocument"),
        (b"PK\x03\x04" + bytes(range(256)), "damaged"),
        (zipped({"xl/workbook.xml": "<a/>"}), "workbook is damaged"),
        (zipped({"xl/workbook.xml": "<a>" * 99}), "nested more than 50"),
        (zipped({"xl/workbook.xml": " " * 21 * 2**20}), "unpacks to more than 20 MB"),
        (b'<?xml version="1.0"?><a/>', "XML, not a table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_table_is_refused_by_name(data, cause):
    with pytest.raises(TableError, match=cause):
        read(data)


def test_zips_may_be_nested_only_so_deep():
    def names(data):
        file = BytesIO(data)
        return [path.name for path, _ in tables.unzip(file, lambda _: True, tables.Expansion(file))]

    data = zipped({"b.zip": zipped({"c.zip": zipped({"d.csv": "", "__MACOSX/._d.csv": ""})})})
    assert names(data) == ["d.csv"]
    with pytest.raises(LimitError, match="nested more than 3"):
        names(zipped({"a.zip": data}))


def test_xml_that_declares_entities_is_refused():
    with pytest.raises(LimitError, match="entities"):
        tables.xml_root(BytesIO(b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'))


def test_json_that_is_nested_too_deep_is_refused():
    with pytest.raises(TableError, match="depth"):
        tables.read_json(BytesIO(b"[" * 5000 + b"]" * 5000))


@given(st.text('a,;\t"\n\r é', max_size=60))
def test_any_text_gives_rows_in_order(text):
    lines = [line for line, _ in read("name,url\n" * 50 + text)[1]]
    assert lines == sorted(set(lines))
