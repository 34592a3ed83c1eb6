import pytest
from playwright.sync_api import expect

from bridgebeats.web.pages import home

HOSTILE = '"><img src=x onerror=alert(1)></title></textarea><script>alert(2)</script>'
PHONE = {"width": 320, "height": 640}

pytestmark = pytest.mark.usefixtures("public")
expect.set_options(timeout=30_000)


def test_pasted_links_fill_in_as_providers_answer(engine, site, page, track):
    engine.simulator.stall("tidal")
    page.goto(site.url)
    expect(page.get_by_role("textbox")).to_be_focused()

    page.keyboard.insert_text(f"two: {track.url('spotify')} and {track.album.url('deezer')}")
    page.keyboard.press("Enter")

    expect(page.locator("article h2")).to_have_text([track.title, track.album.title])
    expect(page.locator("a.service")).to_have_count(6)
    expect(page.get_by_text("Looking…", exact=True).and_(page.locator(".note"))).to_have_count(2)
    page.get_by_role("link", name="Spotify").first.focus()
    engine.simulator.release()
    expect(page.get_by_role("link", name="Tidal")).to_have_count(2)
    expect(page.get_by_role("link", name="Spotify").first).to_be_focused()
    expect(page.get_by_role("status")).to_contain_text("found on 4 of 4 services")

    page.get_by_role("link", name="Share page").first.press("Enter")

    expect(page.get_by_role("heading")).to_have_text(track.title)
    assert page.get_by_role("link", name="Tidal").get_attribute("href").endswith(track.id("tidal"))


def test_without_javascript_the_form_finds_links_on_a_phone(engine, site, new_page, track, monkeypatch):
    monkeypatch.setattr(home, "PAGE_WAIT", 20)
    page = new_page(java_script_enabled=False, viewport=PHONE, color_scheme="dark")
    page.goto(site.url)

    page.get_by_role("textbox").fill(track.url("deezer"))
    page.get_by_role("button", name="Find links").click()

    expect(page.locator("a.service")).to_have_count(4)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_refusal_reaches_the_person_who_searched(idle_engine, site, page, settings):
    page.goto(site.url)
    settings.PUBLIC_SCOPES = frozenset()

    page.get_by_role("textbox").fill("A - B")
    page.keyboard.press("Enter")

    expect(page.get_by_role("heading")).to_have_text("Sign in to continue")


def test_markup_in_titles_and_inputs_shows_as_text(engine, site, new_page, track):
    result = engine.look_up(track.url("spotify"))
    engine.describe_as(result["id"], title=HOSTILE, artists=[HOSTILE], album=HOSTILE)
    page = new_page(viewport=PHONE)

    def check():
        expect(page.get_by_role("heading", name=HOSTILE)).to_be_visible()
        assert page.locator("img[src=x], script:not([src])").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.goto(site.url + result["page_url"])
    check()
    assert page.title().startswith(HOSTILE)
    page.goto(site.url)
    page.get_by_role("textbox").fill(f"{track.url('spotify')}\n{HOSTILE}")
    page.keyboard.press("Enter")
    check()
    page.reload()
    check()
    page.get_by_role("textbox").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator("article .muted")).to_have_text(HOSTILE)


def test_the_api_docs_and_the_console_work_with_no_outside_file(site, page):
    page.context.add_cookies([site.session_cookie()])
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))

    page.goto(f"{site.url}/api/docs")
    expect(page.get_by_text("Look music up")).to_be_visible()
    page.goto(f"{site.url}/admin/auth/user/")
    expect(page.get_by_role("link", name="operator", exact=True)).to_be_visible()

    assert all(url.startswith(site.url) for url in fetched)
