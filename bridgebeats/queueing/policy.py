"""How a queue is served: its limits, pauses and spending, and the rules for flushing and backing off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from bridgebeats.queueing.lanes import Lane

EVERY_OPERATION = "*"
MOST_DOUBLINGS = 5
LONGEST_BACKOFF = 60.0  # seconds


@dataclass(frozen=True, slots=True)
class Limits:
    """How one queue is served. Times are in seconds."""

    requests_per_second: float = 0
    """0 is unpaced."""
    burst: int = 1
    """Calls that may go at once after a quiet spell."""
    bulk_share: float = 1
    """The part of the pace that the bulk lane may use."""
    daily_budget: int = 0
    """Values that the lower lanes may ask for in a rolling day; 0 is no budget."""
    feed_shares: Mapping[str, float] = field(default_factory=dict)
    """The callers that have a part of the budget to themselves. `lua/budget.lua` shares out the rest."""
    paused: bool = False
    batch_sizes: Mapping[str, int] = field(default_factory=dict)
    """Only the operations that can take several values."""
    aging_interval: int = 8
    gate_size: int = 5
    gate_age: float = 60
    background_linger: float = 2
    bulk_linger: float = 86_400
    follow_up_linger: float = 600
    attempts: int = 5
    retry_backoff: float = 1
    cooldown: float = 5
    reclaim_after: float = 60

    def for_scripts(self) -> dict[str, object]:
        interval = 1000 / self.requests_per_second if self.requests_per_second else 0
        return {
            "interval": interval,
            "burst": self.burst,
            "bulk_interval": interval / self.bulk_share if self.bulk_share < 1 else 0,
            "budget": self.daily_budget,
            "shares": self.feed_shares,
            "sizes": self.batch_sizes,
        }

    def linger(self, lane: Lane, *, follow_up: bool) -> float:
        if lane is Lane.INTERACTIVE:
            return 0
        linger = self.bulk_linger if lane is Lane.BULK else self.background_linger
        return min(linger, self.follow_up_linger) if follow_up else linger


class Cause(StrEnum):
    """Why a queue makes no calls. A `Pause` has one of the first three; the others follow from `Limits`."""

    RATE_LIMIT = "rate_limit"
    OUTAGE = "outage"
    DENIED = "denied"
    OPERATOR = "paused"
    BUDGET = "budget"


@dataclass(frozen=True, slots=True)
class Pause:
    """No calls to one operation of a queue, or to all of them, until a Unix time."""

    operation: str
    until: float
    cause: Cause
    reason: str

    def covers(self, operation: str) -> bool:
        return self.operation in (EVERY_OPERATION, operation)


@dataclass(frozen=True, slots=True)
class Spend:
    """The values that the lower lanes asked for in one hour, counted from 1970."""

    hour: int
    total: int
    by_caller: Mapping[str, int] = field(default_factory=dict)


class Policy:
    """What the application supplies. This one has default limits and saves nothing."""

    def limits(self, queue: str) -> Limits:
        return Limits()

    def save_pause(self, queue: str, pause: Pause) -> None:
        """Keep a pause where a wiped Redis cannot lose it."""

    def load(self, queue: str) -> tuple[Sequence[Pause], Sequence[Spend]]:
        """The pauses and spending that were saved."""
        return (), ()


def should_flush(count: int, oldest_age: float | None, size: int, linger: float) -> bool:
    """Whether there are enough entries, or the oldest is old enough. Batches and the bulk gate use this."""
    return count > 0 and (count >= size or (oldest_age is not None and oldest_age >= linger))


def backoff(base: float, earlier_failures: int) -> float:
    return min(base * (1 << min(earlier_failures, MOST_DOUBLINGS)), LONGEST_BACKOFF)
