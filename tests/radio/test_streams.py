import asyncio
import ssl
import threading

import pytest

from bridgebeats.radio.streams import http, reader
from bridgebeats.radio.streams.http import Connector
from bridgebeats.radio.streams.results import StreamInfo
from tests.fixtures.certificate import write_certificate
from tests.radio.scripted import (
    LOOPBACK,
    Scripted,
    hang,
    icy,
    icy_body,
    icy_head,
    page,
    probe,
    redirect,
    song,
    then_hang,
)

PLAYING = icy("Blur - Parklife")
SONG = ("Blur", "Parklife")
PREROLL = b"StreamTitle='';adw_ad='true';insertionType='preroll';"


@pytest.mark.parametrize(
    "head",
    [
        b"ICY 200 OK\r\nicy-metaint:1000\r\n\r\n",
        b"HTTP/1.0 200 OK\nIcy-MetaInt: 1000\n\n",
        b"HTTP/1.1 200 OK\r\nno colon here\r\nicy-metaint: 1000\r\nicy-metaint: 1000\r\n\r\n",
        b"HTTP/1.1 200\r\nContent-Type: text/html\r\nICY-METAINT : 1000, 1000\r\n\r\n",
    ],
)
def test_sloppy_heads_are_read(server, head):
    assert song(probe(server.serve("/", head + icy_body("Blur - Parklife")))) == SONG


@pytest.mark.parametrize(
    "bitrate", ["icy-br: 128,128", "icy-br:128000", "ice-audio-info: ice-bitrate=128;a=1"]
)
def test_the_stream_describes_itself(server, bitrate):
    reply = icy_head("icy-name: Lantern FM", "icy-genre:Jazz", bitrate) + icy_body("A - B")
    result = probe(server.serve("/", reply))
    assert (result.info, result.bytes_read) == (StreamInfo(b"Lantern FM", b"Jazz", 128), len(reply))


def test_the_request_asks_for_titles_and_keeps_outside_text_out_of_its_headers(server):
    probe(f"http://ann:p%40ss@127.0.0.1:{server.port}/é x/;?a=1\r\nX-Evil: 1")
    first, *headers = server.requests[0].split("\r\n")
    assert first == "GET /%C3%A9%20x/;?a=1X-Evil:%201 HTTP/1.1"
    assert {"Icy-MetaData: 1", "Authorization: Basic YW5uOnBAc3M="} <= set(headers)
    assert "Mozilla" not in server.requests[0]


def test_a_login_is_not_passed_on_to_another_server(server):
    with Scripted() as other:
        server.serve("/", redirect(other.serve("/", PLAYING)))
        assert song(probe(f"http://ann:secret@127.0.0.1:{server.port}/")) == SONG
        assert "Authorization" not in other.requests[0]


def test_chunk_sizes_do_not_end_up_in_the_title(server):
    body = icy_body("Pulp - Babies", "Blur - Parklife")
    chunks = b"".join(
        b"%x;x=1\r\n%s\r\n" % (len(body[at : at + 11]), body[at : at + 11]) for at in range(0, len(body), 11)
    )
    head = icy_head("Transfer-Encoding: chunked", status="HTTP/1.1 200 OK")
    assert song(probe(server.serve("/", then_hang(head + chunks + b"0\r\n\r\n")))) == SONG


def test_the_previous_song_in_the_opening_burst_is_not_reported(server):
    reply = icy("Pulp - Babies", *[None] * 200, "Blur - Parklife", None)
    assert song(probe(server.serve("/", then_hang(reply)))) == SONG


@pytest.mark.parametrize("opening", [None, "", PREROLL])
def test_it_listens_on_past_blank_blocks_and_a_preroll(server, opening, monkeypatch):
    monkeypatch.setattr(reader, "LULL_SECONDS", 0.01)

    def reply(connection):
        connection.sendall(icy(opening))
        threading.Event().wait(0.15)
        connection.sendall(icy_body("Blur - Parklife"))

    assert song(probe(server.serve("/", reply))) == SONG


def test_a_preroll_that_outlasts_the_probe_is_reported_as_one(server):
    assert probe(server.serve("/", icy(PREROLL))).tag.preroll


def test_an_endless_flood_stops_at_the_byte_cap_with_the_title_in_hand(server):
    def flood(connection):
        connection.sendall(PLAYING)
        while True:
            connection.sendall(icy_body(*[None] * 100))

    result = probe(server.serve("/", flood))
    assert (song(result), result.bytes_read) == (SONG, http.MAX_BYTES)


def test_a_server_that_trickles_its_head_meets_the_one_deadline(server):
    def trickle(connection):
        while not threading.Event().wait(0.02):
            connection.sendall(b"I")

    assert probe(server.serve("/", trickle), timeout=0.2).status == "offline"


@pytest.mark.parametrize(
    ("reply", "status", "detail"),
    [
        (b"", "offline", "closed"),
        (b"ICY 401 Service Unavailable\r\n\r\n", "offline", "401"),
        (b"HTTP/1.1 302 Found\r\n\r\n", "offline", "302"),
        (icy_head(), "offline", "no audio"),
        (redirect("/"), "offline", "redirects"),
        (page("/", "audio/x-mpegurl"), "offline", "playlists"),
        (b"SSH-2.0-OpenSSH\r\n", "unsupported", "neither HTTP"),
        (b"ICY 200 OK\r\n" + b"a: b\r\n" * 200, "unsupported", "headers"),
        (b"x" * 200_000, "unsupported", "line"),
        (redirect("file:///music.mp3"), "unsupported", "http://"),
        (page("<!doctype html><p>Listen live", "text/html"), "unsupported", "neither a stream"),
        (page('{"playing": true}', "application/json"), "unsupported", "page"),
        (page('<asx><entry><ref href="mms://127.0.0.1/a"/></entry></asx>'), "unsupported", "http://"),
        (page(b"\xff\xfb\x90\0" * 100, "audio/mpeg"), "no_metadata", "no titles"),
        (page(b"#\xfb\x90\x01" * 100, "audio/mpeg"), "no_metadata", "no titles"),
        (icy(None, None), "no_metadata", "no titles"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_failure_has_its_status_and_cause(server, reply, status, detail):
    result = probe(server.serve("/", reply))
    assert result.status == status
    assert detail in result.detail


@pytest.mark.parametrize(
    "url", ["", "radio", "http://", "http://[::1", "http://a b/", "http://127.0.0.1:99999/"]
)
def test_what_is_not_an_address_is_unsupported(url):
    assert probe(url).status == "unsupported"


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_redirects_are_followed_asking_for_titles_on_each_hop(server, status):
    server.serve("/a/live?token=1", PLAYING)
    assert song(probe(server.serve("/a/start", redirect("live?token=1", status)))) == SONG
    assert all("Icy-MetaData: 1" in request for request in server.requests)


@pytest.mark.parametrize(
    "playlist",
    [
        "[Playlist]\r\nNumberOfEntries=2\r\nfile2={0}/live?a=1&reg=2\r\nFile1={0}/gone",
        "\ufeff#EXTM3U\n#EXTINF:-1,Lantern\n{0}/gone\n\n/live?a=1&reg=2",
        "{0}/live?a=1&reg=2",
        '<?xml version="1.0"?><playlist><track><location>\n{0}/live?a=1&amp;reg=2 </location></track>',
        '<ASX><Entry><Ref HREF = "mms://127.0.0.1/a"><REF href="{0}/live?a=1&reg=2"></ASX>',
    ],
)
def test_playlists_are_read_whatever_their_content_type_and_mirrors_tried_in_order(server, playlist):
    server.serve("/live?a=1&reg=2", PLAYING)
    assert song(probe(server.serve("/list", page(playlist.format(server.url), "audio/mpeg")))) == SONG


def test_a_hanging_mirror_does_not_use_up_the_deadline(server, monkeypatch):
    monkeypatch.setattr(reader, "SECONDS_PER_MIRROR", 0.05)
    playlist = f"{server.serve('/hangs', hang)}\n{server.serve('/live', PLAYING)}"
    assert song(probe(server.serve("/list", page(playlist)))) == SONG


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]"])
def test_a_private_address_is_refused_however_it_is_spelled(server, host):
    assert probe(f"http://{host}:{server.port}/", allowed=()).status == "refused"
    assert server.connections == 0


@pytest.mark.parametrize(
    "hop", [redirect, page, lambda url: page(f"#EXTM3U\n#EXT-X-VERSION:3\n#EXTINF:5,\n{url}")]
)
def test_a_private_address_is_refused_on_a_later_hop(server, hop):
    try:
        private = Scripted(host="127.0.0.2")
    except OSError:
        pytest.skip("This machine has only one loopback address.")
    with private:
        assert probe(server.serve("/", hop(private.serve("/", PLAYING)))).status == "refused"
        assert private.connections == 0


def test_a_held_connection_hears_each_change_and_then_the_end(server):
    go_on = threading.Semaphore(0)

    def reply(connection):
        connection.sendall(icy("Pulp - Babies"))
        go_on.acquire()
        connection.sendall(icy_body(*[None] * 1500, "Blur - Parklife"))
        go_on.acquire()

    async def listen():
        with reader.StationReader(Connector(LOOPBACK), 30) as held:
            assert song(await held.probe(server.serve("/", reply))) == ("Pulp", "Babies")
            go_on.release()
            assert song(await held.follow(30)) == SONG
            go_on.release()
            assert await held.follow(30) is None

    asyncio.run(listen())


def test_tls_works_with_a_trusted_certificate_only(tmp_path, monkeypatch):
    file = write_certificate(tmp_path / "server.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    with Scripted(context) as server:
        url = server.serve("/", then_hang(PLAYING))
        assert "certificate" in probe(url).detail
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
        assert song(probe(url)) == SONG
