"""Reads sagas again for all the callers who wait in this process: when one is announced, and every second."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

import redis

from bridgebeats.lookups.news import CHANNEL, EVERY_SAGA
from bridgebeats.lookups.results import Answer, get
from bridgebeats.lookups.waiting import LOOK_AGAIN_AFTER, is_worth_waiting_for
from bridgebeats.web.relay import relay
from bridgebeats.web.tasks import running
from bridgebeats.web.threads import in_thread


@dataclass(eq=False)
class Wait:
    """One caller's wait for one saga. `news` is set when any of the later fields changes."""

    saga_id: str
    providers: tuple[str, ...]
    deadline: float
    news: asyncio.Event
    answer: Answer
    over: bool = False
    error: Exception | None = field(default=None, repr=False)


class Watcher:
    def __init__(self) -> None:
        self.waits: dict[str, set[Wait]] = {}
        self._due: set[str] = set()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        self._woken = asyncio.Event()
        with relay.listen(CHANNEL, self._hear):
            async with running(self._run()):
                yield

    @contextmanager
    def watching(self, wait: Wait) -> Iterator[None]:
        waits = self.waits.setdefault(wait.saga_id, set())
        waits.add(wait)
        self._hear(wait.saga_id.encode())  # it may have moved since the caller read it
        try:
            yield
        finally:
            waits.remove(wait)
            if not waits:
                del self.waits[wait.saga_id]

    def _hear(self, message: bytes | None) -> None:
        named = message.decode().split() if message else [EVERY_SAGA]
        self._due.update(self.waits if EVERY_SAGA in named else self.waits.keys() & named)
        if self._due:
            self._woken.set()

    async def _run(self) -> None:
        next_round = 0.0
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(next_round - time.monotonic() if self.waits else None):
                    await self._woken.wait()
            self._woken.clear()
            if time.monotonic() >= next_round:
                self._due.update(self.waits)
                next_round = time.monotonic() + LOOK_AGAIN_AFTER
            due, self._due = self._due, set()
            if waits := [wait for id in due for wait in self.waits.get(id, ()) if not wait.over]:
                await _refresh(waits)


async def _refresh(waits: Sequence[Wait]) -> None:
    try:
        standings = await in_thread(_read, waits)
    except Exception as error:
        for wait in waits:
            wait.error = error
            wait.news.set()
        return
    for wait, (answer, over) in zip(waits, standings, strict=True):
        if over or answer != wait.answer:
            wait.answer, wait.over = answer, over
            wait.news.set()


def _read(waits: Sequence[Wait]) -> list[tuple[Answer, bool]]:
    saga_ids = defaultdict(set)
    for wait in waits:
        saga_ids[wait.providers].add(wait.saga_id)
    found = {providers: get(ids, providers) for providers, ids in saga_ids.items()}
    fresh = [found[wait.providers].get(wait.saga_id, wait.answer) for wait in waits]
    return [(answer, _is_over(answer, wait.deadline)) for wait, answer in zip(waits, fresh, strict=True)]


def _is_over(answer: Answer, deadline: float) -> bool:
    try:
        return answer.final or not is_worth_waiting_for(answer, deadline)
    except redis.RedisError:
        return True


watcher = Watcher()
