"""The pages on which Icecast and SHOUTcast servers list what each of their streams is playing."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict

from bridgebeats.radio.streams.addresses import Address, Server
from bridgebeats.radio.streams.http import MAX_BYTES, USER_AGENT, ProbeConnection
from bridgebeats.radio.streams.results import ProbeFailed
from bridgebeats.radio.titles.types import Tag

Mounts = dict[str, Tag]
"""What is playing, by the path of each stream."""

# Icecast 2.4 writes a title that is only a dash without its quotes, which spoils the whole document.
_BARE_DASH = re.compile(rb'(?<="title":)\s*-\s*(?=[,}])')
_SEVEN = re.compile(rb"(?:<body>|^)\d+,1,(?:\d+,){4}(.*?)(?:</body>|$)", re.IGNORECASE | re.DOTALL)
_AsList = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class _Payload(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


class _IcecastSource(_Payload):
    listenurl: str = ""
    artist: str | None = None
    title: str | None = None


class _IcecastStats(_Payload):
    source: Annotated[list[_IcecastSource], _AsList] = []


class _Icecast(_Payload):
    icestats: _IcecastStats


class _ShoutcastStream(_Payload):
    id: int = 1
    streampath: str = ""
    streamstatus: int = 1
    songtitle: str | None = None


class _Shoutcast(_Payload):
    streams: list[_ShoutcastStream]


def _icecast(body: bytes) -> Mounts:
    page = _Icecast.model_validate_json(_BARE_DASH.sub(b'"-"', body).decode(errors="replace"))
    return {
        unquote(urlsplit(source.listenurl).path): Tag(source.title, source.artist or "")
        for source in page.icestats.source
        if source.title is not None
    }


def _shoutcast(body: bytes) -> Mounts:
    mounts = {}
    for stream in _Shoutcast.model_validate_json(body.decode(errors="replace")).streams:
        if stream.streamstatus and stream.songtitle is not None:
            tag = mounts[f"/stream/{stream.id}"] = Tag(stream.songtitle)
            mounts[stream.streampath.rstrip("/") or f"/stream/{stream.id}"] = tag
    return mounts


def _shoutcast_v1(body: bytes) -> Mounts:
    found = _SEVEN.search(body[:8192])
    return {"/stream/1": Tag(found[1])} if found else {}


class PageFormat(NamedTuple):
    software: bytes
    path: str
    read: Callable[[bytes], Mounts]
    agent: str = USER_AGENT


PAGE_FORMATS = (
    PageFormat(b"icecast", "/status-json.xsl", _icecast),
    PageFormat(b"shoutcast", "/statistics?json=1", _shoutcast),
    # Without "Mozilla" this address would play the stream.
    PageFormat(b"shoutcast", "/7.html", _shoutcast_v1, f"Mozilla/5.0 (compatible; {USER_AGENT.split()[0]})"),
)


def likely_formats(software: bytes) -> tuple[PageFormat, ...]:
    """All of them if the software is unknown, as it is behind a proxy."""
    return tuple(one for one in PAGE_FORMATS if one.software in software.lower()) or PAGE_FORMATS


def find_mount(mounts: Mounts, stream: Address) -> Tag | None:
    path, _, query = stream.target.partition("?")
    path = unquote(path)
    # SHOUTcast plays its first stream at any path that it does not know.
    by_number = f"/stream/{parse_qs(query).get('sid', ['1'])[0]}"
    return mounts.get(path) or mounts.get(path.rstrip("/;")) or mounts.get(by_number)


async def fetch(connection: ProbeConnection, server: Server, page_format: PageFormat) -> Mounts:
    """Empty when the server has no such page."""
    with suppress(ProbeFailed, ValueError):
        response = await connection.get(Address(server, page_format.path), page_format.agent)
        if b"icy-metaint" not in response.headers and not response.content_type.startswith(b"audio/"):
            return page_format.read(await response.read_up_to(MAX_BYTES))
    return {}
