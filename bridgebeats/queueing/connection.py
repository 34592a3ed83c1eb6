"""The one way to reach Redis, and what we need of the server."""

from functools import cache
from importlib.resources import files

import redis
from redis.backoff import NoBackoff
from redis.commands.core import Script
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
def script(client: redis.Redis, *parts: str) -> Script:
    """A script made of the shared prelude and these files from `lua/`."""
    folder = files(__package__) / "lua"
    return client.register_script("\n".join((folder / f"{p}.lua").read_text() for p in ("prelude", *parts)))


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
