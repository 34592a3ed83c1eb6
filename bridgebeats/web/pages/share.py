"""The share page, its events and its oEmbed description. All are open to anyone, and none asks a provider."""

import re
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict, StreamingHttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import Resolver404, resolve, reverse
from django.utils.cache import add_never_cache_headers
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from bridgebeats import lookups
from bridgebeats.web import access, strangers, streams
from bridgebeats.web.errors import HttpError
from bridgebeats.web.pages.cards import ARTWORK_PIXELS, Card
from bridgebeats.web.responses import event, origin_of

NO_SUCH_MUSIC = "There is no music at this address. Check that the whole link was copied."

_REGION = re.compile(r"-([A-Za-z]{2})\b")


@require_safe
@vary_on_headers("Accept-Language", "Cookie")
def share(request: HttpRequest, id: str) -> HttpResponse:
    answer = _read(page := _page(id, request.GET.get("country")))
    context = {
        "card": _card(request, answer),
        "origin": _site(request),
        "events_url": reverse("share_events", args=[id], query={"country": page.country or ""}),
        "unfinished": not answer.final,
        "own_country": _own_country(request, answer),
    }
    response = render(request, "web/share.html", context)
    if answer.result["status"] != "complete":
        add_never_cache_headers(response)
    return response


@require_safe
async def events(request: HttpRequest, id: str) -> StreamingHttpResponse:
    def event_of(answers: streams.Answers) -> bytes:
        if not (answer := answers[0]):
            return event("gone", None)
        card = _card(request, answer)
        return event("music", render_to_string("web/shared.html", {"card": card})) if card else b""

    page = _page(id, request.GET.get("country"))
    return streams.of_answers(request, access.stranger_at(request), [page], event_of, lambda now: not now[0])


@require_safe
def oembed(request: HttpRequest) -> JsonResponse:
    if request.GET.get("format", "json") != "json":
        raise HttpError(501, "Only the json format is offered.")
    card = _card(request, _read(_page_at(request.GET.get("url", ""))))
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


def _page(id: str, country: str | None) -> lookups.LivePage:
    """`id` is a page's or a result's."""
    if not id.isalnum():
        raise HttpError(404, NO_SUCH_MUSIC)
    return lookups.LivePage(id, lookups.read_country_or_default(country) if country else None)


def _read(page: lookups.LivePage) -> lookups.Answer:
    if not (answer := page.read()):
        raise HttpError(404, NO_SUCH_MUSIC)
    return answer


def _card(request: HttpRequest, answer: lookups.Answer) -> Card | None:
    """None for a result whose music is not known yet."""
    return Card(strangers.shown(request, answer)) if answer.page_id else None


def _own_country(request: HttpRequest, answer: lookups.Answer) -> str | None:
    """The country of the visitor's first language that has one, if the page has other links for it."""
    named = _REGION.search(request.headers.get("Accept-Language", ""))
    country = named[1].upper() if named else None
    if answer.page_id and country and country != answer.result["country"]:
        return country if country in lookups.countries_of_page(answer.page_id) else None
    return None


def _page_at(url: str) -> lookups.LivePage:
    try:
        parts = urlsplit(url)
        route = resolve(parts.path)
    except (ValueError, Resolver404):
        raise HttpError(404, NO_SUCH_MUSIC) from None
    if route.func is not share:
        raise HttpError(404, NO_SUCH_MUSIC)
    return _page(route.kwargs["id"], QueryDict(parts.query).get("country"))


def _has_room_for_artwork(request: HttpRequest) -> bool:
    sizes = (request.GET.get(name, "")[:9] for name in ("maxwidth", "maxheight"))
    return all(int(size) >= ARTWORK_PIXELS for size in sizes if size.isdecimal())


def _site(request: HttpRequest) -> str:
    return settings.BASE_URL or origin_of(request)
