"""Sagas, which the console calls lookups, and the music that they found."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from admin_ui.corrections import links_table
from admin_ui.search import search
from admin_ui.timeline import timeline_of
from admin_ui.views import PAGE_SIZE, Done, Pager, action, given, page, render
from bridgebeats import lookups
from bridgebeats.lookups import maintenance
from bridgebeats.lookups.corrections import recording_of
from bridgebeats.lookups.models import DeadLetter, Page, Saga
from bridgebeats.lookups.pages import recording_on
from bridgebeats.music.countries import COUNTRIES
from bridgebeats.queueing.lanes import Lane


@page("lookups.view_saga")
def index(request: HttpRequest) -> HttpResponse:
    text, status, lane = (given(request, name) for name in ("q", "status", "lane"))
    found = search(text, status, lane)
    return render(
        request,
        "lookups",
        "Lookups",
        page=Pager(request, found.sagas),
        music=found.pages,
        scope=found.scope,
        text=text,
        status=status,
        lane=lane,
        statuses=Saga.Status.choices,
        lanes=list(Lane),
    )


@page("lookups.view_saga")
def detail(request: HttpRequest, id: str) -> HttpResponse:
    saga = get_object_or_404(Saga, id=id)
    result = lookups.get([id])[id].result
    return render(
        request,
        "lookup",
        title_of(saga),
        saga=saga,
        result=result,
        links=links_table(id, result, recording_of(saga) if saga.page_id else None),
        steps=timeline_of(saga),
        letters=DeadLetter.objects.filter(saga_id=saga.id).defer("payload")[:PAGE_SIZE],
    )


@page("lookups.view_saga")
def music(request: HttpRequest, id: str) -> HttpResponse:
    """A share page's music, which outlasts its lookups."""
    shared, country = get_object_or_404(Page, id=id), given(request, "country").upper()
    if not (answer := lookups.get_page(id, country if country in COUNTRIES else None)):
        raise Http404
    result = answer.result
    countries = {*lookups.countries_of_page(id), result["country"]}
    return render(
        request,
        "music",
        str(shared),
        result=result,
        countries=sorted(countries),
        links=links_table(id, result, recording_on(shared, result["country"])),
        sagas=shared.sagas.order_by("-opened_at")[:PAGE_SIZE],
    )


@action("lookups.change_saga")
def look_up_again(request: HttpRequest, id: str) -> Done:
    saga = get_object_or_404(Saga, id=id)
    maintenance.look_up_again(saga)
    return Done(title_of(saga), "Asked the providers again. Corrections stay.")


def title_of(saga: Saga) -> str:
    return saga.title or asked_for(saga)


def asked_for(saga: Saga) -> str:
    query = saga.query
    return query.url or query.id or f"{query.artist} - {query.title}"


def provider_states(saga: Saga) -> list[tuple[str, str]]:
    """As the providers left them, without corrections."""
    states = dict.fromkeys((*saga.providers, *saga.progress.get("source", ())), "waiting")
    states |= dict.fromkeys(saga.progress.get("source", ()), "found")
    states |= {name: finding["state"] for name, finding in saga.progress.get("findings", {}).items()}
    return sorted((states | dict.fromkeys(saga.steps, "pending")).items())
