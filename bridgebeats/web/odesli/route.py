"""`GET /v1-alpha.1/links`."""

import time
from dataclasses import replace
from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from bridgebeats import lookups
from bridgebeats.db import in_thread
from bridgebeats.music.inputs import identify_names
from bridgebeats.music.models import Music
from bridgebeats.web import access, strangers
from bridgebeats.web.errors import OUTAGE_RETRY, HttpError
from bridgebeats.web.limits import LONGEST_WAIT, USUAL_WAIT
from bridgebeats.web.odesli import wire
from bridgebeats.web.responses import json_response

CACHEABLE_FOR = 900  # seconds


@csrf_exempt
@require_safe
@access.requires("lookup")
async def links(request: HttpRequest) -> HttpResponse:
    wanted, deadline = _read_lookup(request), time.time() + _read_wait(request)
    [answer] = await lookups.wait([wanted], deadline - time.time())
    settled = answer.result["status"] == "complete"
    if request.GET.get("songIfSingle", "").lower() in ("true", "1") and (
        song := await _only_song(wanted, answer, deadline)
    ):
        answer = song if song.result["links"] else answer
        settled = settled and song.result["status"] in ("complete", "not_found")
    result = strangers.shown(request, answer)
    if not (body := wire.answer(result)):
        raise _error_for(result)
    response = json_response(body)
    response["Cache-Control"] = f"private, max-age={CACHEABLE_FOR}" if settled else "no-store"
    return response


def _read_lookup(request: HttpRequest) -> lookups.LookupRequest:
    try:
        country = lookups.read_country_or_default(request.GET.get("userCountry") or "US")
    except lookups.BadRequestError as error:
        raise HttpError(400, str(error), code="invalid_user_country") from None
    query, caller = wire.read_query(request.GET, country), lookups.Caller(access.caller_of(request))
    return lookups.LookupRequest(query, lookups.read_providers(None), country, caller=caller)


def _read_wait(request: HttpRequest) -> float:
    """Odesli has no such parameter, so a value that is not ours is ignored like any unknown one."""
    try:
        return max(0, min(LONGEST_WAIT, float(request.GET["wait"])))
    except (KeyError, ValueError):
        return USUAL_WAIT


async def _only_song(
    wanted: lookups.LookupRequest, album: lookups.Answer, deadline: float
) -> lookups.Answer | None:
    """No track list is kept, so the song of a one-track album is looked for under the album's own name."""
    if album.result["kind"] != "album" or not album.page_id:
        return None
    page = (await in_thread(lookups.view_pages, [album.page_id], wanted.country)).get(album.page_id)
    if not (page and (music := page.music).track_count == 1 and music.artists):
        return None
    hint = Music(title=music.title, artists=music.artists, album=music.title, explicit=music.explicit)
    wanted = replace(wanted, query=identify_names(music.artists[0], music.title), hint=hint)
    [song] = await lookups.wait([wanted], deadline - time.time())
    # The platform that was asked about stays first, which makes its entity the one that the answer names.
    source = next(iter(album.result["links"]), None)
    result = song.result.copy()
    result["links"] = dict(sorted(result["links"].items(), key=lambda pair: pair[0] != source))
    return replace(song, result=result)


def _error_for(result: lookups.Result) -> HttpError:
    reason = result.get("reason", "")
    match result["status"]:
        case "unsupported":
            return HttpError(400, reason, code="could_not_resolve_entity")
        case "not_found" | "complete":
            return HttpError(
                404, reason or "It is on none of the platforms.", code="could_not_fetch_entity_data"
            )
    times = [at for state in result["providers"].values() if (at := state.get("retry_at"))]
    delay = datetime.fromisoformat(min(times)).timestamp() - time.time() if times else OUTAGE_RETRY
    # Real clients ask again after a 429 and give up at a 503, so a wait that will end is the former.
    is_queued = result["status"] == "pending" and not any(
        "reason" in it for it in result["providers"].values()
    )
    reason = reason or "The music's own service has not answered yet."
    return HttpError(429 if is_queued else 503, reason, retry_after=delay)
