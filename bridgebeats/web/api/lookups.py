from django.http import HttpRequest, HttpResponse
from ninja import P, QueryEx, Router

from bridgebeats import lookups
from bridgebeats.lookups.requests import LookupRequest, read_country_or_default, read_providers
from bridgebeats.lookups.results import Answer, Result
from bridgebeats.music.inputs import identify
from bridgebeats.web.api.auth import AsyncNeeds, Needs
from bridgebeats.web.api.base import Problem, json_response
from bridgebeats.web.errors import Refusal
from bridgebeats.web.lookups import LONGEST_WAIT, USUAL_WAIT, origin_of

router = Router(tags=["Lookups"])

RESPONSES = {200: Result, 202: Result, frozenset({401, 403, 422, 429, 503}): Problem}


@router.get("/lookup", auth=AsyncNeeds("lookup"), response=RESPONSES, summary="Look music up")
async def lookup(
    request: HttpRequest,
    q: QueryEx[str, P(description="A link, text holding a link, an ISRC, a UPC or `Artist - Title`.")],
    to: QueryEx[str, P(description="Providers, with commas between. All by default.")] = "",
    country: QueryEx[str, P(description="Two letters. The installation's own by default.")] = "",
    wait: QueryEx[float, P(ge=0, description=f"Seconds to wait, up to {LONGEST_WAIT}.")] = USUAL_WAIT,
) -> HttpResponse:
    """Waits until no provider is pending. 202 means that the music is not known yet."""
    ask = LookupRequest(
        identify(q), read_providers(request.GET.getlist("to")), read_country_or_default(country)
    )
    [answer] = await lookups.wait([ask], min(wait, LONGEST_WAIT))
    return _response(request, answer, q)


@router.get(
    "/lookups/{id}", auth=Needs("lookup"), response={**RESPONSES, 404: Problem}, summary="Read a result"
)
def result(
    request: HttpRequest,
    id: str,
    to: QueryEx[str, P(description="Providers to show. By default, all that have been asked.")] = "",
) -> HttpResponse:
    """That result as it stands now. Its `input` is the query in normal form."""
    found = (
        lookups.get([id], read_providers(request.GET.getlist("to")) if to else None) if id.isalnum() else {}
    )
    if id not in found:
        raise Refusal(404, "There is no lookup with this id. Finished ones are kept for some days only.")
    return _response(request, found[id])


def _response(request: HttpRequest, answer: Answer, input: str | None = None) -> HttpResponse:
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
