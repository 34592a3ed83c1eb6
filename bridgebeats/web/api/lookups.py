from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from ninja import P, QueryEx

from bridgebeats import lookups
from bridgebeats.db import in_thread
from bridgebeats.music.inputs import identify_typed
from bridgebeats.web import access, strangers, streams
from bridgebeats.web.access import caller_of
from bridgebeats.web.api.base import Problem, new_router
from bridgebeats.web.errors import HttpError
from bridgebeats.web.limits import LONGEST_WAIT, USUAL_WAIT
from bridgebeats.web.responses import event, json_response

router = new_router("Lookups", scope="lookup")

RESPONSES = {200: lookups.Result, 202: lookups.Result, frozenset({401, 403, 422, 429, 503}): Problem}
NO_SUCH_LOOKUP = "There is no lookup with this id. Finished ones are kept for some days only."
FINAL = "final"  # the id of a stream's last event


@router.get("/lookup", response=RESPONSES, summary="Look music up")
async def lookup(
    request: HttpRequest,
    q: QueryEx[str, P(description="A link, text holding a link, an ISRC, a UPC or `Artist - Title`.")],
    to: QueryEx[str, P(description="Providers, with commas between. All by default.")] = "",
    country: QueryEx[str, P(description="Two letters. The installation's own by default.")] = "",
    wait: QueryEx[float, P(ge=0, description=f"Seconds to wait, up to {LONGEST_WAIT}.")] = USUAL_WAIT,
) -> HttpResponse:
    """Waits until no provider is pending. 202 means that the music is not known yet."""
    wanted = lookups.LookupRequest(
        identify_typed(q),
        lookups.read_providers(request.GET.getlist("to")),
        lookups.read_country_or_default(country),
        caller=lookups.Caller(caller_of(request)),
    )
    [answer] = await lookups.wait([wanted], min(wait, LONGEST_WAIT))
    return _response(request, answer, q)


@router.get("/lookups/{id}", response={**RESPONSES, 404: Problem}, summary="Read a result")
def result(
    request: HttpRequest,
    id: str,
    to: QueryEx[str, P(description="Providers to show. By default, all that have been asked.")] = "",
) -> HttpResponse:
    """That result as it stands now. Its `input` is the query in normal form."""
    return _response(request, _read(_subject(request, id)))


@router.get(
    "/lookups/{id}/events",
    response={frozenset({401, 403, 404, 422, 429, 503}): Problem},
    openapi_extra=streams.DOCUMENTED,
    summary="Follow a result",
)
async def lookup_events(
    request: HttpRequest,
    id: str,
    to: QueryEx[str, P(description="Providers to show. By default, all that have been asked.")] = "",
) -> HttpResponseBase:
    """A `result` event now and at each change. The last has the id `final`, and the stream then ends."""
    if request.headers.get("Last-Event-ID") == FINAL:
        return HttpResponse(status=204)  # which tells a browser not to reconnect
    subject = _subject(request, id)
    await in_thread(_read, subject)

    def event_of(answers: streams.Answers) -> bytes:
        if not (answer := answers[0]):
            return b""
        return event("result", strangers.shown(request, answer), FINAL if answer.final else "")

    def is_final(answers: streams.Answers) -> bool:
        return answers[0] is None or answers[0].final

    return streams.of_answers(request, access.caller_of(request), [subject], event_of, until=is_final)


def _subject(request: HttpRequest, id: str) -> lookups.LiveLookup:
    to = request.GET.getlist("to")
    return lookups.LiveLookup(id, lookups.read_providers(to) if any(to) else None)


def _read(subject: lookups.LiveLookup) -> lookups.Answer:
    if not (subject.id.isalnum() and (answer := subject.read())):
        raise HttpError(404, NO_SUCH_LOOKUP)
    return answer


def _response(request: HttpRequest, answer: lookups.Answer, input: str | None = None) -> HttpResponse:
    result = strangers.shown(request, answer, input)
    if result["status"] == "unsupported":
        response = json_response({"detail": result["reason"], **result}, 422)
    elif result["status"] == "pending":
        response = json_response(result, 202)
        response["Location"] = f"/api/v1/lookups/{answer.saga_id}"
    else:
        response = json_response(result)
    response["Cache-Control"] = "no-store"
    return response
