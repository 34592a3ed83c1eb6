"""Keeps open pages and event streams up to date, for as long as they stay. It only reads.

Each lookup or share page is read again when it is announced, once for all who follow it. These readings take
turns, apart from those of callers who wait, so that any number of open pages cannot hold a caller up.
"""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from bridgebeats.db import in_thread
from bridgebeats.lookups import results
from bridgebeats.lookups.results import Answer
from bridgebeats.lookups.waiting import CHANNEL, EVERY_SAGA
from bridgebeats.redis import PubSub

UNFINISHED_READ_EVERY = 5  # seconds, in case an announcement was lost or a pause has ended
FINISHED_READ_EVERY = 60
READERS = 2


@dataclass(frozen=True)
class LiveLookup:
    id: str
    providers: tuple[str, ...] | None = None

    def read(self) -> Answer | None:
        return results.get([self.id], self.providers).get(self.id)


@dataclass(frozen=True)
class LivePage:
    id: str
    country: str | None

    def read(self) -> Answer | None:
        return results.get_page(self.id, self.country)


Subject = LiveLookup | LivePage


@dataclass(eq=False)
class _Feed:
    """The latest reading of one subject. Each follower's event is set when it changes."""

    subject: Subject
    followers: set[asyncio.Event] = field(default_factory=set)
    due: asyncio.Event = field(default_factory=asyncio.Event)
    is_read: bool = False
    answer: Answer | None = None
    error: Exception | None = None
    task: asyncio.Task[None] = field(init=False)


class LiveAnswers:
    def __init__(self) -> None:
        self.feeds: dict[Subject, _Feed] = {}
        self._by_id: dict[str, set[_Feed]] = {}

    @contextmanager
    def open(self, pubsub: PubSub) -> Iterator[None]:
        self._readers = asyncio.Semaphore(READERS)
        with pubsub.listen(CHANNEL, self._on_announcement):
            yield

    async def follow(
        self, subjects: Sequence[Subject], repeat_after: float
    ) -> AsyncGenerator[list[Answer | None], None]:
        """Their answers: at once, at each change, and again after so many quiet seconds. It never ends.

        None stands for one that does not exist, or no longer does. Use it with `contextlib.aclosing`.
        """
        changed = asyncio.Event()
        with ExitStack() as joined:
            feeds = [joined.enter_context(self._joined(subject, changed)) for subject in set(subjects)]
            while True:
                changed.clear()
                if error := next((feed.error for feed in feeds if feed.error), None):
                    raise error
                if all(feed.is_read for feed in feeds):
                    yield [self.feeds[subject].answer for subject in subjects]
                await _wait_for(changed, repeat_after)

    @contextmanager
    def _joined(self, subject: Subject, changed: asyncio.Event) -> Iterator[_Feed]:
        if not (feed := self.feeds.get(subject)):
            feed = self.feeds[subject] = _Feed(subject)
            feed.task = asyncio.create_task(self._keep_reading(feed))
        feed.followers.add(changed)
        try:
            yield feed
        finally:
            feed.followers.remove(changed)
            if not feed.followers:
                self.feeds.pop(subject).task.cancel()

    async def _keep_reading(self, feed: _Feed) -> None:
        while True:
            page_id = feed.answer.page_id if feed.answer else None
            with self._announced_as(feed, {feed.subject.id, page_id or feed.subject.id}):
                await self._read(feed)
                if (answer := feed.answer) and answer.page_id != page_id:
                    continue  # its page may have been announced meanwhile
                is_finished = answer and answer.final and not feed.error
                await _wait_for(feed.due, FINISHED_READ_EVERY if is_finished else UNFINISHED_READ_EVERY)

    async def _read(self, feed: _Feed) -> None:
        before = feed.is_read, feed.answer, feed.error
        async with self._readers:
            feed.due.clear()
            try:
                feed.answer, feed.is_read, feed.error = await in_thread(feed.subject.read), True, None
            except Exception as error:
                feed.error = error
        if (feed.is_read, feed.answer, feed.error) != before:
            for changed in feed.followers:
                changed.set()

    @contextmanager
    def _announced_as(self, feed: _Feed, ids: set[str]) -> Iterator[None]:
        for id in ids:
            self._by_id.setdefault(id, set()).add(feed)
        try:
            yield
        finally:
            for id in ids:
                self._by_id[id].remove(feed)
                if not self._by_id[id]:
                    del self._by_id[id]

    def _on_announcement(self, message: bytes | None) -> None:
        named = message.decode().split() if message else [EVERY_SAGA]
        for id in self._by_id if EVERY_SAGA in named else self._by_id.keys() & named:
            for feed in self._by_id[id]:
                feed.due.set()


async def _wait_for(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


live_answers = LiveAnswers()
"""The web server opens it as it starts."""
