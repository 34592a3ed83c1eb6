"""Starts sagas, or joins callers to the ones that exist."""

from collections.abc import Mapping, Sequence

import redis

from bridgebeats.lookups.machine import SagaState
from bridgebeats.lookups.requests import LookupRequest
from bridgebeats.lookups.results import Answer, answers_of, refusal_of
from bridgebeats.lookups.store import UnitOfWork, transact


class QueueFullError(Exception):
    """Redis has no room for new work."""


def start(requests: Sequence[LookupRequest]) -> list[Answer]:
    """Accept these lookups, and tell how each stands. Once this returns they will reach a final state."""
    if (answers := already_started(requests)) is not None:
        return answers
    work = transact(lambda work: _join(work, requests, _load(work, requests)))
    if isinstance(work.enqueue_error, redis.OutOfMemoryError):
        raise QueueFullError("Redis is out of memory, so no new lookup can be queued now.")
    return _answers(work, requests)


def already_started(requests: Sequence[LookupRequest]) -> list[Answer] | None:
    """The answers, if `start` would change nothing. Takes no write lock and needs no Redis."""
    work = UnitOfWork()
    states = _load(work, requests)
    if any(request.supported and request.key not in states for request in requests):
        return None
    _join(work, requests, states)
    work.plan()
    return None if work.changed else _answers(work, requests)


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
