"""When a person's lookup is tried again, after a provider has failed on it for good."""

from datetime import datetime, timedelta
from itertools import pairwise

from bridgebeats.lookups.machine import LONGEST_TIMELINE
from bridgebeats.lookups.models import Saga
from bridgebeats.queueing.lanes import Lane

DELAYS = (timedelta(minutes=2), timedelta(minutes=30), timedelta(hours=6))
"""Before each retry, from the failure before it."""


def next_try(saga: Saga) -> datetime | None:
    """None if there will be none. Jobs and feeds decide for themselves what to ask again."""
    if not (saga.status == Saga.Status.PARTIAL and saga.lane == Lane.INTERACTIVE and saga.failures):
        return None
    if len(saga.timeline) >= LONGEST_TIMELINE:  # earlier failures may have been dropped from it
        return None
    failed_at = [event["at"] for event in saga.timeline if event["outcome"] == "failed"]
    # Someone who asks again straight away uses up no retry.
    made = sum(later - earlier >= DELAYS[0].total_seconds() for earlier, later in pairwise(failed_at))
    return saga.due_at + DELAYS[made] if made < len(DELAYS) else None
