"""What views make their responses with: JSON, server-sent events, and the site's own address."""

from collections.abc import AsyncIterator

import orjson
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from ninja.responses import NinjaJSONEncoder

_encode_other = NinjaJSONEncoder().default


def origin_of(request: HttpRequest) -> str:
    return f"{request.scheme}://{request.get_host()}"


def json_response(data: object, status: int = 200) -> HttpResponse:
    """For data that is already in its documented form, and need not be checked again."""
    return HttpResponse(to_json(data), "application/json", status)


def to_json(data: object) -> bytes:
    return orjson.dumps(data, _encode_other, orjson.OPT_UTC_Z | orjson.OPT_NON_STR_KEYS)


def event(name: str, data: object, id: str = "") -> bytes:
    head = f"event: {name}\nid: {id}" if id else f"event: {name}"
    return b"%s\ndata: %s\n\n" % (head.encode(), orjson.dumps(data, option=orjson.OPT_UTC_Z))


def event_stream(events: AsyncIterator[bytes]) -> StreamingHttpResponse:
    """For an async view. The iterator is cancelled when the caller leaves."""
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}  # or nginx would hold events back
    return StreamingHttpResponse(events, content_type="text/event-stream", headers=headers)
