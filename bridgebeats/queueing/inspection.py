"""What is in a queue: its streams, pauses, spending and totals."""

import time
from dataclasses import dataclass
from typing import Literal

from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Limits, Pause, Spend, should_flush
from bridgebeats.queueing.store import HOUR, QueueStore, Stream

StreamWait = Literal["cooldown", "linger", "gate", "runnable"]


@dataclass(frozen=True, slots=True)
class StreamState:
    """Ages are in seconds."""

    stream: Stream
    waiting: int
    running: int
    oldest_age: float | None
    follow_up_age: float | None
    marked_due: bool

    def leaves_in(self, limits: Limits) -> float:
        """How much longer the bulk gate or the linger will hold these entries, if no more come."""
        lane, operation = self.stream.lane, self.stream.operation
        if operation and not self.marked_due:
            size = limits.batch_sizes.get(operation, 1)
            waits = [(self.oldest_age, limits.linger(lane, follow_up=False))]
            if self.follow_up_age is not None:
                waits.append((self.follow_up_age, limits.linger(lane, follow_up=True)))
        elif lane is Lane.BULK and not operation:
            size, waits = limits.gate_size, [(self.oldest_age, limits.gate_age)]
        else:
            return 0
        if any(should_flush(self.waiting, age, size, linger) for age, linger in waits):
            return 0
        return min(linger - (age or 0) for age, linger in waits)


@dataclass(frozen=True, slots=True)
class QueueState:
    name: str
    limits: Limits
    streams: list[StreamState]
    delayed: int
    """Entries that wait for a retry, or were set aside by a pause or the budget."""
    dead: int
    """Dead letters that have not reached SQL yet."""
    pauses: list[Pause]
    cooldowns: dict[str, float]
    singly: dict[str, float]
    """Operations whose batches are refused, and when batches will be tried again."""
    spending: list[Spend]
    counts: dict[str, int]
    """Totals in this epoch: `enqueued:{lane}`, calls, values, done, failures, waits, crashes and dead."""

    @property
    def waiting(self) -> int:
        return self.delayed + sum(state.waiting for state in self.streams)

    @property
    def spent(self) -> int:
        return sum(spend.total for spend in self.spending)

    def budget_left(self, *, discovered: bool) -> float:
        if not (budget := self.limits.daily_budget):
            return float("inf")
        half_left = budget // 2 - sum(spend.discovered for spend in self.spending)
        return max(0, min(budget - self.spent, half_left if discovered else budget))

    @property
    def budget_returns_at(self) -> float:
        """When the oldest spending leaves the rolling day."""
        first = min((spend.hour for spend in self.spending if spend.total), default=time.time() // HOUR)
        return (first + 25) * HOUR

    def wait_of(self, state: StreamState) -> tuple[StreamWait, float | None]:
        """What a stream's entries wait for while its queue can make calls, and until what Unix time."""
        stream = state.stream
        if str(stream) in self.cooldowns:
            return "cooldown", self.cooldowns[str(stream)]
        if stream.operation not in self.singly and (seconds := state.leaves_in(self.limits)):
            return "linger" if stream.operation else "gate", time.time() + seconds
        return "runnable", None


def inspect_streams(store: QueueStore) -> list[StreamState]:
    return [
        StreamState(
            Stream.parse(name.decode()), waiting, running, _seconds(age), _seconds(follow_up), bool(due)
        )
        for name, waiting, running, age, follow_up, due in store.run(["inspect"])
    ]


def inspect_queue(store: QueueStore, limits: Limits) -> QueueState:
    return QueueState(
        name=store.queue,
        limits=limits,
        streams=inspect_streams(store),
        delayed=store.client.zcard(store.key("delayed")),
        dead=store.client.xlen(store.key("dlq")),
        pauses=store.pauses(),
        cooldowns=_still_to_come(store.numbers("cooldowns")),
        singly=_still_to_come(store.numbers("singly")),
        spending=store.spending(),
        counts=store.numbers("counts"),
    )


def flush_aged(store: QueueStore, limits: Limits) -> None:
    """Mark due each batch that has lingered long enough. A full one needs no mark."""
    aged = [
        state.stream
        for state in inspect_streams(store)
        if state.stream.operation
        and not state.marked_due
        and 0 < state.waiting < limits.batch_sizes.get(state.stream.operation, 1)
        and not state.leaves_in(limits)
    ]
    if aged:
        store.flush(aged)


def _seconds(milliseconds: int) -> float | None:
    return milliseconds / 1000 if milliseconds >= 0 else None


def _still_to_come(times: dict[str, int]) -> dict[str, float]:
    return {name: at / 1000 for name, at in times.items() if at / 1000 > time.time()}


def next_call_at(store: QueueStore, limits: Limits) -> float:
    """When, at the queue's pace, the last interactive entry will have had its turn."""
    paced = store.client.hget(store.key("pace"), "any")
    entries = store.client.xlen(store.key(Lane.INTERACTIVE))
    ahead = max(0, entries - 1) / limits.requests_per_second if limits.requests_per_second else 0
    return max(time.time(), float(paced or 0) / 1000) + ahead
