"""The front page: is it healthy, and if not, why?"""

import time
from collections.abc import Sequence
from contextlib import suppress

import redis
from django.http import HttpRequest
from django.template.response import TemplateResponse

from actors.schedule import SCHEDULE
from admin_ui.charts import charts_of
from admin_ui.views import given, render
from bridgebeats.monitoring import history, latency
from bridgebeats.monitoring.health import findings_of, headline, health_of
from bridgebeats.monitoring.queues import DELAYED_WHY, QueueReport
from bridgebeats.monitoring.status import MOST_COUNTED, collect_status, details_in_words
from bridgebeats.queueing.lanes import Lane

SHORTEST = next(iter(history.WINDOWS))
MOST_STREAMS_SHOWN = 20  # of one queue, which has a batch stream for each operation and country


def overview(request: HttpRequest) -> TemplateResponse:
    status = collect_status(SCHEDULE)
    findings = findings_of(status)
    chosen = name if (name := given(request, "window")) in history.WINDOWS else SHORTEST
    charted: list[history.Interval] = []
    recent: list[history.Interval] = []
    if status.redis_up:
        with suppress(redis.RedisError):
            recent = history.intervals(history.WINDOWS[SHORTEST])
            charted = recent if chosen == SHORTEST else history.intervals(history.WINDOWS[chosen])
    last_minute = history.joined([one for one in recent if one.end > time.time() - 60])
    interactive = latency.buckets_of(history.joined(recent).counts, Lane.INTERACTIVE)
    return render(
        request,
        "overview",
        "Overview",
        status=status,
        findings=findings,
        health=health_of(findings),
        headline=headline(findings),
        lookups_a_minute=last_minute.per_minute("finished"),
        median=latency.quantile(interactive, 0.5),
        waiting=sum(queue.waiting for queue in status.providers),
        calls_saved=sum(queue.calls_saved for queue in status.providers),
        firehose_lag=status.lag_of("firehose"),
        firehose_runs=bool(status.alive("firehose")),
        providers=[(q, last_minute.per_minute(f"calls:{q.name}"), _lanes(q)) for q in status.providers],
        budgets=[queue for queue in status.providers if queue.shares],
        waits=[
            (q, q.busy_streams[:MOST_STREAMS_SHOWN], q.busy_streams[MOST_STREAMS_SHOWN:])
            for q in status.queues
        ],
        anything_waits=any(queue.busy_streams or queue.delayed for queue in status.queues),
        processes=[(beat, details_in_words(beat)) for beat in status.processes],
        charts=charts_of(charted, history.WINDOWS[chosen], status.providers),
        windows=history.WINDOWS,
        chosen=chosen,
        delayed_why=DELAYED_WHY,
        most_counted=MOST_COUNTED,
    )


def _lanes(queue: QueueReport) -> Sequence[tuple[int, float]]:
    """Each lane's depth and oldest age, its batch streams included."""
    by_lane = ([stream for stream in queue.streams if stream.lane is lane] for lane in Lane)
    return [
        (sum(one.waiting for one in streams), max((one.oldest_seconds or 0 for one in streams), default=0))
        for streams in by_lane
    ]
