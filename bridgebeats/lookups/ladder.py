"""Which provider is asked what next. First the music is identified; then every provider looks for it.

`advance` looks only at how things stand, so it is safe to call at any time and any number of times.
"""

from collections.abc import Container, Iterator
from dataclasses import replace

from bridgebeats.lookups.case import Case, State
from bridgebeats.lookups.models import Item, Listing, ProviderState, Saga
from bridgebeats.music.models import Music, Query
from bridgebeats.music.services import LABELS
from bridgebeats.providers.base import Provider, Step
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers

Status = Saga.Status


def advance(case: Case, paused: Container[str]) -> None:
    """`paused` holds the providers that cannot be called now, and which others may stand in for."""
    for state in case.states.values():
        if state.provider not in providers.with_queues() and state.state in (State.WAITING, State.PENDING):
            case.fail(state, "no longer enabled")
    if item := case.item:
        _spread(case, item)
    else:
        if not case.subject:
            _read_link(case, paused)
        if subject := case.subject:  # perhaps only now: a dead link leaves what its row claims
            _seek(case, subject, paused)
    _conclude(case)


def _read_link(case: Case, paused: Container[str]) -> None:
    """Ask the link's own provider. A bridge stands in if that one is missing, or keeps a person waiting."""
    query = case.saga.query
    readers = [provider for provider in providers.with_queues().values() if provider.read(query)]
    for reader in sorted(readers, key=lambda provider: provider.name != query.provider):
        state = case.state(reader.name)
        if state.state == State.WAITING and not case.climb(state, reader.read(query)):
            case.settle(state, State.NOT_FOUND, state.reason or _no_such(reader, case))
        held_up = (
            state.state == State.PENDING and case.saga.lane == Lane.INTERACTIVE and reader.name in paused
        )
        if not (state.state == State.FAILED or held_up):
            return


def _seek(case: Case, subject: Music, paused: Container[str]) -> None:
    """Look for a code or a name on the wanted providers, and on the slow ones only if the others miss.

    Nobody waits on a lower lane, so there a name goes to one provider at a time: the code that the
    first hit brings can be asked of the rest in batches.
    """
    one_at_a_time = not subject.code and case.saga.lane != Lane.INTERACTIVE
    asking = False
    wanted = [provider for name, provider in providers.music_services().items() if _is_wanted(case, name)]
    for provider in sorted(
        wanted, key=lambda one: (one.slow, one.name in paused, one.name != case.saga.lead)
    ):
        state = case.states[provider.name]
        if asking and (one_at_a_time or provider.slow):
            break
        if provider.name == case.saga.query.provider:
            continue
        if state.state == State.WAITING and not case.climb(state, provider.find(subject)):
            case.settle(
                state, State.NOT_FOUND, state.reason or f"{provider.label} cannot look up a bare code"
            )
        keeps_person_waiting = case.saga.lane == Lane.INTERACTIVE and provider.name in paused
        asking |= state.state == State.PENDING and not keeps_person_waiting


def _spread(case: Case, item: Item) -> None:
    """Settle each provider from the catalogue, or send it up the ladder."""
    listings, query = case.listings, case.saga.query
    for name, provider in providers.music_services().items():
        state, listing = case.states.get(name), listings.get(name)
        if state is None:
            continue
        is_source = case.is_link and name == query.provider
        if is_source and (case.skips_source or provider.source_only):
            case.settle(state, State.FOUND)  # the caller gave us this link
        elif listing and case.catalogue.is_fresh(listing) and _is_last_word(listing, state):
            _settle_from(case, state, listing)
        elif not (state.wanted or is_source):
            case.settle(state, State.WAITING)  # a stand-in that is no longer needed
        elif state.state in (State.WAITING, State.NOT_FOUND) and not _description_is_coming(
            case, item, is_source
        ):
            _climb(case, item, state, provider, listing)


def _is_last_word(listing: Listing, state: ProviderState) -> bool:
    """A miss is not, for a state that is on the ladder itself: it may since have learned a code."""
    return bool(listing.pinned or listing.url or (not state.tried and state.state != State.PENDING))


def _settle_from(case: Case, state: ProviderState, listing: Listing) -> None:
    if listing.url:
        case.settle(state, State.FOUND)
    else:
        case.settle(state, State.NOT_FOUND, next(iter(listing.reasons), ""))


def _description_is_coming(case: Case, item: Item, is_source: bool) -> bool:
    """An item that kept only its name is too little to match on while the source can still tell more."""
    source = case.states.get(case.saga.query.provider or "")
    if item.described_by or is_source or source is None or case.skips_source:
        return False
    return source.state in (State.WAITING, State.PENDING)


def _climb(case: Case, item: Item, state: ProviderState, provider: Provider, listing: Listing | None) -> None:
    if case.climb(state, _steps(case, item, provider, listing)):
        return
    reason = state.reason or "nothing found"
    if state.state == State.WAITING or listing is None:
        case.catalogue.record(item, provider.name, case.saga.country, None, reasons=[reason])
    case.settle(state, State.NOT_FOUND, reason)


def _steps(case: Case, item: Item, provider: Provider, listing: Listing | None) -> Iterator[Step]:
    """By id, if we have one for this provider; then by code; then by search."""
    if provider.name == case.saga.query.provider:
        yield from provider.read(case.saga.query)
    elif listing and listing.url:
        known = Query(item.music.kind, provider.name, listing.link.id, listing.url)
        yield from (replace(step, by=listing.matched_by) for step in provider.read(known))  # type: ignore[arg-type]
    yield from provider.find(case.subject or item.music)


def _conclude(case: Case) -> None:
    states = case.states.values()
    failed = [state for state in states if state.state == State.FAILED]
    missed = [state for state in states if state.state == State.NOT_FOUND]
    query = case.saga.query
    if any(state.state == State.PENDING for state in states):
        case.reopen()
    elif case.item:
        case.finish(Status.PARTIAL if any(state.wanted for state in failed) else Status.COMPLETE)
    elif failed:
        first = min(failed, key=lambda state: (state.provider != query.provider, state.wanted))
        case.finish(Status.FAILED, f"{LABELS.get(first.provider, 'The link')}: {first.reason}")
    elif query.kind == "unsupported":
        case.finish(Status.UNSUPPORTED, query.reason or "")
    elif case.subject:
        near = [state.reason for state in missed if state.reason.startswith("only ")]
        case.finish(Status.NOT_FOUND, next(iter(near), "no service that was asked has it"))
    elif case.is_link and query.provider not in providers.music_services():
        name = query.provider or ""
        case.finish(Status.UNSUPPORTED, f"To read this {LABELS[name]} link, {providers.how_to_enable(name)}.")
    elif missed:
        case.finish(Status.NOT_FOUND, missed[0].reason)
    else:
        case.finish(Status.UNSUPPORTED, f"No enabled provider can read this {query.kind} link.")


def _is_wanted(case: Case, provider: str) -> bool:
    return provider in case.states and case.states[provider].wanted


def _no_such(reader: Provider, case: Case) -> str:
    if not case.is_link:
        return "the short link leads nowhere"
    return f"{reader.label} has no such {case.saga.query.kind} in {case.saga.country}"
