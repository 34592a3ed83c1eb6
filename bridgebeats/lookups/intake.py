"""Starts sagas, or joins callers to the ones that exist."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import redis

from bridgebeats.lookups.machine import SagaState
from bridgebeats.lookups.requests import LookupRequest
from bridgebeats.lookups.results import Answer, answers_of, get_page, refusal_of
from bridgebeats.lookups.store import UnitOfWork, giving_way, transact
from bridgebeats.music.inputs import identify
from bridgebeats.music.models import Query
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.callers import LOCAL, Caller
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers, tunables
from bridgebeats.runtime.provider_status import ProviderStatus

NO_SUCH_PAGE = Query("unsupported", reason="this installation has no share page at that address")


class QueueFullError(Exception):
    """Redis has no room for new work."""


class TooManyLookupsError(Exception):
    """The caller has as much waiting as it may. The message is for the caller."""

    def __init__(self, provider: str, waiting: int, retry_after: float) -> None:
        label = providers.with_queues()[provider].label
        super().__init__(f"You have {waiting} lookups waiting for {label}. Ask again when some are answered.")
        self.retry_after = retry_after


def start(requests: Sequence[LookupRequest]) -> list[Answer]:
    """Accept these lookups, and tell how each stands. Once this returns they will reach a final state.

    Raises `TooManyLookupsError`, and accepts none, if they need a provider that has too many of the caller's.
    """
    requests = list(map(_without_share_page, requests))
    if (answers := already_started(requests)) is not None:
        return answers
    refusals = _refusals(
        {request.caller for request in requests if request.lane is Lane.INTERACTIVE} - {LOCAL}
    )

    def change(work: UnitOfWork) -> None:
        _join(work, requests, _load(work, requests))
        if refusals:
            work.plan()
            if needed := refusals.keys() & {
                name for state in work.states.values() for name in _needed(state)
            }:
                raise refusals[min(needed)]

    work = transact(change)
    if isinstance(work.enqueue_error, redis.OutOfMemoryError):
        raise QueueFullError("Redis is out of memory, so no new lookup can be queued now.")
    return _answers(work, requests)


def already_started(requests: Sequence[LookupRequest]) -> list[Answer] | None:
    """The answers, if `start` would change nothing. Takes no write lock and needs no Redis."""
    work, requests = UnitOfWork(), list(map(_without_share_page, requests))
    states = _load(work, requests)
    if any(request.supported and request.key not in states for request in requests):
        return None
    _join(work, requests, states)
    work.plan()
    return None if work.changed else _answers(work, requests)


def _refusals(callers: Collection[Caller]) -> dict[str, TooManyLookupsError]:
    """By provider. A paused one does not count, or its pause would keep callers from the others too."""
    refusals = {}
    with suppress(redis.RedisError):
        for name in providers.with_queues() if callers else ():
            lines = get_broker().store(name).lines()
            for caller in callers:
                most = tunables.MOST_WAITING_ANONYMOUS if caller.is_anonymous else tunables.MOST_WAITING
                waiting = sum(lines.get((Lane.INTERACTIVE, one), 0) for one in {caller, giving_way(caller)})
                if waiting >= most.value and name not in ProviderStatus():
                    calls = (waiting - most.value + 1) * sum(lane is Lane.INTERACTIVE for lane, _ in lines)
                    seconds = calls / tunables.of_provider(name).pace.value
                    refusals[name] = TooManyLookupsError(name, waiting, seconds)
    return refusals


def _needed(state: SagaState) -> list[str]:
    """The providers that a saga will ask, if this caller has given it more to do and waits for that."""
    is_more_work = any(state.saga.steps[name]["lane"] == Lane.INTERACTIVE for name in state.new_steps)
    return state.saga.awaited.split() if is_more_work else []


def _without_share_page(request: LookupRequest) -> LookupRequest:
    """A share page stands for the surest of its links that can be read, or else for its code."""
    if request.query.kind != "share_page":
        return request
    if not ((page := get_page(request.query.id or "", request.country)) and page.page_id):
        return replace(request, query=NO_SUCH_PAGE)
    enabled, result = providers.music_services(), page.result
    links = [
        link for name, link in result["links"].items() if name in enabled and not enabled[name].has_uploads
    ]
    best = max(links, key=lambda link: link["confidence"], default=None)
    text = best["url"] if best else result["isrc"] or result["upc"]
    return replace(request, query=identify(text or f"{', '.join(result['artists'])} - {result['title']}"))


def _load(work: UnitOfWork, requests: Sequence[LookupRequest]) -> dict[str, SagaState]:
    keys = {request.key for request in requests if request.supported}
    return {state.saga.key: state for state in work.load(keys, by="key")}


def _join(work: UnitOfWork, requests: Sequence[LookupRequest], states: Mapping[str, SagaState]) -> None:
    states = dict(states)
    for request in requests:
        if request.supported:
            if request.key not in states:
                states[request.key] = work.add(SagaState.open(request, work.now))
            states[request.key].join(request, work.catalogue)


def _answers(work: UnitOfWork, requests: Sequence[LookupRequest]) -> list[Answer]:
    sagas = [state.saga for state in work.states.values()]
    by_key = dict(zip((saga.key for saga in sagas), answers_of(sagas, work.status), strict=True))
    return [by_key[request.key] if request.supported else refusal_of(request) for request in requests]
