"""HTTP with a deadline. The libraries' timeouts bound each read, but not a reply that drips."""

import http.client
import io
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import requests  # not `requests.adapters`: that deadlocks with another thread's first `import requests`

_deadline = ContextVar("deadline", default=float("inf"))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """For all of this thread's calls through a `TimedAdapter` meanwhile. An outer limit still holds."""
    before = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(before)


def seconds_left() -> float:
    return _deadline.get() - time.monotonic()


def timeout(longest: float) -> float:
    """What to give a socket for its next operation."""
    return max(min(longest, seconds_left()), 0.001)


class TimedAdapter(requests.adapters.HTTPAdapter):
    """Its responses, from the status line to the body, raise a timeout once the `time_limit` is up."""

    def connection_attributes(self) -> dict[str, object]:
        """What to override in urllib3's connections."""
        return {"response_class": _TimedResponse}

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        if pool.ConnectionCls is (stock := type(pool).ConnectionCls):
            pool.ConnectionCls = type(stock.__name__, (stock,), self.connection_attributes())
        return pool


class _TimedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self.fp = io.BufferedReader(_TimedReader(self.fp.detach(), sock))


class _TimedReader(io.RawIOBase):
    def __init__(self, raw: io.RawIOBase, connection: socket.socket) -> None:
        self._raw = raw
        self._connection = connection
        self._longest_silence = connection.gettimeout() or float("inf")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if seconds_left() <= 0:
            raise TimeoutError
        self._connection.settimeout(timeout(self._longest_silence))
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()
