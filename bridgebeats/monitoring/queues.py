"""One queue, with the reason for every wait put into words."""

from dataclasses import dataclass
from typing import Literal

from bridgebeats.monitoring.words import clock, rate
from bridgebeats.music.services import LABELS
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.inspection import NEW_OWNER, QueueState, StreamState, StreamWait
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import EVERY_OPERATION, Cause
from bridgebeats.runtime import providers
from bridgebeats.runtime.provider_status import Blocker, ProviderStatus

WaitReason = Cause | StreamWait | Literal["empty"]

CONDITION_LABELS: dict[Cause | Literal["ok"], str] = {
    "ok": "Working",
    Cause.OPERATOR: "Paused",
    Cause.BUDGET: "Budget spent",
    Cause.RATE_LIMIT: "Rate limited",
    Cause.OUTAGE: "Not answering",
    Cause.DENIED: "Access denied",
}
DELAYED_WHY = "Set aside for a retry, or by a pause"
JOBS = "jobs"


@dataclass(frozen=True, slots=True)
class StreamReport:
    """A lane or, with an operation, a batch stream in that lane."""

    name: str
    lane: Lane
    operation: str
    country: str
    waiting: int
    running: int
    oldest_seconds: float | None
    reason: WaitReason
    until: float | None
    why: str


@dataclass(frozen=True, slots=True)
class ShareReport:
    """One share of a daily budget, in values."""

    name: str
    size: int
    spent: int
    """More than `size` if it has borrowed."""
    left: int
    """With what it could borrow. For jobs, what the owner who has least may still spend."""
    returns_at: float


@dataclass(frozen=True, slots=True)
class QueueReport:
    name: str
    label: str
    is_provider: bool
    condition: Cause | Literal["ok"]
    explanation: str
    """Empty while all is well."""
    held_until: float | None
    served_singly: list[str]
    """The operations whose batches the provider refuses."""
    requests_per_second: float
    daily_budget: int
    budget_spent: int
    shares: list[ShareReport]
    """Empty if there is no budget."""
    waiting: int
    delayed: int
    """Part of `waiting` that is in no stream: retries, and what a pause set aside."""
    streams: list[StreamReport]
    totals: dict[str, int]
    """Since Redis was last empty."""
    calls_saved: int

    @property
    def condition_label(self) -> str:
        return CONDITION_LABELS[self.condition]

    @property
    def pace(self) -> str:
        return rate(self.requests_per_second)

    @property
    def calls_a_minute(self) -> float:
        return self.requests_per_second * 60

    @property
    def can_be_resumed(self) -> bool:
        """Resuming lifts neither a provider's own rate limit nor a spent budget."""
        return self.condition in (Cause.OPERATOR, Cause.OUTAGE, Cause.DENIED)

    @property
    def busy_streams(self) -> list[StreamReport]:
        return [stream for stream in self.streams if stream.waiting or stream.running]


def report_on_queues() -> list[QueueReport]:
    """The providers' queues, and then any other that has been used."""
    return [
        report_on_queue(name)
        for name in dict.fromkeys([*providers.with_queues(), *get_broker().used_queues()])
    ]


def report_on_queue(name: str) -> QueueReport:
    queue = get_broker().inspect(name)
    provider = providers.with_queues().get(queue.name)
    shares = _report_on_shares(queue)
    spent = [share for share in shares if not share.left]
    blocker = ProviderStatus.queue_blocker(queue, Lane.INTERACTIVE)
    if spent and not blocker:
        blocker = Blocker(
            Cause.BUDGET, " and ".join(one.name for one in spent), min(one.returns_at for one in spent)
        )
    lanes = list(Lane)
    streams = sorted(queue.streams, key=lambda one: (lanes.index(one.stream.lane), str(one.stream)))
    return QueueReport(
        name=queue.name,
        label=provider.label if provider else LABELS.get(queue.name, queue.name.capitalize()),
        is_provider=provider is not None,
        condition=blocker.cause if blocker else "ok",
        explanation=_explain(blocker, queue) if blocker else "",
        held_until=blocker.until if blocker else None,
        served_singly=sorted(queue.singly),
        requests_per_second=queue.limits.requests_per_second,
        daily_budget=queue.limits.daily_budget,
        budget_spent=queue.spent,
        shares=shares,
        waiting=queue.waiting,
        delayed=queue.delayed,
        streams=[_report_on_stream(queue, state) for state in streams],
        totals=queue.counts,
        calls_saved=max(0, queue.counts.get("values", 0) - queue.counts.get("calls", 0)),
    )


def wait_reason(queue: QueueState, state: StreamState) -> tuple[WaitReason, float | None]:
    """Why a stream's entries wait, and until what Unix time if that is known."""
    if not state.waiting:
        return "empty", None
    if blocker := ProviderStatus.queue_blocker(queue, state.stream.lane, state.stream.operation):
        return blocker.cause, blocker.until
    return queue.wait_of(state)


def _explain(blocker: Blocker, queue: QueueState) -> str:
    """The rest of a sentence that begins with the provider's name."""
    until = clock(blocker.until) if blocker.until else ""
    match blocker.cause:
        case Cause.OPERATOR:
            return "was paused by an operator. Its work waits until it is resumed."
        case Cause.BUDGET:
            shares = blocker.reason
            return f"has spent its daily budget for {shares}. People are served; more comes at {until}."
        case Cause.RATE_LIMIT:
            operations = sorted(one.operation for one in queue.pauses if one.cause is Cause.RATE_LIMIT)
            scope = "" if EVERY_OPERATION in operations else f" on {' and '.join(operations)} calls"
            return f"is rate limited{scope} until {until}. Its answers follow by themselves."
        case Cause.OUTAGE:
            return f"is not answering: {blocker.reason}. The next try is at {until}."
        case Cause.DENIED:
            return f"refuses access: {blocker.reason}. Check its credentials, then resume it."


def _report_on_shares(queue: QueueState) -> list[ShareReport]:
    if not (budget := queue.limits.daily_budget):
        return []
    sizes = {feed: int(budget * part) for feed, part in queue.limits.feed_shares.items()}
    owner = min(queue.allowances.keys() - sizes.keys(), key=queue.budget_left, default=NEW_OWNER)
    shares = [
        (JOBS, owner, budget - sum(sizes.values())),
        *((feed, feed, size) for feed, size in sizes.items()),
    ]
    return [
        ShareReport(name, size, spent, int(queue.budget_left(caller)), queue.budget_returns_at(caller))
        for name, caller, size in shares
        if (spent := sum(queue.spending_in_share(caller).values())) or size
    ]


def _report_on_stream(queue: QueueState, state: StreamState) -> StreamReport:
    stream, (reason, until) = state.stream, wait_reason(queue, state)
    return StreamReport(
        name=str(stream),
        lane=stream.lane,
        operation=stream.operation,
        country=stream.partition.upper(),
        waiting=state.waiting,
        running=state.running,
        oldest_seconds=state.oldest_age,
        reason=reason,
        until=until,
        why=_in_words(queue, state, reason, clock(until) if until else ""),
    )


def _in_words(queue: QueueState, state: StreamState, reason: WaitReason, until: str) -> str:
    limits = queue.limits
    match reason:
        case "empty":
            return "Being served" if state.running else "Empty"
        case "runnable" if limits.requests_per_second:
            return f"Ready: waits its turn at a pace of {rate(limits.requests_per_second)}"
        case "runnable":
            return "Ready: waits for a free worker thread"
        case Cause.OPERATOR:
            return "Paused by an operator"
        case Cause.BUDGET:
            return f"Its share of the daily budget is spent until {until}"
        case "cooldown":
            return f"Cooling down after a failed batch until {until}"
        case "linger":
            size = limits.batch_sizes.get(state.stream.operation, 1)
            return f"Lingers until the batch has {size}, or until {until}"
        case "gate":
            return f"The bulk gate opens at {limits.gate_size} messages, or at {until}"
        case cause:
            return f"{CONDITION_LABELS[cause]} until {until}"
