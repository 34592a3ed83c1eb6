"""Work that is done on a schedule."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime.models import LastRun

HOUSEKEEPING = "housekeeping"


@dataclass(frozen=True, slots=True)
class Chore:
    """An actor that is sent a message every so many seconds, unless one is still waiting for it."""

    actor: str
    every: float
    about: str
    first_after: float = 0
    queue: str = HOUSEKEEPING

    def next_run(self, last_run: datetime | None) -> datetime:
        return last_run + timedelta(seconds=self.every) if last_run else timezone.now()

    def send(self) -> None:
        # The interactive lane, so that housekeeping finds a thread however busy the providers are.
        get_broker().send(self.queue, self.actor, lane=Lane.INTERACTIVE, once=True)


def last_runs() -> dict[str, datetime]:
    return dict(LastRun.objects.values_list("name", "at"))
