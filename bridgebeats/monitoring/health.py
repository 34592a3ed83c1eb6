"""Judges from a `ServiceStatus` whether the service is healthy, and says what is wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bridgebeats.monitoring.queues import QueueReport
from bridgebeats.monitoring.status import MOST_COUNTED, RECENTLY, ServiceStatus
from bridgebeats.monitoring.words import from_now, some, span
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime import tunables

Level = Literal["down", "degraded", "note"]
Health = Literal["down", "degraded", "healthy"]
LEVELS: tuple[Level, ...] = ("down", "degraded", "note")

LONGEST_INTERACTIVE_WAIT = 30  # seconds, which is also the longest that an API caller can wait
LONGEST_FIREHOSE_LAG = 120
LONGEST_PROBE_WAIT = 30
FULLEST_REDIS = 0.9


@dataclass(frozen=True, slots=True)
class HealthFinding:
    level: Level
    about: str
    """A queue's name, a process's role, `redis`, `database`, `settings` or `dead_letters`."""
    text: str


def findings_of(status: ServiceStatus) -> list[HealthFinding]:
    """The worst first."""
    found = [*_stores(status), *_dead_letters(status)]
    found += [HealthFinding("note", "settings", problem) for problem in tunables.problems()]
    if status.redis_up:
        found += [*_processes(status), *_lags(status), *_probes(status)]
        found += [finding for queue in status.queues for finding in _queue(queue)]
    return sorted(found, key=lambda finding: LEVELS.index(finding.level))


def health_of(findings: Sequence[HealthFinding]) -> Health:
    levels = {finding.level for finding in findings}
    return "down" if "down" in levels else "degraded" if "degraded" in levels else "healthy"


def headline(findings: Sequence[HealthFinding]) -> str:
    match health_of(findings):
        case "down":
            return "BridgeBeats is not working"
        case "degraded":
            return f"Working, with {some(sum(one.level == 'degraded' for one in findings), 'problem')}"
        case "healthy":
            return "Everything is working"


def _stores(status: ServiceStatus) -> Iterator[HealthFinding]:
    if not status.database_up:
        yield HealthFinding("down", "database", "The database cannot be reached, so no lookup can be stored.")
    if not status.redis_up:
        text = (
            "Redis cannot be reached, so no work moves. Accepted lookups are safe, and go on once it is back."
        )
        yield HealthFinding("down", "redis", text)
    if status.redis_most_bytes and (used := status.redis_bytes / status.redis_most_bytes) > FULLEST_REDIS:
        yield HealthFinding(
            "degraded", "redis", f"Redis is {used:.0%} full. Once full, it refuses new lookups."
        )
    for advice in status.redis_advice:
        yield HealthFinding("note", "redis", advice)


def _dead_letters(status: ServiceStatus) -> Iterator[HealthFinding]:
    if status.recent_dead_letters:
        letters = some(status.recent_dead_letters, "dead letter", most=MOST_COUNTED)
        yield HealthFinding(
            "degraded", "dead_letters", f"{letters} in the last hour: work that kept failing."
        )


def _processes(status: ServiceStatus) -> Iterator[HealthFinding]:
    if status.alive("lookup") and not status.alive("worker"):
        yield HealthFinding(
            "note", "worker", "A command is doing the work itself, and will stop when it ends."
        )
    elif not status.alive("worker"):
        yield HealthFinding("down", "worker", "No worker is running, so no provider is asked.")
    if not status.alive("scheduler"):
        text = "No scheduler is running, so aged batches stay, and lost work is not queued again."
        yield HealthFinding("down", "scheduler", text)
    if status.has_stations and not status.alive("prober"):
        yield HealthFinding("degraded", "prober", "No prober is running, so no station is read.")
    for beat in status.processes:
        if not beat.alive:
            only_reader = beat.role == "firehose" and not status.alive(beat.role)
            text = f"The {beat.role} process {beat.process} fell silent {from_now(beat.at)}."
            yield HealthFinding("degraded" if only_reader else "note", beat.role, text)


def _lags(status: ServiceStatus) -> Iterator[HealthFinding]:
    if (lag := status.lag_of("firehose") or 0) > LONGEST_FIREHOSE_LAG:
        yield HealthFinding("degraded", "firehose", f"The firehose is {span(lag)} behind Bluesky.")
    if (lag := status.lag_of("prober") or 0) > tunables.PROBE_INTERVAL.value:
        text = f"Probes start {span(lag)} late. Run another prober, or lengthen the probe interval."
        yield HealthFinding("degraded", "prober", text)


def _probes(status: ServiceStatus) -> Iterator[HealthFinding]:
    probes = status.probes
    if probes.oldest_seconds > LONGEST_PROBE_WAIT:
        text = (
            f"Radio is {span(probes.oldest_seconds)} behind, with {some(probes.waiting, 'probe')} to write."
            " Run another worker for the radio queue."
        )
        yield HealthFinding("degraded", "radio", text)
    if status.probe_slowdown > 1:
        text = f"Stations are read {status.probe_slowdown} times less often, until the writers catch up."
        yield HealthFinding("degraded", "prober", text)
    if status.at - probes.dropped_at < RECENTLY.total_seconds():
        text = f"Probes were dropped {from_now(probes.dropped_at)} for want of room, so plays may be missing."
        yield HealthFinding("degraded", "radio", text)


def _queue(queue: QueueReport) -> Iterator[HealthFinding]:
    if queue.condition != "ok":
        level: Level = "note" if queue.condition is Cause.BUDGET else "degraded"
        yield HealthFinding(level, queue.name, f"{queue.label} {queue.explanation}")
    if queue.served_singly:
        operations = " and ".join(queue.served_singly)
        yield HealthFinding(
            "note", queue.name, f"{queue.label} refuses {operations} batches, so each value costs a call."
        )
    for stream in queue.streams:
        age = stream.oldest_seconds or 0
        if stream.lane is Lane.INTERACTIVE and stream.reason == "runnable" and age > LONGEST_INTERACTIVE_WAIT:
            messages = some(stream.waiting, "interactive message")
            text = (
                f"{queue.label} is behind, with {messages} that could run. The oldest has waited {span(age)}."
            )
            yield HealthFinding("degraded", queue.name, text)
