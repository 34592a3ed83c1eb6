"""uvicorn's HTTP protocol, with the limits on a connection that it lacks."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

LONGEST_HEAD = 64 * 1024  # bytes of a request's line and headers that are kept while more are awaited
LONGEST_SILENCE = 30  # seconds


class LimitedProtocol(HttpToolsProtocol):
    """Drops a caller whose headers are too long or too slow, or who has stopped reading its response."""

    _head_size: int | None = None
    _head_timer: asyncio.TimerHandle | None = None
    _write_timer: asyncio.TimerHandle | None = None

    def on_message_begin(self) -> None:
        self._head_size = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_size = None
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_size is not None and not self.transport.is_closing():
            self._head_size += len(data)
            if self._head_size > LONGEST_HEAD:
                self.send_400_response("The request's headers are too long.")
            elif not self._head_timer:
                self._head_timer = self.loop.call_later(LONGEST_SILENCE, self.transport.abort)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._drop_unless_reading(float("inf"))

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._write_timer:
            self._write_timer.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for timer in filter(None, (self._head_timer, self._write_timer)):
            timer.cancel()

    def _drop_unless_reading(self, unsent_before: float) -> None:
        if (unsent := self.transport.get_write_buffer_size()) < unsent_before:
            self._write_timer = self.loop.call_later(LONGEST_SILENCE, self._drop_unless_reading, unsent)
        else:
            self.transport.abort()
