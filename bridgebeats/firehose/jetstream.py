"""The read loop: one connection at a time, resumed by time on whichever host answers."""

import logging
import random
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Event
from urllib.parse import urlencode, urlsplit

from websocket import (
    ABNF,
    WebSocket,
    WebSocketBadStatusException,
    WebSocketConnectionClosedException,
    WebSocketException,
)

from bridgebeats.firehose.buffer import PostBuffer
from bridgebeats.firehose.events import MICROSECONDS, POST, REPOST, Notice, read_event
from bridgebeats.providers.http import USER_AGENT
from bridgebeats.queueing.policy import backoff
from bridgebeats.runtime import tunables

logger = logging.getLogger(__name__)

REWIND = 10  # seconds: hosts stamp an event a little apart, and reorder some as a replay ends
FIRST_RETRY = 1.0  # seconds
CONNECT_SECONDS = 10
LARGEST_EVENT = 1_000_000  # bytes
READ_BYTES = 2**16


def subscription(url: str, position: int | None) -> str:
    """The address that asks a host for posts and reposts. Its path tells the format."""
    parts = urlsplit(url)
    query: dict[str, object] = (
        {"collections": [POST, REPOST], "kinds": "commit"}
        if "/xrpc/" in parts.path
        else {"wantedCollections": [POST, REPOST]}
    )
    query["maxMessageSizeBytes"] = LARGEST_EVENT
    if position:
        query["cursor"] = position - REWIND * MICROSECONDS
    return parts._replace(query="&".join(filter(None, (parts.query, urlencode(query, doseq=True))))).geturl()


class Reader:
    def __init__(self, urls: Sequence[str], buffer: PostBuffer, stopped: Event) -> None:
        self.host: str | None = None
        """The one that is connected."""
        self.reconnects = 0
        self._urls = deque(urls)
        self._buffer = buffer
        self._stopped = stopped
        self._socket: WebSocket | None = None

    def run(self) -> None:
        """A host that made progress and then hung up is tried again. Otherwise the next one is."""
        failures = 0
        while not self._stopped.is_set():
            url, before = self._urls[0], self._buffer.position or 0
            why, hung_up = self._session(url)
            if self._stopped.is_set():
                return
            progressed = (self._buffer.position or 0) > before
            failures = 0 if progressed else failures + 1
            if not (progressed and hung_up):
                self._urls.rotate(-1)
            self.reconnects += 1
            logger.warning("Jetstream at %s %s. Trying %s.", _host(url), why, _host(self._urls[0]))
            self._stopped.wait(backoff(FIRST_RETRY, failures // len(self._urls)) * random.uniform(0.5, 1))

    def interrupt(self) -> None:
        """Ends a read that is waiting, from another thread."""
        with suppress(OSError, AttributeError):  # it may be closing by itself
            if socket := self._socket:
                socket.abort()  # type: ignore[no-untyped-call]

    def _session(self, url: str) -> tuple[str, bool]:
        """Why it ended, and whether the host hung up."""
        silence = tunables.FIREHOSE_SILENCE.value
        self._socket = socket = WebSocket(skip_utf8_validation=True)  # the JSON reader validates it
        try:
            socket.connect(  # type: ignore[no-untyped-call]
                subscription(url, self._buffer.position),
                timeout=CONNECT_SECONDS,
                header={"User-Agent": USER_AGENT},
            )
            socket.settimeout(silence)
            self.host = _host(url)
            self._read(socket, silence)
        except TimeoutError:
            return "was silent for too long", False
        except WebSocketBadStatusException as error:
            return f"answered HTTP {error.status_code}", False
        except (WebSocketException, OSError, ValueError) as error:
            return f"failed ({type(error).__name__})", self.host is not None
        finally:
            self.host = None
            socket.shutdown()  # type: ignore[no-untyped-call]
        return "closed the connection", True

    def _read(self, socket: WebSocket, silence: float) -> None:
        buffer, stopped, last_event_at = self._buffer, self._stopped, time.monotonic()
        with _buffered(socket):
            while not stopped.is_set():
                opcode, frame = socket.recv_data_frame(control_frame=True)
                if opcode == ABNF.OPCODE_CLOSE:
                    return
                if opcode in (ABNF.OPCODE_TEXT, ABNF.OPCODE_BINARY):
                    self._take(frame.data)
                    while buffer.is_full and not stopped.wait(0.1):  # the database is away
                        pass
                    last_event_at = time.monotonic()
                elif time.monotonic() - last_event_at > silence:  # a stalled host still pings
                    raise TimeoutError

    def _take(self, data: bytes) -> None:
        try:
            event = read_event(data)
            if isinstance(event, Notice):
                logger.warning("Jetstream at %s says %r.", self.host, event.name[:80])
            else:
                self._buffer.add(event)
        except Exception as error:
            self._buffer.counts["bad_events"] += 1
            # Only the kind of error: its message would quote the post.
            logger.debug("Skipping an event: %s", type(error).__name__)


@contextmanager
def _buffered(socket: WebSocket) -> Iterator[None]:
    """Left alone, websocket-client makes six system calls for every event and takes a frame of any size."""

    def read(size: int) -> bytes:
        if size > LARGEST_EVENT:  # hanging up instead would only have it sent again
            for start in range(0, size, READ_BYTES):
                read(min(READ_BYTES, size - start))
            return b""
        if len(data := file.read(size)) < size:
            raise WebSocketConnectionClosedException
        return data

    assert socket.sock
    with socket.sock.makefile("rb", READ_BYTES) as file:
        vars(socket.frame_buffer)["recv_strict"] = read
        yield


def _host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]
