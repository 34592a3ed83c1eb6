"""Titles inside ICY framing, Ogg, HLS and status pages."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mutagen.id3 import APIC, PRIV, TIT2, TPE1

from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.hls import last_tag, read_hls
from bridgebeats.radio.streams.playlists import read_playlist
from bridgebeats.radio.streams.results import ProbeFailed
from bridgebeats.radio.streams.status_formats import PAGE_FORMATS, find_mount
from bridgebeats.radio.streams.tags import IcyTags, OggTags, read_block
from bridgebeats.radio.titles.types import Tag
from tests.radio.containers import CODECS, id3, mpeg_ts, ogg
from tests.radio.scripted import INTERVAL, icy_body, icy_head, page, probe, song

SONG = ("Björk", "Jóga")


def hls(server, title="", segment=bytes(500), tags=""):
    server.serve("/hls/low/2.aac", page(segment))
    media = f"#EXTM3U\n#EXT-X-TARGETDURATION:5\n{tags}#EXTINF:5,Old - Song\n1.aac\n#EXTINF:5,{title}\n2.aac"
    server.serve("/hls/low/list", page(media))
    master = "#EXT-X-STREAM-INF:BANDWIDTH=320000\nhigh/list\n#EXT-X-STREAM-INF:BANDWIDTH=48000\nlow/list\n"
    return probe(server.serve("/hls/master", page(f"#EXTM3U\n{master}")))


def feed(tags, data, size):
    for at in range(0, len(data), size):
        tags.feed(data[at : at + size])
    return tags.tag


@given(st.integers(1, 3000))
def test_the_size_of_the_pieces_makes_no_difference(size):
    assert feed(IcyTags(INTERVAL), icy_body("A - B", None, "C - D", None), size) == Tag(b"C - D")
    assert feed(OggTags(), ogg("TITLE=B") + b"Og" + ogg("TITLE=D", serial=2), size) == Tag("D")


@pytest.mark.parametrize("codec", CODECS)
def test_the_last_link_of_an_ogg_chain_is_reported(server, codec):
    cover = "METADATA_BLOCK_PICTURE=" + "A" * 100_000
    body = ogg("TITLE=Old", codec=codec) + ogg(cover, "artist=Björk", "Title=Jóga", codec=codec, serial=2)
    assert song(probe(server.serve("/", page(body)))) == SONG


def test_an_ogg_title_may_hold_the_whole_line(server):
    assert song(probe(server.serve("/", page(ogg("TITLE=Björk - Jóga"))))) == SONG


def test_ogg_without_names_has_no_metadata(server):
    assert probe(server.serve("/", page(ogg("ENCODER=x")))).status == "no_metadata"


def test_ogg_comments_are_found_between_empty_icy_blocks(server):
    audio = ogg("ARTIST=Björk", "TITLE=Jóga")
    body = b"\0".join(audio[at : at + INTERVAL] for at in range(0, len(audio), INTERVAL))
    assert song(probe(server.serve("/", icy_head() + body))) == SONG


@pytest.mark.parametrize("title", ['title="Jóga",artist="Björk",url="a=\\"1\\""', "Björk - Jóga"])
def test_hls_titles_in_the_playlist_cost_no_segment(server, title):
    assert song(hls(server, title)) == SONG
    assert server.paths == ["/hls/master", "/hls/low/list"]


@pytest.mark.parametrize(
    "segment",
    [
        id3(PRIV(owner="timestamp", data=bytes(8))) + id3() + bytes(500),
        id3(TPE1(text="Björk"), TIT2(text="Jóga"), APIC(data=bytes(100_000))),
        b"\0\0\0\x80emsg\x01\0\0\0https://aomedia.org/emsg/ID3\0\0" + id3() + b"\0\0\0\x08moof",
        mpeg_ts(id3()),
    ],
    ids=["packed audio", "cover art", "emsg", "MPEG-TS"],
)
def test_hls_titles_are_found_in_the_newest_segment(server, segment):
    assert song(hls(server, "Lantern FM", segment)) == SONG


def test_a_playlist_that_reaches_back_for_hours_gives_its_newest_title(server):
    assert song(hls(server, "Björk - Jóga", tags="#EXTINF:5,Old - Song\n0.aac\n" * 10_000)) == SONG


def test_hls_that_cannot_be_read_is_not_called_offline(server):
    assert hls(server).status == "no_metadata"
    assert hls(server, tags='#EXT-X-KEY:METHOD=AES-128,URI="key"\n').status == "unsupported"


def listed(page_number, body, path):
    return find_mount(PAGE_FORMATS[page_number].read(body), Address.parse(f"http://127.0.0.1{path}"))


def test_icecasts_page_is_read_despite_its_faults():
    body = b"""{"icestats":{"source":[{"listenurl":"http://localhost/a","title":-,"dummy":null},
        {"listenurl":"http://localhost/b b","title":1999,"artist":"Prince"},{"listenurl":"http://localhost/c"}]}}"""
    assert [listed(0, body, path) for path in ("/a", "/b%20b?x=1", "/c")] == [
        Tag("-"),
        Tag("1999", "Prince"),
        None,
    ]


def test_shoutcasts_pages_are_read():
    streams = [
        {"id": 1, "streampath": "/", "songtitle": "A - B"},
        {"id": 2, "streampath": "/two", "songtitle": "C - D"},
    ]
    body = json.dumps({"streams": streams}).encode()
    titles = [listed(1, body, path).text for path in ("/;", "/two", "/stream/2/", "/?sid=2")]
    assert titles == ["A - B", "C - D", "C - D", "C - D"]
    seven = b"<HTML><body>3,1,9,50,3,128,Earth, Wind & Fire - September</body></html>"
    assert listed(2, seven, "/;") == Tag(b"Earth, Wind & Fire - September")


@st.composite
def damaged(draw, data):
    data = bytearray(data[: draw(st.integers(0, len(data)))] if draw(st.booleans()) else data)
    for at, byte in draw(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 255)), max_size=6)):
        data[at : at + 1] = [byte]
    return bytes(data)


@given(st.binary() | damaged(ogg("TITLE=A")) | damaged(id3()) | damaged(mpeg_ts(id3())))
def test_damaged_audio_gives_a_tag_or_nothing(data):
    tags = [
        feed(OggTags(), data, 100),
        feed(IcyTags(7, is_ogg=True), data, 100),
        last_tag(data),
        read_block(data),
    ]
    assert all(tag is None or isinstance(tag, Tag) for tag in tags)


DIRECTIVES = (
    "EXTINF EXT-X-STREAM-INF EXT-X-KEY EXT-X-MAP EXT-X-MEDIA EXT-X-PROGRAM-DATE-TIME EXT-X-CUE-OUT EXT-X-PART"
)
LINES = st.builds("#{}:{}".format, st.sampled_from(DIRECTIVES.split()), st.text('=,"1e-naA', max_size=8))


@given(
    st.lists(LINES | st.text(max_size=20) | st.sampled_from(["<location>", "File1=", "<ref href='"])).map(
        "\n".join
    )
)
def test_any_text_is_a_playlist_or_a_clear_failure(text):
    assert all(entry.line > 0 for entry in read_playlist(text))
    with suppress(ProbeFailed):
        read_hls(text)
    with suppress(ProbeFailed):
        assert Address.parse(f"http://{text}").url.isascii()
