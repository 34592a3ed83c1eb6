import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.music.codes import read_barcode, read_isrc
from bridgebeats.music.links import read_link
from bridgebeats.simulator import names
from bridgebeats.simulator.catalogue import Catalogue

SERVICES = ("spotify", "applemusic", "tidal", "deezer", "youtube")
SIZE = 100_000_000


@given(st.integers(0, SIZE - 1), st.integers(0, 1000), st.sampled_from([*SERVICES, "musicbrainz"]))
def test_any_music_is_found_again_by_id_code_and_name(index, seed, provider):
    catalogue = Catalogue.tidy(SIZE, seed, decoys=False)
    for item in (catalogue.track(index), catalogue.track(index).album):
        assert catalogue.by_id(provider, item.kind, item.id(provider)) == item
        assert catalogue.by_code(provider, item.kind, item.code) == item
        assert catalogue.search(provider, item.kind, f"{item.artists[0]} {item.title.upper()}") == [item]


@given(st.integers(0, SIZE - 1), st.sampled_from(SERVICES))
def test_its_links_and_codes_are_ones_that_the_product_accepts(index, provider):
    track = Catalogue.tidy(SIZE).track(index)
    assert (read_isrc(track.code), read_barcode(track.album.code)) == (track.code, track.album.code)
    for item in (track, track.album):
        link = read_link(item.url(provider))
        assert (link.kind, link.id, link.url) == (item.kind, item.id(provider), item.url(provider))


@given(st.text(), st.sampled_from([*SERVICES, "musicbrainz"]), st.sampled_from(["track", "album"]))
def test_junk_finds_nothing(text, provider, kind):
    catalogue = Catalogue.tidy()
    assert not catalogue.by_id(provider, kind, text)
    assert not catalogue.by_code(provider, kind, text)
    assert not catalogue.search(provider, kind, text)


@pytest.mark.parametrize(
    "kind", [names.TRACKS, names.ALBUMS, names.ARTISTS], ids=["track", "album", "artist"]
)
def test_names_are_distinct(kind):
    assert all(kind.number(kind.name(number, 3), 3) == number for number in range(0, 300_000, 97))


def test_a_share_is_missing_on_one_provider_alone():
    tracks = [Catalogue.tidy(missing={"tidal": 0.1}).track(index) for index in range(2000)]
    assert 150 < sum(track.url("tidal") is None for track in tracks) < 250
    assert all(track.url("deezer") for track in tracks)


def test_only_decoys_are_found_for_a_missing_track():
    catalogue = Catalogue.tidy(missing=1.0)
    hits = catalogue.search("tidal", "track", catalogue.track(0).title)
    assert [hit.version for hit in hits] == ["Karaoke Version", "Live"]


def test_a_refiled_track_answers_only_to_its_other_code():
    catalogue = Catalogue.tidy(refiled={"deezer": 1.0})
    track = catalogue.track(5)
    assert catalogue.by_code("deezer", "track", track.code) is None
    assert catalogue.by_code("deezer", "track", track.code_on("deezer")) == track
    assert catalogue.by_code("tidal", "track", track.code_on("deezer")) is None


def test_the_last_album_holds_the_tracks_that_are_left():
    assert [track.index for track in Catalogue.tidy(size=13).album(1).tracks] == [10, 11, 12]
