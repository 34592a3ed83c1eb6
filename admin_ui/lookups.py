"""Sagas, which the console calls lookups."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from admin_ui.search import search
from admin_ui.timeline import timeline_of
from admin_ui.views import PAGE_SIZE, Done, Page, action, given, page, render
from bridgebeats.lookups import corrections
from bridgebeats.lookups.models import DeadLetter, Listing, Saga
from bridgebeats.lookups.results import page_path
from bridgebeats.music.services import LABELS
from bridgebeats.queueing.lanes import Lane


@page("lookups.view_saga")
def index(request: HttpRequest) -> HttpResponse:
    text, status, lane = (given(request, name) for name in ("q", "status", "lane"))
    found = search(text, status, lane)
    return render(
        request,
        "lookups",
        "Lookups",
        page=Page(request, found.sagas.prefetch_related("states")),
        scope=found.scope,
        text=text,
        status=status,
        lane=lane,
        statuses=Saga.Status.choices,
        lanes=list(Lane),
    )


@page("lookups.view_saga")
def detail(request: HttpRequest, id: str) -> HttpResponse:
    saga = get_object_or_404(Saga.objects.select_related("item"), id=id)
    states = {state.provider: state for state in saga.states.all()}
    listed = Listing.objects.filter(item_id=saga.item_id or "", country=saga.country)
    listings = {listing.provider: listing for listing in listed}
    names = [name for name in dict.fromkeys([*LABELS, *states]) if name in states or name in listings]
    return render(
        request,
        "lookup",
        title_of(saga),
        saga=saga,
        share_path=page_path(saga.item_id or "", saga.country),
        services=[(name, states.get(name), listings.get(name)) for name in names],
        steps=timeline_of(list(states.values())),
        letters=DeadLetter.objects.filter(saga_id=saga.id).defer("payload")[:PAGE_SIZE],
    )


@action("lookups.change_saga")
def look_up_again(request: HttpRequest, id: str) -> Done:
    saga = get_object_or_404(Saga, id=id)
    corrections.look_up_again(saga)
    return Done(title_of(saga), "Asked the providers again. Corrections stay.")


def title_of(saga: Saga) -> str:
    return saga.title or asked_for(saga)


def asked_for(saga: Saga) -> str:
    query = saga.query
    return query.url or query.id or f"{query.artist} - {query.title}"
