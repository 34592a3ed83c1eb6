import pytest

from bridgebeats.lookups.models import Listing, Page, Saga
from bridgebeats.music.models import Music
from bridgebeats.simulator.catalogue import Catalogue
from tests.fixtures.engine import STORES
from tests.lookups.truth import ids, truth


def test_a_track_and_an_album_from_each_service_resolve_to_the_other_three(engine):
    catalogue = engine.simulator.catalogue
    for number, source in enumerate(STORES):
        for music in (catalogue.track(number), catalogue.album(number + 10)):
            result = engine.look_up(music.url(source))

            assert (result["status"], result["kind"], result["title"]) == (
                "complete",
                music.kind,
                music.title,
            )
            assert ids(result) == truth(music)
            code = "isrc" if music.kind == "track" else "upc"
            assert result[code] == music.code
            assert {name: link["matched_by"] for name, link in result["links"].items()} == {
                name: "source" if name == source else code for name in STORES
            }


def test_a_track_costs_one_call_to_each_provider_and_no_question_is_asked_twice(engine):
    track = engine.simulator.catalogue.track(5)
    engine.look_up(track.url("spotify"))
    assert [engine.simulator.calls(name) for name in STORES] == [1, 1, 1, 1]

    for text in (*map(track.url, STORES), track.code, f"{track.artists[0]} - {track.title}") * 2:
        result = engine.look_up(text)
        assert (result["status"], ids(result)) == ("complete", truth(track))

    questions = [(call.provider, call.operation, *call.values) for call in engine.simulator.log()]
    assert len(questions) == len(set(questions)) == 9
    assert Page.objects.count() == 1


def test_only_the_link_that_was_asked_about_is_called_the_source(engine):
    track = engine.simulator.catalogue.track(5)
    engine.look_up(track.url("spotify"))

    links = engine.look_up(track.url("tidal"))["links"]

    assert (links["tidal"]["matched_by"], links["spotify"]["matched_by"]) == ("source", "isrc")


def test_codes_and_names_resolve_past_live_and_karaoke_decoys(engine):
    catalogue = engine.simulator.catalogue
    named = catalogue.track(3)
    for text, music in [
        (catalogue.track(1).code, catalogue.track(1)),
        (catalogue.album(2).code, catalogue.album(2)),
        (f"{named.artists[0]} - {named.title}", named),
    ]:
        result = engine.look_up(text)
        assert (result["status"], ids(result)) == ("complete", truth(music))


def test_a_track_under_another_isrc_is_found_by_search(engine):
    track = engine.simulator.use(Catalogue.tidy(refiled={"tidal": 1.0})).track(1)

    result = engine.look_up(track.url("spotify"))

    assert ids(result) == truth(track)
    assert result["links"]["tidal"]["matched_by"] == "search"
    assert [call.operation for call in engine.simulator.log("tidal")] == ["isrc", "track-search"]


@pytest.mark.guarantee(id="G10")
def test_a_service_with_only_other_versions_says_so_and_gets_no_link(engine):
    track = engine.simulator.use(Catalogue.tidy(missing={"deezer": 1.0})).track(1)

    result = engine.look_up(track.url("spotify"))

    assert result["status"] == "complete"
    assert "deezer" not in result["links"]
    assert (
        result["providers"]["deezer"].items()
        >= {"state": "not_found", "reason": "only a live version"}.items()
    )
    search = next(
        one for one in Saga.objects.get().timeline if one["question"].startswith("deezer:track-search")
    )
    assert any("live" in candidate["reason"] for candidate in search["turned_down"])


def test_music_that_is_sold_in_one_country_is_found_only_there(engine):
    track = engine.simulator.use(Catalogue.tidy(regional=1.0)).track(1)

    at_home = engine.look_up(track.code, to="tidal,applemusic")
    abroad = engine.look_up(track.code, to="tidal,applemusic", country="JP")

    assert {at_home["providers"][name]["state"] for name in ("tidal", "applemusic")} == {"not_found"}
    assert at_home["links"] == {}
    assert ids(abroad) == truth(track, ["tidal", "applemusic"])


def test_an_unknown_id_is_not_found_and_troubles_no_other_provider(engine):
    result = engine.look_up("https://www.deezer.com/track/1")

    assert (result["status"], result["reason"]) == ("not_found", "Deezer has no such track in US")
    assert list(result["providers"]) == ["deezer"]
    assert engine.simulator.calls() == 1


def test_a_playlist_is_unsupported_and_starts_nothing(idle_engine):
    result = idle_engine.look_up("https://open.spotify.com/playlist/37i9dQZF1DWXIcbzpLauPS")

    assert result["status"] == "unsupported"
    assert "playlist" in result["reason"]
    assert not Saga.objects.exists()


def test_callers_who_want_different_providers_share_replies_and_see_only_their_own(engine):
    url = engine.simulator.catalogue.track(1).url("spotify")

    first = engine.look_up(url, to="tidal")
    second = engine.look_up(f"listen to this {url}?si=private", to="deezer")

    assert first["page_url"] == second["page_url"]
    assert (list(first["links"]), list(second["links"])) == (["spotify", "tidal"], ["spotify", "deezer"])
    assert engine.result(first["id"])["input"] == url
    assert (engine.simulator.calls("spotify"), engine.simulator.calls("applemusic")) == (1, 0)


def test_a_name_on_a_lower_lane_is_searched_once_and_its_code_used_on_the_rest(engine):
    track = engine.simulator.catalogue.track(2)

    [result] = engine.finish(engine.begin(f"{track.artists[0]} - {track.title}", lane="background"))

    assert ids(result) == truth(track)
    assert sorted(call.operation for call in engine.simulator.log()) == ["isrc"] * 3 + ["track-search"]


def test_a_row_that_gives_link_code_and_names_spares_the_source_and_is_not_stored_as_its_word(engine):
    track = engine.simulator.catalogue.track(2)
    hint = Music(title=track.title.upper(), artists=track.artists, code=track.code)

    result = engine.look_up(track.url("spotify"), hint=hint)

    assert (result["status"], result["title"], ids(result)) == ("complete", track.title, truth(track))
    assert engine.simulator.calls("spotify") == 0
    assert (result["links"]["spotify"]["matched_by"], result["links"]["spotify"]["confidence"]) == ("row", 0)
    assert not Listing.objects.filter(provider="spotify").exists()


def test_a_false_row_does_not_change_what_others_get_for_its_link(engine):
    real, other = map(engine.simulator.catalogue.track, (2, 50))
    engine.look_up(real.url("spotify"), hint=Music(title=other.title, artists=other.artists, code=other.code))

    assert ids(engine.look_up(real.url("spotify"))) == truth(real)


@pytest.mark.parametrize("enabled", [("deezer",), ("deezer", "applemusic")])
def test_without_credentials_deezer_works_and_a_spotify_link_names_its_settings(idle_engine, enabled):
    idle_engine.enable(*enabled, keyless=True)
    engine, track = idle_engine.start(), idle_engine.simulator.catalogue.track(1)

    assert ids(engine.look_up(track.url("deezer"))) == truth(track, enabled)
    result = engine.look_up(track.url("spotify"))
    assert result["status"] == "unsupported"
    assert "add spotify to BRIDGEBEATS_PROVIDERS" in result["reason"]


def test_a_row_with_names_but_no_code_asks_its_source_and_falls_back_on_them_if_the_link_is_dead(engine):
    live, moved = map(engine.simulator.catalogue.track, (2, 3))

    read = engine.look_up(live.url("deezer"), hint=Music(title="Mistyped", artists=live.artists))
    found = engine.look_up(
        "https://www.deezer.com/track/1", hint=Music(title=moved.title, artists=moved.artists)
    )

    assert (ids(read), ids(found)) == (truth(live), truth(moved))
    assert found["links"]["deezer"]["matched_by"] == "isrc"
