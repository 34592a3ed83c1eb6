"""HTTP to an address that an outsider chose: never to a private network, and never for long."""

import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

from bridgebeats.networks import Network, is_allowed
from bridgebeats.providers.base import RejectedError, UnavailableError


class _Guard:
    """Opens the sockets of one visit, and shuts them when its time is up."""

    def __init__(self, allowed_networks: Sequence[Network], seconds: float, cleanup: ExitStack) -> None:
        self.allowed_networks = allowed_networks
        self.deadline = time.monotonic() + seconds
        self.cleanup = cleanup

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def connect(self, host: str, port: int) -> socket.socket:
        """Connects to the very address that was checked, so a second DNS answer cannot differ."""
        found = [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
        addresses = [address for address in found if is_allowed(address, self.allowed_networks)]
        if not addresses:
            raise RejectedError(f"{host} is at a private address, outside BRIDGEBEATS_ALLOWED_NETWORKS")
        for address in addresses[:-1]:
            with suppress(OSError):
                return self._open(address, port, self.seconds_left / 2)
        return self._open(addresses[-1], port, self.seconds_left)

    def _open(self, address: str, port: int, timeout: float) -> socket.socket:
        connection = socket.create_connection((address, port), max(timeout, 0.001))
        # A timeout bounds each read, not a reply that drips. TLS takes over the socket, hence the copy.
        timer = threading.Timer(self.seconds_left, _shut, [self.cleanup.enter_context(connection.dup())])
        self.cleanup.callback(timer.cancel)
        timer.start()
        return connection


def _shut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


class _GuardedAdapter(HTTPAdapter):
    def __init__(self, guard: _Guard) -> None:
        super().__init__()
        guarded = {"_new_conn": lambda connection: guard.connect(connection.host, connection.port)}
        self.connections = {
            "http": type("GuardedHTTPConnection", (HTTPConnection,), guarded),
            "https": type("GuardedHTTPSConnection", (HTTPSConnection,), guarded),
        }

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        pool.ConnectionCls = self.connections[pool.scheme]
        return pool


class _OneHopSession(requests.Session):
    def get_redirect_target(self, resp: Any) -> None:
        """Even when told not to follow a redirect, requests would read all of its body."""


@contextmanager
def guarded_session(allowed_networks: Sequence[Network], seconds: float) -> Iterator[requests.Session]:
    """A session that follows no redirect and lasts `seconds`. Its failures are `ProviderError`s."""
    with ExitStack() as cleanup:
        guard = _Guard(allowed_networks, seconds, cleanup)
        session = cleanup.enter_context(_OneHopSession())
        adapter = _GuardedAdapter(guard)
        session.mount("http://", adapter)
        session.mount("https://", adapter)
        try:
            yield session
        except requests.RequestException as error:
            if guard.seconds_left > 0:
                raise UnavailableError(
                    f"the link's host cannot be reached ({type(error).__name__})"
                ) from None
        except UnavailableError:
            if guard.seconds_left > 0:
                raise
        # A reply that was cut off can look complete.
        if guard.seconds_left <= 0:
            raise UnavailableError(f"the link's host took more than {seconds:g} seconds")
