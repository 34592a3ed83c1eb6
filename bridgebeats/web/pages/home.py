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
from bridgebeats.music.inputs import MAX_INPUT_LENGTH, identify, tidy
from bridgebeats.music.links import find_links
from bridgebeats.music.models import Query
from bridgebeats.music.services import LABELS
from bridgebeats.runtime import providers
from bridgebeats.web import access
from bridgebeats.web.errors import explain
from bridgebeats.web.limits import LONGEST_WAIT
from bridgebeats.web.pages.cards import Card
from bridgebeats.web.responses import event, event_stream, origin_of

MOST_AT_ONCE = 10
PAGE_WAIT = 3  # seconds; then the page is sent as it stands, and goes on by script or by reloading


@dataclass(frozen=True)
class Search:
    inputs: list[str]
    requests: list[lookups.LookupRequest]
    left_out: int
    origin: str

    def context(self, answers: Sequence[lookups.Answer]) -> dict[str, Any]:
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
        search = await _read_search(request)
        context |= search.context(await lookups.wait(search.requests, PAGE_WAIT))
    elif "lookup" not in settings.PUBLIC_SCOPES:
        context["signed_out"] = not await in_thread(access.credentials_of, request)
    return render(request, "web/home.html", context)


@require_safe
async def results(request: HttpRequest) -> StreamingHttpResponse:
    return event_stream(_events(request, await _read_search(request)))


def _number_of_lookups(request: HttpRequest) -> int:
    return min(MOST_AT_ONCE, len(queries_in(request.GET.get("q", ""))))


@access.requires("lookup", cost=_number_of_lookups)
async def _read_search(request: HttpRequest) -> Search:
    found = queries_in(request.GET.get("q", ""))
    taken = found[:MOST_AT_ONCE]
    to, country = lookups.read_providers(None), lookups.read_country_or_default(request.GET.get("country"))
    caller = lookups.Caller(access.caller_of(request))
    requests = [lookups.LookupRequest(query, to, country, caller=caller) for _, query in taken]
    return Search([words for words, _ in taken], requests, len(found) - len(taken), origin_of(request))


async def _events(request: HttpRequest, search: Search) -> AsyncIterator[bytes]:
    try:
        async with aclosing(lookups.follow(search.requests, LONGEST_WAIT)) as progress:
            async for answers in progress:
                context = search.context(answers)
                yield event("results", render_to_string("web/results.html", context))
    except Exception as error:
        yield event("refused", explain(request, error).detail)
    else:
        summary = " ".join(card.summary for card in context["cards"])
        yield event("done", {"summary": summary, "waiting": context["waiting"]})


def queries_in(text: str) -> list[tuple[str, Query]]:
    """Everything to look up in pasted text, each with the words to show for it.

    Never empty: what cannot be looked up says why.
    """
    if len(text) > MAX_INPUT_LENGTH:
        return [("", identify(text))]
    found = {query: words for line in text.splitlines() for query, words in _in_line(tidy(line))}
    # Beside a link, a line with a dash in it is its caption.
    skipped = ("not_music", "text") if any(query.provider for query in found) else ("not_music",)
    wanted = [(words, query) for query, words in found.items() if query.kind not in skipped]
    return wanted or [(tidy(text), identify(text))]


def _in_line(line: str) -> list[tuple[Query, str]]:
    links = [(link, link.url or word) for word in line.split() for link in find_links(word)]
    return links or ([(identify(line), line)] if line else [])
