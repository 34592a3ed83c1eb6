"""Server-sent events."""

from collections.abc import AsyncIterator

import orjson
from django.http import StreamingHttpResponse


def event(name: str, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), orjson.dumps(data, option=orjson.OPT_UTC_Z))


def event_stream(events: AsyncIterator[bytes]) -> StreamingHttpResponse:
    """For an async view. The iterator is cancelled when the caller leaves."""
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}  # or nginx would hold events back
    return StreamingHttpResponse(events, content_type="text/event-stream", headers=headers)
