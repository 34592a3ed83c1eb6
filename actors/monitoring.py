from datetime import timedelta

import dramatiq
from django.contrib.admin.models import LogEntry
from django.utils import timezone

from bridgebeats.db import delete_in_pages
from bridgebeats.monitoring import history
from bridgebeats.monitoring.dead_letters import DeadLetterAction, DeadLetterFilter
from bridgebeats.runtime import tunables
from bridgebeats.runtime.periodic import HOUSEKEEPING


@dramatiq.actor(queue_name=HOUSEKEEPING)
def sample_history() -> None:
    history.take_sample()


@dramatiq.actor(queue_name=HOUSEKEEPING)
def settle_dead_letters(action: DeadLetterAction, queue: str, words: str, last_id: int) -> None:
    DeadLetterFilter(queue, words, last_id).apply(action)


@dramatiq.actor(queue_name=HOUSEKEEPING)
def forget_old_actions() -> None:
    kept_from = timezone.now() - timedelta(tunables.ACTION_DAYS.value)
    delete_in_pages(LogEntry.objects.filter(action_time__lt=kept_from))
