"""What an operator says about an item, which outlasts whatever providers say."""

from django.db.models import Q

from bridgebeats import db
from bridgebeats.lookups.case import Case, State
from bridgebeats.lookups.catalogue import listing_id
from bridgebeats.lookups.docket import Docket, edit
from bridgebeats.lookups.models import Item, Listing, Saga, ref_of
from bridgebeats.lookups.waiting import forget_answers
from bridgebeats.music.inputs import identify
from bridgebeats.music.links import link_to
from bridgebeats.music.services import LABELS
from bridgebeats.queueing.lanes import Lane


def pin(item: Item, country: str, address: str) -> str:
    """Make this the item's link on its service, which is returned. Raises ValueError with the reason."""
    query, kind = identify(address), item.music.kind
    if query.kind != kind or not (query.provider and query.id):
        raise ValueError(f"That is not the full address of {'an album' if kind == 'album' else 'a track'}.")
    link = link_to(query.provider, kind, query.id, country)
    _correct(
        item, query.provider, country, ref=ref_of(link.provider, kind, link.id), url=link.url, confidence=1.0
    )
    return query.provider


def mark_absent(item: Item, provider: str, country: str) -> None:
    if provider not in LABELS:
        raise ValueError(f"There is no service named {provider!r}.")
    _correct(item, provider, country, reasons=["the operator says it is not on this service"])


def withdraw(listing: Listing) -> None:
    """Drop a correction, and ask the provider again."""
    _revise(listing.item_id, listing.country, Q(pk=listing.pk), listing.provider)


def look_up_again(saga: Saga) -> None:
    """Forget what the providers said, corrections apart, and ask them at interactive speed."""
    _revise(saga.item_id, saga.country, Q(pinned=False), None, saga)


def _correct(item: Item, provider: str, country: str, **what: object) -> None:
    id = listing_id(item.id, provider, country)

    def change(docket: Docket) -> None:
        saga_ids = _lock_sagas(item.id, country)
        wrong = (
            Listing.objects.filter(pk=id)
            .exclude(ref=what.get("ref", ""))
            .values_list("ref", flat=True)
            .first()
        )
        fields = {"matched_by": "manual", "pinned": True, "checked_at": docket.catalogue.now, **what}
        db.upsert([Listing(id=id, item_id=item.id, provider=provider, country=country, **fields)])
        cases = docket.load(saga_ids)
        for case in cases:
            query = case.saga.query
            if case.is_link and ref_of(query.provider, query.kind, query.id) == wrong:
                _unbind(case)
        docket.advance(cases)

    edit(change)
    forget_answers()


def _revise(
    item_id: str | None, country: str, doomed: Q, provider: str | None, asked: Saga | None = None
) -> None:
    def change(docket: Docket) -> None:
        saga_ids = _lock_sagas(item_id, country) if item_id else []
        Listing.objects.filter(doomed, item_id=item_id or "", country=country).delete()
        cases = docket.load({*saga_ids, *([asked.id] if asked else [])})
        for case in cases:
            case.update(case.saga, lane=Lane.INTERACTIVE, discovered=False)
            for state in case.states.values():
                if provider in (None, state.provider) and not _only_identified(case, state.provider):
                    case.restart(state)
        docket.advance(cases)

    edit(change)
    forget_answers()


def _only_identified(case: Case, provider: str) -> bool:
    """It turned a short link or a video into the query that the saga has now."""
    state = case.states[provider]
    return state.state == State.FOUND and not state.wanted and provider != case.saga.query.provider


def _unbind(case: Case) -> None:
    """The saga began from the very link that turned out to be other music."""
    case.update(case.saga, item_id=None, title="")
    for state in case.states.values():
        case.restart(state)


def _lock_sagas(item_id: str, country: str) -> list[str]:
    sagas = Saga.objects.filter(item_id=item_id, country=country).order_by("id").select_for_update()
    return list(sagas.values_list("id", flat=True))
