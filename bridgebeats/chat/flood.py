"""Telegram's flood limits, which aiogram leaves to its callers. discord.py keeps to Discord's by itself."""

import asyncio
import time
from collections import deque
from functools import lru_cache

from aiogram import Bot
from aiogram.client.session.middlewares.base import BaseRequestMiddleware, NextRequestMiddlewareType
from aiogram.exceptions import TelegramRetryAfter
from aiogram.methods import Response, TelegramMethod
from aiogram.methods.base import TelegramType

# So many messages and edits in so many seconds.
OVERALL = (30, 1)
EACH_CHAT = (1, 1)
EACH_GROUP = (20, 60)
MARGIN = 0.1  # seconds, since requests take different times to arrive
LONGEST_WAIT = 90  # seconds; a reply that must wait longer is dropped
MOST_CHATS = 10_000


class Pace:
    """Spaces calls so that none of its limits is exceeded."""

    def __init__(self, *limits: tuple[int, float]) -> None:
        self._limits = limits
        self._calls: deque[float] = deque(maxlen=max(most for most, _ in limits))
        self.not_before = 0.0
        self.lock = asyncio.Lock()

    def seconds_to_wait(self, now: float) -> float:
        ends = [self._calls[-most] + span + MARGIN for most, span in self._limits if len(self._calls) >= most]
        return max(now, self.not_before, *ends) - now

    async def wait(self) -> None:
        await asyncio.sleep(self.seconds_to_wait(time.monotonic()))

    def count(self, now: float) -> None:
        self._calls.append(now)


class FloodControl(BaseRequestMiddleware):
    def __init__(self) -> None:
        self._overall = Pace(OVERALL)
        self._pace_of = lru_cache(MOST_CHATS)(_new_pace)

    async def __call__(
        self,
        make_request: NextRequestMiddlewareType[TelegramType],
        bot: Bot,
        method: TelegramMethod[TelegramType],
    ) -> Response[TelegramType]:
        if (chat_id := getattr(method, "chat_id", None)) is None:
            return await make_request(bot, method)
        chat = self._pace_of(chat_id)
        async with asyncio.timeout(LONGEST_WAIT), chat.lock:
            while True:
                await chat.wait()
                async with self._overall.lock:
                    await self._overall.wait()
                    self._overall.count(time.monotonic())
                try:
                    return await make_request(bot, method)
                except TelegramRetryAfter as refusal:
                    chat.not_before = time.monotonic() + refusal.retry_after
                finally:
                    chat.count(time.monotonic())


def _new_pace(chat_id: int) -> Pace:
    return Pace(EACH_CHAT, EACH_GROUP) if chat_id < 0 else Pace(EACH_CHAT)
