"""What is in a queue: its streams, pauses, spending and totals."""

import math
import time
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from bridgebeats.queueing.callers import Caller
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Limits, Pause, Spend, should_flush
from bridgebeats.queueing.store import HOUR, QueueStore, Stream

StreamWait = Literal["cooldown", "linger", "gate", "runnable"]

NEW_OWNER = "*"
"""Stands for any owner of jobs that has spent nothing and has no work waiting."""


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
    """Entries that wait for a retry, or were set aside by a pause."""
    dead: int
    """Dead letters that have not reached SQL yet."""
    pauses: list[Pause]
    cooldowns: dict[str, float]
    singly: dict[str, float]
    """Operations whose batches are refused, and when batches will be tried again."""
    spending: list[Spend]
    allowances: dict[str, int]
    """By a caller's name: the values that it may still ask for. Empty if there is no budget."""
    lines: dict[tuple[Lane, Caller], int]
    """The entries that wait for a turn."""
    counts: dict[str, int]
    """Totals in this epoch: `enqueued:{lane}`, calls, values, done, failures, waits, crashes and dead."""

    @property
    def waiting(self) -> int:
        return self.delayed + sum(state.waiting for state in self.streams)

    @property
    def spent(self) -> int:
        return sum(spend.total for spend in self.spending)

    def budget_left(self, caller: str) -> float:
        return self.allowances.get(caller, self.allowances.get(NEW_OWNER, math.inf))

    def spending_in_share(self, caller: str) -> dict[int, int]:
        """By hour: what this feed has spent or, for any other caller, what all jobs have."""
        feeds = self.limits.feed_shares
        if caller in feeds:
            return {one.hour: one.by_caller.get(caller, 0) for one in self.spending}
        return {
            one.hour: one.total - sum(one.by_caller.get(feed, 0) for feed in feeds) for one in self.spending
        }

    def budget_returns_at(self, caller: str) -> float:
        """When the oldest spending in the caller's share, or else in any, leaves the rolling day."""
        hours = [hour for hour, values in self.spending_in_share(caller).items() if values]
        hours = hours or [spend.hour for spend in self.spending if spend.total]
        return (min(hours, default=time.time() // HOUR) + 25) * HOUR

    def waiting_by_caller(self, *lanes: Lane) -> Counter[str]:
        waiting: Counter[str] = Counter()
        for (lane, caller), count in self.lines.items():
            if lane in lanes:
                waiting[caller.name] += count
        return waiting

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
        allowances=_allowances(store, limits),
        lines=store.lines(),
        counts=store.numbers("counts"),
    )


def flush_aged(store: QueueStore, limits: Limits) -> None:
    """Mark due each batch that has lingered long enough, or that the budget leaves no way to fill."""
    cannot_fill = _lanes_at_their_budget(inspect_queue(store, limits)) if limits.daily_budget else ()
    aged = [
        state.stream
        for state in inspect_streams(store)
        if state.stream.operation
        and not state.marked_due
        and 0 < state.waiting < limits.batch_sizes.get(state.stream.operation, 1)
        and (state.stream.lane in cannot_fill or not state.leaves_in(limits))
    ]
    if aged:
        store.flush(aged)


def _lanes_at_their_budget(queue: QueueState) -> set[Lane]:
    """Those in which some caller has as much waiting as it may still spend."""
    waiting = queue.waiting_by_caller(Lane.BACKGROUND, Lane.BULK)
    return {
        lane for lane, caller in queue.lines if 0 < queue.budget_left(caller.name) <= waiting[caller.name]
    }


def _allowances(store: QueueStore, limits: Limits) -> dict[str, int]:
    if not limits.daily_budget:
        return {}
    report = store.run(["budget", "allowances"], limits=limits.for_scripts(), newcomer=NEW_OWNER)
    return {name.decode(): left for name, left in zip(report[::2], report[1::2], strict=True)}


def _seconds(milliseconds: int) -> float | None:
    return milliseconds / 1000 if milliseconds >= 0 else None


def _still_to_come(times: dict[str, int]) -> dict[str, float]:
    return {name: at / 1000 for name, at in times.items() if at / 1000 > time.time()}
