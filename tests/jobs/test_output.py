from io import BytesIO

import openpyxl
import pytest

from bridgebeats.jobs.cells import plain
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.output import Answered, render
from bridgebeats.jobs.rows import read_row
from bridgebeats.lookups.results import describe
from bridgebeats.music.models import Music
from bridgebeats.tables import as_text
from tests.jobs.helpers import read, table

JOB = Job(name="Mix.csv", header=["Song", "status", "Note"], providers=["tidal", "deezer"])
ISRC, URL = "GBAYE0601498", "https://tidal.com/track/1"


def written(format, title="=cmd()"):
    """A row with one link of two, and a row with none."""
    found = describe(Music(title=title, artists=("Low",), code=ISRC, duration_ms=200_000), "US", "complete")
    found["page_url"] = "https://music.example/m/1"
    found["links"] = {"tidal": {"url": URL, "matched_by": "search", "confidence": 0.9, "code": "0123"}}
    found["providers"] = {
        "tidal": {"state": "found"},
        "deezer": {"state": "not_found", "reason": "only live"},
    }
    missed = describe(None, "US", "not_found") | {"reason": "only a remix"}
    missed["providers"] = {"tidal": {"state": "not_found", "reason": "only a remix"}}
    rows = [
        Answered(cells, result, lambda: read_row(["input"], ["Air - Run"]))
        for cells, result in [(['a,"b"\né', "mine"], found), (["Air - Run"], missed)]
    ]
    return b"".join(render(format, JOB, rows))


@pytest.mark.parametrize("cell", ["=1+1", "+44 - Lycanthrope", "-M-", "@home", " =1", "\t=1", "＝1"])
def test_a_cell_that_starts_like_a_formula_stays_text(cell):
    assert as_text(cell).startswith("'")


def test_nor_can_a_formula_start_after_another_separator():
    assert as_text("a;=1") == "a;'=1"


@pytest.mark.parametrize("cell", ["-5.3", "Low - Words", "a+b", ""])
def test_harmless_cells_are_left_alone(cell):
    assert as_text(cell) == cell


def test_our_own_output_reads_back():
    assert plain(as_text("+44")) == "+44"


def test_csv_keeps_their_columns_and_adds_ours_under_names_of_their_own():
    assert list(table(written("csv"))[0].items()) == [
        *{"Song": 'a,"b"\né', "status": "mine", "Note": ""}.items(),
        *{"tidal_url": URL, "tidal_state": "found", "deezer_url": "", "deezer_state": "not_found"}.items(),
        *{"bridgebeats_status": "complete", "reason": "deezer: only live"}.items(),
        *{"found_title": "'=cmd()", "found_artists": "Low", "found_code": ISRC}.items(),
        ("page_url", "https://music.example/m/1"),
        *{"tidal_confidence": "0.9", "tidal_method": "search", "tidal_code": "0123"}.items(),
        *{"deezer_confidence": "", "deezer_method": "", "deezer_code": ""}.items(),
    ]


def test_a_reason_names_its_service_even_if_the_music_is_unknown():
    assert table(written("csv"))[1]["reason"] == "tidal: only a remix"


def test_a_workbook_has_the_same_columns_with_text_as_text():
    header, row, _ = openpyxl.load_workbook(BytesIO(written("xlsx"))).active.rows
    cells = {name.value: (cell.value, cell.data_type) for name, cell in zip(header, row, strict=True)}
    assert list(cells) == list(table(written("csv"))[0])
    assert [cells[name] for name in ("found_title", "tidal_code", "tidal_confidence")] == [
        ("=cmd()", "s"),
        ("0123", "s"),
        (0.9, "n"),
    ]


def test_a_title_cannot_add_a_line_to_an_m3u():
    assert written("m3u8", "A\r\nfile:///etc\u2028b").decode().splitlines() == [
        "#EXTM3U",
        "#PLAYLIST:Mix",
        "#EXTINF:200,Low - A file:///etc b",
        URL,
        "# No link: Air - Run",
    ]


def test_an_xspf_reads_back_whatever_its_titles_hold():
    found, missed = read(written("xspf", "</title>&\x01\uffffé"))
    assert (found.playlist, found.query.url) == ("Mix", URL)
    assert found.hint == Music("track", "</title>&é", ("Low",), code=ISRC, duration_ms=200_000)
    assert (missed.query.artist, missed.query.title) == ("Air", "Run")
