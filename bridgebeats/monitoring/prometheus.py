"""The status as Prometheus metrics. Everything comes from the stores, so every web process gives the same."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import TypeVar

import redis
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from bridgebeats.lookups.models import Saga
from bridgebeats.monitoring import latency
from bridgebeats.monitoring.health import findings_of, health_of
from bridgebeats.monitoring.queues import CONDITION_LABELS, QueueReport
from bridgebeats.monitoring.status import ServiceStatus, flattened
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.lanes import Lane
from bridgebeats.radio.events import QUEUE as RADIO_QUEUE
from bridgebeats.supervisor import processes

Labels = TypeVar("Labels", bound=tuple[str, ...] | str)

HIGH_WATER = "monitoring:high-water"
OUTCOMES = ("done", "failures", "waits", "crashes", "dead")


class _Scrape(Collector):
    def __init__(self, status: ServiceStatus) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status
        health = health_of(findings_of(status))
        states = {state: state == health for state in ("healthy", "degraded", "down")}
        yield _gauge("health", "1 for the state that the console shows.", "state", states)
        stores = {"redis": status.redis_up, "database": status.database_up}
        yield _gauge("store_up", "Whether the store answered.", "store", stores)
        if status.database_up:
            yield from _records(status)
        if status.redis_up:
            yield from (*_redis(status), *_processes(status), *_queues(status), *_radio(status))
            with suppress(redis.RedisError):
                yield from (*_providers(status.providers), *_lookups(latency.totals()))


def exposition(status: ServiceStatus) -> bytes:
    return generate_latest(_Scrape(status))


def _records(status: ServiceStatus) -> Iterator[Metric]:
    yield _gauge("open_lookups", "Unfinished lookups, up to 10,000.", "", {(): status.open_lookups})
    yield _gauge("dead_letters", "Stored dead letters, up to 10,000.", "", {(): status.dead_letters})
    runs = {task.name: task.last_run for task in status.schedule if task.last_run}
    yield _gauge("chore_last_run_timestamp_seconds", "When scheduled work was last sent.", "task", runs)


def _redis(status: ServiceStatus) -> Iterator[Metric]:
    yield _gauge("redis_used_bytes", "Memory that Redis uses.", "", {(): status.redis_bytes})
    yield _gauge("redis_max_bytes", "Its limit; 0 is none.", "", {(): status.redis_most_bytes})
    yield _counter("discoveries_shed", "Firehose and radio lookups dropped unasked.", "source", status.shed)


def _processes(status: ServiceStatus) -> Iterator[Metric]:
    beats = {(beat.role, beat.process): beat for beat in status.processes}
    roles = {*processes.ALWAYS, *(beat.role for beat in status.processes)}
    alive = {role: len(status.alive(role)) for role in sorted(roles)}
    yield _gauge("processes", "Processes with a recent heartbeat.", "role", alive)
    ages = {who: max(0, time.time() - beat.at) for who, beat in beats.items()}
    yield _gauge("heartbeat_age_seconds", "Time since a process last spoke.", "role process", ages)
    lags = {role: lag for role in sorted(roles) if (lag := status.lag_of(role)) is not None}
    yield _gauge("lag_seconds", "How far the firehose or the probers are behind.", "role", lags)
    details = {
        (*who, name): value
        for who, beat in beats.items()
        for name, value in flattened(beat.details)
        if isinstance(value, int | float)
    }
    yield _gauge("process_detail", "What a heartbeat says of its process.", "role process name", details)


def _radio(status: ServiceStatus) -> Iterator[Metric]:
    lost = {"dropped": status.probes.dropped, "dead": status.probes.dead}
    yield _counter(
        "radio_probes_lost", "Probes dropped for want of room, or kept as dead letters.", "how", lost
    )
    yield _gauge("radio_slowdown", "Intervals between a station's probes.", "", {(): status.probe_slowdown})


def _queues(status: ServiceStatus) -> Iterator[Metric]:
    queues = status.queues
    # Runnable work is always there, if only as 0, since an autoscaler takes a missing series for an error.
    always: list[tuple[str, ...]] = [(queue.name, lane, "", "runnable") for queue in queues for lane in Lane]
    depths, ages = Counter(dict.fromkeys(always, 0)), dict.fromkeys(always, 0.0)
    running: Counter[tuple[str, ...]] = Counter()
    for queue in queues:
        for stream in queue.streams:
            running[queue.name, stream.lane, stream.operation] += stream.running
            if stream.waiting:
                labels = queue.name, stream.lane, stream.operation, stream.reason
                depths[labels] += stream.waiting
                ages[labels] = max(ages.get(labels, 0), stream.oldest_seconds or 0)
    # A writer's message only wakes it. Its work is the probes.
    writers = RADIO_QUEUE, Lane.INTERACTIVE, "", "runnable"
    depths[writers], ages[writers] = status.probes.waiting, status.probes.oldest_seconds
    yield _gauge("queue_depth", "Waiting messages, by why they wait.", "queue lane operation reason", depths)
    yield _gauge(
        "queue_oldest_age_seconds", "The age of the oldest of them.", "queue lane operation reason", ages
    )
    yield _gauge("queue_running", "Messages that a worker holds.", "queue lane operation", running)
    delayed = {queue.name: queue.delayed for queue in queues}
    yield _gauge("queue_delayed", "Messages set aside for a retry or by a pause.", "queue", delayed)
    added = {(q.name, lane.value): q.totals.get(f"enqueued:{lane}", 0) for q in queues for lane in Lane}
    yield _counter("messages_enqueued", "Messages added.", "queue lane", added)
    settled = {(q.name, outcome): q.totals.get(outcome, 0) for q in queues for outcome in OUTCOMES}
    yield _counter("message_outcomes", "How deliveries ended.", "queue outcome", settled)


def _providers(providers: list[QueueReport]) -> Iterator[Metric]:
    conditions = {
        (one.name, str(name)): one.condition == name for one in providers for name in CONDITION_LABELS
    }
    yield _gauge("provider_condition", "1 for a provider's condition.", "provider condition", conditions)
    for name, about in (
        ("requests_per_second", "The pace that is set."),
        ("daily_budget", "Values a day for the lower lanes; 0 is no budget."),
        ("budget_spent", "Values that they asked for in the last day."),
    ):
        yield _gauge(
            f"provider_{name}", about, "provider", {one.name: getattr(one, name) for one in providers}
        )
    shares = {(one.name, share.name): share for one in providers for share in one.shares}
    for name, about in (
        ("size", "Values a day in each share of the budget."),
        ("spent", "Values that it asked for in the last day."),
        ("left", "Values that it may still ask for; 0 means that its work waits."),
    ):
        figures = {labels: getattr(share, name) for labels, share in shares.items()}
        yield _gauge(f"budget_share_{name}", about, "provider share", figures)
    for total, about in (
        ("calls", "Calls made."),
        ("values", "Values asked; batching saved the difference."),
    ):
        yield _counter(f"provider_{total}", about, "provider", _never_falling(providers, total))


def _never_falling(providers: list[QueueReport], total: str) -> dict[str, float]:
    """The highest value that each total has had.

    A total falls when a claim makes no call, and Prometheus would read any fall as a reset.
    """
    key, names = f"{HIGH_WATER}:{total}", [one.name for one in providers]
    with get_broker().client.pipeline(transaction=False) as pipe:
        pipe.zadd(key, {one.name: one.totals.get(total, 0) for one in providers}, gt=True)
        pipe.zmscore(key, names)
        _, highest = pipe.execute(raise_on_error=False)  # a full Redis refuses the write
    return {one.name: high or one.totals.get(total, 0) for one, high in zip(providers, highest, strict=True)}


def _lookups(totals: Mapping[str, int]) -> Iterator[Metric]:
    ends = [status for status in Saga.Status.values if status != Saga.Status.OPEN]
    finished = {(lane.value, end): totals.get(f"finished:{lane}:{end}", 0) for lane in Lane for end in ends}
    yield _counter("lookups_finished", "Lookups that had to wait for a provider.", "lane status", finished)
    times = HistogramMetricFamily(
        "bridgebeats_lookup_duration_seconds", "How long they took.", labels=["lane"]
    )
    bounds = [*(str(float(bound)) for bound in latency.BOUNDS), "+Inf"]
    for lane in Lane:
        buckets = list(zip(bounds, accumulate(latency.buckets_of(totals, lane)), strict=True))
        times.add_metric([lane], buckets, totals.get(f"milliseconds:{lane}", 0) / 1000)
    yield times


def _gauge(name: str, about: str, labels: str, figures: Mapping[Labels, float]) -> Metric:
    return _filled(GaugeMetricFamily(f"bridgebeats_{name}", about, labels=labels.split()), figures.items())


def _counter(name: str, about: str, labels: str, figures: Mapping[Labels, float]) -> Metric:
    return _filled(CounterMetricFamily(f"bridgebeats_{name}", about, labels=labels.split()), figures.items())


def _filled(
    family: GaugeMetricFamily | CounterMetricFamily, figures: Iterable[tuple[tuple[str, ...] | str, float]]
) -> Metric:
    for labels, value in figures:
        family.add_metric([labels] if isinstance(labels, str) else labels, value)
    return family
