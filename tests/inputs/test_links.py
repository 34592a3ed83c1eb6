import csv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridgebeats.music.inputs import identify
from bridgebeats.music.links import find_links, link_to, read_link, read_service_link
from bridgebeats.music.services import SERVICES

LINES = Path(__file__).with_name("links.tsv").read_text(encoding="utf-8").splitlines()
CASES = list(csv.DictReader(LINES, delimiter="\t", quoting=csv.QUOTE_NONE))
USABLE = [case["input"] for case in CASES if case["id"]]
ID = "2plbrEY59IikOBgBGLjaoe"
SPOTIFY = f"https://open.spotify.com/track/{ID}"


@pytest.mark.parametrize("read", [read_link, identify])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["input"])
def test_every_known_shape_is_read(read, case):
    link = read(case["input"])
    assert (link.provider or "", link.kind, link.id or "") == (case["provider"], case["kind"], case["id"])
    assert bool(link.reason) != bool(link.id)


def test_a_canonical_address_reads_back_as_the_same_music():
    for link in map(read_link, USABLE):
        again = read_link(link.url)
        assert (again.kind, again.id, again.url) == (link.kind, link.id, link.url)


@pytest.mark.parametrize(
    "frame",
    [
        "listen: {} now",
        "({})",
        "(see {}).",
        "[song]({}), and more",
        "[{0}]({0})",
        "<{}>",
        "<{}|song>",
        '<a href="{}">x</a>',
        "'{}'",
        "“{}”",
        "**{}**",
        "{}!?",
        "{}, yes",
        "これ{}を聴いて。",
        "🎵{}🎵",
        "https://example.com/a {}\nbye",
    ],
)
def test_a_link_is_found_whatever_surrounds_it(frame):
    for url in USABLE:
        assert find_links(frame.format(url)) == [read_link(url)], url


@pytest.mark.parametrize(
    ("text", "kind", "id"),
    [
        (f"HTTPS://OPEN.SPOTIFY.COM/TRACK/{ID}", "track", ID),
        (f"https://open.spotify.com.:443/intl-fr/embed/track/{ID}", "track", ID),
        (f"https://embed.spotify.com/?uri=spotify%3Aalbum%3A{ID}", "album", ID),
        (f"https://api.spotify.com/v1/tracks/{ID}", "track", ID),
        (f"https://open.spotify.com/intl-de/prerelease/{ID}?si=1", "short_link", ID),
        (f"spotify:prerelease:{ID}", "short_link", ID),
        (f"_{SPOTIFY}_", "track", ID),
        (f"{SPOTIFY}...", "track", ID),
        ("https://music.apple.com/jp/album/打上花火-single/1263790414", "album", "1263790414"),
        ("https://music.apple.com/us/album/a-(live)/1?l=es&amp;i=2", "track", "2"),
        ("https://m.youtube.com/watch?app=desktop&v=MgNrAu2pzN_", "track", "MgNrAu2pzN_"),
        ("deezer://www.deezer.com/track/3135556", "track", "3135556"),
        ("www.deezer.com/track/31355...", "unsupported", None),
        ("music.apple.com/us/album/x/1613600183?i…", "unsupported", None),
        ("https://www.deezer.com/search/track/1979", "unsupported", None),
        ("https://tidal.com/track/12٣", "track", "12"),
        ("spotify:local:Artist:Album:Title:200", "unsupported", None),
        ("https://music.amazon.co.uk/albums/B01", "album", "B01"),
        (f"https://open.spotify.com.example.com/track/{ID}", "not_music", None),
        (f"https://example.com\\@open.spotify.com/track/{ID}", "not_music", None),
        (f"https://example.com/?next={SPOTIFY}", "not_music", None),
        ("https://itunes.apple.com/us/app/yelp/id284910350", "not_music", None),
    ],
)
def test_other_shapes_of_the_same_kinds(text, kind, id):
    link = identify(text)
    assert (link.kind, link.id) == (kind, id)


def test_several_links_come_in_order_and_once_each():
    links = find_links(f"{SPOTIFY},https://tidal.com/artist/80;https://tidal.com/album/5 {SPOTIFY}?si=1")
    assert [link.kind for link in links] == ["track", "unsupported", "album"]


def test_an_apple_link_keeps_its_storefront():
    link = read_link("https://music.apple.com/gb/album/x/1?i=2")
    assert (link.storefront, link.url) == ("GB", link_to("applemusic", "track", "2", "GB").url)


def test_youtube_music_is_told_from_youtube_by_the_address():
    assert read_link("music.youtube.com/watch?v=fpEC3cj33cA").url.startswith("https://music.youtube.com/")
    assert read_link("youtu.be/fpEC3cj33cA").url.startswith("https://www.youtube.com/")


def test_the_reason_names_the_kind_of_page():
    assert "a playlist" in read_link("https://play.spotify.com/user/1/playlist/2").reason


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(USABLE), st.integers(0, 90), st.text(st.characters(), max_size=8), st.integers(0, 90))
def test_a_damaged_link_gets_an_id_or_a_reason(url, start, noise, end):
    link = identify(url[:start] + noise + url[end:])
    assert link.id or link.reason or link.title


@pytest.mark.parametrize("unit", ["a.", "(", "a/(", "@", "https://", "a@", "spotify:", "é/"])
def test_long_repetitive_text_does_not_hang(unit):
    assert not any(link.id for link in find_links(unit * 50_000 + ":"))


MBID = "b9ad642e-b012-41c7-b72a-42cf4911f9ff"
SPOTIFY_TRACK = "https://open.spotify.com/track/2plbrEY59IikOBgBGLjaoe"
SERVICE_LINKS = [
    ("spotify", "track", f"{SPOTIFY_TRACK}?si=1", SPOTIFY_TRACK),
    ("applemusic", "track", "music.apple.com/jp/album/name/1?i=2", "https://music.apple.com/jp/song/2"),
    ("tidal", "album", "https://listen.tidal.com/album/3", "https://tidal.com/album/3"),
    ("deezer", "track", "https://www.deezer.com/fr/track/4", "https://www.deezer.com/track/4"),
    ("youtube", "track", "https://youtu.be/abcdefghijk", "https://music.youtube.com/watch?v=abcdefghijk"),
    (
        "musicbrainz",
        "album",
        f"https://beta.musicbrainz.org/release/{MBID}",
        f"https://musicbrainz.org/release/{MBID}",
    ),
    ("qobuz", "track", " http://Open.Qobuz.com/track/12/ ", "https://open.qobuz.com/track/12"),
    ("bandcamp", "album", "band.bandcamp.com/album/a?from=search#t", "https://band.bandcamp.com/album/a"),
    ("soundcloud", "track", "https://soundcloud.com/b/sets-off?si=1", "https://soundcloud.com/b/sets-off"),
    (
        "amazonmusic",
        "track",
        "https://music.amazon.de/albums/B01?ref=dm_sh&trackAsin=B02&do=play",
        "https://music.amazon.de/albums/B01?trackAsin=B02",
    ),
]


@pytest.mark.parametrize(("service", "kind", "pasted", "clean"), SERVICE_LINKS)
def test_an_address_on_any_service_gives_its_clean_link(service, kind, pasted, clean):
    link = read_service_link(pasted, kind)
    assert (link.provider, link.url) == (service, clean)
    assert read_service_link(clean, kind) == link
    assert read_service_link(pasted, "album" if kind == "track" else "track") is None


def test_the_links_of_every_service_in_the_table_are_read():
    assert {service for service, *_ in SERVICE_LINKS} == set(SERVICES) - {"listenbrainz"}  # which has none


@pytest.mark.parametrize(
    "url",
    [
        "",
        "https://spotify.link/abc",
        "https://soundcloud.com/band/likes",
        "https://soundcloud.com/search/sounds",
        "https://soundcloud.com.example.com/band/song",
        "https://band.bandcamp.com/track/" + "a" * 300,
        f"https://musicbrainz.org/artist/{MBID}",
    ],
)
def test_any_other_address_is_no_services_link(url):
    assert read_service_link(url, "track") is None
