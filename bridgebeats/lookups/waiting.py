"""Waiting for lookups on an event loop, holding no thread and no database connection.

The engine announces each saga that moves, and a `Watcher` reads it again for all who wait on it.
Complete answers are kept briefly in Redis, so that a repeated lookup needs no SQL.
"""

from __future__ import annotations

import asyncio
import logging
import math
import secrets
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, aclosing, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass

import orjson
import redis
from redis.asyncio import Redis

from bridgebeats import lookups  # not its names: the engine imports this module, to notify
from bridgebeats.db import in_thread, in_writer_thread
from bridgebeats.queueing.broker import get_broker
from bridgebeats.redis import PubSub, running
from bridgebeats.runtime import providers

logger = logging.getLogger(__name__)

CHANNEL = "lookups:moved"
"""Each message is ids of sagas and of their share pages, with spaces between, or `EVERY_SAGA`."""
EVERY_SAGA = "*"
LOOK_AGAIN_AFTER = 1.0  # seconds, in case an announcement was lost
GRACE = 2.0  # seconds for a supplementary provider, once the others have answered

CACHE_SECONDS = 30
CACHE_VERSION = "answers:version"
"""Holds a random value. An answer is served only while the value that was read before it is still there."""

_watchers: dict[asyncio.AbstractEventLoop, Watcher] = {}


async def wait(
    requests: Sequence[lookups.LookupRequest],
    seconds: float,
    started: Sequence[lookups.Answer] = (),
    *,
    grace: float = GRACE,
) -> list[lookups.Answer]:
    """The last answers that `follow` gives. By default a supplementary provider gets only a short grace."""
    return [answers async for answers in follow(requests, seconds, started, grace=grace)][-1]


async def follow(
    requests: Sequence[lookups.LookupRequest],
    seconds: float,
    started: Sequence[lookups.Answer] = (),
    *,
    grace: float = math.inf,
) -> AsyncGenerator[list[lookups.Answer], None]:
    """Start these lookups and give their answers: at once, and at each change that is worth waiting for.

    It ends when no provider that is pending could reply within `seconds`.
    A caller that has called `start` itself passes what it got as `started`; the cache is then not used.
    One that may stop early needs `contextlib.aclosing`.
    """
    deadline = time.time() + seconds
    async with AsyncExitStack() as own:
        if not (watcher := _watchers.get(asyncio.get_running_loop())):
            pubsub = await own.enter_async_context(PubSub(get_broker().url).open())
            watcher = await own.enter_async_context(Watcher(pubsub).open())
        client, version = watcher.pubsub.client, None
        if not started:
            try:
                cached, version = await _read_cache(watcher.pubsub, requests)
            except redis.RedisError as outage:
                if not watcher.pubsub.subscribed:
                    yield await _without_redis(requests, outage)
                    return
                cached = []  # Redis is there, but slow
            if cached:
                yield cached
                return
            started = await _start(requests)
        async with aclosing(watcher.changes(requests, started, deadline, grace)) as changes:
            async for answers in changes:
                yield answers
        if version:
            await _write_cache(client, version, requests, answers)


@asynccontextmanager
async def watching(pubsub: PubSub) -> AsyncIterator[Watcher]:
    """Within this block, all who wait on this event loop share one watcher. Otherwise each opens its own."""
    loop = asyncio.get_running_loop()
    async with Watcher(pubsub).open() as watcher:
        _watchers[loop] = watcher
        try:
            yield watcher
        finally:
            del _watchers[loop]


def notify(ids: Sequence[str]) -> None:
    """Tell waiting callers and open pages, in any process, to read these sagas and share pages again."""
    if ids:
        get_broker().client.publish(CHANNEL, " ".join(ids))


def notify_all(**_: object) -> None:
    """After a pause or a correction, some callers may have nothing left to wait for."""
    with suppress(redis.RedisError):
        notify([EVERY_SAGA])


def forget_answers(**_: object) -> None:
    """Serve no cached answer that was read before now. Call it once a correction is committed."""
    try:
        get_broker().client.delete(CACHE_VERSION)  # which a full Redis allows, unlike a write
    except redis.RedisError as error:
        logger.warning("A corrected answer may be served for %d s more: %s", CACHE_SECONDS, error)


@dataclass(eq=False)
class _Waiter:
    """One caller's wait for one saga. `changed` is set when any of the later fields changes."""

    saga_id: str
    providers: tuple[str, ...]
    deadline: float
    grace: float
    changed: asyncio.Event
    answer: lookups.Answer
    done: bool = False
    error: Exception | None = None
    grace_ends: float = math.inf

    @property
    def ends(self) -> float:
        return min(self.deadline, self.grace_ends)

    def take(self, answer: lookups.Answer) -> None:
        """Take in the saga as it stands, and decide whether some provider could still reply in time."""
        now, before = time.time(), (self.answer, self.ends)
        coming = {name: at for name, at in answer.awaited.items() if at < self.deadline}
        only_supplements = _awaits_only_supplements(answer, coming, self.providers)
        self.grace_ends = min(self.grace_ends, now + self.grace) if only_supplements else math.inf
        self.answer = answer
        self.done = answer.final or not any(max(now, at) < self.ends for at in coming.values())
        if self.done or (self.answer, self.ends) != before:
            self.changed.set()


class Watcher:
    """Reads sagas again for its waiters, all in one call: when they are announced, and every second."""

    def __init__(self, pubsub: PubSub) -> None:
        self.pubsub = pubsub
        self.waiters: dict[str, set[_Waiter]] = {}
        self._due: set[str] = set()
        self._woken = asyncio.Event()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Watcher]:
        with self.pubsub.listen(CHANNEL, self._on_announcement):
            async with running(self._run()):
                yield self

    async def changes(
        self,
        requests: Sequence[lookups.LookupRequest],
        started: Sequence[lookups.Answer],
        deadline: float,
        grace: float,
    ) -> AsyncGenerator[list[lookups.Answer], None]:
        answers, changed = list(started), asyncio.Event()
        waiters = {
            place: _Waiter(answer.saga_id, request.providers, deadline, grace, changed, answer)
            for place, (request, answer) in enumerate(zip(requests, answers, strict=True))
            if answer.saga_id and not answer.final and time.time() < deadline
        }
        with ExitStack() as registered:
            for waiter in waiters.values():
                registered.enter_context(self._registered(waiter))
            yield answers
            while waiters and await _is_set_before(changed, max(one.ends for one in waiters.values())):
                if error := next((waiter.error for waiter in waiters.values() if waiter.error), None):
                    raise error
                answers = [waiters[at].answer if at in waiters else old for at, old in enumerate(answers)]
                waiters = {place: waiter for place, waiter in waiters.items() if not waiter.done}
                yield answers

    @contextmanager
    def _registered(self, waiter: _Waiter) -> Iterator[None]:
        waiters = self.waiters.setdefault(waiter.saga_id, set())
        waiters.add(waiter)
        self._on_announcement(waiter.saga_id.encode())  # it may have moved since the caller read it
        try:
            yield
        finally:
            waiters.remove(waiter)
            if not waiters:
                del self.waiters[waiter.saga_id]

    def _on_announcement(self, message: bytes | None) -> None:
        named = message.decode().split() if message else [EVERY_SAGA]
        self._due.update(self.waiters if EVERY_SAGA in named else self.waiters.keys() & named)
        if self._due:
            self._woken.set()

    async def _run(self) -> None:
        next_round = 0.0
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(next_round - time.monotonic() if self.waiters else None):
                    await self._woken.wait()
            self._woken.clear()
            if time.monotonic() >= next_round:
                self._due.update(self.waiters)
                next_round = time.monotonic() + LOOK_AGAIN_AFTER
            due, self._due = self._due, set()
            if waiters := [waiter for id in due for waiter in self.waiters.get(id, ()) if not waiter.done]:
                await _refresh(waiters)


async def _refresh(waiters: Sequence[_Waiter]) -> None:
    try:
        readings = await in_thread(_read, waiters)
    except Exception as error:
        for waiter in waiters:
            waiter.error = error
            waiter.changed.set()
        return
    for waiter, answer in zip(waiters, readings, strict=True):
        waiter.take(answer)


def _read(waiters: Sequence[_Waiter]) -> list[lookups.Answer]:
    saga_ids = defaultdict(set)
    for waiter in waiters:
        saga_ids[waiter.providers].add(waiter.saga_id)
    found = {to: lookups.get(ids, to) for to, ids in saga_ids.items()}
    return [found[waiter.providers].get(waiter.saga_id, waiter.answer) for waiter in waiters]


def _awaits_only_supplements(answer: lookups.Answer, coming: Collection[str], wanted: Sequence[str]) -> bool:
    """Whether there is a link to give, and every main provider has answered or cannot in time."""
    states = answer.result["providers"]
    unasked = [name for name in states if states[name] == {"state": "pending"} and name not in answer.awaited]
    main = {name for name, provider in providers.with_queues().items() if not provider.supplementary}
    return bool(answer.result["links"] and main.intersection(wanted)) and main.isdisjoint([*coming, *unasked])


async def _is_set_before(event: asyncio.Event, deadline: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(deadline - time.time()):
            await event.wait()
    was_set = event.is_set()
    event.clear()
    return was_set


async def _start(requests: Sequence[lookups.LookupRequest]) -> list[lookups.Answer]:
    """Known music does not queue behind new lookups, which may be waiting for the write lock."""
    known = await in_thread(lookups.already_started, requests)
    return await in_writer_thread(lookups.start, requests) if known is None else known


async def _without_redis(
    requests: Sequence[lookups.LookupRequest], outage: redis.RedisError
) -> list[lookups.Answer]:
    """What SQL knows. No worker can add to it for now, so there is nothing to wait for."""
    answers = await _start(requests)
    if all(answer.result["status"] == "pending" for answer in answers):
        raise outage
    return answers


async def _read_cache(
    pubsub: PubSub, requests: Sequence[lookups.LookupRequest]
) -> tuple[list[lookups.Answer], str | None]:
    """All the answers or none, and the version to store with any that are read from now on."""
    names = [_cache_key(request) for request in requests if request.supported]
    if not names:
        return [], None
    found = await pubsub.reads.get(CACHE_VERSION, *names)
    if not found[0]:
        return [], await _new_version(pubsub.client)
    version, entries = found[0].decode(), [orjson.loads(entry) for entry in found[1:] if entry]
    answers = [
        lookups.Answer(result=entry["result"], page_id=entry["page_id"])
        for entry in entries
        if entry["version"] == version
    ]
    return answers if len(answers) == len(requests) else [], version


async def _new_version(client: Redis) -> str | None:
    """None if Redis cannot store one. If another caller has just made one, that one."""
    version = secrets.token_hex(8)
    try:
        earlier = await client.set(CACHE_VERSION, version, nx=True, get=True)
    except redis.ResponseError:
        return None
    return earlier.decode() if isinstance(earlier, bytes) else version


async def _write_cache(
    client: Redis, version: str, requests: Sequence[lookups.LookupRequest], answers: Sequence[lookups.Answer]
) -> None:
    with suppress(redis.RedisError):
        for request, answer in zip(requests, answers, strict=True):
            if answer.final and answer.result["status"] == "complete":
                entry = {"version": version, "result": answer.result, "page_id": answer.page_id}
                await client.set(_cache_key(request), orjson.dumps(entry), ex=CACHE_SECONDS)


def _cache_key(request: lookups.LookupRequest) -> str:
    return f"answer:{request.key}"
