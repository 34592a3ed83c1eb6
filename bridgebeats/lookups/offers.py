"""Puts steps in the providers' queues, and reads them back out of messages."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import connection
from dramatiq import Message
from pydantic import TypeAdapter, ValidationError

from bridgebeats.db import writing
from bridgebeats.lookups.models import ProviderState, Saga
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.lanes import Lane

ACTOR = "ask_provider"


class Ticket(NamedTuple):
    """A message's arguments. Its queue names the provider, and the provider state holds the step."""

    saga_id: str
    generation: int


_tickets = TypeAdapter(Ticket)


def read_ticket(message: Message[Any]) -> Ticket | None:
    try:
        return _tickets.validate_python(message.args) if message.actor_name == ACTOR else None
    except ValidationError:
        return None


def offer(steps: Sequence[tuple[Saga, ProviderState]]) -> None:
    """Enqueue these states' steps, and then note the epoch. A crash in between only offers them twice."""
    if not steps:
        return
    epoch = get_broker().submit(_work(saga, state) for saga, state in steps)
    with writing(), connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {ProviderState._meta.db_table} SET epoch = %s WHERE id = %s AND generation = %s",
            sorted((epoch, state.id, state.generation) for _, state in steps),
        )


def _work(saga: Saga, state: ProviderState) -> Work:
    ticket = tuple(Ticket(saga.id, state.generation))
    return Work(
        Message(state.provider, ACTOR, ticket, {}, {}, message_id=f"{state.id}:{state.generation}"),
        Lane(state.lane),
        operation=state.operation,
        partition=state.country,
        value=state.value,
        follow_up=state.since > saga.opened_at,
        discovered=saga.discovered,
        since=state.since.timestamp(),
    )
