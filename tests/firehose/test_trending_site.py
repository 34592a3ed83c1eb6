import pytest

from bridgebeats.firehose import shares
from bridgebeats.lookups.models import Page
from tests.firehose.helpers import now_us, shares_of
from tests.fixtures.engine import STORES


@pytest.fixture
def shared(engine):
    """A track shared five times yesterday and once today, and an album shared twice today."""
    track, album = engine.simulator.catalogue.track(1), engine.simulator.catalogue.album(5)
    for music in (track, album):
        engine.look_up(music.url("spotify"))
    seen = shares_of(track.url("spotify"), range(5), days_ago=1) + shares_of(track.url("tidal"), [5])
    shares.record(seen + shares_of(album.url("deezer"), [6, 7]), now_us())
    return track, album


def test_the_api_lists_the_most_shared_with_their_links(shared, site):
    track, album = shared
    client = site.client(["lookup"])

    first, second = client.get("/api/v1/trending").json()["items"]

    assert (first["rank"], first["shares"], first["title"], first["isrc"]) == (1, 6, track.title, track.code)
    assert list(first["shares_by_day"].values()) == [0, 0, 0, 0, 0, 5, 1]
    assert {name: link["id"] for name, link in first["links"].items()} == {n: track.id(n) for n in STORES}
    assert first["page_url"] == f"{site.url}/m/{first['item_id']}"
    assert (second["kind"], second["upc"]) == ("album", album.code)
    assert [one["title"] for one in client.get("/api/v1/trending?days=1&limit=1").json()["items"]] == [
        album.title
    ]


@pytest.mark.parametrize("query", ["days=0", "days=31", "days=soon", "limit=101"])
def test_a_wrong_parameter_is_named(site, query):
    response = site.client().get(f"/api/v1/trending?{query}")

    assert response.status_code == 422
    assert query.partition("=")[0] in response.json()["detail"]


@pytest.mark.parametrize("path", ["/api/v1/trending", "/trending/"])
def test_it_takes_the_lookup_scope(site, settings, path):
    assert site.anonymous().get(path, allow_redirects=False).status_code in (302, 401)
    assert site.client(["radio"]).get(path).status_code == 403

    settings.PUBLIC_SCOPES = {"lookup"}

    assert site.anonymous().get(path).status_code == 200


def test_an_empty_page_says_what_it_waits_for(site):
    assert "up --firehose" in site.staff().get("/trending/").text

    shares.record([], now_us())

    assert "Nothing counted" in site.staff().get("/trending/?days=nonsense").text


def test_the_page_ranks_by_period_fits_a_phone_and_shows_titles_as_text(shared, site, new_page):
    track, album = shared
    title = "<img src=x onerror=alert(1)>" + "o" * 200
    shown = Page.objects.filter(code=track.code)
    shown.update(description=shown.get().description | {"title": title})
    page = new_page(viewport={"width": 340, "height": 700})
    page.context.add_cookies([site.session_cookie()])

    page.goto(f"{site.url}/trending/")
    assert page.locator(".chart .name").all_inner_texts() == [title, album.title]
    assert page.evaluate("document.documentElement.scrollWidth") == 340

    page.set_viewport_size({"width": 1000, "height": 700})
    page.get_by_role("link", name="Today").click()
    page.wait_for_url("**/?days=1")
    assert page.locator(".shares b").all_inner_texts() == ["2", "1"]
    assert page.get_by_role("link", name="Tidal").first.get_attribute("href") == album.url("tidal")
