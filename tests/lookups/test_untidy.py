"""G9, G13 and G14 by example: earlier lookups change no answer or page, and a good link is no miss."""

from dataclasses import fields

import pytest

from bridgebeats import lookups
from bridgebeats.lookups import maintenance
from bridgebeats.lookups.models import DeadLetter, Listing
from bridgebeats.lookups.planner import LINK_WINS
from bridgebeats.lookups.stored import music_from_json, query_from_json, query_to_json, record_to_json
from bridgebeats.music.models import Link, Music, Query
from bridgebeats.simulator.catalogue import Catalogue
from tests.fixtures.engine import STORES
from tests.lookups.truth import ids, name_of, row_of, truth


@pytest.fixture
def keyless(idle_engine):
    idle_engine.enable(keyless=True)
    return idle_engine.start()


def song(engine, **quirks):
    return engine.simulator.use(Catalogue.tidy(**quirks)).track(1)


def page_of(result):
    return lookups.get_page(
        result["page_url"].removeprefix("/m/").partition("?")[0], result["country"]
    ).result


@pytest.mark.parametrize("other", ["live", "clean", "unrelated"])
@pytest.mark.guarantee(id="G13")
def test_a_row_with_another_recordings_isrc_changes_nothing_for_its_link(keyless, other):
    track = song(keyless, clean_twin=1)
    wrong = track.catalogue.track(50) if other == "unrelated" else track.other(other)
    before = keyless.look_up(track.url("applemusic"), to="applemusic")

    keyless.look_up(
        track.url("applemusic"), hint=Music(title=track.title, artists=track.artists, code=wrong.code)
    )

    for _ in ("now", "after the refresh"):
        result = keyless.look_up(track.url("applemusic"))
        assert (result["isrc"], result["links"]["deezer"]["id"]) == (track.code, track.id("deezer"))
        assert result["page_url"] == before["page_url"]
        assert ids(page_of(result))["deezer"] == track.id("deezer")
        keyless.pass_days(8)
        keyless.begin(track.url("applemusic"))
        keyless.settle()


def test_a_re_recording_is_itself_though_the_older_one_was_looked_up_first(engine):
    older = song(engine, rerecorded=1, newer_only={"tidal": 1})
    newer = older.other("rerecording")
    first = engine.look_up(older.url("spotify"))

    result = engine.look_up(newer.url("tidal"))

    assert (result["isrc"], result["album"], ids(result)) == (newer.code, newer.album.title, truth(newer))
    assert result["page_url"] != first["page_url"]


def test_what_a_search_gave_for_a_name_is_not_given_for_a_link(engine):
    track = song(engine, rerecorded=1, newer_in_search={"spotify": 1})
    engine.look_up(name_of(track), to="spotify")
    engine.look_up(name_of(track))

    assert ids(engine.look_up(track.url("deezer"))) == truth(track)


def test_a_japanese_link_is_not_given_in_the_us(engine):
    track = song(engine, japanese_ids={"applemusic": 1})
    engine.look_up(track.other("japanese").url("applemusic"))

    result = engine.look_up(track.url("spotify"))

    assert ids(result) == truth(track)


@pytest.mark.parametrize("route", [name_of, lambda track: track.url("spotify")], ids=["name", "link"])
def test_a_lookup_for_japan_changes_nothing_in_the_us(engine, route):
    track = song(engine, japanese_compilation=1)
    before = engine.look_up(route(track))
    page = page_of(before)

    engine.look_up(route(track), country="JP")

    assert (engine.look_up(route(track)), page_of(before)) == (before, page)
    assert (before["isrc"], before["album"]) == (track.code, track.album.title)


@pytest.mark.guarantee(id="G14")
def test_a_live_albums_track_and_its_page_stay_apart_from_the_studio_track_after_a_month(engine):
    track = song(engine, live_album=1)
    live = track.other("live_album")
    first = engine.look_up(live.url("spotify"))
    engine.pass_days(31)
    maintenance.apply_retention()

    result = engine.look_up(name_of(track))

    assert ids(result) == truth(track)
    assert (page_of(first)["isrc"], ids(page_of(first))) == (live.code, truth(live))


@pytest.mark.parametrize("slowest", ["applemusic", "deezer"])
@pytest.mark.guarantee(id="G13")
def test_among_hits_for_a_code_preference_decides_and_not_arrival(engine, slowest):
    track = song(engine, on_single=1, on_compilation=1, shuffled=1)
    engine.simulator.latency(0.1, slowest)

    assert engine.look_up(track.code)["album"] == track.album.title


def test_a_stand_ins_answer_is_served_during_a_throttle_and_then_replaced(engine, lift_pauses):
    older = song(engine, rerecorded=1, newer_in_search={"deezer": 1})
    engine.simulator.inject("applemusic", "throttle", retry_after=3600)

    early = engine.look_up(name_of(older))
    engine.simulator.clear()
    lift_pauses("applemusic")

    assert (early["status"], early["isrc"]) == ("partial", older.other("rerecording").code)
    [late] = engine.finish([early["id"]])
    assert (late["status"], ids(late)) == ("complete", truth(older))
    assert page_of(early)["isrc"] == early["isrc"]


def test_no_link_is_surer_than_the_match_that_identified_the_music(engine):
    links = engine.look_up(name_of(song(engine)))["links"]

    assert {link["confidence"] for link in links.values()} == {0.9}


def test_a_link_from_another_countrys_store_gives_way_to_the_copy_that_plays_here(engine):
    track = song(engine, japanese_ids={"applemusic": 1})

    result = engine.look_up(track.other("japanese").url("applemusic"))

    assert ids(result) == ids(page_of(result)) == truth(track)


@pytest.mark.parametrize("service", STORES)
def test_a_track_that_does_not_play_is_identified_but_never_given_out(engine, service):
    track = song(engine, unplayable={service: 1})
    others = [name for name in STORES if name != service]

    pasted, by_code = engine.look_up(track.url(service)), engine.look_up(track.code)

    assert ids(by_code) == ids(page_of(pasted)) == truth(track, others)
    assert (ids(pasted), pasted["providers"][service]["state"]) == (truth(track), "not_found")


def test_tidals_first_track_for_a_code_hides_no_copy_that_plays(engine):
    track = song(engine, on_single=1, unplayable={"tidal": 1}, untitled=1)

    assert ids(engine.look_up(track.code, to="tidal")) == {"tidal": track.other("single").id("tidal")}


def test_tidals_link_is_the_same_whether_its_code_was_asked_alone_or_in_a_batch(idle_engine):
    engine = idle_engine
    catalogue = engine.simulator.use(Catalogue.tidy(on_single=1, on_compilation=1, shuffled=1))
    links = [catalogue.track(number).url("spotify") for number in range(6)]
    sagas = engine.begin(*links, to="tidal", lane="background")

    batched = list(map(ids, engine.start().finish(sagas)))

    assert [ids(engine.look_up(link, to="tidal", country="GB")) for link in links] == batched


def test_feeds_leave_musicbrainz_alone_until_it_has_a_contact(idle_engine):
    idle_engine.enable(keyless=True)
    link = song(idle_engine).url("spotify")

    [feed], [person] = (idle_engine.begin(link, to="deezer", discovered=it) for it in (True, False))

    assert [idle_engine.result(id)["status"] for id in (feed, person)] == ["unsupported", "pending"]


def test_a_provider_that_nobody_wants_identifies_a_bare_code(keyless):
    track = song(keyless)

    result = keyless.look_up(track.code, to="applemusic")

    assert (result["status"], ids(result)) == ("complete", truth(track, ["applemusic"]))


def test_a_bare_code_that_no_provider_can_be_asked_is_not_called_missing(idle_engine):
    idle_engine.enable("applemusic", keyless=True)

    assert idle_engine.look_up(song(idle_engine).code)["status"] == "unsupported"


@pytest.mark.parametrize("quirks", [{"exclusive": {"spotify": 1}}, {"untitled": 1}])
def test_a_rows_link_is_read_when_its_hint_finds_nothing(engine, quirks):
    track = song(engine, **quirks)
    row = row_of(track, title="Some Title") if "untitled" in quirks else row_of(track)

    result = engine.look_up(track.url("spotify"), hint=row)

    assert (result["status"], result["isrc"]) == ("complete", track.code)
    assert result["links"]["spotify"]["matched_by"] == "source"


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("differs_in", [None, "album", "length", "version"])
def test_a_rows_link_is_read_exactly_when_its_hit_differs_from_the_row(engine, differs_in, cached):
    track = song(engine)
    changes = {
        None: {},
        "album": {"album": "Another Album"},
        "length": {"duration_ms": track.duration_ms + 3000},
        "version": {"title": f"{track.title} - 2011 Remaster"},
    }
    if cached:
        engine.look_up(track.url("spotify"))

    result = engine.look_up(track.url("spotify"), hint=row_of(track, **changes[differs_in]))

    assert (result["status"], ids(result)) == ("complete", truth(track))
    assert result["links"]["spotify"]["matched_by"] == ("source" if differs_in else "row")
    assert result.get("reason") == (LINK_WINS if differs_in else None)
    assert engine.simulator.calls("spotify") == bool(cached or differs_in)


def test_a_link_that_was_not_read_goes_on_no_share_page(engine):
    track = song(engine)

    result = engine.look_up(track.catalogue.track(50).url("spotify"), hint=row_of(track))

    assert "spotify" not in {*page_of(result)["links"], *lookups.get_page(result["id"], None).result["links"]}


def test_a_private_video_is_an_answer_and_no_dead_letter(keyless):
    result = keyless.look_up(song(keyless, unplayable={"youtube": 1}).url("youtube"))

    assert (result["status"], "private" in result["reason"]) == ("not_found", True)
    assert not DeadLetter.objects.exists()


def test_a_pasted_video_shows_only_at_the_address_of_its_own_lookup(keyless):
    track = song(keyless)

    result = keyless.look_up(track.url("youtube"), to="deezer")

    assert ids(lookups.get_page(result["id"], None).result) == truth(track, ["youtube", "deezer"])
    assert ids(page_of(result)) == truth(track, ["deezer"])
    assert not Listing.objects.filter(provider="youtube").exists()


@pytest.mark.parametrize(("provider", "fault"), [("spotify", "gateway_not_found"), ("tidal", "errors")])
def test_a_gateways_error_is_not_stored_as_a_miss(engine, provider, fault):
    track = song(engine)
    engine.simulator.inject(provider, fault, times=1)

    assert ids(engine.look_up(track.url("spotify"))) == truth(track)


def test_every_field_of_a_record_and_a_query_is_stored():
    link = Link("tidal", "1", "https://tidal.com/track/1")
    values = {
        "artists": ("a",),
        "genres": ("g",),
        "artist_ids": ("i",),
        "link": link,
        "elsewhere": (link,),
        "unplayable": True,
    }
    record = Music(**{field.name: values.get(field.name, field.name) for field in fields(Music)})
    query = Query(**{field.name: field.name for field in fields(Query)})

    assert (music_from_json(record_to_json(record)), query_from_json(query_to_json(query))) == (record, query)
