"""The share page and its oEmbed description. Both are open to anyone, and neither asks a provider."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import render
from django.urls import Resolver404, resolve
from django.utils.cache import add_never_cache_headers
from django.views.decorators.http import require_safe

from bridgebeats import lookups
from bridgebeats.web.errors import HttpError
from bridgebeats.web.pages.cards import ARTWORK_PIXELS, Card
from bridgebeats.web.responses import origin_of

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
    """`id` is a page's or a result's. None for a result whose music is not known yet."""
    if not (id.isalnum() and (answer := lookups.get_page(id, country))):
        raise HttpError(404, NO_SUCH_MUSIC)
    return Card(answer.shown(base_url=origin_of(request))) if answer.page_id else None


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
