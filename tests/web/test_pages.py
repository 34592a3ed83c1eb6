import re
from html import escape, unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.lookups import maintenance
from bridgebeats.lookups.models import Page, Saga
from bridgebeats.runtime import tunables
from bridgebeats.web import keys
from bridgebeats.web.models import ApiKey
from bridgebeats.web.pages import home, pasted, share

SONG, ALBUM = "https://tidal.com/track/1", "https://www.deezer.com/album/2"
PLAYLIST = "https://www.deezer.com/playlist/3"
ISRC, UPC = "GBAYE0601498", "724384960650"
NAMES = ("A - B", "C - D", "E - F", "G - H", "I - J")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (f"Hear {SONG}, then {ALBUM}!\n{SONG}?u", [(SONG, "track"), (ALBUM, "album")]),
        (f"Great song - really {SONG}\r\n\nA - B", [(SONG, "track"), ("A - B", "text")]),
        (f"the ISRC is {ISRC}.", [(ISRC, "isrc")]),
        (f"{ISRC},{UPC} or {UPC[:-1]}1", [(ISRC, "isrc"), (UPC, "upc"), (f"{UPC[:-1]}1", "unsupported")]),
        ("GB-AYE-06-01498", [("GB-AYE-06-01498", "isrc")]),
        ("1. A - B\n2) C - D\n3.E - F\n4 - G - H\n• I - J", [(name, "text") for name in NAMES]),
        ("311 - 1979\n50 Cent - 21 Questions", [("311 - 1979", "text"), ("50 Cent - 21 Questions", "text")]),
        ("Tommy Tutone - 18008675309", [("Tommy Tutone - 18008675309", "text")]),
        ("🎵" * 2049, [("", "unsupported")]),
        ("my list\nA - B\nC - D", [("A - B", "text"), ("C - D", "text")]),
        (f"{SONG} {PLAYLIST}", [(SONG, "track"), (PLAYLIST, "unsupported")]),
        ("hello\nthere", [("hello there", "not_music")]),
        (f"{SONG} " * 200, [("", "unsupported")]),
    ],
)
def test_everything_in_pasted_text_is_found_once(text, found):
    assert [(words, query.kind) for query, words in pasted.read(text).queries.items()] == found


@given(st.lists(st.text() | st.sampled_from([SONG, PLAYLIST, "\n", " - ", " "])).map("".join))
def test_any_pasted_text_gives_something_to_show(text):
    assert pasted.read(text).queries


def test_a_signed_out_visitor_is_offered_a_sign_in_and_starts_nothing(site):
    visitor = site.anonymous()

    front, search = visitor.get("/"), visitor.get("/", params={"q": SONG})

    assert (front.status_code, search.status_code, visitor.get(f"/results?q={SONG}").status_code) == (
        200,
        401,
        401,
    )
    assert all('href="/admin/login/?next=/' in page.text for page in (front, search))
    assert not any(words in front.text for words in ("<form", "/radio/", "/trending/", '"/admin/"'))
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
    assert 'http-equiv="refresh" content="30;' in page


def test_a_share_page_is_open_to_all_and_asks_no_provider(engine, site, api, track):
    result = api.look_up(track.url("spotify")).json()
    engine.simulator.reset_counts()

    for id in (Page.objects.get().pk, result["id"], f"{Page.objects.get().pk}/?country=FR"):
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
    pages = [visitor.get(path) for path in ("/nothing", "/m/0", "/m/%00", f"/m/0?{'a=1&' * 2000}")]
    monkeypatch.setattr(share, "_read", lambda *arguments: 1 / 0)
    pages.append(visitor.get("/m/0"))

    assert [page.status_code for page in pages] == [404, 404, 404, 400, 500]
    assert all("site.css" in page.text and "ZeroDivision" not in page.text for page in pages)


def test_reloading_by_itself_costs_nothing_and_a_paste_that_can_never_fit_is_not_told_to_wait(
    idle_engine, public, site, monkeypatch
):
    monkeypatch.setattr(home, "PAGE_WAIT", 0)
    tunables.change({"anonymous_per_minute": "5"})
    visitor = site.anonymous()

    def paste(count):
        return visitor.get("/", params={"q": " ".join(f"{SONG}{number}" for number in range(count))})

    assert "That counts as 6, and the limit is 5" in paste(6).text
    again = unescape(re.search('url=([^"]+)', paste(3).text)[1])
    assert [paste(count).status_code for count in (3, 2, 1)] == [429, 200, 429]
    assert visitor.get(again).text.count("Finding out what this is") == 3
    Saga.objects.all().delete()
    assert home.EXPIRED in visitor.get(again).text and not Saga.objects.exists()


def test_only_callers_with_credentials_are_told_the_names_of_settings(engine, public, site, api, track):
    engine.enable("deezer", "tidal")
    engine.simulator.inject("tidal", "unauthorized", operation="token")
    off, stranger = "https://music.youtube.com/watch?v=dQw4w9WgXcQ", site.anonymous()
    result = engine.look_up(track.url("deezer"))
    assert result["providers"]["tidal"]["state"] == "failed"
    paths = [
        f"/?q={track.url('deezer')}",
        f"/?q={off}",
        f"/api/v1/lookup?q={track.url('deezer')}",
        f"/api/v1/lookups/{result['id']}?to=youtube",
        f"/v1-alpha.1/links?url={off}",
    ]

    def names_a_setting(caller, path):
        return bool(re.search("[A-Z]{4}_[A-Z]{2}", re.sub('value=".*?"', "", caller.get(path).text)))

    assert [path for path in paths if not names_a_setting(api, path)] == []
    assert [path for path in (*paths, result["page_url"]) if names_a_setting(stranger, path)] == []


def test_a_provider_that_keeps_failing_is_tried_again_three_times(engine, client, track):
    engine.tune(attempts=1)
    engine.simulator.inject("tidal", "bad_request", operation="isrc")
    [id] = engine.begin(track.url("spotify"))
    [job_row] = engine.begin(track.url("deezer"), lane="background", to="tidal")
    engine.finish([id, job_row])
    engine.look_up(track.url("spotify"))
    promised = []

    for _ in range(5):
        promised.append("Trying again" in client.get(f"/m/{id}").text)
        engine.pass_days(0.3)
        maintenance.retry_failed()
        engine.settle()

    failures = [
        [event["outcome"] for event in Saga.objects.get(id=one).timeline].count("failed")
        for one in (id, job_row)
    ]
    assert (promised, failures) == ([True, True, True, False, False], [5, 1])
    assert "No answer" in client.get(f"/m/{id}").text


def test_a_share_page_offers_the_visitors_country_only_if_it_has_links_for_it(engine, client, track):
    path = engine.look_up(track.url("spotify"))["page_url"]
    engine.look_up(track.url("spotify"), country="DE")
    engine.simulator.reset_counts()

    def offered(languages):
        return re.findall(r'href="\?country=(..)"', client.get(path, HTTP_ACCEPT_LANGUAGE=languages).text)

    assert offered("de,de-DE;q=0.9,en-US;q=0.8") == ["DE"]
    assert offered("fr-FR") == offered("en-US,de-DE") == offered("de") == offered("") == []
    assert engine.simulator.calls() == 0


def test_a_remembered_key_only_reads_and_counts_for_nothing_once_it_is_revoked(public, api, site):
    visitor = site.anonymous()
    visitor.get("/", params={"key": api.secret})

    assert visitor.get("/radio/").status_code == 200
    assert visitor.post("/api/v1/jobs", json={"inputs": [ISRC]}).status_code == 401
    keys.revoke(ApiKey.objects.all())
    assert [visitor.get(path).status_code for path in ("/radio/", "/trending/")] == [401, 200]
