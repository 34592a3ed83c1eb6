"""Each input is so long that work growing with its square would outlast the test's timeout."""

from bridgebeats.music import inputs
from bridgebeats.music.links import read_link

TRACK_ID = "2plbrEY59IikOBgBGLjaoe"


def test_a_spotify_link_may_have_any_number_of_prefixes():
    assert read_link(f"https://open.spotify.com/{'v1/' * 500_000}track/{TRACK_ID}").id == TRACK_ID


def test_a_long_code_that_goes_wrong_at_its_end_is_read_once(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_INPUT_LENGTH", 10**6)
    assert inputs.identify(f"ISRC: {'0' * 500_000}%").kind == "not_music"
