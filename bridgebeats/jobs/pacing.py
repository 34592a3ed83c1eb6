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
BRIDGED_SHARE = 0.85  # of tracks, those for which a bridge is supposed to have a candidate
_ANY_TRACK = Music(title="Title", artists=("Artist",), code="1")


def costs_of(sample: Sequence[LookupRequest]) -> dict[str, dict[str, float]]:
    """Calls and values for an average row, supposing that the catalogue has none and first tries hit."""
    costs: dict[str, dict[str, float]] = {}
    for request in sample:
        for name, steps, share in _first_steps(request) if request.supported else ():
            if steps:
                batch_size = get_broker().policy.limits(name).batch_sizes.get(steps[0].operation, 1)
                cost = costs.setdefault(name, {"calls": 0, "values": 0, "reads": 0, "may_miss": 0})
                cost["calls"] += share / batch_size / len(sample)
                cost["values"] += share / len(sample)
                cost["reads"] += (steps[0].by == "source") / len(sample)
                cost["may_miss"] += (steps[0].by != "source" and len(steps) > 1) / len(sample)
    return costs


def _first_steps(request: LookupRequest) -> Iterator[tuple[str, Sequence[Step], float]]:
    """Each with the share of such rows that take it."""
    query, with_queues = request.query, providers.with_queues()
    told = request.useful_hint or (subject_of(query) if query.provider is None else None)
    if told is None:
        readers = [one for one in with_queues.values() if one.read(query)]
        if not (reader := min(readers, key=lambda one: one.name != query.provider, default=None)):
            return
        yield reader.name, reader.read(query), 1
    identified = replace(_ANY_TRACK, kind="album") if query.kind == "album" else _ANY_TRACK
    subject = told or identified
    for name in sorted(request.providers, key=lambda name: with_queues[name].slow):
        if name != query.provider:
            provider = with_queues[name]
            bridges = (with_queues[one] for one in provider.bridges if one in with_queues)
            proposed = BRIDGED_SHARE if any(one.propose(subject, name) for one in bridges) else 0
            if proposed:
                yield name, provider.read_candidates(subject.kind, ["1"]), proposed
            yield name, list(provider.find(subject)), 1 - proposed
            subject = replace(subject, code=subject.code or identified.code)  # the first hit brings one


def speed_of(job: Job, provider: str) -> float:
    """Rows a second. 0 if the job needs no call of this provider."""
    calls: float = job.costs.get(provider, {}).get("calls", 0)
    return (get_broker().policy.limits(provider).requests_per_second or math.inf) / calls if calls else 0


def ready_for_more(speeds: Mapping[str, float], busy: Mapping[str, int], held: Container[str]) -> list[str]:
    """Of the providers that have reached the same block, those that should start it now.

    Starting a row twice costs twice, so providers stay together unless one would hold the others back.
    """
    ready = [name for name in speeds if busy.get(name, 0) + BLOCK_ROWS <= _window(name, speeds[name])]
    fastest = max((speeds[name] for name in ready), default=0)
    full = [name for name in speeds if name not in ready]
    if full and (not fastest or any(speeds[name] * 2 >= fastest and name not in held for name in full)):
        return []
    return ready


def _window(name: str, speed: float) -> float:
    """The few rows that a bridge does not know are slow, and must not keep the many that it does waiting."""
    provider = providers.music_services().get(name)
    if not speed or (provider and provider.bridges and not provider.source_only):
        return LARGEST_WINDOW
    return min(max(speed * WINDOW_SECONDS, SMALLEST_WINDOW), LARGEST_WINDOW)
