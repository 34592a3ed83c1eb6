import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from bridgebeats.lookups import corrections, live, maintenance
from bridgebeats.runtime.provider_status import pause_provider, resume_provider
from bridgebeats.web import streams
from bridgebeats.web.pages import home

HOSTILE = '"><img src=x onerror=alert(1)></title></textarea><script>alert(2)</script>'
PHONE = {"width": 320, "height": 640}

pytestmark = pytest.mark.usefixtures("public")
expect.set_options(timeout=30_000)


@pytest.fixture(autouse=True)
def announcements_only(monkeypatch):
    monkeypatch.setattr(live, "UNFINISHED_READ_EVERY", 1000)


def search(page, text):
    page.wait_for_load_state()  # or Enter comes before the script that makes it submit
    page.get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def button(page, service):
    return page.locator("a.service", has_text=service)


def test_pasted_links_fill_in_as_providers_answer(engine, site, page, track):
    engine.simulator.stall("tidal")
    page.goto(site.url)
    expect(page.get_by_role("textbox")).to_be_focused()

    page.keyboard.insert_text(f"two: {track.url('spotify')} and {track.album.url('deezer')}")
    page.keyboard.press("Enter")

    expect(page.locator("article h2")).to_have_text([track.title, track.album.title])
    expect(page.locator("a.service")).to_have_count(6)
    expect(page.get_by_text("Looking…", exact=True).and_(page.locator(".note"))).to_have_count(2)
    button(page, "Spotify").first.focus()
    engine.simulator.release()
    expect(button(page, "Tidal")).to_have_count(2)
    expect(button(page, "Spotify").first).to_be_focused()
    expect(page.get_by_role("status")).to_contain_text("found on 4 of 4 services")

    page.get_by_role("link", name="Share page").first.press("Enter")

    expect(page.get_by_role("heading")).to_have_text(track.title)
    assert button(page, "Tidal").get_attribute("href").endswith(track.id("tidal"))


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
    expect(page.get_by_text("Look music up", exact=True)).to_be_visible()
    page.goto(f"{site.url}/admin/auth/user/")
    expect(page.get_by_role("link", name="operator", exact=True)).to_be_visible()

    assert all(url.startswith(site.url) for url in fetched)


@pytest.mark.guarantee(id="G17")
def test_open_pages_gain_links_after_a_throttle_an_outage_and_a_pause(engine, site, new_page, track):
    engine.tune(anonymous_per_minute=2)
    engine.simulator.inject("spotify", "throttle", retry_after=2, times=1)
    engine.simulator.inject("applemusic", "server_error")
    engine.tune(cooldown_seconds=0.5)
    pause_provider("tidal")
    page, shared = new_page(), new_page()
    page.goto(site.url)

    search(page, f"{track.url('spotify')} {track.album.url('deezer')}")
    expect(page.get_by_text("Trying again within a minute").first).to_be_visible()
    expect(page.locator("a.service")).to_have_count(4)
    expect(page.locator("article li", has_text="Apple Music").first).to_contain_text("Delayed")
    shared.goto(page.get_by_role("link", name="Share page").first.get_attribute("href"))
    expect(shared.locator("li", has_text="Tidal")).to_contain_text("Delayed")
    engine.simulator.clear()
    resume_provider("tidal")

    expect(page.locator("a.service")).to_have_count(8)
    expect(shared.locator("a.service")).to_have_count(4)
    expect(page.get_by_role("alert")).to_have_count(0)
    search(page, track.code)
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 2")


def test_a_share_page_follows_its_music_from_the_first_moment(idle_engine, site, page, track, monkeypatch):
    engine = idle_engine
    engine.tune(attempts=1)
    engine.simulator.inject("tidal", "bad_request", operation="isrc")
    [id] = engine.begin(track.url("spotify"), to="tidal")
    page.goto(f"{site.url}/m/{id}")
    expect(page.get_by_role("heading")).to_have_text("Still looking")

    engine.start()
    expect(page.locator("li", has_text="Tidal")).to_contain_text("Trying again in")
    expect(page.get_by_role("link", name="Search Tidal")).to_be_visible()
    expect(button(page, "Tidal")).to_have_count(0)

    engine.simulator.clear()
    engine.simulator.reset_counts()
    page.reload()
    maintenance.retry_failed()
    assert (engine.result(id)["providers"]["tidal"]["state"], engine.simulator.calls()) == ("failed", 0)
    engine.pass_days(0.01)
    maintenance.retry_failed()
    expect(button(page, "Tidal")).to_have_attribute("href", track.url("tidal"))
    expect(page.get_by_role("link", name="Search Tidal")).to_have_count(0)

    engine.begin(track.code, to="deezer", lane="background")  # as a job's row is
    expect(button(page, "Deezer")).to_be_visible()
    corrections.mark_absent(engine.recording(id), "deezer")
    expect(button(page, "Deezer")).to_have_count(0)

    with monkeypatch.context() as broken:
        broken.setattr(live.LivePage, "read", lambda self: 1 / 0)
        corrections.pin(engine.recording(id), "https://www.deezer.com/track/5")
        expect(page.get_by_role("alert")).to_contain_text("stopped updating")
    expect(button(page, "Deezer")).to_have_attribute("href", "https://www.deezer.com/track/5")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_pasting_one_thing_after_another(engine, site, new_page, track, wait_until):
    page, other = new_page(permissions=["clipboard-write"]), engine.simulator.catalogue.track(30)
    titles = page.locator("article h2")
    page.goto(site.url)

    def paste(text):
        page.evaluate("text => navigator.clipboard.writeText(text)", text)
        page.get_by_role("textbox").click()
        page.keyboard.press("Control+V")

    paste(track.url("deezer"))
    expect(titles).to_have_text([track.title])
    paste(other.url("tidal"))
    expect(titles).to_have_text([other.title])

    name, codes = f"{other.artists[0]} - {other.title}", f"{track.album.code}, {other.code}"
    paste(f"for the party:\n{track.url('tidal')}\n2. {name}\nthe ISRC is {track.code}\n{codes}")
    expect(titles).to_have_text([track.title, other.title, track.title, track.album.title, other.title])
    expect(page.locator("#results .notice")).to_contain_text("for the party:")

    paste(f"{track.url('tidal')} {'語' * 100_000}")
    expect(page.locator("article")).to_contain_text("longer than 4,096 characters")

    search(page, track.code)
    expect(titles).to_have_text([track.title])
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("stopped updating")
    search(page, other.code)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(titles).to_have_count(0)
    page.close()
    wait_until(lambda: not streams.open_streams)


def test_signing_in_keeps_the_search_and_a_key_lasts_until_signing_out(engine, site, page, track, settings):
    settings.PUBLIC_SCOPES = frozenset()
    User.objects.create_user("ann", password="a password", is_staff=True)

    page.goto(f"{site.url}/?q={track.url('deezer')}")
    page.get_by_role("link", name="Sign in").first.click()
    page.get_by_label("Username").fill("ann")
    page.get_by_label("Password").fill("a password")
    page.keyboard.press("Enter")
    expect(page.locator("article h2")).to_have_text(track.title)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Home"])

    page.goto(f"{site.url}/?key={site.client().secret}")
    page.get_by_role("link", name="Radio").click()
    expect(page.get_by_role("heading", name="On the radio now")).to_be_visible()
    page.get_by_role("link", name="Home").click()
    search(page, track.code)
    expect(page.locator("article h2")).to_have_text(track.title)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("for people with an account")).to_be_visible()


def test_large_text_on_a_phone_overflows_nothing_and_breaks_no_name(engine, site, new_page, track):
    result, page = engine.look_up(track.url("spotify")), new_page(viewport=PHONE)
    page.context.add_cookies([site.session_cookie()])
    broken = """name => [...name.firstChild.data.matchAll(/\\S+/g)].some(word => {
        const range = new Range();
        range.setStart(name.firstChild, word.index);
        range.setEnd(name.firstChild, word.index + word[0].length);
        return range.getClientRects().length > 1;
    })"""

    for path in (f"/?q={track.url('spotify')}", result["page_url"]):
        page.goto(site.url + path)
        page.add_style_tag(content="html { font-size: 200% }")

        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path
        assert [name.evaluate(broken) for name in page.locator(".service .grow").all()] == [False] * 4
