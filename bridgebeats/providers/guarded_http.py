"""HTTP to an address that an outsider chose: never to a private network, and never for long."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import requests

from bridgebeats.networks import Network, is_allowed
from bridgebeats.providers.base import RejectedError, UnavailableError
from bridgebeats.providers.timed_http import TimedAdapter, seconds_left, time_limit, timeout


class _GuardedAdapter(TimedAdapter):
    def __init__(self, allowed_networks: Sequence[Network]) -> None:
        super().__init__()
        self._allowed_networks = allowed_networks

    def connection_attributes(self) -> dict[str, object]:
        guarded = {"_new_conn": lambda connection: self._connect(connection.host, connection.port)}
        return {**super().connection_attributes(), **guarded}

    def _connect(self, host: str, port: int) -> socket.socket:
        """Connects to the very address that was checked, so a second DNS answer cannot differ."""
        found = [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
        addresses = [address for address in found if is_allowed(address, self._allowed_networks)]
        if not addresses:
            raise RejectedError(f"{host} is at a private address, outside BRIDGEBEATS_ALLOWED_NETWORKS")
        for address in addresses[:-1]:
            with suppress(OSError):
                return socket.create_connection((address, port), timeout(seconds_left() / 2))
        return socket.create_connection((addresses[-1], port), timeout(seconds_left()))


class _OneHopSession(requests.Session):
    def get_redirect_target(self, resp: Any) -> None:
        """Even when told not to follow a redirect, requests would read all of its body."""


@contextmanager
def guarded_session(allowed_networks: Sequence[Network], seconds: float) -> Iterator[requests.Session]:
    """A session that follows no redirect and lasts `seconds`. Its failures are `ProviderError`s."""
    with time_limit(seconds), _OneHopSession() as session:
        adapter = _GuardedAdapter(allowed_networks)
        session.mount("http://", adapter)
        session.mount("https://", adapter)
        try:
            yield session
        except requests.RequestException as error:
            if seconds_left() <= 0:
                raise UnavailableError(f"the link's host took more than {seconds:g} seconds") from None
            raise UnavailableError(f"the link's host cannot be reached ({type(error).__name__})") from None
