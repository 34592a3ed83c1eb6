"""What is particular to each service. The replies written here are synthetic, in the documented shapes."""

import json

import pytest

from bridgebeats.music.links import read_link
from bridgebeats.music.matching import choose
from bridgebeats.music.models import Link, Music
from bridgebeats.providers.applemusic import AppleMusic
from bridgebeats.providers.base import (
    AccessDeniedError,
    BatchRefusedError,
    Missing,
    Step,
    ThrottledError,
    UnavailableError,
)
from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.http import USER_AGENT
from bridgebeats.providers.itunes import ITunes, full_name
from bridgebeats.providers.musicbrainz import MusicBrainz, service_links, version_in
from bridgebeats.providers.spotify import ArtistGenres, Spotify
from bridgebeats.providers.tidal import Tidal
from bridgebeats.providers.youtube import YouTubeData, YouTubeOEmbed, describe_video
from bridgebeats.simulator.catalogue import Catalogue
from tests.providers.clients import recorded

CATALOGUE = Catalogue.tidy()
TRACK = CATALOGUE.track(0)
SPOTIFY_IDS = [CATALOGUE.track(index).id("spotify") for index in range(2)]


def ask(provider, step):
    return provider.fetch(step.operation, [step.value], step.country or "US")[step.value]


def test_spotify_refusing_batches_still_serves_single_ids(simulator, provider_settings):
    spotify = Spotify(provider_settings)
    simulator.inject("spotify", "batch_forbidden")
    with pytest.raises(BatchRefusedError):
        spotify.fetch("track-id", SPOTIFY_IDS, "US")
    assert ask(spotify, Step("track-id", SPOTIFY_IDS[0], "source"))[0].title == TRACK.title


def test_spotify_without_premium_is_not_mistaken_for_refusing_batches(simulator, provider_settings):
    simulator.inject("spotify", "no_premium")
    with pytest.raises(AccessDeniedError, match="Premium"):
        Spotify(provider_settings).fetch("track-id", SPOTIFY_IDS, "US")


@pytest.mark.parametrize(("fault", "seconds", "whole"), [("throttle", 2, True), ("quota", 48925, False)])
def test_spotify_says_how_long_and_how_widely_to_wait(simulator, provider_settings, fault, seconds, whole):
    simulator.inject("spotify", fault)
    with pytest.raises(ThrottledError) as raised:
        Spotify(provider_settings).fetch("track-id", SPOTIFY_IDS, "US")
    assert (raised.value.seconds, raised.value.whole_provider) == (seconds, whole)


def test_spotify_gives_artists_with_genres_without_any_or_not_at_all(provider_settings):
    artists = [CATALOGUE.album(index).credits[0] for index in (0, 12)]
    ids = [artist.id("spotify") for artist in artists]
    assert list(Spotify(provider_settings).artist_genres([*ids, "0" * 22]).values()) == [
        ArtistGenres(artists[0].name, ("pop", "indie pop")),
        ArtistGenres(artists[1].name, ()),
        None,
    ]


def test_spotifys_recorded_artists_are_read(replay):
    spotify = replay.serving(Spotify, recorded("spotify", "artists_batch"))
    bowie, t_rex = spotify.artist_genres(["0oSGxfWSnnOXhD2fKuz2Gy", "3dBVyJ7JuOMt4GE9607Qin"]).values()
    assert (bowie.name, t_rex.name) == ("David Bowie", "T. Rex")
    assert "Art Rock" in bowie.genres


def test_spotify_says_that_a_track_with_no_name_was_taken_down(replay):
    spotify = replay.serving(Spotify, {"id": SPOTIFY_IDS[0], "name": "", "artists": []})
    assert ask(spotify, Step("track-id", SPOTIFY_IDS[0], "source")) == Missing("Spotify has taken this down")


def test_spotify_pairs_a_relinked_track_by_position_and_distrusts_a_short_list(replay):
    body = {"tracks": [None, {"id": "r" * 22, "name": "Song", "artists": []}]}
    spotify = replay.serving(Spotify, body)
    assert spotify.fetch("track-id", SPOTIFY_IDS, "US")[SPOTIFY_IDS[1]][0].link.id == "r" * 22
    with pytest.raises(UnavailableError):
        spotify.fetch("track-id", [*SPOTIFY_IDS, "x" * 22], "US")


@pytest.mark.parametrize(
    ("status", "message"),
    [(404, "non existing id"), (404, "Resource not found"), (400, "invalid id"), (400, "Invalid base62 id")],
)
def test_spotifys_own_words_for_an_unknown_or_mistyped_id_are_a_miss(replay, status, message):
    spotify = replay.serving(Spotify, {"error": {"status": status, "message": message}}, status)
    assert ask(spotify, Step("track-id", "z" * 22, "source")) == ()


def test_a_tidal_search_whose_hits_have_no_bodies_is_no_answer(replay):
    def search(references):
        result = {"id": "x", "type": "searchResults", "relationships": {"tracks": {"data": references}}}
        return replay.serving(Tidal, {"data": [result]}).fetch("track-search", ["x"], "US")

    assert search([{"id": "1", "type": "tracks"}]) == {}
    assert search([]) == {"x": []}


def test_a_title_that_is_the_word_error_is_no_error(replay):
    deezer = replay.serving(Deezer, {"id": 1, "title": "errors", "artist": {"name": "error"}})
    assert ask(deezer, Step("track-id", "1", "source"))[0].title == "errors"


def test_musicbrainz_never_misses_a_search_with_a_404(replay):
    musicbrainz = replay.serving(MusicBrainz, {"error": "Not Found", "help": "See the documentation."}, 404)
    assert ask(musicbrainz, Step("isrc", TRACK.code, "isrc")) == ()
    with pytest.raises(UnavailableError):
        ask(musicbrainz, Step("track-search", "song", "search"))


def test_spotify_isrc_hits_must_bear_the_code(replay):
    other = {"id": "r" * 22, "name": "Song", "artists": [], "external_ids": {"isrc": "QZZZZ2600001"}}
    assert (
        ask(replay.serving(Spotify, {"tracks": {"items": [other]}}), Step("isrc", TRACK.code, "isrc")) == []
    )


@pytest.mark.parametrize(
    ("client", "code", "forms"),
    [
        (Spotify, "602475093060", ["00602475093060", "0602475093060", "602475093060"]),
        (Spotify, "5024545486520", ["05024545486520", "5024545486520"]),
        (Tidal, "602475093060", ["0602475093060", "602475093060"]),
        (Tidal, "10602475093067", []),
        (Deezer, "075992515817", ["075992515817"]),
    ],
)
def test_a_bare_barcode_is_tried_in_each_padding(provider_settings, client, code, forms):
    assert [step.value for step in client(provider_settings).find(Music("album", code=code))] == forms


def test_a_very_long_name_still_fits_tidals_query(provider_settings):
    tidal = Tidal(provider_settings)
    steps = list(tidal.find(Music(title="long " * 200 + "(Live)", artists=("name " * 200,))))
    assert 1 <= len(steps) <= 2
    assert all(ask(tidal, step) == [] for step in steps)


@pytest.mark.parametrize("client", [Tidal, Deezer, MusicBrainz])
def test_a_version_kept_in_another_field_joins_the_title(provider_settings, client):
    hits = ask(client(provider_settings), Step("track-search", TRACK.title, "search"))
    assert f"{TRACK.title} (Live)".lower() in [hit.title.lower() for hit in hits]


@pytest.mark.parametrize("client", [AppleMusic, ITunes])
def test_an_apple_link_falls_back_to_its_own_storefront(simulator, provider_settings, client):
    track, apple = simulator.use(Catalogue.tidy(regional=1.0)).track(0), client(provider_settings)
    steps = apple.read(read_link(track.url("applemusic").replace("/us/", "/jp/")))
    assert [[hit.title for hit in ask(apple, step)] for step in steps] == [[], [track.title]]


def test_apple_pairs_barcodes_through_its_filters_whatever_their_padding(replay):
    def album(id, upc):
        return {"id": id, "attributes": {"name": "Name - EP", "artistName": "Artist", "upc": upc}}

    filters = {"upc": {"0602445868162": [{"id": "1"}, {"id": "2"}, {"id": "absent"}]}}
    body = {"data": [album("1", "602445868162"), album("2", "602445868179")], "meta": {"filters": filters}}
    hits = ask(replay.serving(AppleMusic, body), Step("upc", "00602445868162", "upc"))
    assert [(hit.link.id, hit.code) for hit in hits] == [("1", "602445868162"), ("2", "602445868179")]
    assert (hits[0].title, hits[0].album_type) == ("Name", "ep")


def test_itunes_never_asks_by_isrc_or_for_a_code_it_cannot_give(provider_settings):
    itunes = ITunes(provider_settings)
    assert not list(itunes.find(Music(code=TRACK.code)))
    step = next(itunes.find(Music(title=TRACK.title, artists=TRACK.artists)))
    assert itunes.detail(step, ask(itunes, step)[-1], need_code=True) is None


def test_itunes_claims_no_barcode_for_one_of_several_editions(replay):
    rows = [{"wrapperType": "collection", "collectionId": id, "collectionName": "Name"} for id in (1, 2)]
    hits = ask(replay.serving(ITunes, {"results": rows}), Step("upc", "602445868162", "upc"))
    assert [hit.code for hit in hits] == [None, None]


def test_a_deezer_album_costs_a_second_call_only_for_its_code_but_a_track_for_its_countries(
    provider_settings,
):
    deezer, step = Deezer(provider_settings), Step("album-search", TRACK.album.title, "search")
    hit = ask(deezer, step)[-1]
    assert deezer.detail(step, hit, need_code=False) is None
    assert deezer.detail(step, hit, need_code=True) == Step("album-id", TRACK.album.id("deezer"), "search")
    step = Step("track-search", TRACK.title, "search")
    assert deezer.detail(step, ask(deezer, step)[-1], need_code=False).value == TRACK.id("deezer")
    step = Step("isrc", TRACK.code, "isrc")
    assert deezer.detail(step, ask(deezer, step)[0], need_code=True) is None


@pytest.mark.parametrize(("country", "playable"), [("US", False), ("FR", True)])
def test_deezers_recorded_country_list_counts_and_readable_does_not(replay, country, playable):
    deezer = replay.serving(Deezer, recorded("deezer", "track_by_isrc.redacted"))
    [music] = deezer.fetch("isrc", ["USRC18207933"], country)["USRC18207933"]
    assert music.unplayable != playable


def test_deezers_recorded_alternative_comes_before_a_track_that_plays_nowhere(replay):
    rows = json.loads(recorded("deezer", "radio_tracks_unreadable_with_alternative"))["data"]
    track = next(row for row in rows if row["id"] == 64164540) | {"available_countries": []}
    hits = ask(replay.serving(Deezer, track), Step("isrc", TRACK.code, "isrc"))
    assert [(hit.link.id, hit.unplayable) for hit in hits] == [("504374852", False), ("64164540", True)]


@pytest.mark.parametrize(
    ("name", "censored", "full"),
    [
        ("Song", "", "Song"),
        ("Song", "Song (Club Remix)", "Song (Club Remix)"),
        ("Song (feat. B)", "Song (Live) [feat. B]", "Song (Live) [feat. B]"),
        ("Damn It", "D**n It", "Damn It"),
        ("Damn It (Damn Mix)", "D**n It (D**n Mix)", "Damn It (Damn Mix)"),
        ("Damn It (feat. B)", "D**n It (Remix) [feat. B]", "Damn It (feat. B) (Remix)"),
    ],
)
def test_itunes_takes_a_version_from_the_censored_name_but_no_asterisks(name, censored, full):
    assert full_name(name, censored) == full


def test_itunes_does_not_pass_a_version_off_as_the_original(provider_settings):
    track = CATALOGUE.track(1)
    hits = ask(ITunes(provider_settings), Step("track-search", track.title, "search"))
    assert [hit.link.id for hit in hits if hit.title == track.title] == [track.id("applemusic")]


def test_a_censored_edit_on_itunes_loses_to_the_song_itself(simulator, provider_settings):
    track = simulator.use(Catalogue.tidy(clean_twin=1.0)).track(0)
    hits = ask(ITunes(provider_settings), Step("track-search", track.title, "search"))
    for order in (hits, hits[::-1]):
        match = choose(Music(title=track.title, artists=track.artists), order).match
        assert match.link.id == track.id("applemusic")


@pytest.mark.parametrize("artist", ["Guns N' Roses", 'The "Band"', "D’Angelo"])
def test_a_quote_in_a_name_does_not_spoil_spotifys_search(provider_settings, artist):
    spotify = Spotify(provider_settings)
    text = spotify.search_text("track", TRACK.title, artist)
    assert "artist:" not in text
    assert TRACK.id("spotify") in [hit.link.id for hit in ask(spotify, Step("track-search", text, "search"))]
    assert ask(spotify, Step("track-search", f"track:{TRACK.title} artist:N'", "search")) == []


def test_spotifys_recorded_withdrawn_track_is_not_playable(replay):
    spotify = replay.serving(Spotify, recorded("spotify", "track_with_market"))
    assert ask(spotify, Step("track-id", "6fi8e1nv4QBqODf9puRcyX", "source"))[0].unplayable


def test_a_tidal_cover_is_never_a_video(provider_settings):
    album = CATALOGUE.album(2)
    [music] = ask(Tidal(provider_settings), Step("album-id", album.id("tidal"), "source"))
    assert not music.artwork_url.endswith(".mp4")


@pytest.mark.parametrize(
    ("availability", "rules", "playable"),
    [(None, None, True), (["DJ"], None, False), (["STREAM"], ["DJ"], False), (None, ["STREAM"], True)],
)
def test_tidals_usage_rules_come_before_its_deprecated_availability(replay, availability, rules, playable):
    reference = {"id": "r", "type": "usageRules"}
    track = {"id": "1", "type": "tracks", "attributes": {"title": "Song", "availability": availability}}
    body = {
        "data": [track | {"relationships": {"usageRules": {"data": reference}}}],
        "included": [reference | {"attributes": {"subscription": rules}}],
    }
    assert ask(replay.serving(Tidal, body), Step("track-id", "1", "source"))[0].unplayable != playable


@pytest.mark.parametrize(
    ("note", "version"),
    [
        ("original stereo studio mix", ""),
        ("album version", ""),
        ("original 1969 mix", ""),
        ("hi‐res", ""),
        ("kaleidoscope cover", ""),
        ("Robyn song", ""),
        ("original mono studio mix", "mono"),
        ("2019 stereo mix", "2019 stereo mix"),
        ("original club mix", "original club mix"),
        ("live", "live"),
        ("take 3", "take 3"),
    ],
)
def test_a_musicbrainz_disambiguation_is_a_version_only_if_it_may_name_one(note, version):
    assert version_in(note) == version


def test_musicbrainzs_original_mix_is_the_song_itself(keyless_settings):
    track = CATALOGUE.track(4)
    assert ask(MusicBrainz(keyless_settings), Step("isrc", track.code, "isrc"))[0].title == track.title


def test_musicbrainz_is_left_alone_until_its_limit_resets(simulator, keyless_settings):
    simulator.inject("musicbrainz", "throttle_with_reset")
    with pytest.raises(ThrottledError) as raised:
        ask(MusicBrainz(keyless_settings), Step("isrc", TRACK.code, "isrc"))
    assert 30 < raised.value.seconds <= 61


@pytest.mark.parametrize("item", [TRACK, TRACK.album], ids=["track", "album"])
@pytest.mark.parametrize("source", ["spotify", "tidal", "applemusic", "deezer", "youtube"])
def test_musicbrainz_leads_from_a_link_to_the_code_and_the_other_services(keyless_settings, item, source):
    musicbrainz = MusicBrainz(keyless_settings)
    [step] = musicbrainz.read(read_link(item.url(source)))
    detail = musicbrainz.detail(step, ask(musicbrainz, step)[0], need_code=False)
    [music] = ask(musicbrainz, detail)
    links = {link.provider: link.url for link in music.elsewhere}
    assert (detail.by, music.code, music.artists) == ("musicbrainz", item.code, item.artists)
    assert links[source] == item.url(source)
    assert {"qobuz", "bandcamp", "youtube"} <= set(links)


def test_a_musicbrainz_isrc_hit_needs_no_second_call(keyless_settings):
    musicbrainz, step = MusicBrainz(keyless_settings), Step("isrc", TRACK.code, "isrc")
    [hit] = ask(musicbrainz, step)
    assert hit.elsewhere
    assert musicbrainz.detail(step, hit, need_code=True) is None


def test_musicbrainz_skips_links_that_have_ended_or_are_not_for_listening(replay):
    relations = [
        {"type": type, "ended": ended, "url": {"resource": f"https://www.deezer.com/track/{id}"}}
        for id, type, ended in [(1, "streaming", True), (2, "lyrics", False), (3, "free streaming", False)]
    ]
    musicbrainz = replay.serving(MusicBrainz, {"id": "a", "title": "Song", "relations": relations})
    assert [link.id for link in ask(musicbrainz, Step("track-id", "a", "search"))[0].elsewhere] == ["3"]


@pytest.mark.parametrize(
    ("contact", "base_url", "sent"),
    [
        ("me@example.com", "https://music.example.com", "me@example.com"),
        ("", "https://user:password@music.example.com/", "https://music.example.com"),
        ("", "", None),
        ("", "http://localhost:8000", None),
        ("", "http://nas.local", None),
        ("", "http://192.168.1.5:8000", None),
    ],
)
def test_musicbrainz_gets_a_real_contact_or_serves_no_feeds(replay, contact, base_url, sent):
    variables = {"MUSICBRAINZ_CONTACT": contact, "BRIDGEBEATS_BASE_URL": base_url}
    musicbrainz = replay.serving(lambda settings: MusicBrainz(settings | variables), {"recordings": []})
    ask(musicbrainz, Step("track-search", "song", "search"))
    assert replay.requests[0].headers["User-Agent"] == (f"{USER_AGENT} ( {sent} )" if sent else USER_AGENT)
    assert musicbrainz.serves_feeds == bool(sent)
    assert ("MUSICBRAINZ_CONTACT" in musicbrainz.advice) == (not sent)


def test_a_name_stays_text_in_a_musicbrainz_query(keyless_settings):
    text = MusicBrainz(keyless_settings).search_text("track", 'This OR "That")', "AC/DC")
    assert text == r"recording:(this or \"that\"\)) AND artist:(ac\/dc)"


@pytest.mark.parametrize(
    ("kind", "url", "service", "id"),
    [
        ("track", "https://open.qobuz.com/track/12", "qobuz", "12"),
        ("album", "https://www.qobuz.com/us-en/album/some-name/ab12", "qobuz", "ab12"),
        ("album", "https://band.bandcamp.com/album/name", "bandcamp", "band.bandcamp.com/album/name"),
        ("track", "https://soundcloud.com/band/name", "soundcloud", "band/name"),
        ("album", "https://music.amazon.co.uk/albums/B01", "amazonmusic", "B01"),
        ("track", "https://music.amazon.com/albums/B01?trackAsin=B02", "amazonmusic", "B02"),
        ("track", "https://band.bandcamp.com/album/name", None, None),
        ("track", "https://www.deezer.com/album/1", None, None),
        ("track", "https://www.youtube.com/watch?v=abcdefghijk", None, None),
        ("track", "https://open.qobuz.com.example.com/track/12", None, None),
    ],
)
def test_only_a_services_page_for_the_same_kind_of_music_is_a_link(kind, url, service, id):
    assert service_links(kind, [url]) == ((Link(service, id, url),) if service else ())


@pytest.mark.parametrize("client", [YouTubeData, YouTubeOEmbed])
def test_youtube_finds_nothing_and_passes_on_a_plain_videos_raw_names(provider_settings, client):
    youtube, track = client(provider_settings), CATALOGUE.track(3)
    [music] = ask(youtube, *youtube.read(read_link(track.url("youtube"))))
    assert music.title == f"{track.artists[0]} - {track.title} (Official Video)"
    assert music.artists[0].endswith("VEVO")
    assert not list(youtube.find(Music(title=track.title, artists=track.artists, code=track.code)))


def test_a_topic_upload_names_every_artist_even_with_a_dot_in_its_title():
    description = "Provided to YouTube by L\n\nA · B · One · Two\n\nAlbum\n\nAuto-generated by YouTube."
    music = describe_video("x" * 11, "A · B", "Release - Topic", description)
    assert (music.title, music.artists, music.album) == ("A · B", ("One", "Two"), "Album")
    assert describe_video("x" * 11, "Song", "Release - Topic").artists == ()


def test_an_album_playlist_with_no_artist_asks_for_a_key_rather_than_guess(keyless_settings):
    step = Step("album-id", CATALOGUE.album(1).id("youtube"), "source")
    assert "YOUTUBE_API_KEY" in ask(YouTubeOEmbed(keyless_settings), step).reason


@pytest.mark.parametrize(
    ("client", "fault", "item", "reason"),
    [
        (YouTubeOEmbed, "private", TRACK, "video is private"),
        (YouTubeOEmbed, "not_embeddable", TRACK, "cannot be embedded"),
        (YouTubeOEmbed, "private", TRACK.album, "playlist is private"),
        (YouTubeData, "private_playlist", TRACK.album, "playlist is private"),
    ],
)
def test_what_youtube_keeps_private_is_an_answer(simulator, provider_settings, client, fault, item, reason):
    simulator.inject("youtube", fault)
    assert (
        reason in ask(client(provider_settings), Step(f"{item.kind}-id", item.id("youtube"), "source")).reason
    )


def test_a_playlist_with_no_upload_by_a_label_is_an_answer(replay):
    youtube = replay.serving(YouTubeData, recorded("youtube", "playlist_items_page1"))
    assert "which album" in ask(youtube, Step("album-id", "OLAK5uy_", "source")).reason
