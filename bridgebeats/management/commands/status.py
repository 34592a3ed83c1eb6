from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from actors.schedule import SCHEDULE
from bridgebeats.management.base import BaseCommand, Unfinished
from bridgebeats.monitoring.health import HealthFinding, findings_of, headline, health_of
from bridgebeats.monitoring.queues import DELAYED_WHY, QueueReport
from bridgebeats.monitoring.status import MOST_COUNTED, ServiceStatus, collect_status, details_in_words
from bridgebeats.monitoring.words import from_now, some, span
from bridgebeats.music.inputs import tidy


class Command(BaseCommand):
    help = "Tell whether the service is healthy, and if not, why."
    offers_json = True

    def handle(self, *, json: bool, **options: Any) -> None:
        status = collect_status(SCHEDULE)
        findings = findings_of(status)
        health = health_of(findings)
        if json:
            processes = [asdict(beat) | {"alive": beat.alive} for beat in status.processes]
            self.write_json(
                {"health": health, "findings": findings, **asdict(status), "processes": processes}
            )
        else:
            self.stdout.write(describe_status(status, findings))
        if health == "down":
            raise Unfinished("The service is down. If it has not been started, run `up`.")


def describe_status(status: ServiceStatus, findings: Sequence[HealthFinding]) -> str:
    """Reasons come from outside and could hold terminal controls, so they are tidied."""
    summary = [headline(findings), *(f"  {one.level}: {tidy(one.text)}" for one in findings)]
    counts = (
        f"{some(status.open_lookups, 'open lookup', most=MOST_COUNTED)}, "
        f"{some(status.dead_letters, 'dead letter', most=MOST_COUNTED)}"
    )
    processes = (
        (beat.role, beat.process, from_now(beat.at), details_in_words(beat)) for beat in status.processes
    )
    schedule = (
        (task.name, from_now(task.last_run) if task.last_run else "never", from_now(task.next_run))
        for task in status.schedule
    )
    parts = [
        "\n".join(summary),
        counts if status.database_up else "",
        _table(
            "Provider|Condition|Pace|Budget spent|Calls|Saved by batching", map(_provider, status.providers)
        ),
        _table("Budget|Share|Spent|Left", (row for queue in status.providers for row in _shares(queue))),
        _table("Stream|Waiting|Oldest|Why", (row for queue in status.queues for row in _waits(queue))),
        _table("Role|Process|Heartbeat|Details", processes),
        _table("Scheduled|Last run|Next run", schedule),
    ]
    return "\n\n".join(filter(None, parts))


def _provider(queue: QueueReport) -> Sequence[str]:
    budget = f"{queue.budget_spent:,} of {queue.daily_budget:,}" if queue.daily_budget else "no budget"
    calls = queue.totals.get("calls", 0)
    return queue.label, queue.condition_label, queue.pace, budget, f"{calls:,}", f"{queue.calls_saved:,}"


def _shares(queue: QueueReport) -> Iterable[Sequence[str]]:
    for share in queue.shares:
        left = f"{share.left:,}" if share.left else f"none; more {from_now(share.returns_at)}"
        yield queue.label, share.name, f"{share.spent:,} of {share.size:,}", left


def _waits(queue: QueueReport) -> Iterable[Sequence[str]]:
    for stream in queue.busy_streams:
        age = "" if stream.oldest_seconds is None else span(stream.oldest_seconds)
        yield stream.name.removeprefix("queue:"), f"{stream.waiting:,}", age, stream.why
    if queue.delayed:
        yield f"{queue.name}:delayed", f"{queue.delayed:,}", "", DELAYED_WHY


def _table(heading: str, rows: Iterable[Sequence[str]]) -> str:
    """Nothing, if there are no rows."""
    lines = [heading.split("|"), *([tidy(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return "\n".join(padded) if len(lines) > 1 else ""
