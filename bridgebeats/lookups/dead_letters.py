"""Dead letters: moved from Redis to SQL with their sagas settled, and replayed from there."""

import logging
from collections.abc import Container, Sequence

from django.db.models import QuerySet
from django.utils import timezone

from bridgebeats.lookups.catalogue import Question
from bridgebeats.lookups.models import DeadLetter, Saga
from bridgebeats.lookups.store import ACTOR, Ticket, UnitOfWork, read_ticket, transact
from bridgebeats.music.inputs import tidy
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.consumer import read_message
from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.store import DeadEntry, Stream
from bridgebeats.runtime.redaction import Redactor

logger = logging.getLogger(__name__)

PAGE = 200
LONGEST_REASON = 500
WHY_KEPT = "whose payload is not a message, or whose lookup is no longer stored"


def collect() -> None:
    """An entry leaves Redis only after its row is stored, and storing it twice changes nothing."""
    broker = get_broker()
    for queue in {*broker.used_queues(), *broker.queues}:
        while entries := broker.store(queue).read_dead(PAGE):
            transact(lambda work: _store(work, queue, entries))  # noqa: B023
            broker.store(queue).delete_dead(entries)


def replay(letters: QuerySet[DeadLetter]) -> int:
    """Try these again and delete them. Returns how many. The rest are kept, for the reason in `WHY_KEPT`."""
    replayed, after = 0, 0
    last = letters.order_by("-id").values_list("id", flat=True).first() or 0  # not those that die meanwhile
    while page := list(letters.filter(id__gt=after, id__lte=last).order_by("id")[:PAGE]):
        after = page[-1].id
        sagas = set(Saga.objects.filter(id__in=[one.saga_id for one in page]).values_list("id", flat=True))
        others = {
            letter: Work(message, Stream.parse(letter.stream).lane)
            for letter in page
            if (message := read_message(bytes(letter.payload))) and message.actor_name != ACTOR
        }
        get_broker().submit(others.values())
        done = [letter for letter in page if letter.saga_id in sagas or letter in others]
        transact(lambda work: _replay_sagas(work, done))  # noqa: B023
        replayed += len(done)
    return replayed


def _store(work: UnitOfWork, queue: str, entries: Sequence[DeadEntry]) -> None:
    tickets = [_ticket_in(entry) for entry in entries]
    work.load({ticket.saga_id for ticket in tickets if ticket})
    letters, hide = [], Redactor()
    for entry, ticket in zip(entries, tickets, strict=True):
        reason = tidy(hide(entry.reason))[:LONGEST_REASON]
        state = work.states.get(ticket.saga_id) if ticket else None
        logger.warning("Dead letter on %s: %s", queue, reason, extra={"saga_id": state and state.saga.id})
        if ticket and state and state.current_step(queue, ticket.generation):
            state.fail_step(queue, reason)
        letters.append(
            DeadLetter(
                queue=queue,
                entry_id=entry.id,
                stream=entry.stream,
                payload=entry.payload,
                reason=reason,
                saga_id=state.saga.id if state else "",
                died_at=timezone.now(),
            )
        )
    DeadLetter.objects.bulk_create(letters, ignore_conflicts=True)
    if mangled := {entry.value for entry, ticket in zip(entries, tickets, strict=True) if not ticket} - {""}:
        for state in work.load(_sagas_asking(queue, mangled) - work.states.keys()):
            state.lose_steps()


def _ticket_in(entry: DeadEntry) -> Ticket | None:
    message = read_message(entry.payload)
    return read_ticket(message) if message else None


def _sagas_asking(provider: str, values: Container[str]) -> set[str]:
    """A mangled payload names no saga, but its entry still has the value that was to be asked."""
    waiting = Saga.objects.filter(status=Saga.Status.OPEN, awaited__contains=provider)
    return {
        id
        for id, steps in waiting.values_list("id", "steps").iterator()
        if provider in steps and Question.parse(steps[provider]["question"]).value in values
    }


def _replay_sagas(work: UnitOfWork, letters: Sequence[DeadLetter]) -> None:
    for state in work.load({letter.saga_id for letter in letters}):
        state.replay()
    DeadLetter.objects.filter(id__in=[letter.id for letter in letters]).delete()
