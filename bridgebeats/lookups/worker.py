"""A worker's side: one delivery makes at most one call, whose replies are stored and move their sagas on."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Lock
from typing import NamedTuple

from django.utils import timezone

from bridgebeats import db
from bridgebeats.lookups.catalogue import Question, reply_to
from bridgebeats.lookups.models import Reply, Saga
from bridgebeats.lookups.store import Ticket, UnitOfWork, read_ticket, transact
from bridgebeats.providers import base, checkup
from bridgebeats.queueing import errors
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.delivery import Delivery, StreamEntry
from bridgebeats.queueing.policy import EVERY_OPERATION, Cause
from bridgebeats.queueing.probes import Probes
from bridgebeats.runtime import providers

DENIED_FOR = 300  # seconds before credentials that were refused are tried again
IN_FLIGHT_WAIT = 0.2  # seconds
MOST_TOGETHER = 300  # steps in one transaction, which a person's may have to wait for
HELD_FOR = 480  # seconds, which leaves time for the call within an actor's 10 minutes
STORE_AGAIN_AFTER = 0.5

_in_flight: set[str] = set()
_in_flight_lock = Lock()


class LiveStep(NamedTuple):
    """An entry whose saga still waits for it."""

    entry: StreamEntry
    ticket: Ticket
    question: str
    since: float


class AnsweredStep(NamedTuple):
    provider: str
    ticket: Ticket
    reply: Reply | None
    """None if no call was needed."""


def make_call(delivery: Delivery) -> None:
    name = delivery.queue_name
    with _unless_in_flight(_live_steps(delivery)) as steps:
        known = _answered_meanwhile(steps) if name in providers.with_queues() else {s.question for s in steps}
        unknown = [step for step in steps if step.question not in known]
        _store([AnsweredStep(name, step.ticket, None) for step in steps if step.question in known])
        for step in steps:
            if step.question in known:
                step.entry.finish()
        if not unknown:
            delivery.made_call = False
            return
        replies = _fetch(delivery, unknown)
        delivery.unanswered = [step.entry for step in unknown if step.question not in replies]
        answered = [step for step in unknown if step.question in replies]
        _store([AnsweredStep(name, step.ticket, replies[step.question]) for step in answered])


@contextmanager
def calling(delivery: Delivery, operation: str) -> Iterator[None]:
    """Keep to the pace, and tell the broker in its own terms what a provider's error means."""
    get_broker().confirm_turn(delivery, operation)
    probe = operation if providers.with_queues()[delivery.queue_name].samples else ""
    try:
        yield
    except base.BatchRefusedError as error:
        raise errors.NoBatchesError(str(error)) from None
    except base.RejectedError as error:
        raise errors.BadValueError(str(error)) from None
    except (base.ThrottledError, base.AccessDeniedError) as error:
        if probe and (isinstance(error, base.AccessDeniedError) or error.in_doubt):
            raise errors.CallRefusedError(str(error), probe) from None
        raise _pause_for(error, operation) from None
    except base.ProviderError as error:
        raise errors.CallFailedError(str(error), probe) from None


def probe(delivery: Delivery) -> None:
    """Ask for a sample. Any well-formed reply, a miss too, shows that the operation works."""
    broker, name, [entry] = get_broker(), delivery.queue_name, delivery.entries
    operation, suspect = entry.message.args
    provider, probes = providers.with_queues().get(name), Probes(broker.store(name), operation)
    if provider is None or operation not in provider.batch_sizes:
        delivery.made_call = False
        return
    cooldown = broker.policy.limits(name).cooldown
    broker.confirm_turn(delivery, operation)
    entry.finish()
    try:
        with suppress(base.RejectedError):
            provider.titles(operation, checkup.samples(provider)[operation][:1], checkup.COUNTRY)
    except (base.ThrottledError, base.AccessDeniedError) as error:
        pause = _pause_for(error, operation)
        probes.failed(cooldown, pause.seconds)
        raise pause from None
    except base.ProviderError as error:
        raise errors.PauseError(str(error), probes.failed(cooldown), Cause.OUTAGE, operation) from None
    probes.passed(suspect)


def _pause_for(error: base.ThrottledError | base.AccessDeniedError, operation: str) -> errors.PauseError:
    if isinstance(error, base.AccessDeniedError):
        return errors.PauseError(str(error), DENIED_FOR, Cause.DENIED)
    scope = EVERY_OPERATION if error.whole_provider else operation
    return errors.PauseError(str(error), error.seconds, Cause.RATE_LIMIT, scope)


def _live_steps(delivery: Delivery) -> list[LiveStep]:
    """Entries that are out of date are finished, with no call and no write."""
    tickets = [(entry, read_ticket(entry.message)) for entry in delivery.undecided]
    queued = db.column(Saga, "steps", {ticket.saga_id for _, ticket in tickets if ticket})
    live = []
    for entry, ticket in tickets:
        if ticket is None:
            entry.dead_letter("its arguments are not a saga and a generation")
            continue
        step = queued.get(ticket.saga_id, {}).get(delivery.queue_name)
        if step and step["generation"] == ticket.generation:
            live.append(LiveStep(entry, ticket, step["question"], step["since"]))
        else:
            entry.finish()
    return live


@contextmanager
def _unless_in_flight(steps: Sequence[LiveStep]) -> Iterator[list[LiveStep]]:
    """Set aside the steps whose questions another thread is asking, so that no call is made twice."""
    with _in_flight_lock:
        ours = {step.question for step in steps} - _in_flight
        _in_flight.update(ours)
    for step in steps:
        if step.question not in ours:
            step.entry.put_back(None, IN_FLIGHT_WAIT)
    try:
        yield [step for step in steps if step.question in ours]
    finally:
        with _in_flight_lock:
            _in_flight.difference_update(ours)


def _answered_meanwhile(steps: Sequence[LiveStep]) -> set[str]:
    """The questions that were asked for other sagas while these steps waited."""
    replies = db.select(Reply, "id", {step.question for step in steps})
    fetched_at = {reply.id: reply.fetched_at.timestamp() for reply in replies}
    outdated = {step.question for step in steps if fetched_at.get(step.question, 0) < step.since}
    return fetched_at.keys() - outdated


def _fetch(delivery: Delivery, steps: Sequence[LiveStep]) -> dict[str, Reply]:
    """By question. The steps of one delivery share their operation and country."""
    questions = {step.question: Question.parse(step.question) for step in steps}
    first = questions[steps[0].question]
    db.release_connection()
    with calling(delivery, first.operation):
        values = [question.value for question in questions.values()]
        fetched = providers.with_queues()[first.provider].fetch(first.operation, values, first.country)
    # Never older than its steps, whichever machine's clock is behind.
    now = max(timezone.now(), datetime.fromtimestamp(max(step.since for step in steps), UTC))
    return {
        key: reply_to(key, fetched[it.value], now) for key, it in questions.items() if it.value in fetched
    }


def _store(steps: Sequence[AnsweredStep]) -> None:
    """Replies have cost quota. While the database is away or full they are held, not asked for again."""
    give_up_at = time.monotonic() + HELD_FOR
    while steps:
        try:
            return _group_commit.store(steps)
        except db.DATABASE_OUTAGES:
            if time.monotonic() > give_up_at or get_broker().lanes.stopping:
                raise
            db.release_connection()
            time.sleep(STORE_AGAIN_AFTER)
    return None


def apply_replies(steps: Sequence[AnsweredStep]) -> None:
    def change(work: UnitOfWork) -> None:
        work.load({step.ticket.saga_id for step in steps})
        for provider, ticket, reply in steps:
            if reply:
                work.catalogue.add(reply)
            state = work.states.get(ticket.saga_id)
            if state and state.current_step(provider, ticket.generation):
                state.apply_reply(provider)

    transact(change)


_group_commit = db.GroupCommit(apply_replies, MOST_TOGETHER)
