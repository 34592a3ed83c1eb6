"""Complete answers, kept briefly in Redis: one hash for each saga, one field for each choice of providers."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

import redis

from bridgebeats.queueing.broker import get_broker

if TYPE_CHECKING:
    from redis.asyncio import Redis

logger = logging.getLogger(__name__)

KEPT_FOR = 30  # seconds

# An answer read just before a correction may arrive here just after it, so a drop leaves a mark that bars it.
_KEEP = """
if redis.call('HEXISTS', KEYS[1], 'outdated') == 0 then
    redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
    redis.call('EXPIRE', KEYS[1], ARGV[3], 'NX')
end
"""
_DROP = """
for _, name in ipairs(KEYS) do
    redis.call('DEL', name)
    redis.call('HSET', name, 'outdated', 1)
    redis.call('EXPIRE', name, ARGV[1])
end
"""


async def recall(client: "Redis", saga_key: str, providers: Iterable[str]) -> bytes | str | None:
    return await client.hget(_name(saga_key), ",".join(providers))


async def keep(client: "Redis", saga_key: str, providers: Iterable[str], answer: bytes) -> None:
    await client.eval(_KEEP, 1, _name(saga_key), ",".join(providers), answer, KEPT_FOR)


def drop(saga_keys: Iterable[str], **_: object) -> None:
    names = [_name(key) for key in saga_keys]
    try:
        get_broker().client.eval(_DROP, len(names), *names, KEPT_FOR)
    except redis.RedisError as error:
        logger.warning("A corrected answer may be served for %d s more: %s", KEPT_FOR, error)


def _name(saga_key: str) -> str:
    return f"answer:{saga_key}"
