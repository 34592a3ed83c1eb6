"""`Work` is what is added to a queue. A `Delivery` is what an actor is given from it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from dramatiq import Message, MessageProxy

from bridgebeats.queueing.callers import LOCAL, Caller
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Pause
from bridgebeats.queueing.store import Stream

Outcome = dict[str, Any]
"""One instruction to `lua/settle.lua`."""

DONE: Outcome = {}


@dataclass(frozen=True, slots=True)
class Work:
    """A message for an actor, and what decides where and how long it waits."""

    message: Message[Any]
    lane: Lane = Lane.BACKGROUND
    operation: str = ""
    partition: str = ""
    value: str = ""
    """Entries with the same value share one slot of a batch."""
    follow_up: bool = False
    """Continues work that has already lingered, so it lingers less."""
    caller: Caller = LOCAL
    """Whose turns and budget it uses. Only work with an operation takes turns."""
    began: float | None = None
    """When the task that it is a step of began, if earlier than `since`. A caller's oldest goes first."""
    since: float | None = None
    """When it first began to wait, if not now."""
    delay: float = 0
    once: bool = False
    """Dropped if the same actor already waits with the same arguments."""


@dataclass(slots=True)
class StreamEntry:
    """One stream entry in a delivery."""

    id: str
    message: Message[Any]
    value: str
    failures: int
    outcome: Outcome | None = None

    def finish(self) -> None:
        self.outcome = DONE

    def put_back(
        self, counted_as: Literal["failures", "waits"] | None, delay: float = 0, to: Stream | None = None
    ) -> None:
        self.outcome = {"action": "move", "delay": delay * 1000}
        if counted_as:
            self.outcome["counter"] = counted_as
        if to:
            self.outcome["to"] = str(to)

    def dead_letter(self, reason: str) -> None:
        self.outcome = {"action": "dead_letter", "reason": reason}


class Delivery(MessageProxy):
    """The entries that make one call. An actor declared with `takes_delivery=True` is given this.

    When the actor returns, entries with no outcome are done, except those it listed as `unanswered`.
    """

    def __init__(self, stream: Stream, entries: list[StreamEntry], receipt: str, claimed_at: float) -> None:
        super().__init__(message := entries[0].message)
        # Copied, because the proxy's own way to them is slow and every message needs them.
        self.actor_name, self.message_id = message.actor_name, message.message_id
        self.args, self.kwargs, self.options = message.args, message.kwargs, message.options
        self.queue_name = stream.queue
        self.stream = stream
        self.entries = entries
        self.receipt = receipt
        """What the claim took from the pace and the budget; empty for work that calls nobody."""
        self.claimed_at = claimed_at
        """On the monotonic clock."""
        self.made_call = True
        self.answered = False
        self.unanswered: list[StreamEntry] = []
        self.pause: Pause | None = None
        """A pause that this call caused. It is cleared once both Redis and the policy have it."""

    @property
    def undecided(self) -> list[StreamEntry]:
        return [entry for entry in self.entries if entry.outcome is None]


def settlement(deliveries: Iterable[Delivery]) -> tuple[dict[str, list[str]], list[Outcome]]:
    """For Redis: by stream the ids that are done, and the other outcomes. An entry with none is put back."""
    done: dict[str, list[str]] = defaultdict(list)
    outcomes: list[Outcome] = []
    for delivery in deliveries:
        stream = str(delivery.stream)
        for entry in delivery.entries:
            if entry.outcome is None:
                entry.put_back(None)
            if entry.outcome is DONE:
                done[stream].append(entry.id)
            else:
                outcomes.append({"stream": stream, "id": entry.id, **(entry.outcome or {})})
        if delivery.receipt and not delivery.made_call:
            outcomes.append({"action": "refund", "receipt": delivery.receipt})
        elif delivery.receipt and delivery.answered:
            outcomes.append({"action": "answered", "stream": stream})
    return done, outcomes
