"""Redis: the client, scripts, leases, and what we need of the server."""

from contextlib import suppress
from functools import cache
from importlib.resources import files

import redis
from redis.backoff import NoBackoff
from redis.commands.core import Script
from redis.exceptions import LockError
from redis.retry import Retry

SOCKET_TIMEOUT = 10  # seconds; longer than any blocking read
OLDEST_VERSION = 7


@cache
def connect(url: str) -> redis.Redis:
    """The process's client for this address. It never resends: a repeated script would claim twice."""
    if url.startswith("fakeredis://"):
        import fakeredis

        return fakeredis.FakeRedis(server=fakeredis.FakeServer(), protocol=2)
    return redis.Redis.from_url(
        url,
        protocol=2,
        socket_timeout=SOCKET_TIMEOUT,
        socket_connect_timeout=SOCKET_TIMEOUT,
        retry=Retry(NoBackoff(), 0),
        max_connections=1000,
    )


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
