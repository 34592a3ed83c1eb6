"""Actors that run on a schedule, or sooner when they are woken."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime.models import LastRun

HOUSEKEEPING = "housekeeping"


@dataclass(frozen=True, slots=True)
class PeriodicTask:
    """An actor that is sent a message every so many seconds, unless one is still waiting for it."""

    actor: str
    every: float
    about: str
    first_after: float = 0
    queue: str = HOUSEKEEPING

    def next_run(self, last_run: datetime | None) -> datetime:
        """A last run that is still to come was made before the clock went back."""
        now = timezone.now()
        return min(last_run, now) + timedelta(seconds=self.every) if last_run else now

    def send(self) -> None:
        wake(self.actor, queue=self.queue)


def wake(
    actor: str, *args: object, queue: str = HOUSEKEEPING, lane: Lane = Lane.INTERACTIVE, delay: float = 0
) -> None:
    """Have a worker run an actor, unless a message with the same arguments is already waiting for it.

    This suits an actor that finds its work in a store. In the interactive lane it gets a thread however busy
    the providers are.
    """
    get_broker().send(queue, actor, *args, lane=lane, delay=delay, once=True)


def last_runs() -> dict[str, datetime]:
    return dict(LastRun.objects.values_list("name", "at"))
