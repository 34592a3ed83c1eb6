"""Whether a provider can be called now and, if it cannot, why and until when."""

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import redis
from django.db.models import Q
from django.utils import timezone

from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.inspection import NEW_OWNER, QueueState
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Cause, Pause
from bridgebeats.runtime import providers, tunables
from bridgebeats.runtime.models import ProviderPause
from bridgebeats.runtime.signals import provider_paused

CLOCKS_DIFFER_BY = timedelta(seconds=30)  # at most, between machines


@dataclass(frozen=True, slots=True)
class Blocker:
    """What stops calls to a provider."""

    cause: Cause
    reason: str
    """A phrase for people, such as "rate limited". Code decides by `cause`."""
    until: float | None
    """A Unix time. None for an operator's pause, which lasts until it is lifted."""

    @property
    def retry_at(self) -> datetime | None:
        """`until`, rounded up to the second."""
        return None if self.until is None else datetime.fromtimestamp(math.ceil(self.until), UTC)


_OPERATOR = Blocker(Cause.OPERATOR, "paused by the operator", None)


class ProviderStatus:
    """Reads the stored pauses once, at the first question. Make a new one to see later changes.

    An operator's pause is reported first, then the longest stored pause, then a spent budget.
    """

    def __init__(self) -> None:
        self._queues: dict[str, QueueState | None] = {}

    @cached_property
    def _pauses(self) -> dict[str, list[Pause]]:
        return current_pauses()

    def __contains__(self, provider: object) -> bool:
        """Whether any of the provider's operations is blocked."""
        return self.blocker(str(provider)) is not None

    def blocker(self, provider: str, operation: str | None = None) -> Blocker | None:
        """What blocks this operation in every lane, or with None, what blocks any operation.

        It makes no call to Redis, so it is safe inside a transaction.
        """
        if provider in providers.with_queues() and tunables.of_provider(provider).paused.value:
            return _OPERATOR
        return _longest_pause(self._pauses.get(provider, ()), operation)

    def job_blockers(self, names: Iterable[str], owner: str = NEW_OWNER) -> dict[str, Blocker]:
        """What blocks these providers for an owner's jobs, which a spent share also stops. It asks Redis."""
        found = {
            name: self.blocker(name) or spent_budget(self.budgeted_queue(name), [owner]) for name in names
        }
        return {name: blocker for name, blocker in found.items() if blocker}

    def budgeted_queue(self, provider: str) -> QueueState | None:
        """The provider's queue. None if it has no daily budget, or if Redis cannot be reached."""
        if provider not in self._queues:
            self._queues[provider] = None
            if provider in providers.with_queues() and tunables.of_provider(provider).budget.value:
                with suppress(redis.RedisError):
                    self._queues[provider] = get_broker().inspect(provider)
        return self._queues[provider]

    @staticmethod
    def queue_blocker(queue: QueueState, lane: Lane, operation: str | None = None) -> Blocker | None:
        """What blocks a lane, judged from what Redis holds, so it also works while the database is away."""
        if queue.limits.paused:
            return _OPERATOR
        callers = () if lane is Lane.INTERACTIVE else queue.waiting_by_caller(lane) or [NEW_OWNER]
        return _longest_pause(queue.pauses, operation) or spent_budget(queue, callers)


def _longest_pause(pauses: Iterable[Pause], operation: str | None) -> Blocker | None:
    relevant = [pause for pause in pauses if operation is None or pause.covers(operation)]
    if not relevant:
        return None
    pause = max(relevant, key=lambda pause: pause.until)
    reason = "rate limited" if pause.cause is Cause.RATE_LIMIT else pause.reason
    return Blocker(pause.cause, reason, pause.until)


def spent_budget(queue: QueueState | None, callers: Collection[str]) -> Blocker | None:
    """None if any of these callers may still spend."""
    if not (queue and callers) or any(map(queue.budget_left, callers)):
        return None
    reason = f"its daily budget is spent ({queue.name.upper()}_DAILY_BUDGET)"
    return Blocker(Cause.BUDGET, reason, min(map(queue.budget_returns_at, callers)))


def has_begun() -> Q:
    """A pause that seems to begin later was stored before the clock went back. Redis has its true end."""
    return Q(since__lte=timezone.now() + CLOCKS_DIFFER_BY)


def current_pauses() -> dict[str, list[Pause]]:
    pauses: dict[str, list[Pause]] = {}
    for row in ProviderPause.objects.filter(has_begun(), until__gt=timezone.now()):
        pause = Pause(row.operation, row.until.timestamp(), Cause(row.cause), row.reason)
        pauses.setdefault(row.provider, []).append(pause)
    return pauses


def pause_provider(name: str) -> None:
    tunables.change({tunables.of_provider(name).paused.key: "true"})
    provider_paused.send(None, provider=name)


def resume_provider(name: str) -> None:
    """Undo an operator's pause. Also lifts any other, except one that the provider itself asked for."""
    paused = tunables.of_provider(name).paused
    tunables.change({paused.key: "false" if paused.default else None})
    ProviderPause.objects.filter(provider=name).exclude(cause=Cause.RATE_LIMIT).delete()
    get_broker().store(name).resume(keep=current_pauses().get(name, []))
