from datetime import date
from functools import partial
from typing import Annotated

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from ninja import P, QueryEx, Router
from ninja.decorators import decorate_view
from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from bridgebeats.db import in_thread
from bridgebeats.radio import reads, reports
from bridgebeats.radio.cache import OnAir
from bridgebeats.radio.responses import PastPlay, TopSong, Track
from bridgebeats.web import streams
from bridgebeats.web.access import caller_of, is_still_let_in, requires
from bridgebeats.web.api.base import Problem, new_router
from bridgebeats.web.errors import HttpError
from bridgebeats.web.radio import hub, push, pushed_titles
from bridgebeats.web.radio.reports import TYPES, download
from bridgebeats.web.responses import event_stream, json_response

router = new_router("Radio", scope="radio")
now_playing_router = Router(tags=["Radio"])
"""Its one address is read with an API key, and written with the station's own secret."""

MOST_PER_PAGE = 200
MOST_PER_STREAM = 100
NO_STATION = "There is no enabled station with this id."
PROBLEMS = {frozenset({401, 403, 404, 422, 429, 503}): Problem}
FILE = {"responses": {200: {"description": "A table", "content": {kind: {} for kind in TYPES.values()}}}}

Limit = Annotated[int, Field(ge=1, le=MOST_PER_PAGE)]
Natural = Annotated[int, Field(ge=0, le=reads.GREATEST_ID)]
_natural = TypeAdapter(Natural)
_station_ids: TypeAdapter[list[int]] = TypeAdapter(
    Annotated[list[Natural], Field(max_length=MOST_PER_STREAM)]
)


class Radio(TypedDict):
    id: str
    external_id: str | None
    name: str
    country: str
    genre: str
    now_playing: Track


class Radios(TypedDict):
    items: list[Radio]
    count: int


class History(TypedDict):
    items: list[PastPlay]


class Top(TypedDict):
    items: list[TopSong]


@router.get("/radios", response={200: Radios, **PROBLEMS}, summary="List stations")
def radios(
    request: HttpRequest,
    q: QueryEx[
        str, P(max_length=200, description="Words of a name, genre or country, or an external id.")
    ] = "",
    limit: Limit = 100,
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0,
) -> HttpResponse:
    """`count` is that of all the stations that match."""
    found = reads.stations(q)
    items = [
        {
            "id": str(station.id),
            "external_id": station.external_id,
            "name": station.name,
            "country": station.country,
            "genre": station.genre,
            "now_playing": track,
        }
        for station, track in reads.with_tracks(found[offset : offset + limit])
    ]
    return json_response({"items": items, "count": found.count()})


@router.get(
    "/radios/events", response=PROBLEMS, openapi_extra=streams.DOCUMENTED, summary="Watch several stations"
)
async def wall_events(
    request: HttpRequest, ids: QueryEx[str, P(description="Station ids, with commas between.")]
) -> StreamingHttpResponse:
    """Their `track` and `links` events on one connection, as the usual round of probes finds them."""
    try:
        station_ids = set(_station_ids.validate_python(ids.split(",")))
    except ValidationError:
        raise HttpError(422, f"`ids` is 1 to {MOST_PER_STREAM} station ids, with commas between.") from None
    subscription = push.subscription_for(caller_of(request), station_ids, follows=False)
    return event_stream(push.Stream(subscription, partial(is_still_let_in, request)).events())


@router.get(
    "/radios/{int:id}/events",
    response=PROBLEMS,
    openapi_extra=streams.DOCUMENTED,
    summary="Follow a station",
)
async def events(request: HttpRequest, id: int, since: Natural | None = None) -> StreamingHttpResponse:
    """`track` is the now-playing object, now and at each change. `links` follows once a song has some.

    The station is followed closely while this is open. An event's id, sent back as `Last-Event-ID` or
    `since`, brings the songs that were missed.
    """
    current, since = await _on_air(id), _last_event_id(request) or since
    stream = push.Stream(
        push.subscription_for(caller_of(request), [id], follows=True), partial(is_still_let_in, request)
    )
    if since and since == current.revision:
        stream.skip(id, since)
    missed = await in_thread(reads.missed, id, since, current) if since else []
    return event_stream(stream.events([*missed, current]))


@now_playing_router.get(
    "/radios/{int:id}/now-playing", response={200: Track, **PROBLEMS}, summary="Now playing"
)
@decorate_view(requires("radio"))
async def now_playing(request: HttpRequest, id: int) -> HttpResponse:
    """`status` is `track` for a song. Otherwise it is `ad`, `station`, `other`, `expired`, `no_metadata`,
    `unsupported`, `offline`, `refused` or `unknown`.
    """
    return json_response((await _on_air(id)).track)


@now_playing_router.post(
    "/radios/{int:id}/now-playing", response={202: None, **PROBLEMS}, summary="Push a title"
)
async def push_title(request: HttpRequest, id: int) -> HttpResponse:
    """Takes the station's own secret in place of an API key.

    Send `title` as `Artist - Title`, or `artist` and `title`, in the query, a form or JSON. `album`, `isrc`,
    `label` and `play_id` are optional. AzuraCast's webhook is understood as it is.
    """
    await in_thread(pushed_titles.accept, request, id)
    return HttpResponse(status=202)


@router.get("/radios/{int:id}/report", response=PROBLEMS, openapi_extra=FILE, summary="Play report")
def report(
    request: HttpRequest,
    id: int,
    first: QueryEx[date, P(alias="from", description="The first day, in the station's time zone.")],
    last: QueryEx[date, P(alias="to", description="The last day.")],
    format: reports.Format = "csv",
) -> StreamingHttpResponse:
    """If retention has cut the period short, the last row and the header `Report-Notice` say so."""
    if not (station := reads.stations().filter(id=id).first()):
        raise HttpError(404, NO_STATION)
    return download(station, first, last, format)


@router.get("/radios/{int:id}/history", response={200: History, **PROBLEMS}, summary="Recent plays")
def history(request: HttpRequest, id: int, limit: Limit = 50, before: Natural | None = None) -> HttpResponse:
    """Newest first. For the next page, give the last `play_id` as `before`."""
    _check_exists(id)
    return json_response({"items": reads.history(id, limit, before)})


@router.get("/radios/{int:id}/top", response={200: Top, **PROBLEMS}, summary="Most played")
def top(
    request: HttpRequest, id: int, days: Annotated[float, Field(gt=0, le=3650)] = 30, limit: Limit = 50
) -> HttpResponse:
    _check_exists(id)
    return json_response({"items": reads.top(id, days, limit)})


async def _on_air(station_id: int) -> OnAir:
    if not (found := await hub.on_air([station_id])):
        raise HttpError(404, NO_STATION)
    return found[station_id]


def _check_exists(station_id: int) -> None:
    if not reads.stations().filter(id=station_id).exists():
        raise HttpError(404, NO_STATION)


def _last_event_id(request: HttpRequest) -> int | None:
    try:
        return _natural.validate_python(request.headers.get("Last-Event-ID"))
    except ValidationError:
        return None
