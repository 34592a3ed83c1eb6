"""TCP ports and connections on this machine."""

import os
import resource
import socket
from contextlib import suppress

LOOPBACK = "127.0.0.1"
EVERY_INTERFACE = {"0.0.0.0": LOOPBACK, "::": "::1"}
"""The addresses that stand for all of a machine's own, each with one of those."""


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def why_unusable(port: int, host: str = LOOPBACK) -> str | None:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except (socket.gaierror, UnicodeError):
        return "there is no such address"
    except OSError as error:
        return os.strerror(error.errno or 0).lower()
    return None


def reached_at(host: str) -> str:
    """Where this machine finds a server that listens on `host`."""
    return EVERY_INTERFACE.get(host, host)


def in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def http_status(port: int, path: str, host: str = LOOPBACK) -> int | None:
    """The status of a GET, or None if nothing answers. `http.client` would cost the supervisor memory."""
    try:
        with socket.create_connection((host, port), timeout=2) as connection:
            connection.sendall(f"GET {path} HTTP/1.0\r\nHost: {LOOPBACK}\r\n\r\n".encode())
            with connection.makefile("rb") as reply:
                return int(reply.read().split(maxsplit=2)[1])
    except (OSError, IndexError, ValueError):
        return None


def allow_many_connections() -> None:
    """Raise the limit on open files. The usual 256 or 1,024 is too few for a prober or a web server."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, hard if hard > 0 else 10_240), hard))
