import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network
from urllib.parse import quote

import pytest

from bridgebeats.music.links import read_link
from bridgebeats.providers.base import Missing, Redirect, RejectedError, ThrottledError, UnavailableError
from bridgebeats.providers.short_links import DEAD, MAX_BYTES, MAX_HOPS, ShortLinks
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.runner import Simulator
from bridgebeats.simulator.short_links import prerelease_link, short_link

ID = "2plbrEY59IikOBgBGLjaoe"
TRACK = f"https://open.spotify.com/track/{ID}"
ALBUM = f"https://open.spotify.com/album/{ID}"
PRERELEASE = f"open.spotify.com/prerelease/{ID}"
LOOPBACK = [ip_network("127.0.0.1/32")]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path[1:])
        reply = self.server.replies.get(self.path[1:], (404, {}, ""))
        with suppress(OSError):
            if callable(reply):
                reply(self.wfile)
                return
            status, headers, body = reply
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def hosts():
    """Stands in for every short-link host."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked = {}, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def redirect(location):
    return 307, {"Location": location}, ""


def follow(hosts, url, networks=LOOPBACK, **options):
    environment = {"SHORT_LINK_GATEWAY_URL": f"http://127.0.0.1:{hosts.server_port}"}
    return destination(ShortLinks(environment, networks, **options), url)


def destination(provider, url):
    [step] = provider.read(read_link(url))
    return provider.fetch(step.operation, [step.value], "US")[step.value]


def test_a_redirect_is_read_without_visiting_its_destination(hosts):
    hosts.replies["spotify.link/a"] = redirect(TRACK + "?si=1")
    assert follow(hosts, "spotify.link/a") == Redirect(TRACK)
    assert hosts.asked == ["spotify.link/a"]


def test_a_page_that_redirects_by_script_is_read(hosts):
    hosts.replies["spotify.link/a"] = redirect("https://spotify.app.link/a?_p=1")
    hosts.replies["spotify.app.link/a"] = 200, {}, f'<script>go("{ALBUM}?si=1")</script>'.replace("/", "\\/")
    assert follow(hosts, "spotify.link/a") == Redirect(ALBUM)


def test_on_spotifys_own_page_only_its_own_address_counts(hosts):
    page = f'<a href="{TRACK}">Popular</a><meta property="og:url" content="{ALBUM}">'
    hosts.replies["open.spotify.com/s/a"] = 200, {}, page
    assert follow(hosts, "open.spotify.com/s/a") == Redirect(ALBUM)


def test_deezer_names_the_destination_in_a_parameter(hosts):
    target = "https://www.deezer.com/track/404"
    hosts.replies["link.deezer.com/s/a"] = redirect(f"/?awf=1&dest={quote(target + '?host=0', safe='')}")
    assert follow(hosts, "link.deezer.com/s/a") == Redirect(target)


def test_a_link_to_a_playlist_is_handed_back_as_it_is(hosts):
    hosts.replies["spotify.link/a"] = redirect(f"https://open.spotify.com/playlist/{ID}")
    assert read_link(follow(hosts, "spotify.link/a").url).kind == "unsupported"


@pytest.mark.parametrize(
    "reply",
    [
        (404, {}, ""),
        (200, {}, "Nothing"),
        redirect("https://www.deezer.com/deezer-links/404"),
        redirect("//["),
    ],
)
def test_a_dead_link_leads_nowhere(hosts, reply):
    hosts.replies["link.deezer.com/s/a"] = reply
    assert follow(hosts, "link.deezer.com/s/a") == DEAD


@pytest.mark.parametrize("reply", [(200, {}, f"More: {TRACK}"), redirect(f"/intl-de/prerelease/{ID}")])
def test_a_prerelease_is_not_released_until_it_leads_to_an_album(hosts, reply):
    hosts.replies[PRERELEASE] = reply
    assert follow(hosts, PRERELEASE) == Missing("not released yet")
    hosts.replies[PRERELEASE] = redirect(ALBUM)
    assert follow(hosts, PRERELEASE) == Redirect(ALBUM)


def test_another_host_is_never_visited(hosts):
    hosts.replies["spotify.link/a"] = redirect(f"http://127.0.0.1:{hosts.server_port}/inside")
    assert follow(hosts, "spotify.link/a") == Missing("the short link does not lead to a music service")
    assert hosts.asked == ["spotify.link/a"]


def test_a_private_address_is_refused_before_any_request(hosts):
    with pytest.raises(RejectedError, match="BRIDGEBEATS_ALLOWED_NETWORKS"):
        follow(hosts, "spotify.link/a", networks=[])
    assert hosts.asked == []


def test_hops_are_capped(hosts):
    hosts.replies["spotify.link/a"] = redirect("/a")
    assert "redirects more than" in follow(hosts, "spotify.link/a").reason
    assert len(hosts.asked) == MAX_HOPS


def test_bytes_are_capped(hosts):
    hosts.replies["spotify.link/a"] = 200, {}, " " * 2 * MAX_BYTES + TRACK
    assert follow(hosts, "spotify.link/a") == DEAD


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_reply_that_drips_is_an_outage_and_not_a_dead_link(hosts, start):
    def drip(out):
        out.write(start)
        while not threading.Event().wait(0.02):
            out.write(b"a")

    hosts.replies["spotify.link/a"] = drip
    with pytest.raises(UnavailableError, match="took more than"):
        follow(hosts, "spotify.link/a", seconds=0.3)


def test_a_throttle_and_a_wall_are_not_dead_links(hosts):
    hosts.replies = {"spotify.link/a": (429, {"Retry-After": "7"}, ""), "spotify.link/b": (403, {}, "")}
    with pytest.raises(ThrottledError) as throttled:
        follow(hosts, "spotify.link/a")
    assert throttled.value.seconds == 7
    with pytest.raises(UnavailableError, match="403"):
        follow(hosts, "spotify.link/b")


def test_an_empty_page_is_not_a_dead_link(hosts):
    hosts.replies["spotify.link/a"] = 200, {}, ""
    with pytest.raises(UnavailableError, match="empty page"):
        follow(hosts, "spotify.link/a")


def test_the_simulators_short_links_lead_to_its_music():
    with Simulator(Catalogue.tidy()) as simulator:
        provider = ShortLinks(simulator.environment(), LOOPBACK)
        track, album = simulator.catalogue.track(1), simulator.catalogue.album(1)
        expected = {
            short_link(track): Redirect(track.url("spotify")),
            short_link(album, "deezer"): Redirect(album.url("deezer")),
            prerelease_link(album, released=True): Redirect(album.url("spotify")),
            prerelease_link(album, released=False): Missing("not released yet"),
            "https://link.deezer.com/s/gone": DEAD,
        }
        assert {url: destination(provider, url) for url in expected} == expected
