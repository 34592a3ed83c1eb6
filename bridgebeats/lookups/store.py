"""Loads sagas, has them planned, and stores what changed: first in SQL, then in the queues."""

import logging
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import redis
from django.db import IntegrityError, OperationalError, connection
from django.utils import timezone
from dramatiq import Message
from pydantic import TypeAdapter, ValidationError

from bridgebeats import db
from bridgebeats.lookups import pages
from bridgebeats.lookups.catalogue import Catalogue, Question
from bridgebeats.lookups.machine import SagaState
from bridgebeats.lookups.models import Saga
from bridgebeats.lookups.planner import PATIENCE, plan_next_steps
from bridgebeats.lookups.signals import sagas_changed
from bridgebeats.lookups.waiting import notify
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.callers import Caller
from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers
from bridgebeats.runtime.periodic import HOUSEKEEPING
from bridgebeats.runtime.provider_status import ProviderStatus

logger = logging.getLogger(__name__)

ACTOR = "ask_provider"
GIVES_WAY_INTERACTIVE = 10  # seconds
GIVES_WAY_IN_A_JOB = 600
TRIES = 4  # of a transaction that met another making the same saga, or deadlocked with it
_FIXED_COLUMNS = ("id", "key", "query", "hint", "country", "discovered")
_CHANGING_COLUMNS = [
    str(field.column) for field in Saga._meta.concrete_fields if field.column not in _FIXED_COLUMNS
]


class UnitOfWork:
    def __init__(self, *, lock: bool = False) -> None:
        self.now = timezone.now()
        self.catalogue = Catalogue()
        self.status = ProviderStatus()
        self.states: dict[str, SagaState] = {}
        self.enqueue_error: redis.RedisError | None = None
        """Why the new steps are not in the queues yet. The sweep will enqueue them."""
        self._lock = lock

    @property
    def changed(self) -> list[SagaState]:
        return [state for state in self.states.values() if state.changed]

    def load(self, values: Collection[str], by: str = "id") -> list[SagaState]:
        return [self.add(SagaState(saga, self.now)) for saga in db.select(Saga, by, values, lock=self._lock)]

    def add(self, state: SagaState) -> SagaState:
        self.states[state.saga.id] = state
        return state

    def plan(self) -> None:
        """The replies that plans lacked are loaded together. A plan is made again if one of its exists."""
        states = [state for state in self.states.values() if state.needs_plan]
        while states:
            plans = [(state, plan_next_steps(state.saga, self.catalogue, self.status)) for state in states]
            loaded = self.catalogue.load(question for _, plan in plans for question in plan.unanswered)
            for state, plan in plans:
                if loaded.isdisjoint(plan.unanswered):
                    state.apply_plan(plan)
            states = [state for state in states if state.needs_plan]

    def save(self) -> None:
        changed = self.changed
        self.catalogue.save()
        pages.update(changed, self.now)
        db.upsert((state.saga for state in changed), columns=_CHANGING_COLUMNS)

    def send(self) -> None:
        if not (changed := self.changed):
            return
        try:
            notify([id for state in changed for id in (state.saga.id, state.saga.page_id) if id])
            enqueue_steps([(state.saga, state.new_steps, state.epoch_before) for state in changed])
            if ids := [state.saga.id for state in changed if state.others_could_answer and state.new_steps]:
                get_broker().send(
                    HOUSEKEEPING, "replace_late_providers", ids, lane=Lane.INTERACTIVE, delay=PATIENCE
                )
            get_broker().submit(work for state in changed for work in _work_for_new_callers(state))
        except redis.RedisError as error:
            logger.warning("Leaving %d lookups to the sweep: %s", len(changed), error)
            self.enqueue_error = error
        finished = [state.saga for state in changed if state.was_open and not state.saga.is_open]
        sagas_changed.send_robust(None, sagas=[state.saga for state in changed], finished=finished)


def transact(change: Callable[[UnitOfWork], object]) -> UnitOfWork:
    """Run `change` in one transaction, plan and store the sagas that it moved, and queue their steps."""
    for tries_left in reversed(range(TRIES)):
        try:
            with db.writing():
                work = UnitOfWork(lock=True)
                change(work)
                work.plan()
                work.save()
            break
        except (IntegrityError, OperationalError) as error:
            deadlock = getattr(error.__cause__, "sqlstate", None) == "40P01"
            if not tries_left or not (deadlock or isinstance(error, IntegrityError)):
                raise
    work.send()
    return work


class Ticket(NamedTuple):
    """A message's arguments. Its queue names the provider, and the saga holds the step."""

    saga_id: str
    generation: int


_tickets = TypeAdapter(Ticket)


def read_ticket(message: Message[Any]) -> Ticket | None:
    try:
        return _tickets.validate_python(message.args) if message.actor_name == ACTOR else None
    except ValidationError:
        return None


def enqueue_steps(steps: Sequence[tuple[Saga, Collection[str], int]]) -> None:
    """Enqueue the steps of these providers, and then note the epoch. A crash in between enqueues them twice.

    With each saga comes the epoch of its other steps, which it keeps if it has any.
    """
    if not (steps := [one for one in steps if one[1]]):
        return
    epoch = get_broker().submit(
        work_for(saga, name, caller) for saga, names, _ in steps for name in names for caller in saga.callers
    )
    epochs = [
        (saga.id, saga.generation, epoch if len(names) == len(saga.steps) else min(epoch, earlier))
        for saga, names, earlier in steps
    ]
    with db.writing(), connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {Saga._meta.db_table} SET epoch = %s WHERE id = %s AND generation = %s",
            [(epoch, id, generation) for id, generation, epoch in sorted(epochs)],
        )


def _work_for_new_callers(state: SagaState) -> list[Work]:
    queued_before = state.saga.steps.keys() - state.new_steps
    return [work_for(state.saga, name, caller) for caller in state.new_callers for name in queued_before]


def _gives_way_for(saga: Saga, question: Question) -> float:
    """The seconds by which a step goes back in its caller's line.

    A service that bridges lead to has few turns. Batches and the links that were asked about get them first.
    """
    provider = providers.music_services().get(question.provider)
    if not (provider and provider.bridges) or saga.discovered:
        return 0
    if provider.batch_sizes.get(question.operation, 1) > 1 or question.value == saga.target.id:
        return 0
    return GIVES_WAY_INTERACTIVE if saga.lane == Lane.INTERACTIVE else GIVES_WAY_IN_A_JOB


def giving_way(caller: Caller) -> Caller:
    """Whose turns a step that gives way takes.

    A bot's chats go round, so going back in one chat's line would let no other chat's link past.
    """
    return caller._replace(name=f"{caller.name}:searches") if caller.part else caller


def work_for(saga: Saga, provider: str, caller: Caller) -> Work:
    step = saga.steps[provider]
    question, generation = Question.parse(step["question"]), step["generation"]
    gives_way = _gives_way_for(saga, question)
    if gives_way and step["lane"] == Lane.INTERACTIVE:
        caller = giving_way(caller)
    return Work(
        Message(
            provider, ACTOR, (saga.id, generation), {}, {}, message_id=f"{saga.id}:{provider}:{generation}"
        ),
        Lane(step["lane"]),
        operation=question.operation,
        partition=question.country,
        value=question.value,
        follow_up=step["since"] > saga.opened_at.timestamp(),
        caller=caller,
        began=saga.opened_at.timestamp() + gives_way,
        since=step["since"],
    )
