from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from admin_ui import search
from bridgebeats.lookups import corrections
from bridgebeats.lookups.maintenance import apply_retention
from bridgebeats.lookups.models import Correction, Saga
from tests.console.helpers import bury, logged, said, text_of


def found(console, **query):
    return [saga.id for saga in console.get("/admin/lookups/", query).context["page"].rows]


@pytest.fixture
def saga(engine, track):
    return Saga.objects.get(id=engine.look_up(track.url("spotify"))["id"])


def test_an_old_lookup_is_found_by_any_link_its_code_its_whole_title_or_an_id(
    console, engine, saga, track, monkeypatch
):
    for number in (20, 30, 40):
        engine.look_up(engine.simulator.catalogue.track(number).code)
    Saga.objects.filter(id=saga.id).update(opened_at=saga.opened_at - timedelta(days=1))
    monkeypatch.setattr(search, "NEWEST", 1)

    for text in (
        f"{track.url('spotify')}?si=abc",
        track.url("tidal"),
        track.code.lower(),
        f"{track.title.upper()}!",
        f"{track.artists[0]} - {track.title}",
        saga.id,
        saga.page_id,
        f"https://links.example/m/{saga.page_id}?country=DE",
        f"https://links.example/m/{saga.id}/",
    ):
        assert found(console, q=text) == [saga.id], text
    assert found(console, q=f"Somebody Else - {track.title}") == []
    assert saga.id not in found(console, q=track.artists[0])
    assert "the newest 1 (since" in text_of(console.get("/admin/lookups/", {"q": track.artists[0]}))


def test_a_recent_lookup_is_found_by_words_of_its_title_in_any_order(console, saga, track):
    assert found(console, q=f"{track.title.split()[1]} {track.artists[0].lower()}") == [saga.id]
    assert found(console, q="%") == found(console, q="_") == found(console, q="-") == []


def test_a_lookup_that_never_found_its_music_is_found_by_what_was_asked(console, idle_engine, track):
    [link], [name] = (
        idle_engine.begin(track.url("tidal"), country="DE"),
        idle_engine.begin("No One - No Song"),
    )
    [storefront] = idle_engine.begin("https://music.apple.com/gb/song/1400000015")

    assert found(console, q=track.url("tidal")) == [link]
    assert found(console, q="no one - no song") == found(console, q="song one") == [name]
    [accented] = idle_engine.begin("Björk - Jóga")
    assert found(console, q="bjork - joga") == found(console, q="JÓGA") == [accented]
    assert found(console, q="https://music.apple.com/us/song/1400000015") == [storefront]


def test_filters_combine(console, engine, saga, track):
    [waiting] = engine.begin(engine.simulator.catalogue.track(2).url("spotify"), lane="bulk")

    assert found(console) == [waiting, saga.id]
    assert found(console, status="complete") == found(console, lane="interactive") == [saga.id]
    assert found(console, status="open", lane="bulk") == [waiting]
    assert (
        found(console, status="open", lane="interactive") == found(console, q=track.code, status="open") == []
    )


def test_pages_list_every_lookup_once_though_all_opened_together(console, idle_engine):
    ids = idle_engine.begin(*(f"Artist - Song {number}" for number in range(60)), lane="bulk")

    assert sorted(found(console) + found(console, page=2)) == sorted(ids)


@pytest.mark.parametrize("path", ["", "lookups/", "dead-letters/", "corrections/", "jobs/", "keys/"])
def test_a_strange_query_is_no_error(console, path):
    for text in ("\0", "9" * 30, "-1", "²", "a " * 5000, "'; --", "\U0010ffff - \\"):
        query = dict.fromkeys(("q", "status", "lane", "page", "queue", "window"), text)
        assert console.get(f"/admin/{path}", query).status_code == 200


def test_the_number_of_queries_does_not_grow_with_the_rows(console, idle_engine):
    def add(first, count):
        idle_engine.start()
        ids = idle_engine.begin(
            *(idle_engine.simulator.catalogue.track(first + n).code for n in range(count))
        )
        idle_engine.finish(ids)
        idle_engine.stop()
        for id in ids:
            corrections.mark_absent(idle_engine.recording(id), "tidal")
            bury(saga_id=id)
        return ids[0]

    def queries(path):
        with CaptureQueriesContext(connection) as made:
            assert console.get(f"/admin/{path}").status_code == 200
        return len([query for query in made if "control_setting" not in query["sql"]])  # read every 2 s

    first = add(1, 1)
    paths = ["", "lookups/", "lookups/?q=in the", f"lookups/{first}/", "dead-letters/", "corrections/"]
    few = [queries(path) for path in paths]
    add(2, 8)

    assert [queries(path) for path in paths] == few


def test_the_timeline_names_the_candidates_that_were_turned_down_and_why(console, engine, track):
    result = engine.look_up(f"{track.artists[0]} - {track.title}", to="deezer")

    text = text_of(console.get(f"/admin/lookups/{result['id']}/"))

    assert f"Turned down {track.artists[0]} - {track.title} (Live) A live version" in text
    assert f"hit {track.url('deezer').removeprefix('https://')}" in text


def test_a_pending_step_says_why_it_waits(console, idle_engine, track):
    [id] = idle_engine.begin(track.url("spotify"), lane="bulk")

    assert "pending Lingers until the batch has 50" in text_of(console.get(f"/admin/lookups/{id}/"))


def test_a_correction_outlasts_looking_up_again_until_it_is_withdrawn(console, engine, saga, track):
    console.post(f"/admin/lookups/{saga.id}/absent/", {"provider": "tidal"})
    calls = engine.simulator.calls("deezer")
    console.post(f"/admin/lookups/{saga.id}/again/")

    assert "tidal" not in engine.finish([saga.id])[0]["links"]
    assert engine.simulator.calls("deezer") > calls
    assert "Tidal US Not on this service" in text_of(console.get("/admin/corrections/"))
    console.post("/admin/corrections/withdraw/", {"correction": Correction.objects.get().id})
    assert engine.result(saga.id)["links"]["tidal"]["id"] == track.id("tidal")


def test_a_link_of_the_wrong_kind_is_refused_with_the_reason_and_not_logged(console, saga, track):
    response = console.post(f"/admin/lookups/{saga.id}/pin/", {"address": track.album.url("tidal")})

    assert said(response) == "That is not the full address of a track."
    assert not Correction.objects.exists() and not logged()


def test_music_is_found_and_corrected_after_its_lookups_have_expired(console, engine, saga, track):
    engine.pass_days(400)
    apply_retention()
    assert not Saga.objects.exists()
    music, right = f"/admin/lookups/music/{saga.page_id}/", engine.simulator.catalogue.track(2).url("deezer")

    for text in (f"https://links.example/m/{saga.page_id}", track.url("tidal"), track.code, track.title):
        assert f'href="{music}"' in console.get("/admin/lookups/", {"q": text}).text, text
    assert "Its lookups have expired" in text_of(console.get(music))
    console.post(f"/admin/lookups/{saga.page_id}/pin/", {"address": right, "country": "US"})
    console.post(f"/admin/lookups/{saga.page_id}/absent/", {"provider": "tidal", "country": "US"})

    assert "Tidal corrected Not on this service" in text_of(console.get(music))
    links = engine.look_up(track.url("spotify"))["links"]
    assert (links["deezer"]["url"], "tidal" in links) == (right, False)
    assert "tidal" in engine.look_up(track.url("spotify"), country="DE")["links"]


@pytest.mark.parametrize(
    ("service", "address"),
    [
        ("qobuz", "https://open.qobuz.com/track/12345"),
        ("bandcamp", "https://lanterns.bandcamp.com/track/harbour-lights"),
    ],
)
def test_a_service_that_cannot_be_asked_can_be_pinned(console, engine, saga, service, address):
    console.post(f"/admin/lookups/{saga.id}/pin/", {"address": address})

    assert engine.result(saga.id)["links"][service]["url"] == address
    assert f'href="{address}"' in console.get(f"/m/{saga.page_id}").text
    assert f'href="{address}"' in console.get(f"/admin/lookups/music/{saga.page_id}/").text


def test_the_timeline_tells_calls_from_stored_replies(console, engine, saga, track):
    again = engine.look_up(track.url("spotify"), to="tidal")

    first, second = (console.get(f"/admin/lookups/{id}/").context["steps"] for id in (saga.id, again["id"]))

    assert [step.question.provider for step in second] == ["spotify", "tidal"]
    assert (first[0].question.provider, len(first)) == ("spotify", 4)
    assert [{step.event["lane"] for step in steps} for steps in (first, second)] == [{"interactive"}, {""}]


def test_a_failure_names_its_provider_once(console, engine, track):
    engine.tune(attempts=1)
    engine.simulator.inject("tidal", "bad_request", operation="track-id")

    [result] = engine.finish(engine.begin(track.url("tidal")))

    assert result["reason"] == "Tidal rejected the request (HTTP 400)"
    assert "Tidal: " not in text_of(console.get(f"/admin/lookups/{result['id']}/"))
