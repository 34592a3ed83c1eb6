"""The web process's asyncio Redis client, and one subscription that all its listeners share."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import redis
from django.conf import settings
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.client import PubSub
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from bridgebeats.web.tasks import running

logger = logging.getLogger(__name__)

Listener = Callable[[bytes | None], None]

CONNECTIONS = 16
TIMEOUT = 2  # seconds
PING_EVERY = 10
RECONNECT_AFTER = 0.5


class Relay:
    client: Redis
    """There while the server runs. Replies are bytes."""

    def __init__(self) -> None:
        self.subscribed = False
        """False while Redis is away."""
        self._listeners: dict[bytes, set[Listener]] = {}

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        self._channels_changed = asyncio.Event()
        pool = BlockingConnectionPool.from_url(
            settings.REDIS_URL,
            protocol=2,
            max_connections=CONNECTIONS,
            timeout=TIMEOUT,
            socket_timeout=TIMEOUT,
            socket_connect_timeout=TIMEOUT,
            # Once, for a connection that a restart has broken.
            retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
        )
        async with Redis.from_pool(pool) as self.client, running(self._stay_subscribed()):
            yield

    @contextmanager
    def listen(self, channel: str, listener: Listener) -> Iterator[None]:
        """Calls `listener` with each message, and with None when some may have been missed.

        Read the current state after entering, and again at each None. A listener must not block.
        """
        name = channel.encode()
        if name not in self._listeners:
            self._channels_changed.set()
        listeners = self._listeners.setdefault(name, set())
        listeners.add(listener)
        try:
            yield
        finally:
            listeners.discard(listener)
            if not listeners:
                self._listeners.pop(name, None)
                self._channels_changed.set()

    async def _stay_subscribed(self) -> None:
        while True:
            try:
                async with self.client.pubsub() as pubsub:
                    await pubsub.connect()  # type: ignore[no-untyped-call]
                    self.subscribed = True
                    async with running(self._follow_listeners(pubsub)):
                        await self._deliver(pubsub)
            except (redis.RedisError, OSError) as error:
                logger.info("Subscribing again: %r", error)
            except Exception:
                logger.exception("The subscription failed")
            finally:
                self.subscribed = False
            await asyncio.sleep(RECONNECT_AFTER)

    async def _follow_listeners(self, pubsub: PubSub) -> None:
        subscribed: set[bytes] = set()
        while True:
            self._channels_changed.clear()
            wanted = set(self._listeners)
            if new := wanted - subscribed:
                await pubsub.subscribe(*new)
            if old := subscribed - wanted:
                await pubsub.unsubscribe(*old)
            subscribed = wanted
            await pubsub.ping()
            with suppress(TimeoutError):
                async with asyncio.timeout(PING_EVERY):
                    await self._channels_changed.wait()

    async def _deliver(self, pubsub: PubSub) -> None:
        while True:
            async with asyncio.timeout(PING_EVERY * 2):  # not even a pong: the connection is dead
                message = await pubsub.get_message(timeout=None)
            if message and message["type"] in ("message", "subscribe"):
                self._tell(message["channel"], message["data"] if message["type"] == "message" else None)

    def _tell(self, channel: bytes, data: bytes | None) -> None:
        for listener in list(self._listeners.get(channel, ())):
            try:
                listener(data)
            except Exception:
                logger.exception("A listener of %r failed", channel)


relay = Relay()
