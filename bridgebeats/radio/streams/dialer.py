"""Opening connections, to allowed addresses only."""

import asyncio
import socket
import ssl
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from ipaddress import ip_address

from bridgebeats.networks import Network, is_allowed
from bridgebeats.radio.streams.addresses import Server
from bridgebeats.radio.streams.outcomes import ProbeFailed

NAME_CACHE_SECONDS = 300
NAME_CACHE_SIZE = 20_000
SECONDS_PER_ADDRESS = 3
"""Before the next address of a host that has several is tried."""

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Dialer:
    def __init__(self, allowed_networks: Sequence[Network] = ()) -> None:
        self._is_allowed = lru_cache(NAME_CACHE_SIZE)(lambda address: is_allowed(address, allowed_networks))
        self._names: dict[str, tuple[float, list[str]]] = {}
        # The names of dead stations take seconds to fail, and would starve the loop's few threads.
        self._resolvers = ThreadPoolExecutor(32, "resolver")

    async def connect(self, server: Server) -> Connection:
        """Connects by number, so that a name cannot resolve differently once it has been checked."""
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

    async def _open(self, address: str, server: Server) -> Connection:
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
