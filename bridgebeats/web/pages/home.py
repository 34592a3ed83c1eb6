"""The home page. A search is started and counted once, and from then on followed by its lookups' ids."""

from collections.abc import Sequence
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
from bridgebeats.music.services import LABELS
from bridgebeats.runtime import providers
from bridgebeats.web import access, strangers, streams
from bridgebeats.web.errors import HttpError, explain
from bridgebeats.web.pages import pasted
from bridgebeats.web.pages.cards import Card
from bridgebeats.web.responses import event, json_response

MOST_AT_ONCE = 10
PAGE_WAIT = 3  # seconds; then the page is sent as it stands, and goes on by script or by reloading
EXPIRED = "These results have expired. Press Find links to look again."


@dataclass(frozen=True)
class Search:
    request: HttpRequest
    paste: pasted.Pasted
    requests: list[lookups.LookupRequest]
    started: list[lookups.LiveLookup]
    """If the address names them, the lookups of those requests that can be looked up."""

    def answers_from(self, started: streams.Answers) -> list[lookups.Answer] | None:
        """One for each request. None if a lookup has expired."""
        known = list(filter(None, started))
        if len(known) != sum(request.supported for request in self.requests):
            return None
        return [known.pop(0) if one.supported else lookups.refusal_of(one) for one in self.requests]

    def context(self, answers: Sequence[lookups.Answer]) -> dict[str, Any]:
        shown = zip(answers, self.paste.queries.values(), strict=False)
        query, ids = self.request.GET.copy(), [answer.saga_id for answer in answers if answer.saga_id]
        query["started"] = " ".join(ids)
        return {
            "cards": [Card(strangers.shown(self.request, answer, words)) for answer, words in shown],
            "left_out": len(self.paste.queries) - len(answers),
            "other_lines": self.paste.other_lines,
            "followed_as": query.urlencode() if ids else "",
            "waiting": any(answer.awaited for answer in answers),
            "unfinished": not all(answer.final for answer in answers),
        }

    def for_script(self, answers: Sequence[lookups.Answer]) -> dict[str, str]:
        context = self.context(answers)
        summary = "Looking…" if context["waiting"] else " ".join(card.summary for card in context["cards"])
        html = render_to_string("web/results.html", context)
        return {"html": html, "summary": summary, "followed_as": context["followed_as"]}


@never_cache
@require_safe
async def home(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {
        "q": request.GET.get("q", "").strip(),
        "country": request.GET.get("country"),
        "box_length": pasted.BOX_LENGTH,
        "services": [
            {"name": name, "label": LABELS[name]}
            for name, one in providers.music_services().items()
            if "track-id" in one.batch_sizes
        ],
    }
    if context["q"]:
        search = await _read_search(request)
        if not search.started:
            context |= search.context(await lookups.wait(search.requests, PAGE_WAIT))
        elif answers := search.answers_from(await in_thread(_read_all, search.started)):
            context |= search.context(answers)
        else:
            context["trouble"] = EXPIRED
    elif "lookup" not in settings.PUBLIC_SCOPES:
        context["signed_out"] = not await in_thread(access.credentials_of, request)
    return render(request, "web/home.html", context)


@never_cache
@require_safe
async def results(request: HttpRequest) -> HttpResponse:
    """Starts a search for the page's script."""
    try:
        search = await _read_search(request)
        if search.started:
            raise HttpError(422, "That search has been started already.")
        return json_response(search.for_script(await lookups.wait(search.requests, 0)))
    except Exception as error:
        problem = explain(request, error)
        return json_response({"detail": problem.for_people}, problem.status)


@require_safe
async def events(request: HttpRequest) -> StreamingHttpResponse:
    search = await _read_search(request)

    def event_of(started: streams.Answers) -> bytes:
        answers = search.answers_from(started)
        return event("results", search.for_script(answers)) if answers else event("expired", EXPIRED)

    return streams.of_answers(request, access.caller_of(request), search.started, event_of)


def _number_of_lookups(request: HttpRequest) -> int:
    if _started_ids(request):
        return 0
    queries = list(pasted.read(request.GET.get("q", "")).queries)[:MOST_AT_ONCE]
    return max(1, sum(not query.reason for query in queries))


@access.requires("lookup", cost=_number_of_lookups)
async def _read_search(request: HttpRequest) -> Search:
    paste, caller = pasted.read(request.GET.get("q", "")), lookups.Caller(access.caller_of(request))
    to, country = lookups.read_providers(None), lookups.read_country_or_default(request.GET.get("country"))
    requests = [
        lookups.LookupRequest(query, to, country, caller=caller)
        for query in list(paste.queries)[:MOST_AT_ONCE]
    ]
    return Search(request, paste, requests, [lookups.LiveLookup(id) for id in _started_ids(request)])


def _started_ids(request: HttpRequest) -> list[str]:
    return [id for id in request.GET.get("started", "").split() if id.isalnum()][:MOST_AT_ONCE]


def _read_all(started: Sequence[lookups.LiveLookup]) -> streams.Answers:
    return [lookup.read() for lookup in started]
