"""Whether a row's link must be read: it must, unless the listing that its code found has all its details."""

from dataclasses import replace

import pytest

from bridgebeats.music.matching import same_details
from bridgebeats.music.models import Music

ROW = Music(
    title="Old Pier",
    artists=("Tom Vane", "Bea Ray"),
    album="Shore",
    code="XXAAA2000001",
    duration_ms=250_400,
    explicit=False,
)


@pytest.mark.parametrize(
    ("row", "listing"),
    [
        ({}, {}),
        ({}, {"title": "OLD PIER", "artists": ("Tom Vane & Bea Ray",), "duration_ms": 250_000}),
        ({}, {"title": "Old Pier (feat. Bea Ray)", "artists": ("Tom Vane",)}),
        ({}, {"artists": ("Bea Ray", "Tom Vane")}),
        ({}, {"artists": ("Tom Vane",)}),
        ({}, {"album": "Shore (Deluxe Edition) [2011 Remaster]"}),
        ({}, {"album": None, "duration_ms": None, "explicit": None}),
        ({"album": None, "duration_ms": None, "explicit": None}, {}),
        ({"title": "", "artists": ()}, {}),
        ({"album": "Old Pier"}, {"album": "Old Pier - Single"}),
        ({"title": "Old Pier - 2011 Remaster"}, {"title": "Old Pier (Remastered 2011)"}),
        ({"title": "Old Pier - 2011 Remaster"}, {"album": "Shore (Remastered)"}),
        ({"title": "Old Pier - Album Version"}, {}),
        ({"title": "Old Pier - Radio Edit"}, {"title": "Old Pier (Radio Edit)"}),
        ({"title": "Old Pier - Live in Oslo"}, {"title": "Old Pier (Live In Oslo)"}),
        ({"title": "Old Pier - Juno Remix"}, {"title": "Old Pier (feat. Bea Ray) [Juno Remix]"}),
        ({"title": 'Old Pier - From "Shore"'}, {}),
        ({"title": "Old Pier, Pt. 2"}, {"title": "Old Pier (Part II)"}),
        ({"title": "F**k the Pier"}, {"title": "Fuck the Pier"}),
        ({"title": "远方", "album": "灯塔"}, {"title": "遠方", "album": "燈塔"}),
        ({"title": "Old Pier - Live", "album": "Oslo"}, {"title": "Old Pier (Live)", "album": "Oslo (Live)"}),
    ],
)
def test_each_stores_spelling_is_the_same(row, listing):
    assert same_details(replace(ROW, **row), replace(ROW, **listing))


@pytest.mark.parametrize(
    ("row", "listing"),
    [
        ({}, {"title": "Old Pier (Live)"}),
        ({}, {"title": "Old Pier - Juno Remix"}),
        ({}, {"title": "Old Pier - Radio Edit"}),
        ({}, {"title": "Old Pier (Mono)"}),
        ({}, {"title": "Old Pier - 2011 Remaster"}),
        ({}, {"title": "Old Pier (Hummed)"}),
        ({"explicit": None}, {"title": "Old Pier (Clean)"}),
        ({}, {"title": "Old Pier (feat. Ana Li)"}),
        ({}, {"title": "Old Pier, Pt. 2"}),
        ({}, {"title": "Old Pier Blues"}),
        ({}, {"title": "老码头"}),
        ({}, {"artists": ("Ana Li",)}),
        ({}, {"album": "Greatest Hits"}),
        ({}, {"album": "Shore (Live)"}),
        ({}, {"album": "Shore II"}),
        ({}, {"album": "Shore (Spanish Version)"}),
        ({}, {"duration_ms": 252_400}),
        ({}, {"explicit": True}),
        ({"title": "Track 01"}, {}),
        ({"title": "Sunday Morning"}, {"title": "Sunday Mourning"}),
        ({"title": "Old Pier - Live in Oslo"}, {"title": "Old Pier - Live in Rome"}),
        ({"title": "Old Pier - Juno Remix"}, {"title": "Old Pier - Kaito Remix"}),
    ],
)
def test_any_difference_that_a_code_would_carry_is_noticed(row, listing):
    one, other = replace(ROW, **row), replace(ROW, **listing)
    assert not same_details(one, other)
    assert not same_details(other, one)
