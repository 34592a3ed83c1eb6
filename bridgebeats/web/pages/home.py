"""The home page, and the stream through which its script hears of each provider's answer."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from bridgebeats import lookups
from bridgebeats.db import in_thread
from bridgebeats.lookups.requests import LookupRequest, read_country_or_default, read_providers
from bridgebeats.lookups.results import Answer
from bridgebeats.music.services import LABELS
from bridgebeats.runtime import providers
from bridgebeats.web import access
from bridgebeats.web.errors import explain
from bridgebeats.web.events import event, event_stream
from bridgebeats.web.lookups import LONGEST_WAIT, origin_of
from bridgebeats.web.pages.cards import Card
from bridgebeats.web.pages.pasted import queries_in

MOST_AT_ONCE = 10
PAGE_WAIT = 3  # seconds; then the page is sent as it stands, and goes on by script or by reloading


@dataclass(frozen=True)
class Search:
    inputs: list[str]
    asks: list[LookupRequest]
    left_out: int
    origin: str

    def context(self, answers: Sequence[Answer]) -> dict[str, Any]:
        shown = zip(answers, self.inputs, strict=True)
        return {
            "cards": [Card(answer.shown(input, self.origin)) for answer, input in shown],
            "left_out": self.left_out,
            "waiting": any(answer.awaited for answer in answers),
        }


@never_cache
@require_safe
async def home(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {
        "q": request.GET.get("q", "").strip(),
        "carried": {name: request.GET[name] for name in ("country", "key") if request.GET.get(name)},
        "services": [{"name": name, "label": LABELS[name]} for name in providers.music_services()],
    }
    if context["q"]:
        search = await _admit_search(request)
        context |= search.context(await lookups.wait(search.asks, PAGE_WAIT))
    elif "lookup" not in settings.PUBLIC_SCOPES:
        context["signed_out"] = not await in_thread(access.credentials_of, request)
    return render(request, "web/home.html", context)


@require_safe
async def results(request: HttpRequest) -> StreamingHttpResponse:
    return event_stream(_events(request, await _admit_search(request)))


async def _admit_search(request: HttpRequest) -> Search:
    found = queries_in(request.GET.get("q", ""))
    taken = found[:MOST_AT_ONCE]
    await access.aadmit(request, "lookup", cost=len(taken))
    to, country = read_providers(None), read_country_or_default(request.GET.get("country"))
    asks = [LookupRequest(query, to, country) for _, query in taken]
    return Search([words for words, _ in taken], asks, len(found) - len(taken), origin_of(request))


async def _events(request: HttpRequest, search: Search) -> AsyncIterator[bytes]:
    try:
        async with aclosing(lookups.follow(search.asks, LONGEST_WAIT)) as progress:
            async for answers in progress:
                context = search.context(answers)
                yield event("results", render_to_string("web/results.html", context))
    except Exception as error:
        yield event("refused", explain(request, error).detail)
    else:
        summary = " ".join(card.summary for card in context["cards"])
        yield event("done", {"summary": summary, "waiting": context["waiting"]})
