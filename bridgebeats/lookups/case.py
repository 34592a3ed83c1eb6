"""One saga in memory, and the moves that its provider states can make. `ladder` decides which."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from bridgebeats import db
from bridgebeats.lookups.catalogue import Catalogue
from bridgebeats.lookups.models import Item, Listing, ProviderState, Saga, name_of, to_json
from bridgebeats.lookups.requests import subject_of
from bridgebeats.music.models import Music, Query
from bridgebeats.providers.base import Step
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers, tunables

State = ProviderState.State

LONGEST_TIMELINE = 20  # events kept for one provider


class Case:
    def __init__(self, saga: Saga, states: Iterable[ProviderState], catalogue: Catalogue) -> None:
        self.saga = saga
        self.states = {state.provider: state for state in states}
        self.catalogue = catalogue
        self.now = catalogue.now
        self.saga_changed = saga._state.adding
        self.was_open = saga.status == Saga.Status.OPEN and not saga._state.adding
        self.changed_states: dict[str, ProviderState] = {}

    @property
    def item(self) -> Item | None:
        return self.catalogue.items[self.saga.item_id] if self.saga.item_id else None

    @property
    def listings(self) -> dict[str, Listing]:
        return self.catalogue.listings(item, self.saga.country) if (item := self.item) else {}

    @property
    def is_link(self) -> bool:
        return self.saga.query.kind in ("track", "album")

    @property
    def skips_source(self) -> bool:
        """Whether a hint stands in for the link's own provider, which we cannot ask or need not."""
        if not (hint := self.saga.hint):
            return False
        source = providers.music_services().get(self.saga.query.provider or "")
        return source is None or source.source_only or bool(hint.code and hint.title)

    @property
    def link_is_dead(self) -> bool:
        """Its own provider does not know it, although a search there may have found the music since."""
        query = self.saga.query
        if not (source := self.states.get(query.provider or "")):
            return False
        reading = f"{query.kind}-id:"
        gone_past = source.by not in ("", "source") or not all(
            key.startswith(reading) for key in source.tried
        )
        return source.state == State.NOT_FOUND or gone_past

    @property
    def subject(self) -> Music | None:
        """The best description so far. A link that is still to be read has none."""
        if self.is_link:
            told = self.saga.hint if self.skips_source or self.link_is_dead else None
        elif self.saga.query.kind in ("text", "isrc", "upc"):
            told = self.saga.hint or subject_of(self.saga.query)
        else:
            told = None
        if not (item := self.item):
            return told
        return item.music if item.music.code or not told else replace(item.music, code=told.code)

    @property
    def changed(self) -> bool:
        return self.saga_changed or bool(self.changed_states)

    def state(self, provider: str) -> ProviderState:
        if provider not in self.states:
            id = state_id(self.saga.id, provider)
            state = db.new(ProviderState, id=id, saga_id=self.saga.id, provider=provider, since=self.now)
            self.states[provider] = self.changed_states[provider] = state
        return self.states[provider]

    def update(self, record: Saga | ProviderState, **values: object) -> None:
        if not values.items() <= record.__dict__.items():
            record.__dict__.update(values)
            if isinstance(record, Saga):
                self.saga_changed = True
            else:
                self.changed_states[record.provider] = record

    def bind(self, item: Item) -> None:
        self.update(self.saga, item_id=item.id, title=name_of(item.music))

    def redirect(self, query: Query) -> None:
        self.update(self.saga, asked=to_json(query), query=query)

    def set_hint(self, hint: Music) -> None:
        hint = replace(hint, link=None, elsewhere=())
        self.update(self.saga, claimed=to_json(hint), hint=hint, title=name_of(hint))

    def reopen(self) -> None:
        if self.saga.status != Saga.Status.OPEN:
            expiry = self.now + timedelta(seconds=tunables.SAGA_EXPIRY.value)
            self.update(self.saga, status=Saga.Status.OPEN, reason="", opened_at=self.now, due_at=expiry)

    def finish(self, status: Saga.Status, reason: str = "") -> None:
        if self.changed or self.saga.status == Saga.Status.OPEN:
            self.update(self.saga, status=status, reason=reason, due_at=self.now)

    def climb(self, state: ProviderState, steps: Iterable[Step]) -> bool:
        """Start the first of these steps that has not been tried. False if there is none."""
        for step in steps:
            if self.step_key(step) not in state.tried:
                self.start(state, step)
                return True
        return False

    def start(self, state: ProviderState, step: Step) -> None:
        self.update(
            state,
            state=State.PENDING,
            operation=step.operation,
            value=step.value,
            by=step.by,
            country=step.country or self.saga.country,
            lane=self.lane_for(state),
            generation=state.generation + 1,
            epoch=0,
            since=self.now,
        )

    def settle(self, state: ProviderState, outcome: ProviderState.State, reason: str = "") -> None:
        """Whatever was queued for the state is stale from now on."""
        if (state.state, state.reason) != (outcome, reason):
            self.update(state, state=outcome, reason=reason, operation="", value="", by="", since=self.now)

    def restart(self, state: ProviderState) -> None:
        self.settle(state, State.WAITING)
        self.update(state, tried=[])

    def note(self, state: ProviderState, outcome: str, **details: object) -> None:
        """Add how the state's step ended to its timeline."""
        event = {
            "asked_at": round(state.since.timestamp(), 3),
            "at": round(self.now.timestamp(), 3),
            "operation": state.operation,
            "value": state.value,
            "lane": state.lane,
            "outcome": outcome,
        }
        event |= {name: value for name, value in details.items() if value}
        self.update(state, timeline=[*state.timeline[1 - LONGEST_TIMELINE :], event])

    def fail(self, state: ProviderState, reason: str) -> None:
        self.note(state, "failed", reason=reason)
        self.settle(state, State.FAILED, reason)

    def lane_for(self, state: ProviderState) -> Lane:
        lane = Lane(self.saga.lane)
        if self.saga.discovered and providers.with_queues()[state.provider].slow:
            return Lane.BULK
        if lane is Lane.INTERACTIVE and (listing := self.listings.get(state.provider)) and listing.url:
            return Lane.BACKGROUND  # a refresh: the caller is served the link that we have
        return lane

    def step_key(self, step: Step) -> str:
        return f"{step.operation}:{step.country or self.saga.country}:{step.value}"


def state_id(saga_id: str, provider: str) -> str:
    return f"{saga_id}:{provider}"


def is_current(state: ProviderState, generation: int) -> bool:
    """Whether the step of that generation is still to be answered."""
    return state.state == State.PENDING and state.generation == generation
