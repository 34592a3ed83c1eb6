from contextlib import suppress
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.jobs import files
from bridgebeats.jobs.cells import read_length
from bridgebeats.music.models import Music
from bridgebeats.tables import TableError
from tests.jobs.helpers import read

ID = "2plbrEY59IikOBgBGLjaoe"
OTHER = "10FLjwfpbxLmW8c25Xyc2N"
ISRC = "GBAYE0601498"
EXPORTIFY = f"""\
"Track URI","Track Name","Artist URI(s)","Artist Name(s)","Album URI","Album Name","Album Artist Name(s)",\
"Track Duration (ms)","Track Preview URL","Explicit","ISRC","Added By"
"spotify:track:{ID}","Jóga","spotify:artist:{ID}","Ash\\, Elm & Oak, Björk","spotify:album:{OTHER}","Post",\
"Björk","305000","https://p.scdn.co/mp3-preview/1","false","{ISRC}","spotify:user:me"
"spotify:local:::Demo:20","Demo","","Low","spotify:album:{OTHER}","","","20000","","false","","spotify:user:me"
"""


def asked(data):
    queries = [wanted.query for wanted in read(data)]
    return [query.id or (query.title and f"{query.artist}/{query.title}") or query.kind for query in queries]


def test_an_exportify_row_gives_its_link_code_names_and_length_together():
    track, local = read(EXPORTIFY)
    assert (track.input, track.query.id) == (f"spotify:track:{ID}", ID)
    assert track.hint == Music("track", "Jóga", ("Ash, Elm & Oak", "Björk"), "Post", ISRC, 305000, False)
    assert (local.input, local.query.kind, local.hint.duration_ms) == ("Low - Demo", "text", 20000)


@pytest.mark.parametrize(
    "saved",
    [
        EXPORTIFY.replace('","', '";"').encode("utf-8-sig"),
        EXPORTIFY.replace('","', "\t").replace('"', "").replace("\n", "\r").encode("utf-16"),
        ("sep=,\nRoad trip - 2026,,\n\n" + EXPORTIFY.replace("\n", "\r\n,,,\r\n")).encode("cp1252"),
        EXPORTIFY.replace("Track URI", " track_uri ").replace("Track Name", "TRACK NAME").encode(),
        f"```csv\n{EXPORTIFY}```\n".encode(),
    ],
    ids=["semicolons", "utf-16 tabs", "title and blanks", "letter case", "pasted from a chat"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    assert read(saved) == read(EXPORTIFY)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Track name,Artist name,Album,Playlist name,Type,ISRC,Apple - id\n"
            f"A,B,C,Mix,Playlist,{ISRC},1613600188\nA,B,C,Mix,Playlist,{ISRC},1.6136E+09\n"
            "C,B,C,Mix,Album,602475093060,\nLow - Words,,,Mix,Favorite,,\nB,B,,Mix,Artist,,136975\n",
            ["1613600188", ISRC, "602475093060", "Low/Words", "unsupported"],
        ),
        (f"title,artist,album,isrc,\nA,B,C,{ISRC},\nA,B,C,junk,\n,B,C,,\n", [ISRC, "B/A", "B/C"]),
        ("platform;trackId;title;artist\ndeezer;3135556;A;B\nqobuz;5;A;B\n", ["3135556", "B/A"]),
        ('Name\tArtist\tAlbum\tTime\r"Heroes" (Live)\tB\tC\t371\r', ['B/"Heroes" (Live)']),
        ("Titel;Interpret\nA;B\nTitel;Interpret\nC;D\n", ["B/A", "D/C"]),
        (f"Title,Artist,Where\nA,B,https://open.spotify.com/track/{ID}\nA,B,\n", [ID, "B/A"]),
        (f"Title,Artist,Album URI\nA,B,spotify:album:{ID}\n", ["B/A"]),
        ("Song,Rating\nLow - Words,5\n", ["Low/Words"]),
        ("Songs\nEarth, Wind & Fire - September\n", ["Earth, Wind & Fire/September"]),
        (f"ISRC\n{ISRC}\nnonsense\n", [ISRC, "unsupported"]),
        (
            'UPC\n36000291452\n="036000291452"\n\'036000291452\n36000291452.0\n3.6E+10\n',
            ["036000291452"] * 4 + ["unsupported"],
        ),
    ],
)
def test_columns_are_known_by_their_names(text, expected):
    assert asked(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"spotify:track:{ID}\n\nwhat?\n{ISRC}\nLow - Words", [ID, "not_music", ISRC, "Low/Words"]),
        ("Earth, Wind & Fire - September\nLow - Yes, No\n", ["Earth, Wind & Fire/September", "Low/Yes, No"]),
        ("# my list\n#1 Dads - So Soldier\n", ["#1 Dads/So Soldier"]),
        (f"My list\n{ISRC}\n", [ISRC]),
        (f"https://example.com/a\n{ISRC}\n", ["not_music", ISRC]),
        (f"1,spotify:album:{OTHER},spotify:track:{ID}\n2,,{ISRC}\n", [ID, ISRC]),
        (f"Nr;Odkaz\n1;spotify:track:{ID}\n", [ID]),
        ("1,Low,Words\n2,Air,Run - Live\n3,Air,Cherry\n", ["Low/Words", "Air/Run - Live", "Air/Cherry"]),
        ("Low,Words\nAir,Run\nTrain,Song\n", ["Low/Words", "Air/Run", "Train/Song"]),
        (f"{ISRC}\nmusic\n{ISRC}\n", [ISRC, "not_music", ISRC]),
        ("Low - Words\nmusic\nAir - Run\n", ["Low/Words", "not_music", "Air/Run"]),
        ("Low - Words,,\n,,\nAir - Run,,\n", ["Low/Words", "Air/Run"]),
    ],
)
def test_without_a_header_columns_are_known_by_what_they_hold(text, expected):
    assert asked(text) == expected


def test_beside_a_barcode_the_title_is_the_albums():
    [wanted] = read("Artist,Title,UPC\nLow,Hey What,36000291452\n")
    assert wanted.hint == Music("album", "Hey What", ("Low",), code="036000291452")


def test_a_guess_is_said_out_loud():
    assert "artist, then title" in next(files.read_files([("songs", BytesIO(b"Low,Words\n"))])).notes[0]


def test_a_header_with_nothing_to_look_up_names_the_fix():
    with pytest.raises(TableError, match="Artist and Title"):
        read("Title,Year\nWords,1994\n")


def test_a_file_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(TableError, match="larger than"):
        read("Low - Words")


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("3:45", None, 225_000),
        ("00:03:45", None, 225_000),
        ("03:45:00", None, None),
        ("225", None, 225_000),
        ("225s", None, 225_000),
        ("225000", None, 225_000),
        ("225.000", "ms", 225_000),
        ("225,5", "s", 225_500),
        ("3.75", None, None),
        ("0", "ms", None),
    ],
)
def test_a_length_in_doubt_is_left_out(text, unit, expected):
    assert read_length(text, unit) == expected


PIECES = ["Title", "Artist", "UPC", "Time", "Spotify", "Link", ISRC, "1", " - ", "é", "\0", *',;\t"\n\n{']


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.binary())
def test_any_file_gives_rows_or_a_message(data):
    with suppress(TableError):
        assert all(wanted.query.id or wanted.query.title or wanted.query.reason for wanted in read(data))
