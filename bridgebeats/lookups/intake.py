"""Starts sagas, or joins callers to the ones that exist."""

from collections.abc import Sequence
from datetime import timedelta

import redis

from bridgebeats import db
from bridgebeats.lookups.case import Case, State
from bridgebeats.lookups.docket import Docket, edit
from bridgebeats.lookups.models import ProviderState, Saga, to_json
from bridgebeats.lookups.requests import LookupRequest
from bridgebeats.lookups.results import Answer, answer_of, refusal_of
from bridgebeats.runtime import providers, tunables

SHORT_LINK_MISS = timedelta(minutes=5)  # a prerelease link starts to work without notice


class QueueFullError(Exception):
    """Redis has no room for new work."""


def start(asks: Sequence[LookupRequest]) -> list[Answer]:
    """Accept these lookups, and tell how each stands. Once this returns they will reach a final state."""
    if (answers := already_started(asks)) is not None:
        return answers
    supported = [ask for ask in asks if ask.supported]
    docket = edit(lambda docket: _join_all(docket, supported, _load(docket, supported)))
    if isinstance(docket.refusal, redis.OutOfMemoryError):
        raise QueueFullError("Redis is out of memory, so no new lookup can be queued now.")
    return _answers(docket, asks)


def already_started(asks: Sequence[LookupRequest]) -> list[Answer] | None:
    """The answers, if `begin` would change nothing. Takes no write lock and needs no Redis."""
    docket, supported = Docket(), [ask for ask in asks if ask.supported]
    cases = _load(docket, supported)
    if any(ask.key not in cases for ask in supported):
        return None
    _join_all(docket, supported, cases)
    return None if docket.moved or docket.catalogue.changed else _answers(docket, asks)


def _answers(docket: Docket, asks: Sequence[LookupRequest]) -> list[Answer]:
    cases = {case.saga.key: case for case in docket.cases.values()}
    return [
        answer_of(cases[ask.key], docket.holds, ask.providers) if ask.supported else refusal_of(ask)
        for ask in asks
    ]


def _load(docket: Docket, asks: Sequence[LookupRequest]) -> dict[str, Case]:
    return {case.saga.key: case for case in docket.load({ask.key for ask in asks}, by="key")}


def _join_all(docket: Docket, asks: Sequence[LookupRequest], cases: dict[str, Case]) -> None:
    for ask in asks:
        if ask.key not in cases:
            cases[ask.key] = _open(docket, ask)
    docket.recognise(cases.values())
    for ask in asks:
        case = cases[ask.key]
        _join(case, ask)
        docket.advance([case])


def _open(docket: Docket, ask: LookupRequest) -> Case:
    now = docket.catalogue.now
    case = docket.add(
        db.new(
            Saga,
            key=ask.key,
            asked=to_json(ask.query),
            country=ask.country,
            lane=ask.lane,
            discovered=ask.discovered,
            lead=ask.lead,
            opened_at=now,
            due_at=now + timedelta(seconds=tunables.SAGA_EXPIRY.value),
        )
    )
    if ask.useful_hint:
        case.set_hint(ask.useful_hint)
    return case


def _join(case: Case, ask: LookupRequest) -> None:
    """Add the caller's providers, raise the lane, and start again whatever has gone stale."""
    saga = case.saga
    now_wanted = saga.discovered and not ask.discovered
    if saga.status != Saga.Status.OPEN:
        saga.lane, saga.discovered = ask.lane, ask.discovered  # stored only if the saga opens again
    else:
        lane = ask.lane if ask.lane.outranks(saga.lane) else saga.lane
        case.update(saga, lane=lane, discovered=saga.discovered and ask.discovered)
    for name in ask.providers:
        case.update(case.state(name), wanted=True)
    if case.is_link and (source := saga.query.provider) and source in providers.music_services():
        case.state(source)
    for state in case.states.values():
        if state.provider not in providers.with_queues():
            continue
        if state.state == State.PENDING:
            if now_wanted or case.lane_for(state).outranks(state.lane):
                case.start(state, state.step)
        elif (state.provider in ask.providers or not state.wanted or not case.item) and _is_stale(
            case, state
        ):
            case.restart(state)


def _is_stale(case: Case, state: ProviderState) -> bool:
    listing = case.listings.get(state.provider)
    if state.state == State.FAILED:
        return True
    if state.state == State.FOUND:
        given = case.skips_source and state.provider == case.saga.query.provider
        looked_up = case.item and state.provider in providers.searchable() and not given
        return bool(looked_up and not (listing and case.catalogue.is_fresh(listing)))
    if state.state == State.NOT_FOUND and listing:
        return not case.catalogue.is_fresh(listing)
    patience = (
        SHORT_LINK_MISS if case.saga.query.kind == "short_link" else timedelta(tunables.MISS_DAYS.value)
    )
    return state.state == State.NOT_FOUND and case.now - state.since > patience
