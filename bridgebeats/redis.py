"""Redis: the client, scripts, leases, pub/sub, and what we need of the server."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache
from importlib.resources import files
from typing import Any, Self

import redis
import redis.asyncio
from redis.asyncio.client import PubSub as Subscription
from redis.asyncio.retry import Retry as AsyncRetry
from redis.backoff import NoBackoff
from redis.commands.core import Script
from redis.exceptions import LockError
from redis.retry import Retry

logger = logging.getLogger(__name__)

Listener = Callable[[bytes | None], None]

IN_MEMORY = "fakeredis://"
SOCKET_TIMEOUT = 10  # seconds; longer than any blocking read
OLDEST_VERSION = 7

ASYNC_CONNECTIONS = 16
ASYNC_TIMEOUT = 2  # seconds
PING_EVERY = 10
RECONNECT_AFTER = 0.5


@cache
def connect(url: str) -> redis.Redis:
    """The process's client for this address. It never resends: a repeated script would claim twice."""
    if url.startswith(IN_MEMORY):
        import fakeredis

        return fakeredis.FakeRedis(server=_in_memory_server(url), protocol=2)
    return redis.Redis.from_url(
        url,
        protocol=2,
        socket_timeout=SOCKET_TIMEOUT,
        socket_connect_timeout=SOCKET_TIMEOUT,
        retry=Retry(NoBackoff(), 0),
        max_connections=1000,
    )


def _connect_async(url: str) -> redis.asyncio.Redis:
    if url.startswith(IN_MEMORY):
        import fakeredis

        return fakeredis.FakeAsyncRedis(server=_in_memory_server(url), protocol=2)
    pool = redis.asyncio.BlockingConnectionPool.from_url(
        url,
        protocol=2,
        max_connections=ASYNC_CONNECTIONS,
        timeout=ASYNC_TIMEOUT,
        socket_timeout=ASYNC_TIMEOUT,
        socket_connect_timeout=ASYNC_TIMEOUT,
        # Once, for a connection that a restart has broken.
        retry=AsyncRetry(NoBackoff(), 1, (redis.ConnectionError,)),
    )
    return redis.asyncio.Redis.from_pool(pool)


@cache
def _in_memory_server(url: str) -> Any:
    import fakeredis

    return fakeredis.FakeServer()


@cache
def script(client: redis.Redis, package: str, *names: str) -> Script:
    """A script made of these Lua files of a package, in order."""
    return client.register_script("\n".join((files(package) / f"{name}.lua").read_text() for name in names))


def server_info(client: redis.Redis) -> dict[str, object]:
    """What the server says of itself; nothing, if it keeps INFO closed."""
    try:
        return dict(client.info())
    except redis.ResponseError:
        return {}


def problems(client: redis.Redis) -> list[str]:
    """What the operator should change on this server."""
    info = server_info(client)
    found = []
    version = str(info.get("redis_version", OLDEST_VERSION))
    if int(version.partition(".")[0]) < OLDEST_VERSION:
        found.append(f"Redis {version} is too old: use Redis {OLDEST_VERSION} or later, or Valkey.")
    if info.get("maxmemory_policy", "noeviction") != "noeviction":
        found.append("Redis may evict queues when it is full: set maxmemory-policy to noeviction.")
    if not info.get("aof_enabled", True):
        found.append("Redis forgets radio events and pacing when it restarts: set appendonly to yes.")
    return found


class Lease:
    """The right to be the only one doing something, kept for as long as it is renewed."""

    def __init__(self, client: redis.Redis, name: str, seconds: float) -> None:
        self._lock = client.lock(f"lease:{name}", timeout=seconds, blocking=False, thread_local=False)

    def __enter__(self) -> bool:
        """Whether this block has the lease."""
        return self.hold()

    def __exit__(self, *exception: object) -> None:
        self.release()

    def hold(self) -> bool:
        """Renew the lease, or take it if it is free. False while another holds it."""
        with suppress(LockError):
            return bool(self._lock.reacquire())
        return bool(self._lock.acquire())

    def release(self) -> None:
        with suppress(LockError):
            self._lock.release()


class BatchedReads:
    """Sends as one MGET the reads that an event loop's tasks begin in the same turn. Nothing is cached."""

    def __init__(self, client: redis.asyncio.Redis) -> None:
        self._client = client
        self._names: set[str] = set()
        self._next: asyncio.Task[dict[str, bytes | None]] | None = None

    async def get(self, *names: str) -> list[bytes | None]:
        self._names.update(names)
        self._next = self._next or asyncio.create_task(self._read())
        found = await asyncio.shield(self._next)
        return [found[name] for name in names]

    async def _read(self) -> dict[str, bytes | None]:
        names, self._names, self._next = list(self._names), set(), None
        values: Any = await self._client.mget(names)
        return dict(zip(names, values, strict=True))


class PubSub:
    """An event loop's Redis client, and one subscription that all its listeners share."""

    def __init__(self, url: str) -> None:
        self.client = _connect_async(url)
        """Replies are bytes."""
        self.reads = BatchedReads(self.client)
        self.subscribed = False
        """False while Redis is away."""
        self._listeners: dict[bytes, set[Listener]] = {}
        self._channels_changed = asyncio.Event()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        async with self.client, running(self._stay_subscribed()):
            yield self

    @contextmanager
    def listen(self, channel: str, listener: Listener) -> Iterator[None]:
        """Call `listener` with each message, and with None when some may have been missed.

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
                async with self.client.pubsub() as subscription:
                    await subscription.connect()  # type: ignore[no-untyped-call]
                    self.subscribed = True
                    async with running(self._follow_listeners(subscription)):
                        await self._deliver(subscription)
            except (redis.RedisError, OSError) as error:
                logger.info("Subscribing again: %r", error)
            except Exception:
                logger.exception("The subscription failed")
            finally:
                self.subscribed = False
            await asyncio.sleep(RECONNECT_AFTER)

    async def _follow_listeners(self, subscription: Subscription) -> None:
        subscribed: set[bytes] = set()
        while True:
            self._channels_changed.clear()
            wanted = set(self._listeners)
            if new := wanted - subscribed:
                await subscription.subscribe(*new)
            if old := subscribed - wanted:
                await subscription.unsubscribe(*old)
            subscribed = wanted
            await subscription.ping()
            with suppress(TimeoutError):
                async with asyncio.timeout(PING_EVERY):
                    await self._channels_changed.wait()

    async def _deliver(self, subscription: Subscription) -> None:
        while True:
            async with asyncio.timeout(PING_EVERY * 2):  # not even a pong: the connection is dead
                message = await subscription.get_message(timeout=None)
            if message and message["type"] in ("message", "subscribe"):
                self._call_listeners(
                    message["channel"], message["data"] if message["type"] == "message" else None
                )

    def _call_listeners(self, channel: bytes, data: bytes | None) -> None:
        for listener in list(self._listeners.get(channel, ())):
            try:
                listener(data)
            except Exception:
                logger.exception("A listener of %r failed", channel)


@asynccontextmanager
async def running(work: Coroutine[object, None, None]) -> AsyncIterator[None]:
    """Run `work` in the background until the block ends, which then raises whatever `work` raised."""
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        await cancel_until_done([task])
        if not task.cancelled():
            task.result()


async def cancel_until_done(tasks: Collection[asyncio.Task[None]]) -> None:
    """Once is not enough: redis-py can swallow a cancellation that comes just as a write ends.

    A caller that is itself cancelled meanwhile still sees this through, so that no task is left behind.
    """
    interruption = None
    while cancelled := [task for task in tasks if task.cancel()]:
        try:
            await asyncio.wait(cancelled, timeout=0.02)
        except asyncio.CancelledError as error:
            interruption = error
    if interruption:
        raise interruption
