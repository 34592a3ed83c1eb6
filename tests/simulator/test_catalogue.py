import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.music.codes import read_barcode, read_isrc
from bridgebeats.music.links import read_link
from bridgebeats.simulator import names
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.editions import EDITIONS
from bridgebeats.simulator.music import PROVIDERS, QUIRKS, STORES

SERVICES = ("spotify", "applemusic", "tidal", "deezer", "youtube")
SIZE = 100_000_000


@given(st.integers(0, SIZE - 1), st.integers(0, 1000), st.sampled_from([*SERVICES, "musicbrainz"]))
def test_any_music_is_found_again_by_id_code_and_name(index, seed, provider):
    catalogue = Catalogue.tidy(SIZE, seed, decoys=False)
    for item in (catalogue.track(index), catalogue.track(index).album):
        assert catalogue.by_id(provider, item.kind, item.id(provider)) == item
        assert catalogue.by_code(provider, item.kind, item.code) == [item]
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
    catalogue = Catalogue()
    assert not catalogue.by_id(provider, kind, text)
    assert not catalogue.by_code(provider, kind, text)
    assert not catalogue.search(provider, kind, text)
    assert not catalogue.identify(text)
    assert not catalogue.identify(f"https://{text}")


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
    assert catalogue.by_code("deezer", "track", track.code) == []
    assert catalogue.by_code("deezer", "track", track.code_on("deezer")) == [track]
    assert catalogue.by_code("tidal", "track", track.code_on("deezer")) == []


def test_the_last_album_holds_the_tracks_that_are_left():
    assert [track.index for track in Catalogue.tidy(size=13).album(1).tracks] == [10, 11, 12]


def test_main_listings_keep_the_ids_and_names_that_stored_databases_hold():
    for catalogue in (Catalogue(), Catalogue.tidy()):
        track = catalogue.track(0)
        assert (track.id("spotify"), track.code, track.album.code) == (
            "32mjA9zgPu4Zeq3f8rPXMd",
            "QZAAA2600001",
            "860000000000",
        )
    untidy, tidy = Catalogue(), Catalogue.tidy()
    for index in range(0, 10_000, 97):
        assert describe(untidy.track(index)) == describe(tidy.track(index))


def test_the_demo_link_in_the_readme_is_on_every_store():
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    track = Catalogue().identify(re.search(r"--demo (https://\S+)", readme)[1])
    assert all(map(track.plays_on, STORES))


def describe(track):
    return track.name, track.artists, track.code, track.album.title, [*map(track.wire_id, PROVIDERS)]


def with_every_edition(size, seed):
    shares = {traits.share: 1.0 for traits in EDITIONS.values() if traits.share}
    return Catalogue.tidy(size, seed, **shares | {"japanese_compilation": 0.5})


@given(st.integers(0, SIZE - 1), st.integers(0, 1000), st.sampled_from(SERVICES))
def test_every_edition_is_told_by_its_address_id_and_code(index, seed, provider):
    catalogue = with_every_edition(SIZE, seed)
    tracks = catalogue.track(index).editions
    assert len(tracks) == 7
    for item in (*tracks, *(track.album for track in tracks)):
        assert catalogue.identify(item.code) in item.copies
        assert catalogue.identify(item.wire_id(provider), provider) == item
        if url := item.url(provider):
            assert catalogue.identify(url) == item
            assert read_link(url).id == item.id(provider)
            assert item in catalogue.search(provider, item.kind, item.title)
            assert item in catalogue.by_code(provider, item.kind, item.code)
    assert all(read_isrc(track.code) and read_barcode(track.album.code) for track in tracks)
    assert all(track in track.album.tracks for track in tracks)


def test_an_edition_that_never_came_out_is_unknown():
    tidy = Catalogue.tidy()
    for track in with_every_edition(10, 0).track(0).editions[1:]:
        assert not tidy.identify(track.wire_id("spotify"), "spotify")
        assert not tidy.identify(track.album.code)
        with pytest.raises(LookupError, match=track.edition):
            tidy.track(0).other(track.edition)


def test_copies_are_one_recording_and_the_other_editions_are_not():
    track = replace(with_every_edition(10, 0), japanese_compilation=1.0).track(3)
    assert {it.edition: it.recording.first_on for it in track.editions} == {
        **dict.fromkeys(("main", "single", "compilation", "japanese_compilation"), "main"),
        **{edition: edition for edition in ("rerecording", "clean", "live_album")},
    }
    assert [it.edition for it in track.listings("tidal")] == ["main", "single", "compilation"]
    assert [it.edition for it in track.listings("tidal", "JP")] == ["japanese_compilation"]
    assert [it.edition for it in track.other("clean").listings("tidal", "JP")] == ["clean"]


def test_the_default_catalogue_has_every_quirk_in_a_minority_of_songs():
    tracks = [*map(Catalogue().track, range(3000))]
    counts = Counter(quirk for track in tracks for quirk in track.quirks)
    assert counts.keys() == set(QUIRKS)
    assert max(counts.values()) < 900
    assert 800 < sum(track.is_linked for track in tracks) < 1000
    assert 2200 < sum(track.is_on("musicbrainz") for track in tracks) < 2500


def test_a_tidy_catalogue_has_each_song_once_and_everywhere():
    for track in map(Catalogue.tidy().track, range(300)):
        assert (track.quirks, track.editions, track.is_linked) == (set(), [track], True)
        assert all(track.listings(store, country) == [track] for store in STORES for country in ("US", "JP"))


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_song_with_just_one_quirk_is_found(quirk):
    assert Catalogue().first(quirk).quirks == {quirk}


def test_a_finder_takes_a_further_condition_and_says_when_it_finds_nothing():
    track = Catalogue().first("rerecorded", where=lambda track: not track.is_on("tidal"))
    assert track.other("rerecording").is_on("tidal")
    with pytest.raises(LookupError):
        Catalogue.tidy(50).first("rerecorded")
    with pytest.raises(ValueError, match="live_album"):
        Catalogue().first("live")


@pytest.mark.parametrize(
    "fields", [{"size": 0}, {"size": SIZE + 1}, {"missing": 5}, {"missing": {"tidl": 1}}]
)
def test_an_impossible_catalogue_is_refused(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        Catalogue(**fields)
