"""What makes another version, and what is only another way to write the same one."""

import subprocess
import sys
from dataclasses import replace

import pytest

from bridgebeats.music.matching import choose, name_key, vocabulary
from bridgebeats.music.matching.normalising import fold
from bridgebeats.music.models import Link, Music

SONG = Music(title="Old Pier", artists=("Tom Vane",), album="Shore", duration_ms=250_000)
CODED = replace(SONG, code="XXAAA2000001")
ROW = replace(CODED, duration_ms=None)
TYPED = Music(title="Old Pier", artists=("Tom Vane",))


def outcome(source, candidate):
    """None for a match, or else the code of the veto."""
    decision = choose(source, [candidate])
    return None if decision.match else decision.codes[0]


def titled(title, music=SONG, **changes):
    return replace(music, title=title, **changes)


@pytest.mark.parametrize("title", ["Old Pier (feat. Bea Ray)", "Old Pier (con Bea Ray)", "Old Pier ft. Bea"])
@pytest.mark.parametrize("album", ["Shore", "Old Pier", "Duets"])
def test_between_full_listings_a_guest_in_the_title_is_another_version(title, album):
    duet = titled(title, album=album)
    assert outcome(SONG, duet) == "guest_added"
    assert outcome(duet, SONG) == "guest_missing"


def test_a_guest_may_stand_in_the_title_the_list_or_one_string():
    forms = [
        titled("Old Pier (feat. Bea Ray)"),
        replace(SONG, artists=("Tom Vane", "Bea Ray")),
        replace(SONG, artists=("Tom Vane & Bea Ray",), album="Old Pier - Single"),
    ]
    assert all(outcome(one, other) is None for one in forms for other in forms)


def test_a_typed_name_may_leave_a_guest_out_but_gets_the_one_that_it_asks_for():
    duet = titled("Old Pier (feat. Bea Ray)")
    assert outcome(TYPED, duet) is None
    assert choose(TYPED, [duet, SONG]).match is SONG
    assert outcome(titled(duet.title, TYPED), SONG) == "guest_missing"


def test_a_deezer_search_hit_names_only_the_lead_artist():
    duet = titled("Old Pier (feat. Bea Ray)")
    hit = replace(SONG, link=Link("deezer", "1", "https://www.deezer.com/track/1"))
    assert outcome(duet, hit) is None
    assert outcome(hit, duet) is None
    assert outcome(duet, replace(hit, code="XXAAA2000002")) == "guest_missing"


def test_a_second_artist_is_a_new_partner_on_a_single_and_a_band_member_on_an_album():
    pair = replace(SONG, artists=("Tom Vane", "Bea Ray"))
    assert outcome(SONG, pair) is None
    assert outcome(SONG, replace(pair, album="Old Pier", album_type="single")) == "guest_added"


@pytest.mark.parametrize(
    "label",
    [
        "(Hummed)",
        "(Instumental)",
        "- Instumental",
        "- Return to Plasticland",
        "(Return to Plasticland)",
        "(Midnight Garden)",
        "- Night of the Hunters",
        "(At Home in Lisbon)",
        "(哼唱版)",
        "- From the Basement",
        "(Song Sketch)",
    ],
)
@pytest.mark.parametrize("plain", [TYPED, replace(SONG, album="Extras")], ids=["typed", "listing"])
def test_an_unknown_label_is_another_version_on_either_side(label, plain):
    assert outcome(plain, titled(f"Old Pier {label}"))
    assert outcome(titled(f"Old Pier {label}", plain), SONG)


@pytest.mark.parametrize(
    "title",
    [
        "Old Pier (A Deal with Time)",
        "Old Pier (Salt Spray, Harbour Bell)",
        "Old Pier (The Long Goodbye)",
        "Old Pier (Where I Met You)",
        "(Sittin' On) Old Pier",
        "Old Pier (Harbour Theme)",
        "Old Pier (老码头)",
    ],
)
def test_a_typed_name_may_leave_out_a_subtitle(title):
    assert outcome(TYPED, titled(title)) is None


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Sunday Morning", "Sunday Mourning", False),
        ("In the Morning", "In the Mourning", False),
        ("Desert Rose", "Dessert Rose", False),
        ("Staring at Stars", "Starving at Stars", False),
        ("Last Diner", "Last Dinner", False),
        ("Bohemian Rapsody", "Bohemian Rhapsody", True),
        ("True Colours", "True Colors", True),
        ("Travelling Light", "Traveling Light", True),
        ("Dont Stop Believing", "Don't Stop Believin'", True),
        ("The Longest Road to Nowhere in Parti", "The Longest Road to Nowhere in Particular", True),
    ],
)
def test_one_letter_makes_another_word_unless_it_is_a_spelling(one, other, same):
    assert (outcome(titled(one, TYPED), titled(other)) is None) is same


def test_a_question_mark_tells_two_songs_apart_when_both_are_there():
    plain, asking = SONG, titled("Old Pier?")
    for candidates in ([plain, asking], [asking, plain]):
        assert choose(TYPED, candidates).match is plain
        assert choose(titled("Old Pier?", TYPED), candidates).match is asking


@pytest.mark.parametrize(
    ("album", "same"),
    [
        ("The Town That We Live In", True),
        ("The House I Live In", True),
        ("A Place to Live in Peace", True),
        ("You Only Live in Dreams", True),
        ("Live in the Moment", True),
        ("Long Live", True),
        ("Live Through This", True),
        ("Road Trip Sing-Along Songs", True),
        ("Covers and Rarities", True),
        ("Under the Covers (Covers)", True),
        ("A Tribute to Bea Ray", True),
        ("Shore (Original + Instrumental)", True),
        ("Shore (Incl. Live Tracks)", True),
        ("Live at Leeds", False),
        ("Tom Vane Live in Oslo", False),
        ("Shore Live", False),
        ("Live: Oslo 1999", False),
        ("Shore (Instrumental)", False),
        ("Shore (Demos)", False),
        ("Shore (Tom's Version)", False),
        ("Shore (At Albert Hall)", False),
        ("Lullaby Versions of Tom Vane", False),
        ("海岸 (现场版)", False),
    ],
)
def test_an_albums_name_speaks_for_its_tracks_only_when_it_names_a_version(album, same):
    assert (outcome(TYPED, replace(SONG, album=album)) is None) is same


def test_an_album_named_after_the_song_says_nothing_of_it():
    assert outcome(titled("Live at Dawn", TYPED), titled("Live at Dawn", album="Hope / Live at Dawn")) is None


@pytest.mark.parametrize(
    "label",
    ["(Live)", "- Juno Remix", "(Full Length Version)", "(Hummed)", "(feat. Bea)", "- Spanish Version"],
)
@pytest.mark.parametrize("source", [CODED, ROW], ids=["timed", "untimed"])
def test_a_shared_code_carries_a_label_on_one_side(source, label):
    assert outcome(source, titled(f"Old Pier {label}", CODED, album="Hits")) is None
    assert outcome(titled(f"Old Pier {label}", source), CODED) is None


@pytest.mark.parametrize(
    ("candidate", "code"),
    [
        (titled("Old Pier (Karaoke)", CODED), "other_version"),
        (titled("Old Pier - Instrumental", CODED), "other_version"),
        (titled("Old Pier - Instumental", CODED), "other_version"),
        (titled("Old Pier (English Harmonic Accompaniment)", CODED), "other_version"),
        (titled("Old Pier (伴奏)", CODED), "other_version"),
        (titled("New Dock", CODED), "wrong_code"),
        (titled("Old Pier (Extended)", CODED, duration_ms=400_000), "other_length"),
        (replace(CODED, artists=("Ana Li",), album="Other Shores"), "other_artist"),
    ],
)
def test_a_shared_code_does_not_carry_everything(candidate, code):
    assert outcome(CODED, candidate) == code


def test_a_shared_code_does_not_carry_labels_that_contradict_each_other():
    assert outcome(titled("Old Pier (English Ver.)", ROW), titled("Old Pier (日本語版)", CODED))
    assert outcome(titled("Old Pier (Juno Remix)", ROW), titled("Old Pier (Kaito Remix)", CODED))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Old Pier - Acoustic", "Old Pier (Unplugged)"),
        ("Old Pier - Club Mix", "Old Pier (Extended Version)"),
        ("Old Pier - Juno Radio Edit", "Old Pier (Juno Remix)"),
        ("Old Pier, Pts. 1 & 2", "Old Pier"),
        ("老人と海", "老人与海"),
        ("借口", "藉口"),
    ],
)
def test_a_shared_code_carries_kindred_labels_and_similar_titles(one, other):
    assert outcome(titled(one, ROW), titled(other, CODED)) is None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"title": "Old Pier - Live in Oslo"}, {"title": "Old Pier (Live)"}),
        ({"title": "Old Pier (Blue Moon)"}, {}),
        ({"artists": ("Bea", "Tom Vane")}, {}),
    ],
)
def test_the_same_album_vouches_for_a_row_with_no_length(one, other):
    row, listing = replace(SONG, duration_ms=None, **one), replace(SONG, **other)
    assert outcome(row, listing) is None
    assert outcome(row, replace(listing, album="Extras"))


def test_a_word_in_brackets_is_not_the_title_of_another_song():
    assert outcome(titled("Harbour", TYPED), titled("Old Pier II (Harbour)"))
    assert outcome(titled("Shore Film (Old Pier)", TYPED), SONG) is None


def test_a_soundtracks_name_after_the_title_is_no_version():
    assert outcome(TYPED, titled("Old Pier (Dark Shore)", album="Dark Shore (Original Soundtrack)")) is None


def test_an_explicit_flag_that_differs_is_carried_only_by_a_code():
    assert outcome(replace(SONG, explicit=True), replace(SONG, explicit=False)) == "clean"
    assert outcome(replace(CODED, explicit=True), replace(CODED, explicit=False)) is None


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"album": "Again", "duration_ms": 252_000}, "other_recording"),
        ({"album": "Again", "duration_ms": 251_000}, None),
        ({"album": "Again (Remastered)", "duration_ms": 252_000}, None),
        ({"album": "Greatest Hits", "duration_ms": 252_000}, "other_recording"),
        ({"album": "Again", "duration_ms": 251_300, "code": None}, "other_recording"),
        ({"album": None, "duration_ms": 252_000}, "other_recording"),
        ({"album": "Shore Revisited"}, "other_recording"),
        ({"duration_ms": 252_000}, None),
    ],
)
def test_another_code_album_and_length_together_mean_another_recording(changes, code):
    twin = replace(SONG, **{"code": "XXAAA2000002"} | changes)
    assert outcome(CODED, twin) == code
    assert choose(CODED, [twin]).near is (twin if code else None)


@pytest.mark.parametrize(
    ("album", "released", "code"),
    [("Again", "1999", "other_recording"), ("Old Pier", "1989", None), ("Greatest Hits", "1999", None)],
)
def test_one_second_is_rounding_unless_a_new_album_came_out_years_later(album, released, code):
    source = replace(SONG, album=None, release_date="1990-05-01")
    assert outcome(source, replace(SONG, album=album, duration_ms=251_000, release_date=released)) == code


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("远方的灯塔", "遠方的燈塔", True),
        ("看着你", "看著你", True),
        ("桜の季節", "櫻の季節", True),
        ("远方", "远房", False),
        ("灯塔 Lighthouse", "Lighthouse", True),
        ("灯塔Lighthouse", "燈塔", True),
        ("등대 Lighthouse", "Lighthouse 등대", True),
        ("灯塔 Lighthouse", "灯塔 Harbour", False),
        ("灯塔 Remix", "灯塔", False),
        ("Lighthouse 伴奏", "Lighthouse", False),
        ("Lighthouse 现场版", "Lighthouse (Live)", True),
        ("灯塔 2", "灯塔", False),
        ("灯塔 (現場版)", "灯塔 - Live", True),
        ("灯塔 (Live版)", "灯塔", False),
        ("灯塔 (DJ版)", "灯塔", False),
        ("灯塔 (粵語版)", "灯塔 (Cantonese Version)", True),
        ("灯塔 (粵)", "灯塔 (國)", False),
        ("Lighthouse (纯音乐)", "Lighthouse", False),
        ("Lighthouse (ライブバージョン)", "Lighthouse (Live)", True),
        ("Lighthouse (アコースティックver.)", "Lighthouse (Acoustic)", True),
        ("Lighthouse (한국어 버전)", "Lighthouse (Korean Ver.)", True),
        ("Lighthouse (한국어 버전)", "Lighthouse", False),
        ("Drive (ドライブ)", "Drive", True),
        ("Still (それでも)", "Still", True),
    ],
)
def test_names_and_labels_in_chinese_japanese_and_korean(one, other, same):
    assert (outcome(titled(one, TYPED), titled(other)) is None) is same
    assert (outcome(titled(other, TYPED), titled(one)) is None) is same


@pytest.mark.parametrize("artist", ["林若溪", "Lin Ruoxi", "Lin Ruoxi 林若溪", "林若溪 (Lin Ruoxi)"])
def test_an_artist_named_in_two_scripts_is_found_by_either(artist):
    assert outcome(replace(TYPED, artists=(artist,)), replace(SONG, artists=("林若溪 Lin Ruoxi",))) is None


def test_simplified_and_traditional_names_share_a_key():
    assert name_key(Music(title="远方", artists=("许安",))) == name_key(
        Music(title="遠方", artists=("許安",))
    )


def test_the_vocabulary_is_written_as_it_folds():
    labels = [label for labels in vocabulary.EAST_ASIAN_LABELS.values() for label in labels]
    for label in (*labels, *vocabulary.LONE_LABELS, *vocabulary.ORIGIN_FRAGMENTS, *vocabulary.STAGES):
        assert " ".join(fold(label)) == label


def test_the_chinese_converter_is_loaded_only_for_han_text():
    script = """
import sys
from bridgebeats.music.matching import name_key
from bridgebeats.music.models import Music
for title in "Café (ライブ)", "遠方":
    name_key(Music(title=title))
    print("opencc" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert printed.stdout.split() == ["False", "True"]


@pytest.mark.parametrize(
    ("title", "channel", "same"),
    [
        ("Tom Vane - Old Pier | Blind Auditions", "Talent TV", False),
        ("Tom Vane - Old Pier", "The Voice Kids", False),
        ("Tom Vane - Old Pier (The Tonight Show)", "Late TV", False),
        ("Tom Vane: Old Pier - SNL", "Comedy", False),
        ("Tom Vane - Old Pier (at the Harbour Festival)", "fan", False),
        ("Old Pier - Tom Vane | Ana Li, Joe Bell", "anamusic", False),
        ("Tom Vane - Old Pier (Official Video) [Harbour Records]", "Harbour", True),
        ("Old Pier Full Song|Shore Film|Ana Li,Joe Bell|Tom Vane", "Film Music", True),
        ("Lyrical: Old Pier | Shore | Ana Li, Joe Bell | Mo Rey | Ida Moss | Zed | Tom Vane", "Films", True),
        ("Tom Vane Old Pier", "Tom Vane", True),
        ("Old Pier", "03. Tom Vane", True),
        ("Old Pier", "1:02:03 Tom Vane", True),
        ("[12:34] Tom Vane - Old Pier", "", True),
        ("07 Tom Vane - Old Pier", "", True),
    ],
)
def test_a_video_or_tracklist_finds_the_record_unless_it_is_a_performance(title, channel, same):
    assert (outcome(Music(title=title, artists=(channel,) if channel else ()), SONG) is None) is same


def test_a_show_in_the_songs_own_name_is_no_performance():
    song = Music(title="The Voice", artists=("Billy Idol",))
    assert outcome(Music(title="Billy Idol - The Voice (Official Video)"), song) is None


@pytest.mark.parametrize(
    ("words", "title"),
    [
        ("bohemian rhapsody queen", "Bohemian Rhapsody - Remastered 2011"),
        ("queen bohemian rhapsody", "Bohemian Rhapsody - Remastered 2011"),
        ("queen bohemian rhapsody live", "Bohemian Rhapsody (Live)"),
        ("another one bites the dust queen", "Another One Bites the Dust"),
        ("bohemian rhapsody", None),
        ("queen", None),
        ("bohemian queen", None),
        ("bohemian rhapsody muppets queen", None),
        ("bohemian rhapsody queen karaoke", None),
        ("queen another one bites the dust glee", None),
        ("another one bites the dust queen latifah", None),
    ],
)
def test_words_with_no_dash_match_only_when_artist_and_title_account_for_them(words, title):
    titles = ["Bohemian Rhapsody (Live)", "Bohemian Rhapsody - Remastered 2011", "Another One Bites the Dust"]
    hits = [titled(one, artists=("Queen",)) for one in titles]
    match = choose(Music(title=words), [*hits, titled("Dust", artists=("Queen Latifah",))]).match
    assert (match and match.title) == title
