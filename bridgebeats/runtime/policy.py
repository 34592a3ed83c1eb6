"""The broker's policy: limits from the tunables, and pauses and spending kept in SQL."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from django.db.models import Q
from django.utils import timezone

from bridgebeats.db import release_connection, writing
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.policy import Limits, Pause, Policy, Spend
from bridgebeats.queueing.store import HOUR
from bridgebeats.runtime import tunables
from bridgebeats.runtime.models import HourlySpend, ProviderPause
from bridgebeats.runtime.provider_status import current_pauses, has_begun
from bridgebeats.runtime.providers import with_queues
from bridgebeats.runtime.signals import provider_paused

SLOW_BULK_SHARE = 0.5  # of a slow provider's pace; the rest is left for the other lanes


class TunedPolicy(Policy):
    def __init__(self) -> None:
        self._limits: dict[str, tuple[Mapping[str, str], Limits]] = {}

    def limits(self, queue: str) -> Limits:
        stored = tunables.overrides.current()
        made_from, limits = self._limits.get(queue, (None, None))
        if limits is None or made_from is not stored:
            limits = _provider_limits(queue) if queue in with_queues() else _general_limits()
            self._limits[queue] = stored, limits
        return limits

    def save_pause(self, queue: str, pause: Pause) -> None:
        until = datetime.fromtimestamp(pause.until, UTC)
        fields = {"until": until, "cause": pause.cause, "reason": pause.reason, "since": timezone.now()}
        pauses = ProviderPause.objects
        try:
            with writing():
                row, made = pauses.get_or_create(fields, provider=queue, operation=pause.operation)
                if not made:
                    pauses.filter(Q(until__lt=until) | ~has_begun(), pk=row.pk).update(**fields)
            provider_paused.send_robust(None, provider=queue)
        finally:
            release_connection()

    def load(self, queue: str) -> tuple[Sequence[Pause], Sequence[Spend]]:
        try:
            spending = HourlySpend.objects.filter(provider=queue).values_list("hour", "total", "by_caller")
            return current_pauses().get(queue, []), [Spend(*row) for row in spending]
        finally:
            release_connection()


def save_spending() -> None:
    """Copy Redis's counts to SQL, so that they can be restored after a wipe."""
    saved = {
        (row.provider, row.hour): Spend(row.hour, row.total, row.by_caller)
        for row in HourlySpend.objects.all()
    }
    changed = []
    for name in with_queues():
        changed += [
            HourlySpend(provider=name, hour=spend.hour, total=spend.total, by_caller=spend.by_caller)
            for spend in get_broker().store(name).spending()
            if saved.get((name, spend.hour)) != spend
        ]
    if changed:
        with writing():
            HourlySpend.objects.filter(hour__lt=time.time() // HOUR - 24).delete()
            HourlySpend.objects.bulk_create(
                changed,
                update_conflicts=True,
                unique_fields=["provider", "hour"],
                update_fields=["total", "by_caller"],
            )


def _general_limits() -> Limits:
    return Limits(
        aging_interval=tunables.AGING_INTERVAL.value,
        gate_size=tunables.BULK_GATE_SIZE.value,
        gate_age=tunables.BULK_GATE_SECONDS.value,
        background_linger=tunables.BACKGROUND_LINGER.value,
        bulk_linger=tunables.BULK_LINGER.value,
        follow_up_linger=tunables.FOLLOW_UP_LINGER.value,
        attempts=tunables.ATTEMPTS.value,
        retry_backoff=tunables.RETRY_BACKOFF.value,
        cooldown=tunables.COOLDOWN.value,
        reclaim_after=tunables.RECLAIM.value,
    )


def _provider_limits(name: str) -> Limits:
    general, own = _general_limits(), tunables.of_provider(name)
    return replace(
        general,
        requests_per_second=own.pace.value,
        burst=own.burst.value,
        bulk_share=SLOW_BULK_SHARE if with_queues()[name].slow else 1,
        daily_budget=own.budget.value,
        feed_shares=tunables.feed_shares(),
        paused=own.paused.value,
        batch_sizes={operation: size.value for operation, size in own.batch_sizes.items()},
        gate_size=general.gate_size if own.gate_size.value < 0 else own.gate_size.value,
    )
