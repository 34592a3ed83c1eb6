"""Loads sagas as cases, and stores what was done to them: first in SQL, then in the queues."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

import redis
from django.db import IntegrityError, OperationalError
from django.utils import timezone

from bridgebeats import db
from bridgebeats.db import writing
from bridgebeats.lookups.case import Case, State
from bridgebeats.lookups.catalogue import Catalogue
from bridgebeats.lookups.ladder import advance
from bridgebeats.lookups.models import ProviderState, Saga, ref_of
from bridgebeats.lookups.offers import offer
from bridgebeats.lookups.signals import cases_moved
from bridgebeats.lookups.waiting import announce
from bridgebeats.music.matching import name_key
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime.provider_status import ProviderStatus

logger = logging.getLogger(__name__)

TRIES = 4  # of a transaction that met another making the same saga, or deadlocked with it


class Docket:
    def __init__(self, *, lock: bool = False, using: str = "default") -> None:
        self.catalogue = Catalogue(timezone.now(), using)
        self.cases: dict[str, Case] = {}
        self.refusal: redis.RedisError | None = None
        """Why the new steps are not in the queues yet. The sweep will offer them again."""
        self._lock = lock
        self._using = using

    @cached_property
    def holds(self) -> ProviderStatus:
        return ProviderStatus()

    @property
    def moved(self) -> list[Case]:
        return [case for case in self.cases.values() if case.changed]

    def load(self, values: Collection[str], by: str = "id") -> list[Case]:
        sagas = db.select(Saga, by, values, lock=self._lock, using=self._using)
        states = defaultdict(list)
        for state in db.select(ProviderState, "saga_id", [saga.id for saga in sagas], using=self._using):
            states[state.saga_id].append(state)
        if not self._lock and self._moved_meanwhile(sagas):
            return self.load(values, by)
        self.catalogue.load(saga.item_id for saga in sagas)
        return [self.add(saga, states[saga.id]) for saga in sagas]

    def _moved_meanwhile(self, sagas: Iterable[Saga]) -> bool:
        """A saga read just before its music was found, with states read just after, looks like a miss."""
        unknown = {saga.id: saga.status for saga in sagas if not saga.item_id}
        again = db.select(Saga, "id", unknown, using=self._using)
        return any(saga.item_id or saga.status != unknown[saga.id] for saga in again)

    def add(self, saga: Saga, states: Iterable[ProviderState] = ()) -> Case:
        case = self.cases[saga.id] = Case(saga, states, self.catalogue)
        return case

    def recognise(self, cases: Iterable[Case]) -> None:
        """Bind these cases to the items that the catalogue already has for them."""
        unknown = [case for case in cases if not case.item]
        links = {case: case.saga.query for case in unknown if case.is_link}
        refs = {case: ref_of(query.provider, query.kind, query.id) for case, query in links.items()}
        subjects = {case: subject for case in unknown if (subject := case.subject)}
        self.catalogue.search(
            refs=set(refs.values()),
            codes={subject.code for subject in subjects.values() if subject.code},
            names={name_key(subject) for subject in subjects.values() if not subject.code} - {""},
        )
        for case in unknown:
            item = self.catalogue.listed_as(refs[case]) if case in refs else None
            if item := item or (self.catalogue.described_as(subjects[case]) if case in subjects else None):
                case.bind(item)

    def advance(self, cases: Iterable[Case]) -> None:
        for case in cases:
            advance(case, self.holds)

    def save(self) -> None:
        moved = self.moved
        self.catalogue.save()
        db.upsert(case.saga for case in moved if case.saga_changed)
        db.upsert(state for case in moved for state in case.changed_states.values())

    def send(self) -> None:
        if not (moved := self.moved):
            return
        steps = [(case.saga, state) for case in moved for state in case.changed_states.values()]
        try:
            announce([case.saga.id for case in moved if case.saga.lane == Lane.INTERACTIVE])
            offer(
                [(saga, state) for saga, state in steps if state.state == State.PENDING and not state.epoch]
            )
        except redis.RedisError as error:
            logger.warning("Leaving %d lookups to the sweep: %s", len(moved), error)
            self.refusal = error
        cases_moved.send_robust(None, docket=self)


def edit(change: Callable[[Docket], object]) -> Docket:
    """Run `change` on a new docket in one transaction, store the result, and queue the new steps."""
    for tries_left in reversed(range(TRIES)):
        try:
            with writing():
                docket = Docket(lock=True)
                change(docket)
                docket.save()
            break
        except (IntegrityError, OperationalError) as error:
            if not tries_left or (isinstance(error, OperationalError) and "deadlock" not in str(error)):
                raise
    docket.send()
    return docket
