from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.tables import MAX_COLUMNS, MAX_LINE_LENGTH, TableError, column_key, read_table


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


def test_a_workbook_is_refused_with_the_fix():
    with pytest.raises(TableError, match="save it as CSV"):
        read(b"PK\x03\x04" + bytes(range(256)) * 4)


@given(st.text('a,;\t"\n\r é', max_size=60))
def test_any_text_gives_rows_in_order(text):
    lines = [line for line, _ in read("name,url\n" * 50 + text)[1]]
    assert lines == sorted(set(lines))
