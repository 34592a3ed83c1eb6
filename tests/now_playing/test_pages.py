"""The pages and the console, in a real browser where that matters."""

import pytest
from playwright.sync_api import expect

from bridgebeats.radio.events import LISTENERS
from bridgebeats.radio.models import Play, Station
from tests.now_playing.probes import add_station, hear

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


def test_the_history_grows_and_takes_back_a_stray_title(public, station, page):
    page.goto(f"{public.url}/radio/{station.id}/")
    history = page.locator("#history .song-title")
    for second, heard, shown in [(0, "A", "A"), (200, "B", "B A"), (260, "C", "C B A"), (270, "B", "B A")]:
        hear(station, heard, second)
        expect(history).to_have_text(shown.split())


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


@pytest.mark.parametrize("action", ["disable", "delete_selected"])
def test_a_station_that_the_console_removes_stops_answering(station, site, admin_client, action):
    hear(station, "Parklife")
    form = {"action": action, "_selected_action": station.id, "post": "yes"}
    assert admin_client.post("/admin/radio/station/", form).status_code == 302
    assert site.client().get(f"/api/v1/radios/{station.id}/now-playing").status_code == 404
    assert not Station.objects.filter(edited_at=station.edited_at)
