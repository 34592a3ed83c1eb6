"""Tells waiting callers, in any process, to look at their sagas again."""

from collections.abc import Sequence
from contextlib import suppress

import redis
from django.dispatch import receiver

from bridgebeats.queueing.broker import get_broker
from bridgebeats.runtime.signals import provider_paused

CHANNEL = "lookups:moved"
"""Each message is saga ids with spaces between, or `EVERY_SAGA`. Only interactive sagas are announced."""

EVERY_SAGA = "*"


def announce(saga_ids: Sequence[str]) -> None:
    if saga_ids:
        get_broker().client.publish(CHANNEL, " ".join(saga_ids))


@receiver(provider_paused)
def _release_waiters(**_: object) -> None:
    with suppress(redis.RedisError):
        announce([EVERY_SAGA])
