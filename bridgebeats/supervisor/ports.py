"""TCP ports on this machine."""

import os
import socket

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
    """The status of a GET, or None while nothing answers. `http.client` would bring in TLS and e-mail."""
    try:
        with socket.create_connection((LOOPBACK, port), timeout=2) as connection:
            connection.sendall(f"GET {path} HTTP/1.0\r\nHost: {LOOPBACK}\r\n\r\n".encode())
            with connection.makefile("rb") as reply:
                return int(reply.read().split(maxsplit=2)[1])
    except (OSError, IndexError, ValueError):
        return None
