"""As much HTTP as radio needs, to allowed addresses only.

The usual clients all refuse `ICY 200 OK` and sloppy headers.
"""

import asyncio
import os
import re
import socket
import ssl
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from ipaddress import ip_address

from bridgebeats.networks import Network, is_allowed
from bridgebeats.radio.streams.addresses import Address, Server
from bridgebeats.radio.streams.results import ProbeFailed

NAME_CACHE_SECONDS = 300
NAME_CACHE_SIZE = 20_000
SECONDS_PER_ADDRESS = 3
"""How long to wait before trying the next address of a host that has several."""

SocketStreams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

MAX_BYTES = 1024 * 1024
MAX_REQUESTS = 12
MAX_HEAD_LINES = 100
# With "Mozilla" in it, SHOUTcast would answer with its web page.
USER_AGENT = "BridgeBeats/1.0 (now-playing reader)"
WEBHOOK_AGENT = "BridgeBeats/1.0 (webhook)"

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_STATUS_LINE = re.compile(rb"(?:ICY|HTTP/\d(?:\.\d)?) +(\d{3})\b", re.IGNORECASE)
_NUMBER = re.compile(rb"\d{1,12}")
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]{1,8}")
_READ_SIZE = 256 * 1024


class Connector:
    """Opens connections, and refuses private addresses that are not in `allowed_networks`."""

    def __init__(self, allowed_networks: Sequence[Network] = ()) -> None:
        self._is_allowed = lru_cache(NAME_CACHE_SIZE)(lambda address: is_allowed(address, allowed_networks))
        self._names: dict[str, tuple[float, list[str]]] = {}
        # The names of dead stations take seconds to fail, and would starve the loop's few threads.
        self._resolvers = ThreadPoolExecutor(32, "resolver")

    async def connect(self, server: Server) -> SocketStreams:
        """Connects to the IP address, so that a name cannot resolve differently once it has been checked."""
        allowed = [address for address in await self._resolve(server.host) if self._is_allowed(address)]
        if not allowed:
            raise ProbeFailed(
                "refused", f"{server.host} is a private address. BRIDGEBEATS_ALLOWED_NETWORKS can allow it."
            )
        for address in allowed[:-1]:
            try:
                async with asyncio.timeout(SECONDS_PER_ADDRESS):
                    return await self._open(address, server)
            except OSError:
                continue
        return await self._open(allowed[-1], server)

    async def _open(self, address: str, server: Server) -> SocketStreams:
        if server.scheme == "http":
            return await asyncio.open_connection(address, server.port)
        return await asyncio.open_connection(address, server.port, ssl=self._tls, server_hostname=server.host)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()

    async def _resolve(self, host: str) -> list[str]:
        expires, addresses = self._names.get(host, (0.0, []))
        if expires <= time.monotonic():
            try:
                addresses = [str(ip_address(host))]
            except ValueError:
                addresses = await asyncio.get_running_loop().run_in_executor(self._resolvers, _look_up, host)
            if len(self._names) >= NAME_CACHE_SIZE:
                self._names.clear()
            self._names[host] = (time.monotonic() + NAME_CACHE_SECONDS, addresses)
        return addresses


def _look_up(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ProbeFailed("offline", f"The name {host} was not found.") from None
    # IPv4 first: a published IPv6 address is the likelier one to be unreachable.
    return sorted(dict.fromkeys(str(entry[4][0]) for entry in found), key=lambda address: ":" in address)


class ProbeConnection:
    """The requests of one probe, one open at a time, with a limit on their number and their bytes."""

    def __init__(self, connector: Connector) -> None:
        self._connector = connector
        self._writer: asyncio.StreamWriter | None = None
        self._requests = 0
        self.bytes_read = 0
        self.round_trip = 0.0

    async def get(self, address: Address, agent: str = USER_AGENT) -> "Response":
        """Follows redirects. Anything but a success raises."""
        response = await self._request(address, agent)
        while response.status in _REDIRECTS and b"location" in response.headers:
            location = response.headers[b"location"].decode(errors="surrogateescape")
            response = await self._request(Address.parse(location, response.address), agent)
        if not 200 <= response.status < 300:
            raise ProbeFailed("offline", f"The server answered with status {response.status}.")
        return response

    async def post(self, address: Address, headers: Mapping[str, str], body: bytes) -> int:
        """Returns the status. No redirect is followed."""
        lines = {**headers, "Content-Length": len(body), "User-Agent": WEBHOOK_AGENT}
        return (await self._send(address, _request_head("POST", address, lines) + body)).status

    def reset_counts(self) -> None:
        """Starts the counts of bytes and requests again, for a connection that is held open."""
        self._requests = self.bytes_read = 0

    def close(self) -> None:
        if self._writer:
            # An orderly close would wait for a server that never stops sending.
            self._writer.transport.abort()
            self._writer = None

    async def _request(self, address: Address, agent: str) -> "Response":
        headers = {"User-Agent": agent, "Accept": "*/*", "Accept-Encoding": "identity", "Icy-MetaData": 1}
        return await self._send(address, _request_head("GET", address, headers))

    async def _send(self, address: Address, request: bytes) -> "Response":
        self.close()
        self._requests += 1
        if self._requests > MAX_REQUESTS:
            raise ProbeFailed("offline", f"No stream after {MAX_REQUESTS} redirects and playlists.")
        started = time.monotonic()
        try:
            reader, self._writer = await self._connector.connect(address.server)
        except OSError as error:
            raise _offline(error) from None
        self.round_trip = time.monotonic() - started
        self._writer.write(request)
        response = Response(self, reader, address)
        await response.read_head()
        return response


class Response:
    def __init__(self, connection: ProbeConnection, reader: asyncio.StreamReader, address: Address) -> None:
        self.connection = connection
        self.address = address
        self.status = 0
        self.headers: dict[bytes, bytes] = {}
        self._reader = reader
        self._chunked = False
        self._left: int | None = None  # of the chunk, or of a body whose length is known

    @property
    def content_type(self) -> bytes:
        return self.headers.get(b"content-type", b"").lower()

    def number(self, header: bytes) -> int | None:
        """The first number in a header, which may read `128,128`."""
        found = _NUMBER.match(self.headers.get(header, b""))
        return int(found[0]) if found else None

    async def read_head(self) -> None:
        line = await self._line()
        if not (status := _STATUS_LINE.match(line)):
            if not line:
                raise ProbeFailed("offline", "The server closed the connection without an answer.")
            raise ProbeFailed("unsupported", "The server speaks neither HTTP nor ICY.")
        self.status = int(status[1])
        for _ in range(MAX_HEAD_LINES):
            if not (line := (await self._line()).strip()):
                break
            name, _colon, value = line.partition(b":")
            self.headers.setdefault(name.rstrip().lower(), value.lstrip())
        else:
            raise ProbeFailed("unsupported", f"The server sent over {MAX_HEAD_LINES} headers.")
        self._chunked = b"chunked" in self.headers.get(b"transfer-encoding", b"").lower()
        self._left = 0 if self._chunked else self.number(b"content-length")

    async def read(self) -> bytes:
        """The next piece of the body; empty at its end. Cancelling it loses nothing."""
        while self._chunked and not self._left:
            self._start_chunk(await self._line())
        self._check_byte_limit()
        size = min(_READ_SIZE, MAX_BYTES - self.connection.bytes_read)
        try:
            data = await self._reader.read(size if self._left is None else min(size, self._left))
        except OSError as error:
            raise _offline(error) from None
        self.connection.bytes_read += len(data)
        if self._left is not None:
            self._left -= len(data)
        return data

    async def read_up_to(self, size: int) -> bytes:
        """The rest of the body, or its first pieces once they come to `size` bytes."""
        body = bytearray()
        while len(body) < size and (data := await self.read()):
            body += data
        return bytes(body)

    def _start_chunk(self, line: bytes) -> None:
        if not line.isspace():  # the line break after the previous chunk
            size = _CHUNK_SIZE.match(line)
            self._left = int(size[0], 16) if size else 0
            self._chunked = self._left > 0

    async def _line(self) -> bytes:
        self._check_byte_limit()
        try:
            line = await self._reader.readline()
        except OSError as error:
            raise _offline(error) from None
        except ValueError:
            raise ProbeFailed("unsupported", "The server sent a line of over 64 KiB.") from None
        self.connection.bytes_read += len(line)
        return line

    def _check_byte_limit(self) -> None:
        if self.connection.bytes_read >= MAX_BYTES:
            raise ProbeFailed("no_metadata", f"No title in the first {MAX_BYTES // 1024} KiB.")


def _request_head(method: str, address: Address, headers: Mapping[str, object]) -> bytes:
    login = {"Authorization": f"Basic {address.credentials}"} if address.credentials else {}
    every = {"Host": address.server.netloc, **headers, **login, "Connection": "close"}
    lines = "".join(f"{name}: {value}\r\n" for name, value in every.items())
    return f"{method} {address.target} HTTP/1.1\r\n{lines}\r\n".encode()


def _offline(error: OSError) -> ProbeFailed:
    if isinstance(error, ssl.SSLCertVerificationError):
        return ProbeFailed("offline", f"The certificate is not trusted: {error.verify_message}.")
    if isinstance(error, ssl.SSLError):
        return ProbeFailed("offline", f"TLS failed: {error.reason}.")
    return ProbeFailed("offline", f"{os.strerror(error.errno) if error.errno else 'The connection failed'}.")
