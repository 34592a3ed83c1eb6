"""Which stations there are to probe, and which of the running probers takes each."""

import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b

from django.db.models import Count, Max
from redis.asyncio import Redis

from bridgebeats.radio.models import PROBED, Station, rules_from
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.results import ProbeFailed
from bridgebeats.radio.titles.types import Rules

RELOAD_SECONDS = 300
"""A full reload this often finds edits that did not set `edited_at`, or were committed out of order."""

PROBERS = "radio:probers"
TAKEOVER_SECONDS = 6

# Redis's clock is the only one that all the probers share.
_CHECK_IN = """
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


class StationList:
    """The stations to probe, as the database has them."""

    def __init__(self) -> None:
        self.stations: list[Assignment] = []
        self._version: object = None
        self._reload_at = 0.0

    def refresh(self) -> None:
        """`stations` is the same object for as long as nothing changes. This blocks: use a thread."""
        version = Station.objects.aggregate(edited=Max("edited_at"), count=Count("id", filter=PROBED))
        if version == self._version and time.monotonic() < self._reload_at:
            return
        rows = Station.objects.filter(PROBED).order_by("id")
        fields = "id", "url", "name", "order", "charset", "ignore", "language"
        stations = [_assignment(*row) for row in rows.values_list(*fields)]
        self._version, self._reload_at = version, time.monotonic() + RELOAD_SECONDS
        if stations != self.stations:
            self.stations = stations


def _assignment(id: int, url: str, *settings: str) -> Assignment:
    server = ""
    with suppress(ProbeFailed):  # each probe will say what is wrong with the address
        server = Address.parse(url).server.netloc
    return Assignment(id, url, server, rules_from(*settings))


class Membership:
    """The probers that are running, as Redis has them."""

    def __init__(self, client: Redis) -> None:
        self._client = client
        self._check_in = client.register_script(_CHECK_IN)
        self.name = secrets.token_hex(8).encode()
        self.members: frozenset[bytes] = frozenset()

    async def check_in(self) -> bool:
        """Renews this prober's membership. Returns whether any prober has joined or left."""
        before = self.members
        self.members = frozenset(await self._check_in([PROBERS], [self.name, TAKEOVER_SECONDS]))
        return self.members != before

    async def leave(self) -> None:
        await self._client.zrem(PROBERS, self.name)

    def is_mine(self, server: str) -> bool:
        """One prober takes all of a server's stations, so one limit and one status page cover them.

        This is rendezvous hashing: when a prober joins or leaves, only its own servers move.
        """
        return self.name == max(
            self.members, key=lambda member: blake2b(member + server.encode(), digest_size=8).digest()
        )
