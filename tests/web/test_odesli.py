import json
import os
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.web.odesli import wire

CLIENTS = Path(__file__).with_name("clients")
PLATFORMS = {"spotify", "appleMusic", "itunes", "tidal", "deezer"}


@pytest.fixture
def links(api):
    return lambda **query: api.get("/v1-alpha.1/links", params=query)


def test_the_python_client_needs_only_a_new_address(engine, api, track, monkeypatch):
    module = import_module("odesli.Odesli")
    monkeypatch.setattr(module, "ROOT", f"{api.url}/v1-alpha.1")
    odesli = module.Odesli(api.secret)

    song = odesli.getByUrl(f"spotify:track:{track.id('spotify')}")
    album = odesli.getById(track.album.id("deezer"), "deezer", "album")

    assert (song.song.provider, song.song.title) == ("spotify", track.title)
    assert {name: it.id for name, it in song.songsByProvider.items()} == {
        "itunes": track.id("applemusic"),
        **{name: track.id(name) for name in ("spotify", "tidal", "deezer")},
    }
    assert (album.album.provider, album.album.title) == ("deezer", track.album.title)
    assert track.title in api.get(song.songLink.removeprefix(api.url)).text


def test_the_javascript_client_needs_only_a_new_address(engine, api, track):
    if not (shutil.which("node") and (CLIENTS / "node_modules").exists()):
        assert not os.environ.get("CI"), "odesli.js is not installed"
        pytest.skip("scripts/test installs odesli.js")

    printed = subprocess.check_output(["node", CLIENTS / "ask.js", api.url, api.secret, track.url("tidal")])

    answers = json.loads(printed)
    for answer in answers.values():
        assert (answer["title"], answer["artist"], answer["type"]) == (track.title, [*track.artists], "song")
        assert set(answer["linksByPlatform"]) == PLATFORMS
    assert [answer["entityUniqueId"] for answer in answers.values()] == [
        f"TIDAL_SONG::{track.id('tidal')}",
        *[f"ITUNES_SONG::{track.id('applemusic')}"] * 2,
    ]


def test_an_answer_has_the_keys_of_a_recorded_one_and_no_others(engine, links, track):
    if not (folder := os.environ.get("BRIDGEBEATS_PUBLIC_DATA")):
        pytest.skip("BRIDGEBEATS_PUBLIC_DATA is not set")
    recorded = json.loads(Path(folder, "odesli-recorded", "song-from-spotify-de.json").read_text())

    ours = links(url=track.url("spotify"), userCountry="de").json()

    assert (set(ours), ours["userCountry"]) == (set(recorded), "DE")
    for platform in PLATFORMS:
        link, theirs = ours["linksByPlatform"][platform], recorded["linksByPlatform"][platform]
        entity = ours["entitiesByUniqueId"][link["entityUniqueId"]]
        their_entity = recorded["entitiesByUniqueId"][theirs["entityUniqueId"]]
        assert (set(link), set(entity)) == (set(theirs), set(their_entity))
        assert all(entity[name] == their_entity[name] for name in ("type", "apiProvider", "platforms"))
        assert link["entityUniqueId"].split("::")[0] == theirs["entityUniqueId"].split("::")[0]


def test_a_youtube_video_feeds_both_of_its_platforms(idle_engine, links, track):
    idle_engine.enable("youtube", "deezer")
    idle_engine.start()

    answer = links(platform="youtubemusic", type="video", id=track.id("youtube")).json()

    assert answer["entityUniqueId"] == f"YOUTUBE_VIDEO::{track.id('youtube')}"
    assert [answer["linksByPlatform"][name]["url"] for name in ("youtube", "youtubeMusic")] == [
        f"https://{host}.youtube.com/watch?v={track.id('youtube')}" for host in ("www", "music")
    ]


def test_music_found_nowhere_else_is_still_an_answer_and_cacheable(engine, site, api):
    track = engine.simulator.use(Catalogue.tidy(missing={"tidal": 1, "spotify": 1, "applemusic": 1})).track(1)
    query = {"url": track.url("deezer"), "api_key": api.secret, "unknown": "1", "wait": "soon"}

    response = site.anonymous().get("/v1-alpha.1/links", params=query)

    assert set(response.json()["linksByPlatform"]) == {"deezer"}
    assert "max-age=900" in response.headers["Cache-Control"]


def test_an_answer_that_a_throttle_cut_short_is_not_cacheable(engine, links, track):
    engine.simulator.inject("tidal", "throttle", retry_after=600)

    short = links(url=track.url("spotify"))
    unknown = links(url=engine.simulator.catalogue.track(8).url("tidal"))

    assert set(short.json()["linksByPlatform"]) == PLATFORMS - {"tidal"}
    assert short.headers["Cache-Control"] == unknown.headers["Cache-Control"] == "no-store"
    assert unknown.status_code == unknown.json()["statusCode"] == 429
    assert 500 < int(unknown.headers["Retry-After"]) < 700


def test_errors_have_odeslis_form(engine, site, links, track):
    for response, status, code in [
        (links(), 400, "could_not_resolve_entity"),
        (links(url="https://example.com/"), 400, "could_not_resolve_entity"),
        (links(platform="pandora", type="song", id="TR:1"), 400, "could_not_resolve_entity"),
        (links(platform="deezer", type="song", id="1/../../album/2"), 400, "could_not_resolve_entity"),
        (links(platform="deezer", type="song", id="7"), 404, "could_not_fetch_entity_data"),
        (links(url=track.url("tidal"), userCountry="Narnia"), 400, "invalid_user_country"),
        (site.anonymous().get("/v1-alpha.1/links"), 401, "unauthorized"),
    ]:
        assert (response.status_code, response.json()["statusCode"]) == (status, status)
        assert (response.json()["code"], bool(response.json()["detail"])) == (code, True)


def test_song_if_single_turns_only_a_one_track_album_into_its_song(engine, links):
    catalogue = engine.simulator.use(Catalogue.tidy(size=11))
    single, song = catalogue.album(1), catalogue.track(10)

    def entity(album, **more):
        return links(url=album.url("tidal"), **more).json()["entityUniqueId"]

    assert entity(catalogue.album(0), songIfSingle="true").startswith("TIDAL_ALBUM::")
    assert entity(single, songIfSingle="true").startswith("TIDAL_ALBUM::")  # no song has the album's name

    engine.describe_as(engine.look_up(single.url("tidal"))["id"], title=song.title, explicit=song.explicit)

    assert entity(single, songIfSingle="True") == f"TIDAL_SONG::{song.id('tidal')}"
    assert entity(single, songIfSingle="false") == f"TIDAL_ALBUM::{single.id('tidal')}"


@given(
    platform=st.sampled_from(["spotify", "appleMusic", "youtube", "soundcloud", "isrc", "UPC"]) | st.text(),
    type=st.sampled_from(["song", "ALBUM", ""]),
    id=st.text() | st.from_regex(r"[0-9]{1,9}[/?{}a-z]{0,5}", fullmatch=True),
)
def test_an_id_is_taken_as_it_is_or_refused(platform, type, id):
    query = wire.read_query({"platform": platform, "type": type, "id": id}, "US")

    assert query.reason or query.kind in ("isrc", "upc") or query.id == id.strip()
