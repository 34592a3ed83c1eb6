"""The files that players and services export. Those in `exports/` are invented, in real shapes."""

import csv
import json
import plistlib
import re
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.jobs.files import read_files
from bridgebeats.tables import TableError
from tests.jobs.helpers import read, read_several, workbook, zipped

EXPORTS = Path(__file__).with_name("exports")
EXPECTED = json.loads((EXPORTS / "EXPECTED.json").read_text())
ID = "2plbrEY59IikOBgBGLjaoe"


def export(name):
    return (EXPORTS / name).read_bytes()


def said(wanted):
    """A row in the words of EXPECTED.json."""
    hint, query = wanted.hint, wanted.query
    artist, title = (", ".join(hint.artists), hint.title) if hint else (query.artist, query.title)
    return {
        "artist": artist,
        "title": title,
        "kind": hint and hint.kind,
        "provider": query.provider,
        "id": query.id,
    }


def listed(rows):
    return [
        (row.playlist, "{artist}/{title}".format(**said(row)) if not row.query.reason else None)
        for row in rows
    ]


@pytest.mark.parametrize("name", EXPECTED)
def test_every_row_of_an_export_is_right_alone_in_a_zip_and_saved_on_windows(name):
    data = export(name)
    for saved in (
        data,
        zipped({name: data}),
        data.decode("utf-8-sig").replace("\n", "\r\n").encode("utf-8-sig"),
    ):
        for row, expected in zip(read(saved), EXPECTED[name], strict=True):
            assert said(row).items() >= expected.items()


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".csv")])
def test_a_table_saved_as_a_workbook_reads_alike(name):
    assert read(workbook(Songs=csv.reader(export(name).decode().splitlines()))) == read(export(name))


def test_exportify_gives_the_same_details_in_every_language():
    first, *others = (read(export(name)) for name in EXPECTED if name.startswith("exportify"))
    assert all(other == first for other in others)
    hint = first[1].hint
    assert (hint.artists, hint.album, hint.duration_ms) == (
        ("Dana Okafor", "Hollis Grey"),
        "Copper Sky",
        231_000,
    )


def test_each_file_keeps_its_own_meaning_of_a_shared_column():
    rows = read_several(
        {"records.csv": export("discogs-collection-1.csv"), "mix.csv": "Title,Artist\nWords,Low (2)"}
    )
    assert [(row.playlist, row.hint.kind) for row in rows] == [*[("records", "album")] * 3, ("mix", "track")]


@pytest.mark.parametrize("name", ["lastfm-no-header-1.csv", "takeout-playlist-1.csv"])
def test_a_column_that_a_person_added_changes_nothing(name):
    assert read(re.sub(r"(?<=.)\n", ",mine\n", export(name).decode())) == read(export(name))


def test_exportify_keeps_its_links_when_columns_are_deleted():
    [row] = read(f"URI du titre,ISRC\nspotify:track:{ID},GBAYE0601498")
    assert (row.query.id, row.hint.code) == (ID, "GBAYE0601498")


def test_a_song_with_no_title_is_not_taken_for_its_album():
    [row] = read('[{"Content Type": "Song", "Title": null, "Artist": "Low", "Album": "Trust"}]')
    assert "nor both an artist and a title" in row.query.reason


def test_discogs_numbers_are_no_part_of_a_name():
    assert listed(read("Catalog#,Artist,Title,release_id\nA 1,Low (2),Trust,5")) == [("", "Low/Trust")]


def test_takeout_gives_every_artist_and_the_playlists_name():
    [row] = read("Video ID,Song Title,Artist Name 1,Artist Name 2,Artist Name 3\naB3dE5fG7h0,A,B,C,D")
    assert row.hint.artists == ("B", "C", "D")
    assert {row.playlist for row in read(export("takeout-playlist-1.csv"))} == {"Road songs"}
    assert read(zipped({"Takeout/Mix-videos.csv": "Video ID,Added\naB3dE5fG7h0,2020"}))[0].playlist == "Mix"


APPLE_TRACKS = [
    {"Track ID": 1, "Name": "A", "Artist": "Low", "Total Time": 4000},
    {"Track ID": 2, "Name": "B", "Artist": "Air"},
    {"Track ID": 3, "Name": "C", "Artist": "Can"},
]
APPLE = plistlib.dumps(
    {
        "Tracks": {str(track["Track ID"]): track for track in APPLE_TRACKS},
        "Playlists": [
            {"Name": "All", "Master": True, "Playlist Items": [{"Track ID": id} for id in (1, 2, 3)]},
            {"Name": "Mix", "Playlist Items": [{"Track ID": 2}, {"Track ID": 1}]},
        ],
    }
)
PRIVACY = zipped(
    {
        "Apple Music Library Playlists.json": json.dumps(
            [{"Title": "Mix", "Playlist Item Identifiers": [2, 1]}]
        ),
        "Apple Music Library Tracks.json.zip": zipped(
            {
                "Apple Music Library Tracks.json": json.dumps(
                    [
                        {"Track Identifier": one["Track ID"], "Title": one["Name"], **one}
                        for one in APPLE_TRACKS
                    ]
                )
            }
        ),
    }
)
REKORDBOX = """<DJ_PLAYLISTS Version="1"><COLLECTION><TRACK TrackID="1" Name="A" Artist="Low" Location="a"/>
<TRACK TrackID="2" Name="B" Artist="Air"/><TRACK TrackID="3" Name="C" Artist="Can"/></COLLECTION>
<PLAYLISTS><NODE Name="ROOT"><NODE Name="Mix"><TRACK Key="2"/><TRACK Key="a"/></NODE></NODE></PLAYLISTS>
</DJ_PLAYLISTS>"""
TRAKTOR = """<NML VERSION="19"><COLLECTION>
<ENTRY TITLE="A" ARTIST="Low"><LOCATION VOLUME="C:" DIR="/:m/:" FILE="a"/></ENTRY>
<ENTRY TITLE="B" ARTIST="Air"><LOCATION VOLUME="C:" DIR="/:m/:" FILE="b"/></ENTRY>
<ENTRY TITLE="C" ARTIST="Can"/>
</COLLECTION><PLAYLISTS><NODE NAME="$ROOT"><SUBNODES><NODE NAME="Mix"><PLAYLIST>
<ENTRY><PRIMARYKEY KEY="C:/:m/:b"/></ENTRY><ENTRY><PRIMARYKEY KEY="C:/:m/:a"/></ENTRY>
</PLAYLIST></NODE></SUBNODES></NODE></PLAYLISTS></NML>"""


@pytest.mark.parametrize(
    "data", [APPLE, PRIVACY, REKORDBOX, TRAKTOR], ids=["Apple", "privacy", "Rekordbox", "Traktor"]
)
def test_a_library_gives_its_playlists_in_order_and_then_its_other_songs(data):
    assert listed(read(data)) == [("Mix", "Air/B"), ("Mix", "Low/A"), ("Library", "Can/C")]


def test_a_short_tracks_length_keeps_its_unit():
    assert read(APPLE)[1].hint.duration_ms == 4000


def test_spotifys_local_tracks_are_searched_for_and_its_episodes_are_not():
    items = [
        {"track": None, "localTrack": {"uri": "spotify:local:The+Band:LP:Caf%C3%A9:200"}},
        {"track": None, "episode": {"episodeName": "News", "showName": "Daily"}},
    ]
    rows = read(json.dumps({"playlists": [{"name": "Mix", "items": items}]}))
    assert listed(rows) == [("Mix", "The Band/Café"), ("Mix", None)]
    assert "podcast" in rows[1].query.reason


def test_jspf_gives_links_and_names():
    track = {
        "title": "A",
        "creator": "B",
        "identifier": [f"https://open.spotify.com/track/{ID}"],
        "duration": 9000,
    }
    [row] = read(json.dumps({"playlist": {"title": "Mix", "track": [track]}}))
    assert (row.playlist, row.query.id, row.hint.duration_ms) == ("Mix", ID, 9000)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#EXTINF:200,Words - Low\n/Music/Low/Trust/01 Words.m4a", ["Low/Words"]),
        ("#EXTINF:200,Words - Live - Low\nC:\\Compilations\\Hits\\01 Words - Live.m4a", ["Low/Words - Live"]),
        ("#EXTINF:200,Low - Trust\n/Music/Low/Trust/01 Trust.m4a", ["Low/Trust"]),
        (
            "#EXTINF:200,Low - Low\n/Low/Low/Low.mp3\n#EXTINF:9,Air - Run\nAir - Run.mp3",
            ["Low/Low", "Air/Run"],
        ),
        ('#EXTM3U\n#EXTINF:-1 group="a,b",Low - Yes, No\nhttp://example.com/1', ["Low/Yes, No"]),
        (
            "#EXTINF:200,Words\n#EXTART:Low\na.mp3\n#EXTINF:9,Air - Run\n#EXTINF:9,Can - C",
            ["Low/Words", "Air/Run", "Can/C"],
        ),
        (
            "/a - b/01 - Words.mp3\n/m/02. Air - Run.flac\n/m/50 Cent - Many Men.mp3",
            [None, "Air/Run", "50 Cent/Many Men"],
        ),
    ],
)
def test_an_m3u_is_read_by_its_titles_and_no_folder_is_searched_for(text, expected):
    assert [names for _, names in listed(read(text))] == expected


def test_a_zip_gives_its_playlists_and_says_what_it_left_out():
    history = json.dumps([{"trackName": "A", "artistName": "B", "ip_addr": "192.0.2.1"}])
    others = {
        "StreamingHistory0.json": history,
        "Inferences.json": '{"inferences": ["Likes - Cars"]}',
        "Read me.pdf": "",
        "ads.csv": "a,b\nc,d",
    }
    data = zipped(
        {"History.csv": "Artist,Title\nLow,A", "Playlist1.json": export("spotify-Playlist1.json"), **others}
    )
    assert [row.playlist for row in read(data)] == ["History", *["Road songs"] * 4]
    [note] = [note for sheet in read_files([("a.zip", BytesIO(data))]) for note in sheet.notes]
    assert all(name in note for name in others)

    [sheet, _] = read_files([("a.zip", BytesIO(zipped({"StreamingHistory0.json": history})))])
    assert (sheet.header, list(sheet.rows)) == (["trackName", "artistName"], [["A", "B"]])


def test_a_workbooks_sheets_are_playlists_and_its_notes_are_left_out():
    header = ["Artist", "Title"]
    data = workbook(
        Notes=[["Made", "by me"]], Mix=[header, ["Low", 1979]], Run=[header[::-1], ["B", "Air"]], Empty=[]
    )
    assert listed(read(data)) == [("Mix", "Low/1979"), ("Run", "Air/B")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('<?xml version="1.0"?><rss><title>Low - Words</title></rss>', "XML of <rss>"),
        ("<!DOCTYPE html>\n<p>Low - Words<br>", "not valid XML"),
        ('{"settings": {"title": "Low - Words"}}', "JSON, but no list of music"),
        ('[{"title": "Low - Words"', "not valid JSON"),
        ('```json\n[{"title": "Low - Words"}]\n```', "not valid JSON"),
        ('// mine\n[{"title": "Low - Words"}]', "not valid JSON"),
        ("[playlist]\nFile1=a.mp3\nTitle1=Low - Words", "PLS"),
        ("#EXTM3U\n#EXT-X-VERSION:3\na.ts", "HLS"),
        (zipped({"a.csv": zipped({"b.csv": "Low - Words"}), "c.jpg": ""}), "no list of music"),
        ('[{"Title": "Mix", "Playlist Item Identifiers": [1]}]', "Library Tracks.json"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "zip",
)
def test_any_other_structured_file_is_refused_by_name(data, cause):
    with pytest.raises(TableError, match=cause):
        read(data)


def test_among_several_files_the_bad_one_is_named():
    with pytest.raises(TableError, match=r"^b\.m3u8: .*HLS"):
        read_several({"a.txt": "Low - Words", "b.m3u8": "#EXTM3U\n#EXT-X-VERSION:3"})


@pytest.mark.parametrize(
    "line", ["[unknown] - Words", f"<https://open.spotify.com/track/{ID}>", "<3 - Words"]
)
def test_a_list_may_start_with_a_bracket(line):
    assert not read(line)[0].query.reason


KEYS = "playlist playlists items track tracks albums localTrack uri artist album title Title location"
JSON = st.recursive(
    st.none() | st.integers(0, 9) | st.sampled_from(["", "A", "a:b:c:d:e:f"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
)


@given(JSON)
def test_any_json_gives_rows_or_a_message(document):
    with suppress(TableError):
        assert all(row.query.id or row.query.title or row.query.reason for row in read(json.dumps(document)))
