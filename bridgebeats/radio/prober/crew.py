"""The running probers, and which of them looks after which server."""

import secrets
from hashlib import blake2b

from redis.asyncio import Redis

PROBERS = "radio:probers"
TAKEOVER_SECONDS = 6

# Redis's clock is the only one that all the probers share.
_ROLL_CALL = """
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
redis.call('EXPIRE', KEYS[1], 3600)
return redis.call('ZRANGE', KEYS[1], 0, -1)
"""


class Crew:
    def __init__(self, client: Redis) -> None:
        self._client = client
        self._roll_call = client.register_script(_ROLL_CALL)
        self.name = secrets.token_hex(8).encode()
        self.members: frozenset[bytes] = frozenset()

    async def check_in(self) -> bool:
        """Whether a prober has come or gone."""
        before = self.members
        self.members = frozenset(await self._roll_call([PROBERS], [self.name, TAKEOVER_SECONDS]))
        return self.members != before

    async def leave(self) -> None:
        await self._client.zrem(PROBERS, self.name)

    def is_mine(self, server: str) -> bool:
        """Whole servers are shared out, so that the limit per server and a status page serve all probers.

        Each goes to the member that scores highest on it, so only a newcomer's or leaver's share moves.
        """
        return self.name == max(
            self.members, key=lambda member: blake2b(member + server.encode(), digest_size=8).digest()
        )
