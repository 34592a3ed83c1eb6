"""Takes in a request's whole body before a thread is spent on it, within limits of size and time."""

import asyncio
from typing import IO

from django.conf import settings
from django.core.exceptions import RequestAborted
from django.http import HttpRequest

from bridgebeats.db import in_thread
from bridgebeats.web import access
from bridgebeats.web.errors import Refusal
from bridgebeats.web.server.asgi import Message, Receive

SMALL_BODY = 64 * 1024  # bytes that anyone may send; also the most that is kept in memory
LONGEST_SILENCE = 30  # seconds


async def read(request: HttpRequest, receive: Receive, into: IO[bytes]) -> None:
    declared = int(request.META.get("CONTENT_LENGTH") or 0)
    allowed = await _allowance(request, declared)
    more = True
    while more:
        message = await _next(receive)
        if (size := into.tell() + len(message["body"])) > allowed:
            allowed = await _allowance(request, size)
        into.write(message["body"])
        more = message.get("more_body", False)


def replay(body: IO[bytes], size: int) -> Receive:
    async def receive() -> Message:
        return {"type": "http.request", "body": body.read(SMALL_BODY), "more_body": body.tell() < size}

    return receive


async def _allowance(request: HttpRequest, size: int) -> int:
    if size <= SMALL_BODY:
        return SMALL_BODY
    largest: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if size > largest:
        raise Refusal(413, f"The request's body is over the limit of {largest // 2**20} MB.")
    if not await in_thread(access.credentials_of, request):
        raise Refusal(401, access.WHO_ARE_YOU)
    return largest


async def _next(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(LONGEST_SILENCE):
            message = await receive()
    except TimeoutError:
        raise Refusal(408, "The request's body stopped arriving.") from None
    if message["type"] == "http.disconnect":
        raise RequestAborted
    return message
