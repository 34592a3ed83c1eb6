from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.lookups.models import Page, Saga
from bridgebeats.runtime import tunables
from bridgebeats.web.pages import home, share
from bridgebeats.web.pages.home import queries_in

SONG, ALBUM = "https://tidal.com/track/1", "https://www.deezer.com/album/2"
PLAYLIST = "https://www.deezer.com/playlist/3"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (f"Hear {SONG}, then {ALBUM}!\n{SONG}?u", [(SONG, "track"), (ALBUM, "album")]),
        (f"Great song - really\n{SONG}\r\n\nGBAYE0601498", [(SONG, "track"), ("GBAYE0601498", "isrc")]),
        ("my list\nA - B\nC - D", [("A - B", "text"), ("C - D", "text")]),
        (f"{SONG} {PLAYLIST}", [(SONG, "track"), (PLAYLIST, "unsupported")]),
        ("hello\nthere", [("hello there", "not_music")]),
        (f"{SONG} " * 200, [("", "unsupported")]),
    ],
)
def test_everything_in_pasted_text_is_found_once(text, found):
    assert [(words, query.kind) for words, query in queries_in(text)] == found


@given(st.lists(st.text() | st.sampled_from([SONG, PLAYLIST, "\n", " - ", " "])).map("".join))
def test_any_pasted_text_gives_something_to_show(text):
    assert queries_in(text)


def test_a_signed_out_visitor_is_offered_a_sign_in_and_starts_nothing(site):
    visitor = site.anonymous()

    front, search = visitor.get("/"), visitor.get("/", params={"q": SONG})

    assert (front.status_code, search.status_code, visitor.get(f"/results?q={SONG}").status_code) == (
        200,
        401,
        401,
    )
    assert all('href="/admin/login/?next=/"' in page.text for page in (front, search))
    assert "<form" not in front.text
    assert not Saga.objects.exists()


def test_each_pasted_link_counts_against_the_limit_and_ten_are_the_most(
    idle_engine, public, site, monkeypatch
):
    monkeypatch.setattr(home, "PAGE_WAIT", 0)
    tunables.change({"anonymous_per_minute": "10"})
    visitor = site.anonymous()

    page = visitor.get("/", params={"q": " ".join(f"{SONG}{number}" for number in range(12))})
    refused = visitor.get("/", params={"q": SONG})

    assert (Saga.objects.count(), page.text.count("Finding out what this is")) == (10, 10)
    assert "Paste the other 2 next" in page.text
    assert '<noscript><meta http-equiv="refresh"' in page.text
    assert (refused.status_code, "Try again in" in refused.text) == (429, True)
    assert visitor.get("/").status_code == 200


def test_the_home_page_says_why_a_link_is_missing(engine, api, track, monkeypatch):
    monkeypatch.setattr(home, "PAGE_WAIT", 30)
    engine.simulator.inject("tidal", "throttle", retry_after=7500)

    page = api.get("/", params={"q": f"{track.url('spotify')} {PLAYLIST} {ALBUM}"}).text

    for words in ("Trying again in 2\xa0hours", "have not answered", "is to a playlist", "No match"):
        assert words in page
    assert 'http-equiv="refresh"' not in page


def test_a_share_page_is_open_to_all_and_asks_no_provider(engine, site, api, track):
    result = api.look_up(track.url("spotify")).json()
    engine.simulator.reset_counts()

    for id in (Page.objects.get().pk, result["id"], f"{Page.objects.get().pk}?country=FR"):
        page = site.anonymous().get(f"/m/{id}").text

        assert all(f'href="{escape(link["url"])}"' in page for link in result["links"].values())
        assert f'<meta property="og:title" content="{track.title} by {", ".join(track.artists)}">' in page
        assert f'<meta property="og:url" content="{result["page_url"]}">' in page
        assert f'<meta property="og:image" content="{result["artwork_url"]}">' in page
        assert '<meta property="og:type" content="music.song">' in page
    assert (engine.simulator.calls(), Saga.objects.count()) == (0, 1)


def test_a_share_page_outlives_its_lookup_and_takes_a_fixed_number_of_queries(
    engine, client, track, django_assert_max_num_queries
):
    result = engine.look_up(track.url("spotify"), country="DE")
    Saga.objects.all().delete()

    with django_assert_max_num_queries(5):
        page = client.get(result["page_url"])

    assert "music.apple.com/de/" in page.text


def test_a_share_page_tells_when_it_is_early(idle_engine, site, track, wait_until):
    [saga_id] = idle_engine.begin(track.url("spotify"))
    assert "Still looking" in site.anonymous().get(f"/m/{saga_id}").text

    idle_engine.simulator.stall("tidal")
    idle_engine.start()
    wait_until(lambda: len(idle_engine.result(saga_id)["links"]) == 3)

    page = site.anonymous().get(f"/m/{saga_id}")
    assert (page.text.count("Looking…"), "no-store" in page.headers["Cache-Control"]) == (1, True)


def test_oembed_describes_a_share_page_and_nothing_else(engine, site, api, track):
    result = api.look_up(track.url("spotify")).json()
    visitor = site.anonymous()

    def oembed(url, **more):
        return visitor.get("/oembed", params={"url": url, **more})

    described = oembed(result["page_url"]).json()
    assert (described["version"], described["title"]) == ("1.0", track.title)
    assert described["thumbnail_url"] == result["artwork_url"]
    assert "thumbnail_url" not in oembed(result["page_url"], maxwidth=100).json()
    assert oembed(result["page_url"], format="xml").status_code == 501
    assert {oembed(url).status_code for url in ("", "http://[", f"{site.url}/", "/m/0", "/m/\0")} == {404}


def test_missing_and_broken_pages_look_like_the_rest(site, monkeypatch):
    visitor = site.anonymous()
    pages = [visitor.get(path) for path in ("/nothing", "/m/0", "/m/%00")]
    monkeypatch.setattr(share, "_card", lambda *arguments: 1 / 0)
    pages.append(visitor.get("/m/0"))

    assert [page.status_code for page in pages] == [404, 404, 404, 500]
    assert all("site.css" in page.text and "ZeroDivision" not in page.text for page in pages)
