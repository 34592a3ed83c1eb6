"""TCP ports and connections on this machine."""

import os
import resource
import socket
from contextlib import suppress

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def why_unusable(port: int) -> str | None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        return os.strerror(error.errno or 0).lower()
    return None


def http_status(port: int, path: str) -> int | None:
    """The status of a GET, or None if nothing answers. `http.client` would cost the supervisor memory."""
    try:
        with socket.create_connection((LOOPBACK, port), timeout=2) as connection:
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
