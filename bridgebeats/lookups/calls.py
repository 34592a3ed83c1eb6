"""One delivery makes one provider call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bridgebeats import db
from bridgebeats.db import release_connection
from bridgebeats.lookups import replies
from bridgebeats.lookups.case import is_current, state_id
from bridgebeats.lookups.docket import edit
from bridgebeats.lookups.models import ProviderState
from bridgebeats.lookups.offers import read_ticket
from bridgebeats.lookups.twins import without_twins
from bridgebeats.providers import base
from bridgebeats.queueing import errors as queue_errors
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.delivery import Delivery, StreamEntry
from bridgebeats.queueing.policy import EVERY_OPERATION, Cause
from bridgebeats.runtime import providers

DENIED_FOR = 300  # seconds before credentials that were refused are tried again


def make_call(delivery: Delivery) -> None:
    with without_twins(delivery):
        _make_call(delivery)


def _make_call(delivery: Delivery) -> None:
    name = delivery.queue_name
    live = _live_entries(delivery)
    states = list({state.id: state for _, state in live}.values())
    if not states or name not in providers.with_queues():
        delivery.made_call = False
        advance_sagas([state.saga_id for state in states])
        return
    release_connection()
    operation, values = states[0].operation, list(dict.fromkeys(state.value for state in states))
    with calling(delivery, operation):
        found = providers.with_queues()[name].fetch(operation, values, states[0].country)
    delivery.unanswered = [entry for entry, state in live if state.value not in found]
    replies.store([replies.Reply(state, found[state.value]) for state in states if state.value in found])


def advance_sagas(saga_ids: Sequence[str]) -> None:
    if saga_ids:
        edit(lambda docket: docket.advance(docket.load(saga_ids)))


@contextmanager
def calling(delivery: Delivery, operation: str) -> Iterator[None]:
    """Keep to the pace, and tell the broker in its own terms what a provider's error means."""
    get_broker().confirm_turn(delivery, operation)
    try:
        yield
    except base.ThrottledError as error:
        scope = EVERY_OPERATION if error.whole_provider else operation
        raise queue_errors.PauseError(str(error), error.seconds, Cause.RATE_LIMIT, scope) from None
    except base.AccessDeniedError as error:
        raise queue_errors.PauseError(str(error), DENIED_FOR, Cause.DENIED) from None
    except base.BatchRefusedError as error:
        raise queue_errors.NoBatchesError(str(error)) from None
    except base.RejectedError as error:
        raise queue_errors.BadValueError(str(error)) from None
    except base.ProviderError as error:
        raise queue_errors.CallFailedError(str(error)) from None


def _live_entries(delivery: Delivery) -> list[tuple[StreamEntry, ProviderState]]:
    """The entries whose steps are still wanted. The rest are finished with no call and no write."""
    tickets = [(entry, read_ticket(entry.message)) for entry in delivery.undecided]
    ids = {state_id(ticket.saga_id, delivery.queue_name) for _, ticket in tickets if ticket}
    states = {state.saga_id: state for state in db.select(ProviderState, "id", ids)}
    live = []
    for entry, ticket in tickets:
        if ticket is None:
            entry.dead_letter("its arguments are not a saga and a generation")
        elif (state := states.get(ticket.saga_id)) and is_current(state, ticket.generation):
            live.append((entry, state))
        else:
            entry.finish()
    return live
