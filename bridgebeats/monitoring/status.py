"""Collects the status of the whole service. A store that cannot be reached is reported as down."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import redis
from django.db import Error as DatabaseError
from django.db.models import QuerySet
from django.utils import timezone

from bridgebeats.lookups.admission import shed_counts
from bridgebeats.lookups.models import DeadLetter, Saga
from bridgebeats.monitoring.queues import QueueReport, report_on_queues
from bridgebeats.queueing.broker import get_broker
from bridgebeats.radio import backlog
from bridgebeats.radio.models import PROBED, Station
from bridgebeats.redis import problems, server_info
from bridgebeats.runtime.heartbeats import ProcessReport, heartbeats
from bridgebeats.runtime.periodic import PeriodicTask, last_runs

logger = logging.getLogger(__name__)

MOST_COUNTED = 10_000
RECENTLY = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class TaskReport:
    name: str
    about: str
    every_seconds: float
    last_run: float | None
    next_run: float


@dataclass(slots=True)
class ServiceStatus:
    """Times are Unix times. Rows are counted only up to `MOST_COUNTED`."""

    at: float = field(default_factory=time.time)

    redis_up: bool = False
    redis_bytes: int = 0
    redis_most_bytes: int = 0
    """0 is no limit."""
    redis_advice: list[str] = field(default_factory=list)
    queues: list[QueueReport] = field(default_factory=list)
    processes: list[ProcessReport] = field(default_factory=list)
    shed: dict[str, int] = field(default_factory=dict)
    probes: backlog.ProbeBacklog = field(default_factory=backlog.ProbeBacklog)

    database_up: bool = False
    open_lookups: int = 0
    dead_letters: int = 0
    recent_dead_letters: int = 0
    has_stations: bool = False
    schedule: list[TaskReport] = field(default_factory=list)

    @property
    def providers(self) -> list[QueueReport]:
        return [queue for queue in self.queues if queue.is_provider]

    def alive(self, role: str) -> list[ProcessReport]:
        return [beat for beat in self.processes if beat.role == role and beat.alive]

    @property
    def probe_slowdown(self) -> int:
        """By how many times the probers have stretched their interval, because the writers are behind."""
        return max((beat.details.get("slowdown", 1) for beat in self.alive("prober")), default=1)

    def lag_of(self, role: str) -> float | None:
        lags = (beat.details.get("lag_seconds") for beat in self.alive(role))
        return max((lag for lag in lags if lag is not None), default=None)


def collect_status(tasks: Sequence[PeriodicTask]) -> ServiceStatus:
    status = ServiceStatus()
    try:
        _ask_redis(status)
    except redis.RedisError as error:
        logger.info("Cannot inspect Redis: %s", error)
    try:
        _ask_database(status, tasks)
    except DatabaseError as error:
        logger.info("Cannot inspect the database: %s", error)
    return status


def count_some(rows: QuerySet[Any]) -> int:
    return rows.order_by().values("pk")[:MOST_COUNTED].count()


def flattened(details: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for name, value in details.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}_{part}", inner) for part, inner in flattened(value))
        else:
            yield name, value


def details_in_words(beat: ProcessReport) -> str:
    """Details that are zero or empty are left out."""
    shown = {
        name.removeprefix("totals_"): value
        for name, value in flattened(beat.details)
        if value or value is False
    }
    return ", ".join(f"{name.replace('_', ' ')}: {_in_words(value)}" for name, value in shown.items())


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{round(value, 2):,}" if isinstance(value, int | float) else str(value)


def _ask_redis(status: ServiceStatus) -> None:
    client = get_broker().client
    info: dict[str, Any] = server_info(client)
    status.redis_bytes, status.redis_most_bytes = info.get("used_memory", 0), info.get("maxmemory", 0)
    status.redis_advice = problems(client)
    status.queues = report_on_queues()
    status.processes = heartbeats()
    status.shed = shed_counts()
    status.probes = backlog.inspect()
    status.redis_up = True


def _ask_database(status: ServiceStatus, tasks: Sequence[PeriodicTask]) -> None:
    status.open_lookups = count_some(Saga.objects.filter(status=Saga.Status.OPEN))
    status.dead_letters = count_some(DeadLetter.objects.all())
    status.recent_dead_letters = count_some(DeadLetter.objects.filter(died_at__gt=timezone.now() - RECENTLY))
    status.has_stations = Station.objects.filter(PROBED).exists()
    runs = last_runs()
    for task in tasks:
        last = runs.get(task.actor)
        next_run = task.next_run(last).timestamp()
        status.schedule.append(
            TaskReport(task.actor, task.about, task.every, last.timestamp() if last else None, next_run)
        )
    status.database_up = True
