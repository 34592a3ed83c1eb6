"""Dead letters: moved from Redis to SQL with their sagas settled, and replayed from there."""

import logging
from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils import timezone

from bridgebeats.db import writing
from bridgebeats.lookups.case import State, is_current
from bridgebeats.lookups.docket import Docket, edit
from bridgebeats.lookups.models import DeadLetter, ProviderState
from bridgebeats.lookups.offers import Ticket, read_ticket
from bridgebeats.music.inputs import tidy
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.consumer import read_message
from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.store import DeadEntry, Stream
from bridgebeats.runtime.redaction import Redactor

logger = logging.getLogger(__name__)

PAGE = 200
LONGEST_REASON = 500


def collect() -> None:
    """An entry leaves Redis only after its row is stored, and storing it twice changes nothing."""
    broker = get_broker()
    for queue in {*broker.used_queues(), *broker.queues}:
        while entries := broker.store(queue).read_dead(PAGE):
            edit(lambda docket: _store(docket, queue, entries))  # noqa: B023
            broker.store(queue).delete_dead(entries)


def replay(letters: QuerySet[DeadLetter]) -> int:
    """Try these again and delete them. Returns how many; one that is not a message at all is kept."""
    replayed, after = 0, 0
    last = letters.order_by("-id").values_list("id", flat=True).first() or 0  # not those that die meanwhile
    while page := list(letters.filter(id__gt=after, id__lte=last).order_by("id")[:PAGE]):
        after = page[-1].id
        messages = [(letter, message) for letter in page if (message := read_message(bytes(letter.payload)))]
        others = [
            Work(message, Stream.parse(letter.stream).lane)
            for letter, message in messages
            if not letter.saga_id
        ]
        get_broker().submit(others)
        edit(lambda docket: _revive(docket, [letter for letter, _ in messages]))  # noqa: B023
        replayed += len(messages)
    return replayed


def _store(docket: Docket, queue: str, entries: Sequence[DeadEntry]) -> None:
    tickets = [_ticket_in(entry) for entry in entries]
    cases = {case.saga.id: case for case in docket.load({ticket.saga_id for ticket in tickets if ticket})}
    letters, hide = [], Redactor()
    for entry, ticket in zip(entries, tickets, strict=True):
        reason = tidy(hide(entry.reason))[:LONGEST_REASON]
        case = cases.get(ticket.saga_id) if ticket else None
        logger.warning("Dead letter on %s: %s", queue, reason, extra={"saga_id": case and case.saga.id})
        if ticket and case and (state := case.states.get(queue)) and is_current(state, ticket.generation):
            case.fail(state, reason)
        elif not ticket and entry.value:
            _offer_again(queue, entry.value)
        letters.append(
            DeadLetter(
                queue=queue,
                entry_id=entry.id,
                stream=entry.stream,
                payload=entry.payload,
                reason=reason,
                saga_id=case.saga.id if case else "",
                died_at=timezone.now(),
            )
        )
    docket.advance(cases.values())
    DeadLetter.objects.bulk_create(letters, ignore_conflicts=True)


def _ticket_in(entry: DeadEntry) -> Ticket | None:
    message = read_message(entry.payload)
    return read_ticket(message) if message else None


def _offer_again(provider: str, value: str) -> None:
    """A mangled payload names no saga, but whoever waits for its value can be left to the sweep."""
    with writing():
        ProviderState.objects.filter(state=State.PENDING, provider=provider, value=tidy(value)).update(
            epoch=0
        )


def _revive(docket: Docket, letters: Sequence[DeadLetter]) -> None:
    cases = {case.saga.id: case for case in docket.load({letter.saga_id for letter in letters})}
    for letter in letters:
        case = cases.get(letter.saga_id)
        if case and (state := case.states.get(letter.queue)) and state.state == State.FAILED:
            case.settle(state, State.WAITING)
    docket.advance(cases.values())
    DeadLetter.objects.filter(id__in=[letter.id for letter in letters]).delete()
