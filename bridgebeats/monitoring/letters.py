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

Verdict = Literal["replay", "discard"]

MOST_SEARCHED = 100_000  # no index serves words in a reason
SAMPLE = 1000


@dataclass(frozen=True, slots=True)
class LetterFilter:
    queue: str
    words: str
    last_id: int
    """The newest letter that the operator could have seen. Those that die later are left alone."""

    def letters(self) -> QuerySet[DeadLetter]:
        letters = DeadLetter.objects.filter(id__lte=self.last_id)
        if self.queue:
            letters = letters.filter(queue=self.queue)
        if self.words:
            letters = letters.filter(id__gt=self.last_id - MOST_SEARCHED, reason__icontains=self.words)
        return letters

    def settle(self, verdict: Verdict) -> int:
        return settle(self.letters(), verdict)

    def settle_later(self, verdict: Verdict) -> None:
        get_broker().send(HOUSEKEEPING, "settle_dead_letters", verdict, self.queue, self.words, self.last_id)


def settle(letters: QuerySet[DeadLetter], verdict: Verdict) -> int:
    return dead_letters.replay(letters) if verdict == "replay" else delete_in_pages(letters)


def newest_id() -> int:
    return DeadLetter.objects.order_by("-id").values_list("id", flat=True).first() or 0


def commonest(most: int) -> list[tuple[tuple[str, str], int]]:
    """Queues and reasons, with how often each pair occurs among the newest letters."""
    return Counter(DeadLetter.objects.order_by("-id").values_list("queue", "reason")[:SAMPLE]).most_common(
        most
    )
