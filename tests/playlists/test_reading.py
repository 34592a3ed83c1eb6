import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bridgebeats.db import releasing
from bridgebeats.jobs import lifecycle
from bridgebeats.jobs.playlists import read_playlists
from bridgebeats.jobs.songs import Song
from bridgebeats.lookups import BadRequestError
from bridgebeats.music.inputs import identify
from bridgebeats.music.playlist_links import read_playlist_link
from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.http import Endpoint, HttpResponse
from bridgebeats.providers.previews import SpotifyPreviews
from bridgebeats.providers.youtube import YouTubeData
from bridgebeats.runtime.provider_status import ProviderStatus, pause_provider
from bridgebeats.simulator.catalogue import Catalogue
from tests.jobs.helpers import finish, links, submit
from tests.providers.clients import recorded

SPOTIFY = "37i9dQZF1DX2apWzyECwyZ"
TIDAL = "1b418bb8-90a7-4f87-901d-707993838346"


def listed(simulator, service, count, name="Road trip", **fields):
    catalogue = simulator.catalogue
    tracks = [track for track in map(catalogue.track, range(2 * count)) if track.id(service)][:count]
    return simulator.add_playlist(service, name, [track.id(service) for track in tracks], **fields), tracks


def read(link):
    _, [sheet] = read_playlists([link], None, "a key")
    return [Song(*row) for row in sheet.rows], " ".join(sheet.notes)


@pytest.mark.parametrize(
    ("text", "provider", "id"),
    [
        (f"Hear this: https://open.spotify.com/intl-de/playlist/{SPOTIFY}?si=1.", "spotify", SPOTIFY),
        (f"spotify:user:someone:playlist:{SPOTIFY}", "spotify", SPOTIFY),
        ("deezer.com/fr/playlist/10517702202?utm_source=x", "deezer", "10517702202"),
        (f"https://listen.tidal.com/playlist/{TIDAL}/u", "tidal", TIDAL),
        ("https://music.apple.com/jp/playlist/朝/pl.u-8aAVZ5qIo0", "applemusic", "pl.u-8aAVZ5qIo0"),
        ("https://music.youtube.com/playlist?list=PLOU2XL-x_s&si=1", "youtube", "PLOU2XL-x_s"),
    ],
)
def test_a_link_names_its_playlist_and_a_plain_lookup_says_where_to_take_it(text, provider, id):
    link = read_playlist_link(text)
    assert link[:2] == (provider, id)
    assert read_playlist_link(link.url) == link
    assert identify(text).kind == "unsupported"
    assert "lookup --playlist" in identify(text).reason


@pytest.mark.parametrize("service", ["deezer", "tidal", "applemusic", "spotify", "youtube"])
def test_every_page_is_read_in_order_and_what_is_no_song_is_counted(idle_engine, simulator, service):
    idle_engine.enable(service)
    catalogue = simulator.use(Catalogue())
    tracks = [track for track in map(catalogue.track, [*range(130), 1]) if track.id(service)]
    ids = [track.id(service) for track in tracks]
    songs, notes = read(simulator.add_playlist(service, "Road trip", ids))
    assert [(song.playlist, identify(song.link).id) for song in songs] == [("Road trip", id) for id in ids]
    assert not notes
    if service != "youtube":  # which lists a deleted video like any other
        assert [song.isrc for song in songs] == [track.code_on(service) for track in tracks]
        assert "got 2 of 3 songs" in read(simulator.add_playlist(service, "Mixed", [ids[0], "7", ids[1]]))[1]


@pytest.mark.parametrize("keyless", [True, False], ids=["with no keys", "refused to our keys"])
def test_spotifys_preview_gives_30_and_says_how_to_get_the_rest(idle_engine, simulator, keyless):
    idle_engine.enable("spotify", keyless=keyless)
    link, tracks = listed(simulator, "spotify", 45, owner="spotify")
    songs, notes = read(link)
    assert [song.link for song in songs] == [track.url("spotify") for track in tracks[:30]]
    assert "Road trip: got 30 of 45 songs" in notes
    assert "Exportify" in notes


def test_a_playlist_that_cannot_be_read_is_refused_with_the_cause(idle_engine, simulator):
    idle_engine.enable(keyless=True)
    for link, cause in {
        listed(simulator, "deezer", 1, public=False)[0]: "private, was deleted",
        listed(simulator, "tidal", 1)[0]: "set TIDAL_CLIENT_ID and TIDAL_CLIENT_SECRET",
        links(simulator, 1)[0]: "not a link to a playlist",
        "https://example.com/playlist/1": "not a link to a playlist",
    }.items():
        with pytest.raises(BadRequestError, match=cause):
            read(link)


def test_a_short_link_is_followed_and_namesakes_stay_apart(idle_engine, simulator):
    first, second = (listed(simulator, "deezer", 1)[0] for _ in range(2))
    short = f"https://link.deezer.com/s/playlist-{read_playlist_link(second).id}"
    name, sheets = read_playlists([first, short, first], None, "a key")
    assert name == "Road trip and 1 more"
    assert [row[0] for sheet in sheets for row in sheet.rows] == ["Road trip", "Road trip (2)"]


def test_a_throttle_is_waited_out_and_a_long_one_pauses_lookups_too(idle_engine, simulator):
    link, _ = listed(simulator, "tidal", 3)
    simulator.inject("tidal", "throttle", times=1, retry_after=1)
    simulator.inject("tidal", "bad_gateway", times=1)
    assert len(read(link)[0]) == 3
    throttled, following, *_ = simulator.log("tidal")
    assert following.at - throttled.at >= 1

    simulator.inject("tidal", "throttle", times=1, retry_after=900)
    pause_provider("deezer")
    simulator.reset_counts()
    with pytest.raises(BadRequestError, match="rate limited"):
        read(link)
    with pytest.raises(BadRequestError, match="paused by the operator"):
        read(listed(simulator, "deezer", 1)[0])
    assert simulator.calls() == 1
    assert ProviderStatus().blocker("tidal", "isrc").until > time.time() + 800
    assert idle_engine.queue("tidal").pauses


@pytest.mark.guarantee(id="G15")
def test_pages_take_turns_with_lookups_at_the_shared_pace(engine, simulator):
    engine.tune(tidal_requests_per_second=5)
    link, _ = listed(simulator, "tidal", 80)
    job = submit([f"Nobody - Nothing {number}" for number in range(10)], to=["tidal"])
    simulator.wait_for_calls(1, "tidal")
    assert len(read(link)[0]) == 80
    lifecycle.cancel(job)
    calls = simulator.log("tidal")
    pages = [number for number, call in enumerate(calls) if call.operation == "playlist"]
    assert pages[-1] - pages[0] >= len(pages)  # lookups went between them
    assert calls[-1].at - calls[0].at >= (len(calls) - 3) / 5


@pytest.mark.guarantee(id="G16")
def test_one_owners_slow_playlists_leave_room_for_anothers(idle_engine, simulator):
    slow, quick = listed(simulator, "tidal", 1)[0], listed(simulator, "deezer", 1)[0]
    simulator.stall("tidal")
    with ThreadPoolExecutor() as threads:
        readings = [threads.submit(releasing, read, slow) for _ in range(2)]
        simulator.wait_for_stalled(2)
        with pytest.raises(lifecycle.TooManyJobsError):
            read(quick)
        assert read_playlists([quick], None, "another key")[0] == "Road trip"
        simulator.release()
    assert [len(reading.result()[0]) for reading in readings] == [1, 1]


def test_rows_with_isrcs_cost_their_own_service_no_call_each(engine, simulator):
    link, tracks = listed(simulator, "deezer", 40)
    name, sheets = read_playlists([link], None, "a key")
    results = finish(lifecycle.create(sheets, owner="a key", to=["tidal"], name=name))
    assert [result["links"]["tidal"]["id"] for result in results] == [track.id("tidal") for track in tracks]
    assert simulator.calls("deezer") == 2


def test_the_api_takes_a_playlist(idle_engine, simulator, site):
    caller, (link, _) = site.client(["jobs"]), listed(simulator, "deezer", 3)
    started = caller.post("/api/v1/jobs", json={"playlist": link, "to": "tidal", "country": "US,GB"})
    assert (started.status_code, started.json()["name"], started.json()["total"]) == (202, "Road trip", 6)
    for body in ({"playlist": "what?"}, {"playlist": link, "inputs": ["a - b"]}, {"playlist": []}, {}):
        assert caller.post("/api/v1/jobs", json=body).status_code == 422


@pytest.fixture
def replay(monkeypatch, provider_settings):
    def page(client, file, cursor):
        reply = HttpResponse(client.label, 200, recorded(client.name, file))
        monkeypatch.setattr(Endpoint, "get", lambda *_, **__: reply)
        return client(provider_settings).playlist_page("1", cursor, "US")

    return page


def test_recorded_replies(replay):
    first = replay(Deezer, "playlist.redacted", "")
    assert (first.name, first.total) == ("InVersions 90s - Deezer Originals", 16)
    page = replay(Deezer, "playlist_tracks_page.redacted", first.next)
    assert [(it.artists, it.code) for it in page.tracks] == [(("Priya Ragu",), "GBAHT2200942")]
    assert page.next == "1"

    page = replay(YouTubeData, "playlist_items_page1", "first")
    assert (len(page.tracks), page.total, page.next) == (10, 13, "CAoQAA")
    assert (page.tracks[0].link.id, page.tracks[0].artists) == ("CvTApw9X8aA", ())

    page = replay(SpotifyPreviews, f"previews/spotify/playlist-{SPOTIFY}.html", "")
    assert (page.name, len(page.tracks), page.total, page.next) == ("This Is Bad Bunny", 30, 129, "")
    assert page.tracks[0].link.id == "3sK8wGT43QFpWrvNQsrQya"
