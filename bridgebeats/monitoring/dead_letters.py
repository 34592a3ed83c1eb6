"""Choosing dead letters by queue and reason, and replaying or discarding all that were chosen."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from django.db.models import QuerySet

from bridgebeats.db import delete_in_pages
from bridgebeats.lookups import dead_letters
from bridgebeats.lookups.models import DeadLetter
from bridgebeats.queueing.broker import get_broker
from bridgebeats.runtime.periodic import HOUSEKEEPING

DeadLetterAction = Literal["replay", "discard"]

MOST_SEARCHED = 100_000  # a search of the reasons can use no index, so it reads only the newest rows
SAMPLE = 1000


@dataclass(frozen=True, slots=True)
class DeadLetterFilter:
    queue: str
    words: str
    last_id: int
    """The newest dead letter that the operator could have seen. Later ones are left alone."""

    def matching(self) -> QuerySet[DeadLetter]:
        letters = DeadLetter.objects.filter(id__lte=self.last_id)
        if self.queue:
            letters = letters.filter(queue=self.queue)
        if self.words:
            letters = letters.filter(id__gt=self.last_id - MOST_SEARCHED, reason__icontains=self.words)
        return letters

    def apply(self, action: DeadLetterAction) -> int:
        return apply(self.matching(), action)

    def apply_later(self, action: DeadLetterAction) -> None:
        get_broker().send(HOUSEKEEPING, "settle_dead_letters", action, self.queue, self.words, self.last_id)


def apply(letters: QuerySet[DeadLetter], action: DeadLetterAction) -> int:
    return dead_letters.replay(letters) if action == "replay" else delete_in_pages(letters)


def newest_id() -> int:
    return DeadLetter.objects.order_by("-id").values_list("id", flat=True).first() or 0


def commonest(most: int) -> list[tuple[tuple[str, str], int]]:
    """Queues and reasons, with how often each pair occurs among the newest dead letters."""
    newest = DeadLetter.objects.order_by("-id").values_list("queue", "reason")[:SAMPLE]
    return Counter(newest).most_common(most)
