"""The share page and its oEmbed description. Both are open to anyone, and neither asks a provider."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import render
from django.urls import Resolver404, resolve
from django.utils.cache import add_never_cache_headers
from django.views.decorators.http import require_safe

from bridgebeats import lookups
from bridgebeats.lookups.docket import Docket
from bridgebeats.lookups.models import Item, ProviderState, Saga
from bridgebeats.lookups.results import Answer, describe, link_of, page_path
from bridgebeats.web.errors import HttpError
from bridgebeats.web.pages.cards import ARTWORK_PIXELS, Card
from bridgebeats.web.responses import origin_of

MOST_STATES = 200  # of one item's sagas, read to tell which services are still being asked
NO_SUCH_MUSIC = "There is no music at this address. Check that the whole link was copied."


@require_safe
def share(request: HttpRequest, id: str) -> HttpResponse:
    card = _card(request, id, request.GET.get("country"))
    response = render(request, "web/share.html", {"card": card, "origin": _site(request)})
    if not card or card.result["status"] != "complete":
        add_never_cache_headers(response)
    return response


@require_safe
def oembed(request: HttpRequest) -> JsonResponse:
    if request.GET.get("format", "json") != "json":
        raise HttpError(501, "Only the json format is offered.")
    card = _card(request, *_read_address(request.GET.get("url", "")))
    if not card:
        raise HttpError(404, "That music is not known yet.")
    description: dict[str, object] = {
        "version": "1.0",
        "type": "link",
        "title": card.result["title"],
        "author_name": card.artists,
        "provider_name": "BridgeBeats",
        "provider_url": _site(request),
    }
    if (artwork := card.result["artwork_url"]) and _has_room_for_artwork(request):
        description.update(
            thumbnail_url=artwork, thumbnail_width=ARTWORK_PIXELS, thumbnail_height=ARTWORK_PIXELS
        )
    return JsonResponse(description)


def _card(request: HttpRequest, id: str, country: str | None) -> Card | None:
    """`id` is an item's or a result's. None for a result whose music is not known yet."""
    docket = Docket()
    docket.catalogue.load([id] if id.isalnum() else [])
    if not (item := docket.catalogue.items.get(id)):
        cases = docket.load([id] if id.isalnum() else [])
        if not cases or not (cases[0].item or cases[0].saga.status == Saga.Status.OPEN):
            raise HttpError(404, NO_SUCH_MUSIC)
        if not (item := cases[0].item):
            return None
        country = country or cases[0].saga.country
    return Card(
        _answer(docket, item, lookups.read_country_or_default(country)).shown(base_url=origin_of(request))
    )


def _answer(docket: Docket, item: Item, country: str) -> Answer:
    if not (listings := docket.catalogue.listings(item, country)):  # links for elsewhere beat none
        country = item.listings.exclude(url="").values_list("country", flat=True).first() or country
        listings = docket.catalogue.listings(item, country)
    states = ProviderState.objects.filter(saga__item=item, saga__country=country, wanted=True)
    awaited = {
        provider
        for provider, state in states.values_list("provider", "state")[:MOST_STATES]
        if state == ProviderState.State.PENDING and provider not in listings
    }
    result = describe(docket.catalogue.shown(item), country, "partial" if awaited else "complete")
    result["page_url"] = page_path(item.id, country)
    result["links"] = {name: link_of(listing) for name, listing in listings.items() if listing.url}
    result["providers"] = {name: {"state": "pending"} for name in awaited}
    return Answer(result, item.id)


def _read_address(url: str) -> tuple[str, str | None]:
    """A share page's id and country."""
    try:
        parts = urlsplit(url)
        route = resolve(parts.path)
    except (ValueError, Resolver404):
        raise HttpError(404, NO_SUCH_MUSIC) from None
    if route.func is not share:
        raise HttpError(404, NO_SUCH_MUSIC)
    return route.kwargs["id"], QueryDict(parts.query).get("country")


def _has_room_for_artwork(request: HttpRequest) -> bool:
    sizes = (request.GET.get(name, "")[:9] for name in ("maxwidth", "maxheight"))
    return all(int(size) >= ARTWORK_PIXELS for size in sizes if size.isdecimal())


def _site(request: HttpRequest) -> str:
    return settings.BASE_URL or origin_of(request)
