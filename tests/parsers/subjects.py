"""Every parser of our own, with sound inputs to damage. Nothing here opens a connection.

Each function reads any bytes as the product does, swallows only the parser's stated refusal, and gives the
text that would be stored.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from unittest.mock import Mock

from bridgebeats.firehose.events import Event, read_event
from bridgebeats.firehose.posts import music_in, quoted_by
from bridgebeats.jobs.files import read_files
from bridgebeats.jobs.rows import read_row
from bridgebeats.music.inputs import MAX_INPUT_LENGTH, identify
from bridgebeats.radio.lists import read_list
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.hls import last_tag, read_hls
from bridgebeats.radio.streams.playlists import read_playlist
from bridgebeats.radio.streams.reader import MIRRORS_LENGTH, StationReader, read_metadata
from bridgebeats.radio.streams.results import ProbeFailed
from bridgebeats.radio.streams.status_formats import PAGE_FORMATS
from bridgebeats.radio.streams.tags import IcyTags, OggTags, read_block
from bridgebeats.radio.titles.parsing import MAX_RAW_LENGTH, raw_text, read_title
from bridgebeats.radio.titles.types import Rules
from bridgebeats.tables import TableError
from tests.radio.containers import CODECS, id3, mpeg_ts, ogg
from tests.radio.scripted import INTERVAL, icy, icy_body, icy_head, page, redirect

TESTS = Path(__file__).parent.parent
STATION = Rules(names=("Lantern FM",), ignore=("traffic news",))


class Subject(NamedTuple):
    read: Callable[[bytes], list]
    seeds: list[bytes]
    largest: int = 256 * 1024
    """The size up to which its growth is timed."""

    def check(self, data):
        for text in filter(None, self.read(data)):
            assert b"\0" not in text.encode(), "NUL would reach SQL"


def _query(query):
    assert query.id or query.title or query.reason
    return [query.id, query.url, query.artist, query.title, query.reason]


def _tag(tag):
    return [raw_text(tag), *read_title(tag, STATION)] if tag else []


def _fed(tags, data):
    for at in range(0, len(data), 1400):
        tags.feed(data[at : at + 1400])
    return _tag(tags.tag)


def _job_file(data):
    texts = []
    with suppress(TableError):
        for sheet in read_files([("songs", BytesIO(data))]):
            texts += [*sheet.header, *sheet.notes]
            for cells in sheet.rows:
                wanted = read_row(sheet.roles, cells)
                texts += _query(wanted.query)
                if hint := wanted.hint:
                    texts += [hint.title, hint.album, *hint.artists]
    return texts


def _station_list(data):
    with suppress(TableError):
        return [str(value) for one in read_list(BytesIO(data)).stations for value in one.given().values()]
    return []


def _jetstream(data):
    try:
        event = read_event(data)
    except ValueError:
        return []
    return [*music_in(event.record), quoted_by(event.record)] if isinstance(event, Event) else []


def _playlist(data):
    urls = []
    for entry in read_playlist(data.decode(errors="replace")):
        with suppress(ProbeFailed):
            urls.append(Address.parse(entry.url).url)
    return urls


def _hls(data):
    with suppress(ProbeFailed):
        read_hls(data.decode(errors="replace"))
    return []


def _status_page(data):
    tags = []
    for one in PAGE_FORMATS:
        with suppress(ValueError):
            tags += one.read(data).values()
    return [text for tag in tags[:3] for text in _tag(tag)]


class Replaying:
    """In place of a `Connector`: every address answers with the same bytes, from memory."""

    def __init__(self, reply):
        self.reply = reply

    async def connect(self, server):
        reader = asyncio.StreamReader()
        reader.feed_data(self.reply)
        reader.feed_eof()
        return reader, Mock()


def _stream_reply(data):
    async def probe():
        with StationReader(Replaying(data), timeout=60) as reader:
            return await reader.probe("http://127.0.0.1/live")

    result = asyncio.run(probe())
    metadata = read_metadata(result, STATION)
    return [result.detail, metadata.raw, metadata.station, metadata.genre, *metadata.parsed]


def _lines(name):
    return (TESTS / name).read_bytes().splitlines()


def _encoded(*texts):
    return [text.encode() for text in texts]


INPUTS = [line.partition(b"\t")[0] for line in _lines("inputs/links.tsv")] + _encoded(
    "ISRC: GB-AYE-06-01498", "0602537518357", "6,02537E+11", "Björk – Jóga (Live)", "see https://a.example/b!"
)
TRACK = "https://open.spotify.com/track/2plbrEY59IikOBgBGLjaoe"
JOB_FILES = _encoded(
    f"{TRACK}\nGBAYE0601498\n# a note\nBlur - Parklife\n",
    'My list\n\nArtist;Title;Album;Length\r\n"Earth, Wind & Fire";September;"I ""Am""";3:35\r\n',
    "Track URI,Track Name,Artist URI(s),Artist Name(s),Duration (ms),Explicit,ISRC\n"
    'spotify:track:2plbrEY59IikOBgBGLjaoe,Jóga,x,"Björk,Guest",305000,true,GBAYE0601498\n',
    'Title\tUPC\tType\tDeezer\tSeconds\nHomogenic\t="0602537518357"\talbum\t302127.0\t2.5e2\n',
    f'Blur|Parklife|"=HYPERLINK(""{TRACK}"")"\nBjörk|Jóga|\n',
)
JOB_FILES += [JOB_FILES[1].decode().encode(charset) for charset in ("utf-16", "cp1252")]
PLAYLISTS = _encoded(
    '#EXTM3U\n#RADIOBROWSERUUID:a-1\n#EXTINF:-1 group-title="Pop, Rock",Maré\nhttp://u:p@[::1]:81/a?b=é\n',
    "[playlist]\r\nFile1=http://127.0.0.1:8000/;\r\nTitle1=Lantern FM\r\nNumberOfEntries=1\r\n",
    '<?xml version="1.0"?><playlist><location><![CDATA[http://a.example/b&amp;c]]></location></playlist>',
    "<asx><entry><ref href='http://bücher.example/live'/></entry></asx>",
)
STATION_LISTS = PLAYLISTS + _encoded(
    '[{"stationuuid": "a", "name": "Maré", "url": "http://a.example/", "tags": ["pop"], "bitrate": 128}]',
    '// mine\n{"stations": [{"url_resolved": "https://a.example/b", "charset": "cp1250", "order": 1}]}',
    'Stations\nName;URL;Bitrate;Charset;Order\n"A; B";http://a.example/;1.28e2;tis-620;Title - Artist\n',
    "1,Lantern FM,http://a.example/live\n2,Maré,http://b.example/\n",
)
HLS = _encoded(
    '#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=48000,CODECS="mp4a.40.2",RESOLUTION=1x1\nlow/list\n',
    "#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXT-X-PROGRAM-DATE-TIME:2020-01-02T03:04:05Z\n"
    '#EXT-X-KEY:METHOD=AES-128,URI="k"\n#EXTINF:5.5,title="Jóga",artist="Björk"\n1.aac\n',
    '#EXTM3U\n#EXT-X-MAP:URI="i"\n#EXT-X-CUE-OUT:30\n#EXT-X-BYTERANGE:9@1\n#EXTINF:5,A - B\n2.ts\n'
    '#EXT-X-CUE-OUT-CONT:2/30\n#EXT-X-DATERANGE:ID="a"\n#EXT-X-PART:DURATION=1,URI="p"\n#EXT-X-CUE-IN\n',
)
STATUS_PAGES = _encoded(
    '{"icestats":{"source":[{"listenurl":"http://h/a","title":-},{"title":1999,"artist":"Prince"}]}}',
    '{"streams":[{"id":1,"streampath":"/","streamstatus":1,"songtitle":"Björk - Jóga"}]}',
    "<HTML><body>3,1,9,50,3,128,Earth, Wind & Fire - September</body></html>",
)
OGG = [ogg("ARTIST=Björk", "TITLE=Jóga", codec=codec)[:400] for codec in CODECS]
REPLIES = [
    icy_head("icy-name: Maré", "icy-genre: Pop", "icy-br: 128,128") + icy_body("Blur - Parklife"),
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(OGG[0]), OGG[0]),
    redirect("/elsewhere?a=é"),
    icy(None),
    *map(page, PLAYLISTS + HLS),
]
BLOCKS = [bytes.fromhex(json.loads(line)["block_hex"]) for line in _lines("radio/icy-titles.jsonl")]
EVENTS = [line for version in (1, 2) for line in _lines(f"firehose/jetstream-made-v{version}.jsonl")]

SUBJECTS = {
    "inputs": Subject(
        lambda data: _query(identify(data.decode(errors="surrogateescape"))), INPUTS, MAX_INPUT_LENGTH
    ),
    "job files": Subject(_job_file, JOB_FILES, 64 * 1024),
    "station lists": Subject(_station_list, STATION_LISTS, 64 * 1024),
    "Jetstream events": Subject(_jetstream, EVENTS),
    "ICY blocks": Subject(lambda data: _tag(read_block(data)), BLOCKS, MAX_RAW_LENGTH),
    "ICY streams": Subject(lambda data: _fed(IcyTags(INTERVAL), data), [icy_body("A - B", None, "C - D")]),
    "Ogg": Subject(lambda data: _fed(OggTags(), data), OGG),
    "ID3": Subject(lambda data: _tag(last_tag(data)), [id3(), mpeg_ts(id3())]),
    "playlists": Subject(_playlist, PLAYLISTS, MIRRORS_LENGTH),
    "HLS": Subject(_hls, HLS),
    "status pages": Subject(_status_page, STATUS_PAGES),
    "stream replies": Subject(_stream_reply, REPLIES),
}
