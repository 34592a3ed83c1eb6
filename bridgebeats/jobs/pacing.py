"""What a job's rows cost each provider, and which providers are ready for more of them.

Each provider works through a job at its own pace, with a bounded number of rows in its queue. So Redis
stays small, a small job is not stuck behind a large one, and a slow or held provider delays no other.
"""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from bridgebeats.jobs.models import BLOCK_ROWS, Job
from bridgebeats.lookups import LookupRequest, subject_of
from bridgebeats.music.models import Music
from bridgebeats.providers.base import Step
from bridgebeats.queueing.broker import get_broker
from bridgebeats.runtime import providers

WINDOW_SECONDS = 10
SMALLEST_WINDOW = 2 * BLOCK_ROWS  # the next block arrives before the last batch of this one has to leave
LARGEST_WINDOW = 2000
_ANY_TRACK = Music(title="Title", artists=("Artist",), code="1")


def costs_of(sample: Sequence[LookupRequest]) -> dict[str, dict[str, float]]:
    """Calls and values for an average row, supposing that the catalogue has none and first tries hit."""
    costs: dict[str, dict[str, float]] = {}
    for request in sample:
        for name, steps in _first_steps(request) if request.supported else ():
            if steps:
                batch_size = get_broker().policy.limits(name).batch_sizes.get(steps[0].operation, 1)
                cost = costs.setdefault(name, {"calls": 0, "values": 0, "reads": 0, "may_miss": 0})
                cost["calls"] += 1 / batch_size / len(sample)
                cost["values"] += 1 / len(sample)
                cost["reads"] += (steps[0].by == "source") / len(sample)
                cost["may_miss"] += (steps[0].by != "source" and len(steps) > 1) / len(sample)
    return costs


def _first_steps(request: LookupRequest) -> Iterator[tuple[str, Sequence[Step]]]:
    query, with_queues = request.query, providers.with_queues()
    told = request.useful_hint or (subject_of(query) if query.provider is None else None)
    if told is None:
        readers = [one for one in with_queues.values() if one.read(query)]
        if not (reader := min(readers, key=lambda one: one.name != query.provider, default=None)):
            return
        yield reader.name, reader.read(query)
    identified = replace(_ANY_TRACK, kind="album") if query.kind == "album" else _ANY_TRACK
    subject = told or identified
    for name in sorted(request.providers, key=lambda name: with_queues[name].slow):
        if name != query.provider:
            yield name, list(with_queues[name].find(subject))
            subject = replace(subject, code=subject.code or identified.code)  # the first hit brings one


def speed_of(job: Job, provider: str) -> float:
    """Rows a second. 0 if the job needs no call of this provider."""
    calls: float = job.costs.get(provider, {}).get("calls", 0)
    return (get_broker().policy.limits(provider).requests_per_second or math.inf) / calls if calls else 0


def ready_for_more(speeds: Mapping[str, float], busy: Mapping[str, int], held: Container[str]) -> list[str]:
    """Of the providers that have reached the same block, those that should start it now.

    Starting a row twice costs twice, so providers stay together unless one would hold the others back.
    """
    ready = [name for name, speed in speeds.items() if busy.get(name, 0) + BLOCK_ROWS <= _window(speed)]
    fastest = max((speeds[name] for name in ready), default=0)
    full = [name for name in speeds if name not in ready]
    if full and (not fastest or any(speeds[name] * 2 >= fastest and name not in held for name in full)):
        return []
    return ready


def _window(speed: float) -> float:
    return min(max(speed * WINDOW_SECONDS, SMALLEST_WINDOW), LARGEST_WINDOW) if speed else LARGEST_WINDOW
