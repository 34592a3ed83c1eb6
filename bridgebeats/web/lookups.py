"""Starts lookups for a request and waits for them, holding no thread and no database connection."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import ExitStack, suppress

import orjson
import redis
from django.http import HttpRequest

from bridgebeats.lookups.intake import start
from bridgebeats.lookups.requests import LookupRequest
from bridgebeats.lookups.results import Answer
from bridgebeats.web import cache
from bridgebeats.web.relay import relay
from bridgebeats.web.threads import in_thread
from bridgebeats.web.watcher import Wait, watcher

USUAL_WAIT = 10  # seconds
LONGEST_WAIT = 30


async def look_up(asks: Sequence[LookupRequest], seconds: float) -> list[Answer]:
    """The answers, once no provider that could still speak within `seconds` is pending."""
    return [answers async for answers in follow(asks, seconds)][-1]


async def follow(asks: Sequence[LookupRequest], seconds: float) -> AsyncGenerator[list[Answer], None]:
    """The answers as they stand: at once, and again at each change while that is worth waiting for."""
    deadline = time.time() + seconds
    try:
        recalled = [await _recall(ask) for ask in asks]
    except redis.RedisError as outage:
        if not relay.subscribed:
            yield await _without_redis(asks, outage)
            return
        recalled = [None]  # Redis is there, but slow
    if all(recalled):
        yield [answer for answer in recalled if answer]
        return
    answers = await in_thread(start, asks)
    news = asyncio.Event()
    waits = {
        place: Wait(answer.saga_id, ask.providers, deadline, news, answer)
        for place, (ask, answer) in enumerate(zip(asks, answers, strict=True))
        if answer.saga_id and not answer.final and seconds > 0
    }
    with ExitStack() as watched:
        for wait in waits.values():
            watched.enter_context(watcher.watching(wait))
        yield answers
        while waits and await _set_before(news, deadline):
            if error := next((wait.error for wait in waits.values() if wait.error), None):
                raise error
            answers = [waits[place].answer if place in waits else old for place, old in enumerate(answers)]
            waits = {place: wait for place, wait in waits.items() if not wait.over}
            yield answers
    for ask, answer in zip(asks, answers, strict=True):
        await _keep(ask, answer)


def origin_of(request: HttpRequest) -> str:
    return f"{request.scheme}://{request.get_host()}"


async def _set_before(news: asyncio.Event, deadline: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(deadline - time.time()):
            await news.wait()
    was_set = news.is_set()
    news.clear()
    return was_set


async def _without_redis(asks: Sequence[LookupRequest], outage: redis.RedisError) -> list[Answer]:
    """What SQL knows. No worker can add to it for now, so there is nothing to wait for."""
    answers = await in_thread(start, asks)
    if all(answer.result["status"] == "pending" for answer in answers):
        raise outage
    return answers


async def _recall(ask: LookupRequest) -> Answer | None:
    kept = await cache.recall(relay.client, ask.key, ask.providers) if ask.supported else None
    return Answer(*orjson.loads(kept)) if kept else None


async def _keep(ask: LookupRequest, answer: Answer) -> None:
    if answer.result["status"] == "complete":
        with suppress(redis.RedisError):
            await cache.keep(
                relay.client, ask.key, ask.providers, orjson.dumps([answer.result, answer.item_id])
            )
