"""The pages and the console, in a real browser where that matters."""

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from bridgebeats.radio import cache
from bridgebeats.radio.events import LISTENERS
from bridgebeats.radio.models import Play, Song, Station
from bridgebeats.runtime import tunables
from bridgebeats.web.radio import hub
from tests.now_playing.probes import add_station, hear, seconds_ago

SET_HIDDEN = """value => {
    Object.defineProperty(document, "hidden", {value, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""
MARKUP = "<img src=x onerror=alert(1)>"

expect.set_options(timeout=30_000)


@pytest.fixture
def public(station, site, settings):
    settings.PUBLIC_SCOPES = ["radio"]
    return site


def test_the_wall_follows_every_station_on_one_connection(public, station, page, redis_client):
    others = [add_station(f"Station {number}") for number in range(10)]
    streams = []
    page.on("request", lambda request: "/events" in request.url and streams.append(request))
    page.goto(f"{public.url}/radio/")
    expect(page.get_by_role("status")).to_have_text("Live")

    hear(others[-1], MARKUP)
    hear(station, "ad")
    expect(page.get_by_role("link", name="Station 9")).to_contain_text(MARKUP)
    expect(page.get_by_role("link", name=station.name)).to_contain_text("Advert")
    assert (len(streams), redis_client.exists(LISTENERS)) == (1, 0)


@pytest.mark.guarantee(id="G17")
def test_an_open_stations_lists_reach_what_a_reload_would_show(public, station, page):
    page.goto(f"{public.url}/radio/{station.id}/")
    history = page.locator("#history .song-title")
    for second, heard, shown in [(0, "A", "A"), (200, "B", "B A"), (260, "C", "C B A"), (270, "B", "B A")]:
        hear(station, heard, second)
        expect(history).to_have_text(shown.split())

    page.evaluate(SET_HIDDEN, True)  # and a stray title comes and goes meanwhile
    for second, heard in [(500, "A"), (560, "D"), (580, "A"), (900, "B"), (1100, "A")]:
        hear(station, heard, second)
    page.evaluate(SET_HIDDEN, False)
    expect(history).to_have_text(["A", "B", "A", "B", "A"])
    expect(page.locator("#top .badge")).to_have_text(["3 plays", "2 plays"])

    expect(page.locator("#history .song-links").first).to_have_text("Not looked up yet")
    hear(station, "ad", 1200)
    Song.objects.update(asked_at=timezone.now())
    expect(page.locator("#history .song-links").first).to_have_text("Not found on any service")

    station.ignore = "b"
    station.save()
    expect(page.locator("#top .song-title")).to_have_text(["A"])


@pytest.mark.guarantee(id="G17")
def test_open_pages_say_when_they_are_no_longer_live(station, site, new_page, redis_client, monkeypatch):
    monkeypatch.setattr(hub, "RENEW_SECONDS", 0.2)
    monkeypatch.setattr(hub, "HEARTBEAT_SECONDS", 0.2)
    hear(station, "Parklife")
    wall, page = new_page(), new_page()
    for tab, path in ((wall, ""), (page, f"{station.id}/")):
        tab.context.add_cookies([site.session_cookie()])
        tab.goto(f"{site.url}/radio/{path}")
        expect(tab.get_by_role("status")).to_have_text("Live")

    def both_show(text):
        for tab in (wall, page):
            expect(tab.locator("[data-station] .song-title")).to_have_text(text)

    tunables.change({"probe_interval_seconds": None})
    redis_client.delete(cache.key(station.id))  # as it expires
    both_show("Not heard lately")
    hear(station, "Parklife", seconds_ago(0))
    both_show("Parklife")

    for enabled, text in [(False, "This station has gone"), (True, "Parklife")]:
        station.enabled = enabled
        station.save()
        both_show(text)
    station.delete()
    both_show("This station has gone")
    expect(page.get_by_role("status")).to_have_text("Gone")

    Session.objects.all().delete()
    expect(wall.get_by_role("status")).to_have_text("Signed out")


def test_both_pages_work_on_a_phone_by_keyboard_with_no_script(public, station, new_page):
    Station.objects.update(homepage="javascript:alert(1)")
    add_station("Other")
    hear(station, MARKUP + "W" * 250)
    page = new_page(java_script_enabled=False, viewport={"width": 320, "height": 640})
    page.goto(f"{public.url}/radio/")
    page.get_by_label("Find a station").fill("lantern")
    page.keyboard.press("Enter")
    expect(page.locator(".tile")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    page.locator(".tile").press("Enter")
    for place in (".on-air", "#history", "#top"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert "javascript:" not in page.content()


def test_the_pages_are_private_unless_made_public(station, site):
    for path in ("/radio/", f"/radio/{station.id}/"):
        assert (site.anonymous().get(path).status_code, site.staff().get(path).status_code) == (401, 200)
    assert site.staff().get("/radio/?page=nonsense&q=%00").status_code == 200
    assert site.staff().get(f"/radio/{10**30}/").status_code == 404


def test_the_console_shows_health_and_plays(station, admin_client):
    dead = add_station("Dead FM")
    hear(station, "Blur - Parklife")
    hear(dead, "offline")

    failing = admin_client.get("/admin/radio/station/?health=failing").text
    assert "1 failed in a row: connection refused" in failing and station.name not in failing
    for path in (
        "station/",
        f"station/{station.id}/change/",
        f"play/?station__id__exact={station.id}",
        f"play/{Play.objects.get().id}/change/",
    ):
        assert "Blur - Parklife" in admin_client.get(f"/admin/radio/{path}").text
    assert admin_client.get("/admin/radio/station/add/").status_code == 200

    hear(station, "Кино - Звезда", 200)
    found = admin_client.get("/admin/radio/play/", {"q": "кино звезда"}).context["cl"].result_list
    assert [play.title for play in found] == ["Звезда"]
    twin = {"name": "Twin", "url": station.url.replace("http", "HTTP"), "order": "artist-title"}
    assert (
        "“Lantern FM” already has this address" in admin_client.post("/admin/radio/station/add/", twin).text
    )


@pytest.mark.parametrize("action", ["disable", "delete_selected"])
def test_a_station_that_the_console_removes_stops_answering(station, site, admin_client, action):
    hear(station, "Parklife")
    form = {"action": action, "_selected_action": station.id, "post": "yes"}
    assert admin_client.post("/admin/radio/station/", form).status_code == 302
    assert site.client().get(f"/api/v1/radios/{station.id}/now-playing").status_code == 404
    assert not Station.objects.filter(edited_at=station.edited_at)
    assert LogEntry.objects.get().object_repr == station.name
