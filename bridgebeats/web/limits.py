"""Limits on callers. Requests are counted across all processes, or within this one while Redis is away."""

import time
from dataclasses import dataclass
from ipaddress import IPv6Address, IPv6Network, ip_address
from threading import Lock

import redis
from django.http import HttpRequest

from bridgebeats.queueing.broker import get_broker
from bridgebeats.web.errors import HttpError

USUAL_WAIT = 10  # seconds for which a lookup waits
LONGEST_WAIT = 28  # routers such as Heroku's end a request at 30 s

MOST_COUNTED_HERE = 10_000
REDIS_RETRY_AFTER = 30  # seconds after a time-out, so that not every request sits through one

_COUNT = """
local count = redis.call('INCRBY', KEYS[1], ARGV[1])
redis.call('EXPIRE', KEYS[1], ARGV[2], 'LT') -- which also mends a window that a clock step stretched
return {count, redis.call('PTTL', KEYS[1])}
"""

_counted_here: dict[str, tuple[int, float]] = {}
_lock = Lock()
_redis_away_until = 0.0


@dataclass(frozen=True)
class Limit:
    """At most so many in a window, which opens with the first of them."""

    whose: str
    most: int
    seconds: int = 60
    what: str = "requests a minute"

    def spend(self, amount: int = 1) -> None:
        """What is refused is not counted, so a smaller amount may still fit."""
        if amount > max(1, self.most):
            detail = f"That counts as {amount}, and the limit is {self.most} {self.what}. Send fewer at once."
            raise HttpError(422, detail)
        count, seconds_left = self._count(amount) if amount else (0, 0)
        if count > self.most:
            self._count(-amount)
            raise HttpError(
                429, f"That is over the limit of {self.most} {self.what}.", retry_after=seconds_left
            )

    def refund(self) -> None:
        self._count(-1)

    def _count(self, amount: int) -> tuple[int, float]:
        global _redis_away_until
        if time.monotonic() < _redis_away_until:
            return self._count_here(amount)
        try:
            count, ms_left = get_broker().client.eval(_COUNT, 1, f"limit:{self.whose}", amount, self.seconds)
        except redis.RedisError as error:
            if isinstance(error, redis.TimeoutError):
                _redis_away_until = time.monotonic() + REDIS_RETRY_AFTER
            return self._count_here(amount)
        return count, ms_left / 1000

    def _count_here(self, amount: int) -> tuple[int, float]:
        now = time.monotonic()
        with _lock:
            count, ends = _counted_here.pop(self.whose, (0, now))
            if ends <= now:
                count, ends = 0, now + self.seconds
            _counted_here[self.whose] = count + amount, ends
            if len(_counted_here) > MOST_COUNTED_HERE:
                del _counted_here[next(iter(_counted_here))]
        return count + amount, ends - now


def address_of(request: HttpRequest) -> str:
    """Where a request comes from. One IPv6 subscriber has a whole /64, so that counts as one address."""
    try:
        address = ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return "unknown"
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
