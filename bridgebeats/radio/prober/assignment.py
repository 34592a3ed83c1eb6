"""Which stations there are to probe, and which of the running probers takes each."""

import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from typing import cast

from django.db.models import Count, Max, Q
from redis.asyncio import Redis

from bridgebeats.radio.models import Station
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.results import ProbeFailed
from bridgebeats.radio.titles.types import Order, Rules, is_charset

RELOAD_SECONDS = 300
"""For edits that left `edited_at` alone, or were committed after later ones."""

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


@dataclass(frozen=True, slots=True)
class Assignment:
    id: int
    url: str
    server: str
    rules: Rules


class Roster:
    def __init__(self) -> None:
        self.stations: list[Assignment] = []
        self._version: object = None
        self._reload_at = 0.0

    def refresh(self) -> None:
        """`stations` is the same object for as long as nothing changes. This blocks: use a thread."""
        version = Station.objects.aggregate(
            edited=Max("edited_at"), count=Count("id", filter=Q(enabled=True))
        )
        if version == self._version and time.monotonic() < self._reload_at:
            return
        rows = Station.objects.filter(enabled=True).order_by("id")
        stations = [
            _assignment(*row) for row in rows.values_list("id", "url", "name", "order", "charset", "ignore")
        ]
        self._version, self._reload_at = version, time.monotonic() + RELOAD_SECONDS
        if stations != self.stations:
            self.stations = stations


def _assignment(id: int, url: str, name: str, order: str, charset: str, ignore: str) -> Assignment:
    server = ""
    with suppress(ProbeFailed):  # each probe will say what is wrong with the address
        server = Address.parse(url).server.netloc
    charset = charset if charset and is_charset(charset) else ""
    return Assignment(
        id, url, server, Rules((name,), cast(Order, order), charset, tuple(ignore.splitlines()))
    )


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
