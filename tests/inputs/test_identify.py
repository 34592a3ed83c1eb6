import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridgebeats.music.codes import canonical_barcode, read_isrc
from bridgebeats.music.countries import read_country
from bridgebeats.music.inputs import identify, identify_typed
from bridgebeats.music.models import Query


@pytest.mark.parametrize(
    "text", ["GBAYE0601498", "gb-aye-06-01498", "ISRC: GB AYE 06 01498", "\ufeffGBAYE0601498\n"]
)
def test_an_isrc_is_read_as_it_is_printed(text):
    assert identify(text) == Query("isrc", id="GBAYE0601498")


@pytest.mark.parametrize(
    "text", ["USXXX0000000", "XXXXX1234567", "000000000000", "GBAYE060149", "ßAYE0601498"]
)
def test_a_placeholder_or_malformed_isrc_is_refused(text):
    assert read_isrc(text) is None


@pytest.mark.parametrize("text", ["602475093060", "00602475093060", "6 02475 09306 0", "upc:0602475093060"])
def test_every_padding_of_a_barcode_is_one_query(text):
    assert identify(text) == Query("upc", id="602475093060")


def test_a_barcode_gets_its_leading_zero_back():
    assert identify("36000291452").id == "036000291452"


def test_a_providers_barcode_may_have_a_wrong_check_digit_but_not_be_zeros():
    assert canonical_barcode("00602475093061") == "602475093061"
    assert canonical_barcode("000000000000") is None


@pytest.mark.parametrize(
    ("text", "artist", "title"),
    [
        ("Jay-Z - 99 Problems", "Jay-Z", "99 Problems"),
        ("AC/DC  –  T.N.T.", "AC/DC", "T.N.T."),
        ("Queen - Innuendo - 2011 Remaster", "Queen", "Innuendo - 2011 Remaster"),
        ("Bjo\u0308rk—Jóga\x00", "Björk", "Jóga"),
        ("311 - 1979", "311", "1979"),
        ("Ean - 22", "Ean", "22"),
        ("Low - Words https://example.com/a", "Low", "Words"),
    ],
)
def test_an_artist_and_a_title_are_told_apart(text, artist, title):
    assert identify(text) == Query("text", artist=artist, title=title)


def test_a_usable_link_wins_over_the_text_and_links_around_it():
    assert identify("Low - Words https://tidal.com/artist/8 https://tidal.com/track/5").id == "5"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a" * 5000, "longer than 4096"),
        ("a - " + "b" * 501, "longer than 500"),
        ("GBAYE060149", "ISRC"),
        ("isrc:123", "ISRC"),
        ("602475093061", "check digit"),
        ("1234567", "12 to 14 digits"),
        ("6.02475E+11", "spreadsheet"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_names_its_cause(text, cause):
    query = identify(text)
    assert query.kind == "unsupported"
    assert cause in query.reason


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(st.characters()), st.sampled_from(["", " - ", "isrc:", "spotify:"]), st.text(st.characters()))
def test_any_text_gives_a_query_that_can_be_stored(before, middle, after):
    query = identify(before + middle + after)
    assert b"\0" not in f"{query.id}{query.artist}{query.title}{query.reason}".encode()


def test_a_country_is_read_in_any_case():
    assert read_country(" de ") == "DE"


@pytest.mark.parametrize(("text", "cause"), [("uk", "GB"), ("ZZ", "two-letter"), ("ß", "two-letter")])
def test_an_unknown_country_names_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_country(text)


def test_words_with_no_dash_are_a_query_only_when_a_person_types_them():
    assert identify_typed(" bohemian  rhapsody queen") == Query(
        "text", title="bohemian rhapsody queen", or_album=True
    )
    assert identify("bohemian rhapsody queen").kind == "not_music"
    for text in ("queen", "see https://example.com/a", "see example.com/a", "? !"):
        assert identify_typed(text).kind == "not_music"
