"""Short links, and what the keyless and slow providers add."""

import asyncio
import time
from datetime import datetime
from urllib.parse import quote

import pytest

from bridgebeats.lookups.models import Page, Saga
from bridgebeats.lookups.results import get_page
from bridgebeats.lookups.waiting import wait
from bridgebeats.simulator.short_links import prerelease_link, short_link
from tests.lookups.truth import ids, truth


@pytest.fixture
def track(simulator):
    return simulator.catalogue.track(1)


@pytest.fixture
def keyless(idle_engine):
    idle_engine.enable(keyless=True)
    return idle_engine.start()


@pytest.mark.parametrize("source", ["applemusic", "deezer", "youtube", "spotify", "tidal"])
def test_with_no_credentials_links_resolve_through_itunes_musicbrainz_and_oembed(keyless, track, source):
    result = keyless.look_up(track.url(source))

    assert (result["status"], result["title"]) == ("complete", track.title)
    assert truth(track, ["applemusic", "deezer", "spotify", "tidal", source]).items() <= ids(result).items()
    assert result["links"][source]["matched_by"] == "source"
    assert result["links"]["qobuz"]["matched_by"] == "musicbrainz"


def test_with_previews_off_a_link_that_musicbrainz_does_not_know_names_the_settings(idle_engine, monkeypatch):
    monkeypatch.setenv("BRIDGEBEATS_LINK_PREVIEWS", "false")
    idle_engine.enable(keyless=True)

    result = idle_engine.start().look_up("spotify:track:2plbrEY59IikOBgBGLjaoe")

    assert (result["status"], "SPOTIFY_CLIENT_ID" in result["reason"]) == ("unsupported", True)


def test_musicbrainz_stands_in_for_a_throttled_source_which_later_has_the_last_word(
    idle_engine, track, lift_pauses
):
    idle_engine.enable("spotify", "deezer", "musicbrainz")
    engine = idle_engine.start()
    engine.simulator.inject("spotify", "throttle", retry_after=3600)

    result = engine.look_up(track.url("spotify"), to="deezer")

    assert (result["status"], ids(result)) == ("partial", truth(track, ["spotify", "deezer"]))
    engine.simulator.clear()
    lift_pauses("spotify")
    assert engine.finish([result["id"]])[0]["status"] == "complete"
    assert Page.objects.count() == 1


def test_a_slow_provider_is_not_waited_for_when_its_turn_is_too_far_off(keyless):
    keyless.tune(applemusic_requests_per_second=0.001, applemusic_burst=1)
    first, second = (keyless.simulator.catalogue.track(n).url("deezer") for n in (1, 2))
    keyless.look_up(first, to="applemusic")
    deadline = time.time() + 100

    [answer] = asyncio.run(wait([keyless.ask(second, to="applemusic")], 100))

    apple = answer.result["providers"]["applemusic"]
    assert (answer.result["status"], apple["state"]) == ("partial", "pending")
    assert datetime.fromisoformat(apple["retry_at"]).timestamp() > deadline
    assert time.time() < deadline


def test_discovered_work_reaches_a_slow_provider_only_through_its_bulk_lane(idle_engine, track):
    idle_engine.enable("musicbrainz")

    idle_engine.begin(track.code, lane="background", discovered=True)

    assert Saga.objects.get().steps["musicbrainz"]["lane"] == "bulk"
    assert idle_engine.queue("musicbrainz").limits.bulk_share == 0.5


@pytest.mark.parametrize("provider", ["spotify", "deezer"])
def test_a_short_link_is_followed_once_and_then_known(engine, track, provider):
    result = engine.look_up(short_link(track, provider))

    assert (result["status"], ids(result), result["links"][provider]["matched_by"]) == (
        "complete",
        truth(track),
        "source",
    )
    assert engine.look_up(short_link(track, provider)) == result
    assert engine.simulator.calls("links") == 1


def test_a_prerelease_link_says_so_until_it_leads_to_an_album(engine, track):
    early = engine.look_up(prerelease_link(track.album, released=False))
    later = engine.look_up(prerelease_link(track.album, released=True))

    assert (early["status"], early["reason"]) == ("not_found", "not released yet")
    assert ids(later) == truth(track.album)


def test_a_dead_short_link_is_not_found(engine):
    assert engine.look_up("https://spotify.link/nothing")["reason"] == "the short link leads nowhere"


def test_a_main_service_with_no_link_gets_the_address_of_a_search(engine, track):
    result = engine.look_up(track.url("deezer"), to="tidal,spotify", country="GB")

    words = quote(f"{track.artists[0]} {track.title}")
    assert result["search_urls"] == {
        "applemusic": f"https://music.apple.com/gb/search?term={words}",
        "youtube": f"https://music.youtube.com/search?q={words}",
    }
    assert get_page(result["id"], None).result["search_urls"] == result["search_urls"]
