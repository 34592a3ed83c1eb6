import pytest

from bridgebeats.jobs.cells import plain
from bridgebeats.jobs.output import Answered, as_csv, as_text
from bridgebeats.lookups.results import describe
from bridgebeats.music.models import Music
from tests.jobs.helpers import table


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
    result = describe(Music(title="=cmd()", artists=("Low",)), "US", "complete")
    result["links"] = {"tidal": {"url": "https://tidal.com/track/1"}}
    result["providers"] = {
        "tidal": {"state": "found"},
        "deezer": {"state": "not_found", "reason": "only live"},
    }
    data = b"".join(
        as_csv(["Song", "status", "Note"], ["tidal", "deezer"], [Answered(['a,"b"\né', "mine"], result)])
    )
    assert table(data) == [
        {
            "Song": 'a,"b"\né',
            "status": "mine",
            "Note": "",
            "tidal_url": "https://tidal.com/track/1",
            "tidal_state": "found",
            "deezer_url": "",
            "deezer_state": "not_found",
            "bridgebeats_status": "complete",
            "reason": "deezer: only live",
            "found_title": "'=cmd()",
            "found_artists": "Low",
            "found_code": "",
        }
    ]
