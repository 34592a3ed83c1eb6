"""Streaming servers for the invented stations, cheap enough to stand in for ten thousand.

Each answers `/N` with station N, `/status-json.xsl` with its stations, and `/stations.m3u` with all of them.
As on Icecast, `/admin/metadata?mount=/N&song=TITLE` sets a title. It stays until an empty one is set.
"""

import asyncio
import json
import time
from collections import Counter, defaultdict, deque
from functools import partial
from typing import cast
from urllib.parse import parse_qsl, urlsplit

from bridgebeats.simulator.stations_schedule import Schedule

METADATA_INTERVAL = 16_000
SEND_SECONDS = 0.25
SILENT_MP3_FRAME = b"\xff\xfb\x90\x00".ljust(417, b"\0")

_AUDIO = SILENT_MP3_FRAME * (METADATA_INTERVAL // len(SILENT_MP3_FRAME) + 2)
_MAX_UNSENT_BYTES = 1024 * 1024


class Transmitters:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.addresses: list[str] = []
        self.requests: Counter[str] = Counter()
        self.listeners: set[_Listener] = set()
        self._servers: list[asyncio.Server] = []
        self._set_titles: dict[int, deque[tuple[float, str]]] = defaultdict(partial(deque, maxlen=100))

    async def start(self, hosts: int = 1) -> None:
        """Listens on free ports of `hosts` loopback addresses, from 127.0.0.1 up."""
        for index in range(self.schedule.servers):
            high, low = divmod(index % hosts, 250)
            host = f"127.0.{high}.{low + 1}"
            server = await asyncio.get_running_loop().create_server(partial(_Listener, self, index), host, 0)
            self._servers.append(server)
            self.addresses.append(f"http://{host}:{server.sockets[0].getsockname()[1]}")

    def close(self) -> None:
        for server in self._servers:
            server.close()
        for listener in list(self.listeners):
            listener.transport.abort()

    def url(self, station: int) -> str:
        return f"{self.addresses[station % len(self.addresses)]}/{station}"

    def title(self, station: int, at: float) -> str:
        given = (title for since, title in self._set_titles.get(station, ()) if since <= at)
        return next(given, "") or self.schedule.title(station, at)

    def set_title(self, station: int, title: str) -> None:
        self._set_titles[station].appendleft((time.time(), title))

    def playlist(self) -> str:
        """For `stations import`."""
        schedule = self.schedule
        return "#EXTM3U\n" + "".join(
            f"#RADIOBROWSERUUID:{schedule.external_id(n)}\n#EXTINF:1,{schedule.name(n)}\n{self.url(n)}\n"
            for n in range(schedule.stations)
        )

    def status_page(self, server: int) -> str:
        schedule = self.schedule
        sources = [
            {
                "audio_info": f"channels=2;samplerate=44100;bitrate={schedule.bitrate}",
                "bitrate": schedule.bitrate,
                "genre": "Variety",
                "listener_peak": 1,
                "listeners": 0,
                "listenurl": self.url(n),
                "server_description": "Unspecified description",
                "server_name": schedule.name(n),
                "server_type": "audio/mpeg",
                "stream_start": "Fri, 01 Jan 2027 00:00:00 +0000",
                "stream_start_iso8601": "2027-01-01T00:00:00+0000",
                "title": self.title(n, time.time()),
            }
            for n in range(server, schedule.stations, schedule.servers)
            if schedule.health(n) == "playing"
        ]
        return json.dumps({"icestats": {"source": sources[0] if len(sources) == 1 else sources}})

    def station_at(self, path: str) -> int | None:
        number = path.removeprefix("/")
        return (
            int(number)
            if number.isdecimal() and len(number) < 9 and int(number) < self.schedule.stations
            else None
        )


class _Listener(asyncio.Protocol):
    def __init__(self, transmitters: Transmitters, server: int) -> None:
        self._transmitters = transmitters
        self._schedule = transmitters.schedule
        self._server = server
        self._request = b""
        self._timer: asyncio.TimerHandle | None = None
        self._sent = 0
        self._title: str | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._transmitters.listeners.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._transmitters.listeners.discard(self)
        if self._timer:
            self._timer.cancel()

    def data_received(self, data: bytes) -> None:
        if b"\r\n\r\n" not in self._request:
            self._request += data
            if b"\r\n\r\n" in self._request:
                self._answer(self._request.partition(b" ")[2].partition(b" ")[0].decode(errors="replace"))

    def _answer(self, target: str) -> None:
        transmitters, address = self._transmitters, urlsplit(target)
        transmitters.requests[address.path] += 1
        query = dict(parse_qsl(address.query))
        station = transmitters.station_at(query.get("mount", address.path))
        if address.path == "/stations.m3u":
            self._reply("200 OK", "audio/x-mpegurl", transmitters.playlist())
        elif address.path == "/status-json.xsl" and self._schedule.status_pages:
            self._reply("200 OK", "application/json", transmitters.status_page(self._server))
        elif station is None or self._schedule.health(station) == "dead":
            self._reply("404 File Not Found", "text/plain", "No such stream.")
        elif address.path == "/admin/metadata":
            transmitters.set_title(station, query.get("song", ""))
            self._reply("200 OK", "text/plain", "Updated.")
        elif self._schedule.health(station) == "playing":
            self._start_stream(station)

    def _reply(self, status: str, content_type: str, body: str) -> None:
        self.transport.write(f"{_head(status, content_type)}\r\n{body}".encode())
        self.transport.close()

    def _start_stream(self, station: int) -> None:
        schedule = self._schedule
        self._station = station
        self._wants_titles = b"icy-metadata: 1" in self._request.lower()
        self._byte_rate = schedule.bitrate * 1000 / 8
        self._aired_at = time.time() - schedule.burst_bytes / self._byte_rate  # of the first byte
        interval = f"icy-metaint: {METADATA_INTERVAL}\r\n" if self._wants_titles else ""
        about = f"icy-name: {schedule.name(station)}\r\nicy-genre: Variety\r\nicy-br: {schedule.bitrate}\r\n"
        self._send(f"{_head('200 OK', 'audio/mpeg')}{about}{interval}\r\n".encode())

    def _send(self, head: bytes = b"") -> None:
        """Sends what has aired by now, each part with the title of its time."""
        if self.transport.is_closing() or self.transport.get_write_buffer_size() > _MAX_UNSENT_BYTES:
            self.transport.abort()
            return
        pieces, aired = [head], int((time.time() - self._aired_at) * self._byte_rate)
        while self._sent < aired:
            size = min(aired - self._sent, METADATA_INTERVAL - self._sent % METADATA_INTERVAL)
            start = self._sent % len(SILENT_MP3_FRAME)
            pieces.append(_AUDIO[start : start + size])
            self._sent += size
            if self._wants_titles and self._sent % METADATA_INTERVAL == 0:
                pieces.append(self._block(self._aired_at + self._sent / self._byte_rate))
        self.transport.write(b"".join(pieces))
        self._timer = asyncio.get_running_loop().call_later(SEND_SECONDS, self._send)

    def _block(self, at: float) -> bytes:
        previous, self._title = self._title, self._transmitters.title(self._station, at)
        return b"\0" if self._title == previous else icy_block(f"StreamTitle='{self._title}';".encode())


def icy_block(text: bytes) -> bytes:
    units = min(-(-len(text) // 16), 255)
    return bytes([units]) + text[: units * 16].ljust(units * 16, b"\0")


def _head(status: str, content_type: str) -> str:
    return f"HTTP/1.0 {status}\r\nServer: Icecast 2.4.4 (simulated)\r\nContent-Type: {content_type}\r\n"
