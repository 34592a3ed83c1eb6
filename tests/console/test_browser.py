"""An operator's day, in Chromium."""

import json
import time

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from bridgebeats.lookups import corrections
from bridgebeats.lookups.catalogue import Question
from bridgebeats.lookups.models import DeadLetter, Listing, Saga
from bridgebeats.queueing.policy import Cause, Pause
from bridgebeats.runtime import tunables
from bridgebeats.web import keys
from bridgebeats.web.models import ApiKey
from tests.console.helpers import bury
from tests.fixtures.service import ADMIN_PASSWORD
from tests.jobs.helpers import links, submit

PATIENCE_MS = 30_000


@pytest.fixture
def operator(page, site, engine):
    page.context.add_cookies([site.session_cookie()])
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{site.url}/admin/")
    return page


def test_on_the_real_service_a_throttle_shows_by_itself_and_a_new_batch_size_takes_effect(
    page, service, simulator, track, wait_until
):
    up = service.up(BRIDGEBEATS_LOG_FORMAT="json", SPOTIFY_REQUESTS_PER_SECOND="1000")
    api, verdict = service.client(), page.locator(".verdict")
    page.goto(f"{service.url}/admin/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(ADMIN_PASSWORD)
    page.get_by_role("button", name="Log in").click()
    expect(verdict).to_contain_text("Everything is working", timeout=PATIENCE_MS)

    page.get_by_role("link", name="Settings").click()
    page.locator("#spotify").get_by_label("Track id batch size").fill("4")
    page.get_by_label("Background linger seconds").fill("3000")
    page.get_by_role("button", name="Save changes").click()
    expect(page.locator(".messagelist")).to_contain_text("spotify_track_id_batch_size from 50 to 4")

    page.get_by_role("link", name="Overview").click()
    simulator.inject("tidal", "throttle", retry_after=3600)
    result = api.get(f"{service.url}/api/v1/lookup", params={"q": track.code, "to": "tidal"}).json()
    expect(verdict).to_contain_text("Tidal is rate limited", timeout=PATIENCE_MS)
    expect(page.locator("#providers tr", has_text="Tidal")).to_contain_text("Rate limited")

    api.post(
        f"{service.url}/api/v1/jobs", json={"inputs": links(simulator, 10, start=100), "to": ["spotify"]}
    )
    wait_until(lambda: simulator.values("spotify", "track-id") >= 8)
    batch = page.locator("#waits tr", has_text="track-id")
    expect(batch).to_contain_text("Lingers until the batch has 4", timeout=PATIENCE_MS)
    batch.get_by_role("button", name="Flush now").click()
    expect(page.locator(".messagelist")).to_contain_text("Flushed 2 messages")
    page.wait_for_load_state()
    wait_until(lambda: simulator.values("spotify", "track-id") == 10)
    sizes = [len(call.values) for call in simulator.log("spotify") if call.operation == "track-id"]
    assert sizes == [4, 4, 2]

    status = service.run("status", "--json")
    assert (status.returncode, json.loads(status.stdout)["health"]) == (0, "degraded")
    metrics = api.get(f"{service.url}/metrics").text
    assert 'bridgebeats_provider_condition{condition="rate_limit",provider="tidal"} 1.0' in metrics
    assert all(
        f'bridgebeats_processes{{role="{role}"}} 1.0' in metrics for role in ("web", "worker", "prober")
    )
    lines = [json.loads(line) for line in up.output.splitlines() if line.startswith("{")]
    assert [line["saga_id"] for line in lines if line["message"].startswith("Pausing tidal")] == [
        result["id"]
    ]

    up.stop()
    expect(page.locator(".stale")).to_be_visible(timeout=PATIENCE_MS)


def test_a_dead_letter_is_replayed_and_its_lookup_completes(operator, engine, track):
    engine.simulator.inject("tidal", "html", value=track.code)
    result = engine.look_up(track.url("spotify"))
    engine.simulator.clear()

    operator.get_by_role("link", name="See why").click()
    expect(operator.locator("tr", has_text=track.title)).to_contain_text("failed after 5 attempts")
    operator.get_by_label("Select all on this page").check()
    operator.get_by_role("button", name="Replay selected").click()

    expect(operator.locator(".messagelist")).to_contain_text("Replayed 1 dead letter.")
    assert engine.finish([result["id"]])[0]["links"]["tidal"]["id"] == track.id("tidal")
    assert not DeadLetter.objects.exists()


def test_a_corrected_match_is_what_the_api_answers_next(operator, site, engine, track):
    api, right = site.client(), engine.simulator.catalogue.track(2).url("deezer")

    def deezer_link():
        return api.get("/api/v1/lookup", params={"q": track.url("spotify")}).json()["links"]["deezer"]

    assert deezer_link()["url"] == deezer_link()["url"] == track.url("deezer")
    operator.get_by_role("link", name="Lookups").click()
    operator.get_by_role("searchbox").fill(track.title)
    operator.keyboard.press("Enter")
    operator.wait_for_url("**/?q=*")
    operator.get_by_role("link", name=track.title).last.click()
    operator.get_by_label("The right link").fill(right)
    operator.get_by_role("button", name="Pin link").click()

    expect(operator.locator("#links tr", has_text="Deezer")).to_contain_text("corrected")
    assert (deezer_link()["url"], deezer_link()["matched_by"]) == (right, "manual")


def test_outside_text_that_holds_html_shows_as_text_on_every_page(operator, site, engine, track):
    markup = '"><em class=planted>x</em><script>0</script>'
    saga = Saga.objects.get(id=engine.look_up(track.url("spotify"))["id"])
    engine.stop()
    engine.describe_as(saga.id, title=markup, artists=[markup], album=markup)
    corrections.mark_absent(engine.recording(saga.id), "tidal")
    Saga.objects.update(title=markup, reason=markup)
    Listing.objects.update(reasons=[markup])
    event = {
        "asked_at": 1,
        "at": 2,
        "question": Question("tidal", "search", "US", markup).key,
        "lane": "bulk",
        "outcome": "miss",
    }
    turned_down = [{"name": markup, "url": "javascript:0", "reason": markup}]
    Saga.objects.update(timeline=[event | {"turned_down": turned_down}])
    [letter], job = bury(reason=markup, payload=markup.encode(), saga_id=saga.id), submit([track.code])
    type(job).objects.update(name=markup)
    keys.create(markup)
    engine.broker.store("tidal").merge([Pause("*", time.time() + 3600, Cause.OUTAGE, markup)])
    operator.goto(f"{site.url}/admin/lookups/{saga.id}/")
    operator.get_by_role("button", name="Look up again").click()
    Saga.objects.update(title=markup)

    for path in (
        *("", f"lookups/?q={markup}", f"lookups/{saga.id}/", "corrections/", "dead-letters/"),
        f"lookups/music/{saga.page_id}/",
        *(f"dead-letters/{letter.id}/", "jobs/", f"jobs/{job.id}/", "keys/", "admin/logentry/"),
    ):
        operator.goto(f"{site.url}/admin/{path}")
        assert markup in operator.locator("#content").inner_text(), path
        assert operator.locator(".planted, #content script, [href^=javascript]").count() == 0, path


def test_the_console_fits_a_phone_and_follows_dark_mode(new_page, site, idle_engine):
    page = new_page(viewport={"width": 375, "height": 700}, color_scheme="dark")
    page.context.add_cookies([site.session_cookie()])

    for path in ("", "lookups/", "dead-letters/", "jobs/", "settings/", "keys/"):
        page.goto(f"{site.url}/admin/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 19, 26)")


def test_edits_outlast_the_session_and_a_reload_makes_no_second_key(page, site, idle_engine):
    ann = User.objects.create_superuser("ann", password="a password")
    page.context.add_cookies([site.session_cookie(ann)])
    page.goto(f"{site.url}/admin/settings/")
    page.get_by_label("Aging interval").fill("17")
    Session.objects.all().delete()

    page.get_by_role("button", name="Save changes").click()
    page.get_by_label("Username").fill("ann")
    page.get_by_label("Password").fill("a password")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("was not saved", timeout=PATIENCE_MS)
    page.get_by_role("button", name="Save changes").click()

    expect(page.locator(".messagelist")).to_have_text("Changed aging_interval from 8 to 17.")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert tunables.AGING_INTERVAL.value == 17

    page.get_by_role("link", name="API keys").click()
    page.get_by_label("Name").fill("a bot")
    page.get_by_role("button", name="Create key").click()
    expect(page.locator(".secret")).to_contain_text("bb_")
    page.reload()
    expect(page.locator(".messagelist")).to_contain_text("cannot be shown again")
    assert ApiKey.objects.count() == 1

    page.goto(f"{site.url}/admin/auth/user/{ann.pk}/delete/")
    page.get_by_role("link", name="open this user").click()
    expect(page.get_by_label("Active")).to_be_checked()
    expect(page.locator(".selector-chosen-title label").first).to_have_css("color", "rgb(255, 255, 255)")
