from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridgebeats.music.matching import Terms, choose, name_key, same_album, same_details, search_terms
from bridgebeats.music.models import Link, Music

SONG = Music(title="Old Pier", artists=("Tom Vane",), album="Shore", duration_ms=250_000)
CODED = replace(SONG, code="XXAAA2000001")
ALBUM = Music(kind="album", title="Shore", artists=("Tom Vane",), track_count=10, album_type="album")

PIECES = [
    *"()[]-|:\"'*&,/ ÷夜\0\ud800",
    " - ",
    "feat. ",
    "Live",
    "Part ",
    "II",
    "12",
    "the",
    "Mix",
    "op",
    "VEVO",
]
texts = st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
anything = st.builds(
    Music,
    title=texts,
    artists=st.lists(texts, max_size=2).map(tuple),
    album=st.none() | texts,
    code=st.sampled_from([None, None, "A", "B"]),
    duration_ms=st.sampled_from([None, 0, 200_000, 260_000]),
)


def named(title, *artists):
    return Music(title=title, artists=artists)


def test_a_verified_code_gives_the_very_object_and_top_confidence():
    listing = replace(CODED)
    decision = choose(CODED, [SONG, listing])
    assert decision.match is listing
    assert decision.confidence == 0.99
    assert decision.reasons == ("same ISRC", "same title", "same artist", "same length", "same album")
    assert decision.rejected == ((SONG, "another listing fits better"),)


def test_a_bare_code_accepts_only_its_bearers_and_prefers_the_original_album():
    compilation, original = replace(CODED, album_type="compilation"), replace(CODED, album_type="album")
    assert choose(Music(code=CODED.code), [SONG, compilation, original]).match is original
    assert choose(Music(code=CODED.code), [SONG]).match is None


def test_the_same_album_comes_first_then_the_earliest_original():
    hits = replace(SONG, album="Summer", album_type="compilation", release_date="1990")
    late = replace(SONG, album="Again", album_type="album", release_date="2010")
    early = replace(SONG, album="First", album_type="album", release_date="1999")
    assert choose(SONG, [hits, late, early, SONG]).match is SONG
    assert choose(SONG, [hits, late, early]).match is early


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"title": "Old Pier (Live)"}, "only a live version"),
        ({"title": "Old Pier - Juno Remix"}, "only a remix"),
        ({"title": "Old Pier, Pt. 2"}, "only another part or movement"),
        ({"artists": ("Ana Li",)}, "only the same title by another artist"),
        ({"duration_ms": 200_000}, "only a version 50 s shorter"),
        ({"kind": "album"}, "only an album, not a track"),
        ({"title": "New Dock"}, "nothing with that title"),
    ],
)
def test_a_miss_names_the_nearest_candidate_first(change, reason):
    decision = choose(SONG, [named("Harbour", "Tom Vane"), replace(SONG, **change)])
    assert (decision.match, decision.confidence, decision.reasons[0]) == (None, 0, reason)
    assert len(decision.rejected) == 2


def test_a_bare_name_prefers_the_plain_version_and_settles_for_an_edit():
    plain, edit = named("Old Pier", "Tom Vane"), named("Old Pier - Radio Edit", "Tom Vane")
    assert choose(plain, [edit, plain]).match is plain
    assert choose(plain, [edit]).match is edit


@pytest.mark.parametrize("change", [{"track_count": 14}, {"track_count": None, "album_type": "single"}])
def test_an_album_of_another_size_or_format_is_no_match(change):
    assert choose(ALBUM, [replace(ALBUM, **change)]).match is None


@pytest.mark.parametrize(
    ("album", "same"),
    [("SHORE (Deluxe Edition)", True), (None, True), ("Shore II", False), ("Shore (Live)", False)],
)
def test_albums_differ_only_when_both_are_named(album, same):
    assert same_album(SONG, replace(SONG, album=album)) is same


def test_a_name_key_keeps_the_version_and_drops_the_noise():
    key = name_key(SONG)
    assert name_key(named("OLD PIER (feat. Bea) - 2011 Remaster", "Tom Vane & Bea")) == key
    assert name_key(named("Tom Vane - Old Pier (Official Video)", "TomVaneVEVO")) == key
    assert name_key(named("Old Pier (Live)", "Tom Vane")) != key
    assert name_key(replace(SONG, kind="album")) != key
    assert name_key(Music(code="X")) == ""


@pytest.mark.parametrize(
    ("music", "terms"),
    [
        (named("Old Pier (feat. Bea) - 2011 Remaster", "Tom Vane", "Bea"), [("Old Pier", "Tom Vane")]),
        (named("Pier - Juno Remix", "Tom & Bea"), [("Pier Juno Remix", "Tom & Bea"), ("Pier", "Tom")]),
        (named("Tom Vane - Old Pier (Official Video)", "TomVaneVEVO"), [("Old Pier", "Tom Vane")]),
        (named("Old Pier", "Tom Vane - Topic"), [("Old Pier", "Tom Vane")]),
        (named("Tom Vane - Old Pier", "Some Label"), [("Tom Vane", "Some Label"), ("Old Pier", "Tom Vane")]),
        (named("The Old Pier (Official Video)", "Tom Vane"), [("The Old Pier", "Tom Vane")]),
        (named("Tom Vane - Old Pier Song"), [("Old Pier Song", "Tom Vane")]),
        (named("Old Pier [34]", "01. 12:34 Tom Vane"), [("Old Pier", "Tom Vane")]),
        (named("old pier tom vane"), [("old pier tom vane", "")]),
        (Music(code="X"), []),
    ],
)
def test_searches_are_few_and_free_of_noise(music, terms):
    assert search_terms(music) == [Terms(*pair) for pair in terms]


@settings(max_examples=400)
@given(anything, st.lists(anything, max_size=3))
def test_any_text_gets_an_explained_decision(source, candidates):
    candidates = [*candidates, replace(source)]
    decision = choose(source, candidates)
    assert len(decision.reasons) == len(decision.codes) > 0
    assert same_details(source, source)
    assert all(same_details(source, one) in (True, False) for one in candidates)
    assert len(decision.rejected) + (decision.match is not None) == len(candidates)
    key = name_key(source)
    assert len(key) <= 200
    assert key.isprintable()
    assert len(search_terms(source)) <= 3


@settings(max_examples=400)
@given(anything, st.sampled_from(["track", "album"]), st.sampled_from([None, True, False]))
def test_a_lone_twin_is_decided_as_it_is_among_others(source, kind, explicit):
    source = replace(source, kind=kind, code="A", duration_ms=200_000, explicit=True)
    twin = replace(source, explicit=explicit, duration_ms=201_000)
    alone, in_company = choose(source, [twin]), choose(source, [twin, twin])
    assert (alone.match, alone.confidence) == (in_company.match, in_company.confidence)


def test_a_lone_twin_gets_the_usual_reasons():
    assert choose(CODED, [replace(CODED)]).reasons == choose(CODED, [replace(CODED), SONG]).reasons


@pytest.mark.parametrize(
    "change",
    [{"duration_ms": 400_000}, {"title": "Old Pier (Karaoke)"}, {"kind": "album"}, {"title": "Dock"}],
)
def test_a_lone_bearer_of_the_code_is_still_checked(change):
    assert choose(CODED, [replace(CODED, **change)]).match is None


@pytest.mark.parametrize(
    ("source", "listing", "same"),
    [
        (named("Old Pier - Tom Vane & Juno Remix", "Tom Vane"), named("Old Pier", "Tom Vane"), False),
        (named("Tom Vane Live - Old Pier"), named("Old Pier", "Tom Vane"), False),
        (named("Harbour Club - Old Pier"), named("Old Pier", "Harbour Club"), True),
        (named("Old Pier.mp3", "Tom Vane"), named("Old Pier", "Tom Vane"), True),
        (named("Old Pier", "Tom Vane"), named("Old Pier (Salt and Sorrow)", "Tom Vane"), True),
        (named("Old Pier", "Tom Vane"), named("Old Pier (Restrung)", "Tom Vane"), False),
        (named("Old Pier", "Tom Vane"), named("Old Pier (Lisbon 2019)", "Tom Vane"), False),
        (SONG, replace(SONG, title="Old Pier (Harbour Lights)"), True),
        (CODED, replace(SONG, title="Old Pier (Harbour Lights)", album="Extras"), False),
        (CODED, replace(SONG, title="Old Pier (Where I Met You)", album="Extras"), True),
    ],
)
def test_unknown_words_are_a_version_unless_something_vouches_for_them(source, listing, same):
    assert (choose(source, [listing]).match is listing) is same


@pytest.mark.parametrize("unit", ["(", "()", "(a) ", "(feat. A) ", "a - ", '"'])
def test_a_title_of_ten_thousand_brackets_matches_itself(unit):
    music = named("Song " + unit * 10_000, "Tom Vane")
    assert choose(music, [music]).match is music


def test_each_reason_has_a_code():
    assert choose(CODED, [CODED]).codes == (
        "same_code",
        "same_title",
        "same_artist",
        "same_length",
        "same_album",
    )
    missed = choose(SONG, [replace(SONG, title="Old Pier (Live)"), replace(SONG, duration_ms=100_000)])
    assert missed.codes == ("other_length", "other_version")
    assert missed.reasons == ("only a version 150 s shorter", "only a live version")
    assert choose(SONG, []).codes == ("nothing_found",)
    assert choose(SONG, [named("New Dock", "Tom Vane")]).codes == ("nothing_related",)


def test_the_near_miss_is_the_candidate_that_got_furthest_and_never_an_unrelated_one():
    unrelated, cover = named("New Dock", "Tom Vane"), named("Old Pier", "Ana Li")
    live = replace(SONG, title="Old Pier (Live)")
    for candidates in permutations([unrelated, cover, live]):
        assert choose(SONG, candidates).near is live
    assert choose(SONG, [unrelated]).near is None
    assert choose(SONG, [live, SONG]).near is None


def test_a_tie_goes_to_the_services_first_hit_or_among_one_codes_copies_to_the_lowest_id():
    one, two = (replace(CODED, link=Link("tidal", id, f"https://tidal.com/track/{id}")) for id in "12")
    assert choose(SONG, [two, one]).match is two
    assert choose(CODED, [two, one]).match is choose(CODED, [one, two]).match is one


listings = st.builds(
    Music,
    title=st.sampled_from(["Old Pier", "Old Pier (Live)", "Old Pier - Edit", "Old Pier (feat. Bea)", "Dock"]),
    artists=st.sampled_from([("Tom Vane",), ("Tom Vane", "Bea"), ("Ana Li",)]),
    album=st.sampled_from([None, "Shore", "Greatest Hits", "Live at Leeds"]),
    code=st.sampled_from([None, "A", "B"]),
    duration_ms=st.sampled_from([None, 250_000, 252_000, 300_000]),
)


@settings(max_examples=200, derandomize=True)
@given(listings, st.lists(listings, max_size=4))
def test_order_decides_only_a_tie(source, candidates):
    dated = [replace(one, release_date=str(2000 + year)) for year, one in enumerate(candidates)]
    forwards, backwards = choose(source, dated), choose(source, dated[::-1])
    assert forwards._replace(rejected=()) == backwards._replace(rejected=())
    assert set(forwards.rejected) == set(backwards.rejected)
