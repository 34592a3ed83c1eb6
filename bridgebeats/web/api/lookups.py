from django.http import HttpRequest, HttpResponse
from ninja import P, QueryEx

from bridgebeats import lookups
from bridgebeats.music.inputs import identify
from bridgebeats.web.access import caller_of
from bridgebeats.web.api.base import Problem, new_router
from bridgebeats.web.errors import HttpError
from bridgebeats.web.limits import LONGEST_WAIT, USUAL_WAIT
from bridgebeats.web.responses import json_response, origin_of

router = new_router("Lookups", scope="lookup")

RESPONSES = {200: lookups.Result, 202: lookups.Result, frozenset({401, 403, 422, 429, 503}): Problem}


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
        identify(q),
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
    providers = lookups.read_providers(request.GET.getlist("to")) if to else None
    found = lookups.get([id], providers) if id.isalnum() else {}
    if id not in found:
        raise HttpError(404, "There is no lookup with this id. Finished ones are kept for some days only.")
    return _response(request, found[id])


def _response(request: HttpRequest, answer: lookups.Answer, input: str | None = None) -> HttpResponse:
    result = answer.shown(input, origin_of(request))
    if result["status"] == "unsupported":
        response = json_response({"detail": result["reason"], **result}, 422)
    elif result["status"] == "pending":
        response = json_response(result, 202)
        response["Location"] = f"/api/v1/lookups/{answer.saga_id}"
    else:
        response = json_response(result)
    response["Cache-Control"] = "no-store"
    return response
