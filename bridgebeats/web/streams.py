"""What all event streams have in common: their limits, their first bytes and their heartbeat."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager

from django.http import HttpRequest, StreamingHttpResponse

from bridgebeats import lookups
from bridgebeats.web.errors import HttpError, explain
from bridgebeats.web.responses import event_stream

LONGEST_STREAM = 3600
"""Seconds. A client then reconnects and resumes, which a revoked key cannot."""
MOST_STREAMS = 20_000
MOST_ANONYMOUS_STREAMS = 30
HEARTBEAT_SECONDS = 15

OPENING = b"retry: 2000\n\n"
HEARTBEAT = b": heartbeat\n\n"
DOCUMENTED = {"responses": {200: {"description": "Server-sent events", "content": {"text/event-stream": {}}}}}

Answers = Sequence[lookups.Answer | None]

open_streams: Counter[str] = Counter()
"""By caller, in this process."""


def check_room_for(caller: str) -> None:
    if open_streams.total() >= MOST_STREAMS:
        raise HttpError(503, f"This server already has {MOST_STREAMS:,} event streams open.", retry_after=30)
    if caller.startswith("anonymous:") and open_streams[caller] >= MOST_ANONYMOUS_STREAMS:
        detail = f"That is over the limit of {MOST_ANONYMOUS_STREAMS} open event streams without a key."
        raise HttpError(429, detail, retry_after=30)


@contextmanager
def counted(caller: str) -> Iterator[None]:
    open_streams[caller] += 1
    try:
        yield
    finally:
        open_streams[caller] -= 1
        if not open_streams[caller]:
            del open_streams[caller]


def of_answers(
    request: HttpRequest,
    caller: str,
    subjects: Sequence[lookups.LiveLookup | lookups.LivePage],
    event_of: Callable[[Answers], bytes],
    until: Callable[[Answers], bool] = lambda answers: False,
) -> StreamingHttpResponse:
    """Sends the event for these lookups or share pages as they stand, and again whenever it differs.

    If they cannot be read the stream ends, so that its client knows and reconnects.
    """

    async def events() -> AsyncIterator[bytes]:
        sent, ends_at = b"", time.monotonic() + LONGEST_STREAM
        with counted(caller):
            yield OPENING
            try:
                async with aclosing(lookups.live_answers.follow(subjects, HEARTBEAT_SECONDS)) as changes:
                    async for answers in changes:
                        latest = event_of(answers)
                        yield HEARTBEAT if latest == sent else latest
                        sent = latest
                        if until(answers) or time.monotonic() > ends_at:
                            break
            except Exception as error:
                explain(request, error)  # which logs it

    check_room_for(caller)
    return event_stream(events())
