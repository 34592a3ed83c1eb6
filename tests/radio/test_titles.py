import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.radio.prober.assignment import Assignment
from bridgebeats.radio.prober.pacing import ProbeLimits
from bridgebeats.radio.prober.poller import ProberContext, StationPoller
from bridgebeats.radio.streams.results import ProbeResult
from bridgebeats.radio.streams.tags import read_block
from bridgebeats.radio.titles.parsing import MAX_NAME_LENGTH, raw_text, read_title
from bridgebeats.radio.titles.text import alphabet_of_languages, alphabet_of_title
from bridgebeats.radio.titles.types import Rules, Tag

CASES = [json.loads(line) for line in Path(__file__).with_name("icy-titles.jsonl").read_text().splitlines()]
STATION = Rules(("Copper Radio 98.1",))


def read(text, rules=STATION):
    data = text.encode() if isinstance(text, str) else text
    return read_title(read_block(b"StreamTitle='" + data + b"';\0"), rules)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_each_reported_kind_of_fault_is_read(case):
    names = (case["station_name"],) if "station_name" in case else ()
    tag = read_block(bytes.fromhex(case["block_hex"]))
    assert read_title(tag, Rules(names, **case.get("station_settings", {})))._asdict() == case["expect"]


@pytest.mark.parametrize(
    "text",
    [
        "Blur — Parklife",
        "Blur–Parklife",
        "Blur -- Parklife",
        "Blur- Parklife",
        "Blur   -   Parklife  ",
        "Blur%20-%20Parklife",
        "Blur &#45; Parklife",
        "Blur &ndash; Parklife",
        "Parklife / Blur",
        "Parklife by Blur",
        "Parklife  By: Blur - ExampleRadio.com",
        "Parklife by Blur - Copper Radio",
        "„Parklife“ von Blur",
        "01 - Blur - Parklife",
        "Blur - Parklife - 1994",
        "12. Blur - Parklife.FLAC [9zQ]",
        "04 Blur - Blur - Parklife",
        "Blur - Parklife [1Ab] | Copper Radio",
        "Blur - Parklife - 3:05",
        "Blur - Parklife - ",
        "Copper Radio 98.1 - Blur - Parklife",
        "COPPER RADIO: Blur - Parklife",
        "Blur - Parklife | Copper Radio",
        "Blur - Parklife on Copper Radio 98.1",
        "Blur - Parklife [Copper Radio] www.copper.example",
        "Blur (songs.com) - Parklife (songs.com)",
        "Blur - Parklife - http://copper.example/a-b",
        "NOW PLAYING - Blur - Parklife",
        "Now playing on Copper: Blur - Parklife",
        "Copper Radio - On Air: Blur - Parklife",
        "Jetzt läuft: Blur - Parklife, Als nächstes: Pulp - Babies",
        "Сейчас играет: Blur - Parklife",
        "Next: Pulp - Babies | Now: Blur - Parklife",
        "Blur - Parklife | Next: Pulp - Babies",
        "Artist: Blur Title: Parklife",
        "Title: Parklife - Artist: Blur",
        "Blur~Parklife~Parklife - Single~1994",
        "Song*Parklife*Blur*1994*d1cb",
        'artist="Blur",title="Parklife"',
        'title="Blur - Parklife"',
        'title="Blur - Parklife https://copper.example/",artist="Blur - Parklife",url="https://a.example"',
        'title="Blur - Parklife",artist="Copper Radio"',
        "<RadioInfo><DB_DALET_ARTIST_NAME>Blur</DB_DALET_ARTIST_NAME><DB_DALET_TITLE_NAME>Parklife</DB_DA",
    ],
)
def test_a_song_is_found_however_it_is_dressed(text):
    assert read(text) == ("track", "Blur", "Parklife")


@pytest.mark.parametrize(
    ("artist", "title"),
    [
        ("Prince", "1999"),
        ("Jay-Z", "99 Problems"),
        ("50 Cent", "21 Questions"),
        ("311", "Amber - Live"),
        ("67", "Lets Lurk - Remix"),
        ("070 Shake", "Guilty Conscience"),
        ("03 Greedo", "Substance"),
        ("3 Doors Down", "Kryptonite [Live]"),
        ("Taylor Swift", "22 - Acoustic"),
        ("New Order", "Blue Monday [12in]"),
        ("Yazoo", "Only You [1999]"),
        ("Bad Company", "Bad Company - 2015 Remaster"),
        ("Promo", "Dancefloor Hardcore"),
        ("Paul McCartney", "Coming Up"),
        ("Now, Now", "SGL"),
        ("Next", "Too Close"),
        ("The Residents", "Commercial Album"),
        ("Public Image Ltd", "Commercial"),
        ("Dire Straits", "News"),
        ("Bobby Helms", "Jingle Bell Rock"),
        ("Ad Libs", "The Boy from New York City"),
        ("Sigur Rós", "Untitled"),
        ("!!!", "Must Be the Moon"),
        ("XXXTentacion", "?"),
        ("will.i.am", "It's My Birthday"),
        ("Tommy Tutone", "867-5309"),
        ("Queen", "Innuendo - Remastered 2011"),
        ("Salt&not", "Fish&reg"),
        ("*NSYNC", "F**k*ng * Pop"),
        ("ClariS", "Connect ~TV Mix~ ~Live~"),
        ("The Rockin'; Berries", "Walkin'; Talkin'"),
        ("ＹＯＡＳＯＢＩ", "“ﬁne”"),
    ],
)
def test_a_song_that_only_looks_like_something_else_is_kept_as_sent(artist, title):
    assert read(f"{artist} - {title}") == ("track", artist, title)


NOT_SONGS = {
    "ad": [
        "AD 2",
        "START_AD_BREAK_6000",
        "STOP ADBREAK 1",
        "Advertisement_Stop",
        "ADWTAG_122000 - THIS STATION WILL CONTINUE AFTER THIS BREAK",
        "Ad-Trigger",
        "TIBREAK",
        "Advert: Birch Insurance",
        "Commercial Break",
        "PUBBLICITÀ - Copper Radio",
        "Copper Radio - We’ll Be Right Back After This Message",
        'adContext="aHR0cHM6"',
        'title="Sale",artist="Birch",url="song_spot="T" MediaBaseId="0""',
    ],
    "station": [
        "copper radio",
        "COPPERRADIO",
        "More Music - Copper Radio",
        "You're listening to Copper Radio 98.1",
        "www.copperradio.example",
        "Jingle 04",
        "Copper Radio~~~~~329~2026-11-06T15:14:10~2026-11-06T15:14:13~Copper Radio",
    ],
    "empty": [
        "_",
        "Unknown - Unknown",
        "Unknown Artist - Track 01",
        "???? - ????",
        "Now Playing info goes here",
    ],
    "other": [
        "News - Weather",
        "Traffic Report - Weather Update",
        "Breakfast hosted by Sam",
        "Stand by Me",
        "The Hip-Hop Hour",
        "Morning Wake-Up Call",
        "Jay-Z Empire State",
        "Parklife",
        "Blur - ",
        "Unknown - Parklife",
        "Sport Club - WhatsApp 334.11.11.622",
        "<RadioInfo><DB_DALET_ARTIST_NAME>A</DB_DALET_ARTIST_NAME><DB_IS_MUSIC>0</DB_IS_MUSIC>",
    ],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind in NOT_SONGS for text in NOT_SONGS[kind]])
def test_what_is_not_a_song_has_no_artist_or_title(kind, text):
    assert read(text) == (kind, None, None)


def test_a_station_named_after_an_artist_still_plays_that_artist():
    assert read("Queen - Innuendo", Rules(("Radio Queen",))) == ("track", "Queen", "Innuendo")


def test_a_slogan_in_the_stations_name_does_not_hide_it():
    assert read("Blur - Parklife - Gamma Radio", Rules(("Gamma Radio - Golden Hits",))).title == "Parklife"


def test_a_version_stays_with_the_title_in_reversed_order():
    assert read("Innuendo - Live - Queen", Rules(order="title-artist")) == (
        "track",
        "Queen",
        "Innuendo - Live",
    )


def test_the_ignore_list_matches_whole_words_in_any_case():
    rules = Rules(ignore=("morning SHOW", "", "art"))
    assert read("Sam - The Morning Show!", rules).kind == "other"
    assert read("Heart - Barracuda", rules).kind == "track"


@pytest.mark.parametrize("data", ["Кино - Кукушка".encode("cp1251"), "Кино - Кукушка".encode()])
def test_a_station_with_a_charset_may_also_send_utf_8(data):
    assert read(data, Rules(charset="cp1251")) == ("track", "Кино", "Кукушка")


def test_legacy_bytes_that_a_server_wrapped_in_utf_8_are_read_in_the_stations_charset():
    wrapped = "Χάρις Αλεξίου - Όλα σε θυμίζουν".encode("cp1253").decode("latin-1")
    assert read(wrapped, Rules(charset="cp1253")).artist == "Χάρις Αλεξίου"
    assert read("Beyoncé - Déjà Vu", Rules(charset="cp1253")).artist == "Beyoncé"


@pytest.mark.parametrize(
    ("charset", "title"),
    [
        ("cp1252", "Beyoncé - Déjà Vu"),
        ("cp1252", "Ninho - Lettre à une femme"),
        ("cp1252", "LA CAUTION - THÉ À LA MENTHE"),
        ("cp1252", "Titãs - CORAÇÃO"),
        ("cp1251", "Би-2 - Я"),
        ("cp1251", "Zivert - Я тебя не отдам"),
        ("cp1251", "Океан Ельзи - Вiдпусти"),
        ("cp1251", "Serebro - Мало тебя (Radio Edit)"),
    ],
)
def test_a_short_title_is_read_with_nothing_known_of_its_station(charset, title):
    assert raw_text(Tag(title.encode(charset))) == title


def test_a_stations_language_settles_a_short_title():
    data = "Çà - Èé".encode("cp1252")
    assert read(data, Rules(alphabet=alphabet_of_languages("French,english"))) == ("track", "Çà", "Èé")
    data = "Би-2 - Я".encode("cp1251")
    assert read(data, Rules(alphabet=alphabet_of_languages("Русский"))) == ("track", "Би-2", "Я")
    assert alphabet_of_languages("english,russian") == alphabet_of_languages("") == ""


def test_a_stations_earlier_titles_settle_a_short_one():
    sent = []
    station = StationPoller(Assignment(1, "", "", Rules()), ProberContext(None, ProbeLimits(), sent.append))
    for title in ("Beyoncé - Déjà Vu", "Björk - Jóga", "Motörhead - Overkill", "Àëèñà - Íåáî"):
        station._publish(ProbeResult("ok", Tag(title.encode("cp1252"))), "stream")
    assert read("Àëèñà - Íåáî".encode("cp1252")).artist == "Алиса"
    assert sent[-1].parsed_artist == "Àëèñà"


def test_the_raw_title_is_kept_unrepaired():
    assert raw_text(Tag(b" Hall &amp; Oates - Maneater\n")) == " Hall &amp; Oates - Maneater\n"


def test_a_block_with_only_an_artwork_address_says_nothing():
    assert read_block(b"StreamUrl='https://art.example/a.jpg';") is None


def test_keys_may_be_in_any_case():
    assert read_block(b"streamtitle='A - B';STREAMURL='';") == Tag(b"A - B")


PIECES = [
    " - ",
    "~",
    "'",
    "';",
    '"',
    'title="',
    "%20",
    "&#0;",
    "&#xd800;",
    " by ",
    "(",
    "www.",
    "\0",
    "é",
    "a",
]


@given(
    st.binary(max_size=200) | st.lists(st.sampled_from(PIECES)).map(lambda p: "".join(p).encode()),
    st.booleans(),
)
def test_any_title_gives_text_that_can_be_stored(data, in_fields):
    tag = Tag(data.decode("latin-1"), "\0" + data.decode("latin-1")) if in_fields else Tag(data)
    kind, artist, title = read_title(tag, STATION)
    assert (kind == "track") == bool(artist) == bool(title)
    assert b"\0" not in f"{raw_text(tag)}{artist}{title}".encode()


@pytest.mark.parametrize("piece", [*PIECES, "a=", "a='", "a.", "<DB_A>", "next: ", "1", "ad "])
def test_a_full_block_of_one_piece_is_read(piece):
    assert len(read((piece * 4000).encode()[:4060]).title or "") <= MAX_NAME_LENGTH


@pytest.mark.parametrize("word", ["ad", "jingle", "track", "news", "sms"])
def test_a_marker_with_a_long_number_that_is_not_one_is_decided(word):
    assert read(f"{word} {'1' * 90}x").kind == "other"


def test_real_artists_and_titles_come_through_unchanged():
    if not (folder := os.environ.get("BRIDGEBEATS_PUBLIC_DATA")):
        pytest.skip("BRIDGEBEATS_PUBLIC_DATA is not set.")
    cases = map(json.loads, Path(folder, "real-names.jsonl").read_text().splitlines())
    names = {(song["artists"][0], song["title"]) for case in cases for song in case["candidates"]}
    names = {tuple(" ".join(name.split()) for name in pair) for pair in names if " - " not in pair[0]}
    assert len([pair for pair in names if read(" - ".join(pair))[1:] != pair]) <= len(names) // 1000
    for line in map(" - ".join, names):
        for charset in ("cp1252", "cp1251"):
            is_in_charset = line.encode(charset, "ignore").decode(charset) == line
            if is_in_charset and alphabet_of_title(line):
                assert raw_text(Tag(line.encode(charset))) == line
