"""Runs the bots on one event loop. Neither platform's trouble stops the other's bot."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from importlib import import_module

from django.conf import settings

from bridgebeats import lookups
from bridgebeats.redis import PubSub
from bridgebeats.runtime.heartbeats import Heartbeat
from bridgebeats.supervisor.environment import SetupError

logger = logging.getLogger(__name__)

RESTART_SECONDS = 30


async def serve(tokens: Mapping[str, str]) -> None:
    """Runs until it is cancelled, or until every token has been refused. `tokens` is by platform."""
    runs = {platform: import_module(f"{__package__}.{platform}").run for platform in tokens}
    async with PubSub(settings.REDIS_URL).open() as pubsub, lookups.watching(pubsub):
        with Heartbeat("bot"):
            await asyncio.gather(*(_keep_running(name, runs[name], token) for name, token in tokens.items()))


async def _keep_running(platform: str, run: Callable[[str], Awaitable[None]], token: str) -> None:
    while True:
        try:
            await run(token)
        except SetupError as error:
            logger.error("%s", error)
            return
        except Exception as error:
            logger.warning("The %s bot will try again in %d s: %r", platform.title(), RESTART_SECONDS, error)
        await asyncio.sleep(RESTART_SECONDS)
