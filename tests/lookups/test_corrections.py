"""G10 and G14: a correction holds for its recording by every route, and outlasts every refresh."""

import pytest

from bridgebeats import lookups
from bridgebeats.lookups import corrections, maintenance
from bridgebeats.lookups.models import Correction, Page, Saga
from bridgebeats.simulator.catalogue import Catalogue
from tests.fixtures.engine import STORES
from tests.lookups.truth import ids, name_of, truth


@pytest.fixture
def track(simulator):
    return simulator.catalogue.track(1)


@pytest.mark.guarantee(id="G10")
def test_corrections_show_at_once_and_outlast_refreshes(engine, track):
    other = engine.simulator.catalogue.track(99)
    saga = engine.look_up(track.url("spotify"))["id"]

    corrections.pin(engine.recording(saga), other.url("tidal"))
    corrections.mark_absent(engine.recording(saga), "deezer")

    def assert_corrected():
        engine.settle()
        result = engine.result(saga)
        assert ids(result) == truth(track, ["spotify", "applemusic"]) | {"tidal": other.id("tidal")}
        assert result["links"]["tidal"]["matched_by"] == "manual"
        assert result["providers"]["deezer"] == {"state": "not_found", "reason": corrections.ABSENT}
        assert ids(lookups.get_page(saga, None).result) == ids(result)

    assert_corrected()
    engine.pass_days(8)
    engine.begin(track.url("spotify"))
    assert_corrected()
    maintenance.look_up_again(Saga.objects.get())
    assert_corrected()
    assert engine.simulator.calls("applemusic") == 3

    corrections.withdraw(Correction.objects.get(provider="deezer"))
    assert "deezer" in engine.result(saga)["links"]


def test_the_link_that_was_asked_about_can_be_marked_absent_and_other_corrections_stay(engine, track):
    pinned = engine.simulator.catalogue.track(99)
    saga = engine.look_up(track.url("spotify"))["id"]
    corrections.pin(engine.recording(saga), pinned.url("tidal"))

    corrections.mark_absent(engine.recording(saga), "spotify")

    result = engine.look_up(track.url("spotify"))
    assert ids(result) == truth(track, ["applemusic", "deezer"]) | {"tidal": pinned.id("tidal")}
    assert (result["providers"]["spotify"]["state"], Page.objects.count()) == ("not_found", 1)


@pytest.mark.parametrize("keyless", [False, True])
@pytest.mark.guarantee(id="G14")
def test_an_absence_holds_by_every_route_though_the_song_is_on_several_albums(idle_engine, keyless):
    idle_engine.enable(keyless=keyless)
    engine = idle_engine.start()
    catalogue = engine.simulator.use(Catalogue.tidy(on_single=1, on_compilation=1, shuffled=1))
    for track in map(catalogue.track, range(5)):
        first = engine.look_up(track.url("spotify"))
        engine.look_up(track.other("single").url("deezer"))

        corrections.mark_absent(engine.recording(first["id"]), "deezer")

        routes = [one.url("applemusic") for one in (track, track.other("compilation"))]
        for text in (*routes, track.other("single").url("deezer"), track.code, name_of(track)):
            result = engine.look_up(text)
            assert (result["status"], "deezer" in result["links"]) == ("complete", False), text
            assert "deezer" not in lookups.get_page(result["id"], None).result["links"]


def test_a_correction_reaches_a_listing_under_another_isrc(engine):
    track = engine.simulator.use(Catalogue.tidy(refiled={"tidal": 1})).track(1)
    corrections.mark_absent(engine.recording(engine.look_up(track.url("spotify"))["id"]), "deezer")

    assert "deezer" not in engine.look_up(track.url("tidal"))["links"]


@pytest.mark.parametrize("corrected_is_older", [True, False])
def test_a_correction_leaves_a_re_recording_alone(engine, corrected_is_older):
    older = engine.simulator.use(Catalogue.tidy(rerecorded=1, newer_only={"tidal": 1})).track(1)
    newer = older.other("rerecording")
    corrected, other = (older, newer) if corrected_is_older else (newer, older)

    corrections.mark_absent(engine.recording(engine.look_up(corrected.url("spotify"))["id"]), "deezer")

    assert engine.look_up(other.url("applemusic"))["links"]["deezer"]["id"] == other.id("deezer")


def test_a_correction_holds_only_in_its_country(engine, track):
    corrections.mark_absent(engine.recording(engine.look_up(track.url("spotify"))["id"]), "deezer")

    assert ids(engine.look_up(track.url("spotify"), country="GB")) == truth(track)


def test_a_later_correction_replaces_an_earlier_one_that_came_by_another_route(engine, track):
    corrections.mark_absent(engine.recording(engine.look_up(track.url("spotify"))["id"]), "tidal")

    corrections.pin(engine.recording(engine.look_up(track.code)["id"]), track.url("tidal"))

    assert Correction.objects.get().url == track.url("tidal")
    assert ids(engine.look_up(track.url("spotify"))) == truth(track)


@pytest.mark.parametrize(
    ("service", "address"),
    [
        ("qobuz", "https://open.qobuz.com/track/123"),
        ("bandcamp", "https://band.bandcamp.com/track/song"),
        ("soundcloud", "https://soundcloud.com/band/song"),
        ("amazonmusic", "https://music.amazon.com/tracks/B0ABCDEF12"),
        ("musicbrainz", "https://musicbrainz.org/recording/b9ad642e-b012-41c7-b72a-42cf4911f9ff"),
    ],
)
def test_any_service_that_we_link_to_can_be_pinned(engine, track, service, address):
    saga = engine.look_up(track.url("spotify"))["id"]

    assert corrections.pin(engine.recording(saga), address) == service
    assert engine.result(saga)["links"][service]["url"] == address


def test_withdrawing_brings_back_the_link_that_musicbrainz_gave(idle_engine, track):
    idle_engine.enable(*STORES, "musicbrainz")
    engine = idle_engine.start()
    before = engine.look_up(track.url("spotify"))
    corrections.mark_absent(engine.recording(before["id"]), "qobuz")
    assert "qobuz" in before["links"].keys() - engine.result(before["id"])["links"].keys()

    corrections.withdraw(Correction.objects.get())

    assert engine.result(before["id"]) == before


def test_only_a_link_of_the_same_kind_can_be_pinned(engine, track):
    saga = engine.look_up(track.url("spotify"))["id"]

    with pytest.raises(ValueError, match="a track"):
        corrections.pin(engine.recording(saga), track.album.url("tidal"))
