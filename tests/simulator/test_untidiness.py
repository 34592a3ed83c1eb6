"""Each kind of untidiness, as the real clients meet it over HTTP."""

import pytest
import requests

from bridgebeats.providers.applemusic import AppleMusic
from bridgebeats.providers.base import Missing
from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.itunes import ITunes
from bridgebeats.providers.musicbrainz import MusicBrainz
from bridgebeats.providers.spotify import Spotify
from bridgebeats.providers.tidal import Tidal
from bridgebeats.providers.youtube import YouTubeData
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.credentials import CLIENT_ID, CLIENT_SECRET

STORES = [Spotify, AppleMusic, Tidal, Deezer, ITunes]
BY_ISRC = [Spotify, AppleMusic, Tidal, Deezer]


@pytest.fixture
def song(simulator):
    """Serves a catalogue that is tidy but for these shares, and gives one of its songs."""
    return lambda **shares: simulator.use(Catalogue.tidy(**{"decoys": False, **shares})).track(1)


@pytest.fixture
def ask(provider_settings):
    def ask(client, operation, value, country="US"):
        return client(provider_settings).fetch(operation, [value], country)[value]

    return ask


@pytest.fixture
def editions(simulator, ask):
    """The edition of each hit."""

    def editions(*question):
        catalogue = simulator.catalogue
        return [catalogue.identify(hit.link.url).edition for hit in ask(*question)]

    return editions


@pytest.fixture
def get(simulator):
    """A reply as it is sent, for the fields that the clients need not pass on."""

    def get(path, **query):
        service, headers = path.partition("/")[0], {"Accept": "application/vnd.api+json"}
        if service in ("spotify", "tidal"):
            form, login = {"grant_type": "client_credentials"}, (CLIENT_ID, CLIENT_SECRET)
            token = requests.post(f"{simulator.url}/{service}/token", form, auth=login).json()["access_token"]
            headers["Authorization"] = f"Bearer {token}"
        return requests.get(f"{simulator.url}/{path}", query, headers=headers).json()

    return get


@pytest.mark.parametrize("client", [AppleMusic, ITunes])
@pytest.mark.parametrize("kind", ["track", "album"])
def test_each_apple_storefront_knows_only_its_own_id(song, editions, client, kind):
    track = song(japanese_ids={"applemusic": 1.0})
    music = track if kind == "track" else track.album
    american, japanese = music.id("applemusic"), music.other("japanese").id("applemusic")
    for country, own, other, edition in (
        ("US", american, japanese, "main"),
        ("JP", japanese, american, "japanese"),
    ):
        assert editions(client, f"{kind}-id", own, country) == [edition]
        assert editions(client, f"{kind}-id", other, country) == []
        assert editions(client, f"{kind}-search", music.title, country) == [edition]
    assert editions(Spotify, "isrc", track.code, "JP") == ["main"]


def test_spotify_relinks_a_track_to_the_copy_of_the_market(song, editions, get):
    track = song(japanese_ids=1.0)
    american, japanese = track.id("spotify"), track.other("japanese").id("spotify")
    assert (
        editions(Spotify, "track-id", american, "JP")
        == editions(Spotify, "isrc", track.code, "JP")
        == ["japanese"]
    )
    assert editions(Spotify, "track-id", japanese, "US") == ["main"]
    slots = get("spotify/v1/tracks", ids=f"{american},{japanese}", market="JP")["tracks"]
    assert [(it["id"], it["is_playable"], "linked_from" in it) for it in slots] == [
        (japanese, True, False)
    ] * 2
    assert get(f"spotify/v1/tracks/{japanese}")["id"] == japanese


@pytest.mark.parametrize("client", [Spotify, AppleMusic, Tidal])
def test_japan_has_a_song_only_on_a_compilation_under_another_isrc(song, ask, editions, client):
    track = song(japanese_compilation=1.0, on_single=1.0)
    japanese = track.other("japanese_compilation")
    assert editions(client, "isrc", track.code, "JP") == editions(client, "isrc", japanese.code, "US") == []
    [hit] = ask(client, "track-search", track.title, "JP")
    assert (hit.title, hit.code, hit.album) == (track.title, japanese.code, japanese.album.title)
    assert (hit.code, hit.album) != (track.code, track.album.title)


def test_deezer_names_the_countries_in_which_a_track_plays(song, editions, get):
    track = song(japanese_compilation=1.0)
    american, japanese = (get(f"deezer/track/{it.id('deezer')}") for it in track.copies)
    assert (american["readable"], {"US", "JP"} & {*american["available_countries"]}) == (True, {"US"})
    assert (japanese["readable"], japanese["available_countries"]) == (False, ["JP"])
    assert editions(Deezer, "track-search", track.title) == ["main"]


def test_musicbrainz_has_one_recording_under_both_isrcs(song, ask):
    track = song(japanese_compilation=1.0, on_single=1.0)
    for copy in track.copies:
        assert [hit.link.id for hit in ask(MusicBrainz, "isrc", copy.code)] == [track.id("musicbrainz")]


def test_an_isrc_has_several_tracks_in_an_order_that_differs_by_service(song, editions):
    catalogue = song(on_single=1.0, on_compilation=1.0, shuffled=1.0).catalogue
    codes = [catalogue.track(index).code for index in range(5)]
    orders = [[editions(client, "isrc", code) for code in codes] for client in (Spotify, AppleMusic)]
    assert all(sorted(hits) == ["compilation", "main", "single"] for order in orders for hits in order)
    assert orders[0] != orders[1]
    from_deezer = [editions(Deezer, "isrc", code) for code in codes]
    assert {len(hits) for hits in from_deezer} == {1}
    assert from_deezer != [["main"]] * 5


def test_tidal_gives_one_track_each_for_several_isrcs(song, provider_settings):
    catalogue = song(on_single=1.0, on_compilation=1.0, shuffled=1.0).catalogue
    codes = [catalogue.track(index).code for index in range(20)]
    replies = Tidal(provider_settings).fetch("isrc", codes, "US")
    given = [catalogue.identify(hit.link.url) for code in codes for hit in replies[code]]
    assert [track.code for track in given] == codes
    assert {track.edition for track in given} == {"main", "single", "compilation"}
    assert replies == {code: Tidal(provider_settings).fetch("isrc", [code], "US")[code] for code in codes}


@pytest.mark.parametrize("client", [*STORES, MusicBrainz])
def test_a_single_and_a_compilation_are_albums_of_their_own(song, ask, client):
    track = song(on_single=1.0, on_compilation=1.0)
    single, compilation = track.other("single").album, track.other("compilation").album
    [hit] = ask(client, "album-id", single.id(client.name))
    assert (hit.title, hit.artists, hit.album_type, hit.track_count) == (
        track.title,
        track.artists,
        "single",
        1,
    )
    [hit] = ask(client, "album-search", compilation.title)
    assert (hit.link.id, hit.artists) == (compilation.id(client.name), ("Various Artists",))


@pytest.mark.parametrize("client", BY_ISRC)
def test_a_rerecording_differs_only_in_isrc_album_and_two_seconds(song, ask, client):
    track = song(rerecorded=1.0)
    [older], [newer] = (ask(client, "isrc", it.code) for it in track.editions)
    assert (newer.title, newer.artists, newer.duration_ms) == (
        older.title,
        older.artists,
        older.duration_ms + 2000,
    )
    assert newer.code != older.code
    assert newer.album != older.album
    assert newer.release_date > older.release_date


def test_some_services_have_only_one_of_the_two_recordings(song, editions):
    track = song(rerecorded=1.0, newer_only={"tidal": 1.0}, older_only={"deezer": 1.0})
    found = [editions(client, "track-search", track.title) for client in (Tidal, Deezer, Spotify)]
    assert found == [["rerecording"], ["main"], ["main", "rerecording"]]
    assert editions(Tidal, "isrc", track.code) == []
    assert editions(Deezer, "album-id", track.other("rerecording").album.wire_id("deezer")) == []


def test_a_search_gives_only_the_newer_recording_though_both_isrcs_are_there(song, editions):
    track = song(rerecorded=1.0, newer_in_search={"spotify": 1.0})
    assert editions(Spotify, "track-search", track.title) == ["rerecording"]
    assert editions(Spotify, "isrc", track.code) == ["main"]
    assert editions(AppleMusic, "track-search", track.title) == ["main", "rerecording"]


@pytest.mark.parametrize("client", STORES)
def test_a_clean_twin_has_the_same_names_and_length(song, ask, client):
    track = song(clean_twin=1.0)
    explicit, clean = ask(client, "track-search", track.title)
    assert (explicit.explicit, clean.explicit) == (True, False)
    assert (clean.title.removesuffix(" (Clean)"), clean.album, clean.duration_ms) == (
        explicit.title,
        explicit.album,
        explicit.duration_ms,
    )


def test_itunes_hides_the_explicit_twin_from_searches_alone(song, editions, get):
    track = song(clean_twin=1.0, clean_in_search=1.0)
    assert [it["trackExplicitness"] for it in get("itunes/search", term=track.title)["results"]] == [
        "cleaned"
    ]
    assert editions(ITunes, "track-id", track.id("applemusic")) == ["main"]
    assert editions(AppleMusic, "track-search", track.title) == ["main", "clean"]


@pytest.mark.parametrize("client", [AppleMusic, ITunes])
def test_apple_gives_the_clean_edition_too_for_a_barcode(song, editions, client):
    assert sorted(editions(client, "upc", song(clean_twin=1.0).album.code)) == ["clean", "main"]


@pytest.mark.parametrize("client", STORES)
def test_only_the_album_says_that_a_live_track_is_live(song, ask, client):
    track = song(live_album=1.0)
    studio, live = ask(client, "track-search", track.title)
    assert (studio.title, live.title, live.album) == (track.title, track.title, f"{studio.album} (Live)")


@pytest.mark.parametrize("client", BY_ISRC)
def test_an_untitled_track_is_found_by_isrc_and_by_no_search(song, ask, client):
    track = song(untitled=1.0, decoys=True)
    assert [hit.title for hit in ask(client, "isrc", track.code)] == ["Track 02"]
    for title in (track.title, track.name):
        assert not ask(client, "track-search", f"{title} {track.artists[0]}")


def test_an_exclusive_song_is_on_one_service_alone(song, ask):
    track = song(exclusive={"tidal": 1.0})
    clients = [*STORES, MusicBrainz]
    assert [it for it in clients if ask(it, "track-id", track.wire_id(it.name))] == [Tidal]
    assert isinstance(ask(YouTubeData, "track-id", track.wire_id("youtube")), Missing)


def test_each_service_has_its_own_way_to_say_that_a_track_plays_nowhere(song, get, simulator):
    for share, plays in ((0.0, True), (1.0, False)):
        track = song(unplayable=share)
        deezer = get(f"deezer/track/isrc:{track.code}")
        tidal = get("tidal/v2/tracks", **{"filter[isrc]": track.code, "include": "usageRules"})
        video = requests.get(f"{simulator.url}/youtube/oembed", {"url": track.url("youtube")})
        signs = [
            deezer["readable"],
            bool(deezer["available_countries"]),
            get(f"spotify/v1/tracks/{track.id('spotify')}", market="US")["is_playable"],
            get("itunes/lookup", id=track.id("applemusic"))["results"][0]["isStreamable"],
            "STREAM" in tidal["data"][0]["attributes"]["availability"],
            "STREAM" in tidal["included"][0]["attributes"]["subscription"],
            video.ok,
            bool(track.listings("deezer")),
        ]
        assert signs == [plays] * len(signs)


def test_apple_music_leaves_out_the_play_parameters_of_what_does_not_play(song, provider_settings):
    api = AppleMusic(provider_settings)._api
    for share, plays in ((0.0, True), (1.0, False)):
        reply = api.get("catalog", "us", "songs", query={"ids": song(unplayable=share).id("applemusic")})
        assert (b'"isrc"' in reply.body, b'"playParams"' in reply.body) == (True, plays)


def test_spotify_and_deezer_lead_from_an_unplayable_track_to_a_copy_that_plays(song, editions, get):
    track = song(unplayable=1.0, on_single=1.0)
    assert editions(Spotify, "track-id", track.id("spotify")) == ["single"]
    alternative = get(f"deezer/track/{track.id('deezer')}")["alternative"]
    assert (str(alternative["id"]), alternative["readable"]) == (track.other("single").id("deezer"), True)


def test_musicbrainz_links_some_recordings_and_does_not_know_others(simulator, ask):
    catalogue = simulator.use(Catalogue())
    linked = catalogue.first(where=lambda track: track.is_linked)
    bare = catalogue.first(where=lambda track: track.is_on("musicbrainz") and not track.is_linked)
    unknown = catalogue.first(where=lambda track: not track.is_on("musicbrainz"))
    tracks = (linked, bare, unknown)
    assert [len(ask(MusicBrainz, "link", track.url("spotify"))) for track in tracks] == [1, 0, 0]
    [with_links], [without], none = (ask(MusicBrainz, "isrc", track.code) for track in tracks)
    assert (len(with_links.elsewhere), without.elsewhere, list(none)) == (7, (), [])
    for link in with_links.elsewhere:
        assert catalogue.identify(link.url) == catalogue.identify(link.id, link.provider) == linked


def test_musicbrainz_knows_apple_links_by_storefront_and_no_link_to_a_single(song, ask):
    track = song(japanese_ids=1.0, on_single=1.0)
    japanese = track.other("japanese").url("applemusic")
    urls = [japanese, japanese.replace("/jp/", "/us/"), track.other("single").url("applemusic")]
    assert [len(ask(MusicBrainz, "link", url)) for url in urls] == [1, 0, 0]


@pytest.mark.parametrize("client", [Spotify, AppleMusic])
@pytest.mark.parametrize("country", ["US", "JP"])
def test_the_listings_that_the_catalogue_states_are_the_ones_that_isrcs_find(
    simulator, provider_settings, client, country
):
    catalogue, provider = simulator.use(Catalogue(seed=5)), client(provider_settings)
    for track in map(catalogue.track, range(0, 400, 11)):
        codes = {copy.code_on(provider.name) for copy in track.copies}
        hits = (hit for code in codes for hit in provider.fetch("isrc", [code], country)[code])
        found = {catalogue.identify(hit.link.url) for hit in hits}
        playing = {it for it in found if not it.is_unplayable(provider.name)}
        assert playing == set(track.listings(provider.name, country))
