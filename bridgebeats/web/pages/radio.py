"""The wall of stations, each station's page, and its widget."""

from functools import partial

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe

from bridgebeats.db import in_thread
from bridgebeats.music.services import LABELS
from bridgebeats.radio import reads
from bridgebeats.radio.models import NowPlaying, Song
from bridgebeats.radio.responses import GONE
from bridgebeats.web import access
from bridgebeats.web.middleware import CONTENT_SECURITY_POLICY
from bridgebeats.web.radio import push
from bridgebeats.web.responses import event_stream

STATIONS_PER_PAGE = 36
PLAYS_SHOWN = 20
TOP_SHOWN = 10
TOP_DAYS = 7
THEMES = ("light", "dark")
WORDS = {"services": LABELS, "statuses": {**dict(NowPlaying.Status.choices), GONE: "This station has gone"}}
"""For the templates and the script alike."""


@require_safe
@access.requires("radio")
def wall(request: HttpRequest) -> HttpResponse:
    search = request.GET.get("q", "").strip()[:200]
    page = Paginator(reads.stations(search), STATIONS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"search": search, "page": page, "tiles": reads.with_tracks(page), "words": WORDS}
    return render(request, "web/radio/wall.html", context)


@require_safe
@access.requires("radio")
def station(request: HttpRequest, id: int) -> HttpResponse:
    found = get_object_or_404(reads.stations(), id=id)
    if not (on_air := reads.on_air([id]).get(id)):
        raise Http404
    track, plays = on_air.track, reads.history(id, PLAYS_SHOWN)
    songs = reads.songs_of_plays(id, (play["play_id"] for play in plays))
    context = {
        "station": found,
        "homepage": found.homepage if found.homepage.startswith(("http://", "https://")) else "",
        "track": {**track, "lookup": _lookup_of(songs.get(track["play_id"] or ""))},
        "plays": [{**play, "lookup": _lookup_of(songs.get(play["play_id"]))} for play in plays],
        "top": reads.top(id, TOP_DAYS, TOP_SHOWN),
        "top_days": TOP_DAYS,
        "words": WORDS,
    }
    return render(request, "web/radio/station.html", context)


@require_safe
@xframe_options_exempt
def widget(request: HttpRequest, id: int) -> HttpResponse:
    """Open to anyone once an operator has turned it on. It shows only what is on air."""
    access.let_in_anonymously(request)
    found = get_object_or_404(reads.stations(), id=id, widget=True)
    if not (on_air := reads.on_air([id]).get(id)):
        raise Http404
    theme = request.GET.get("theme")
    context = {
        "station": found,
        "track": on_air.track,
        "theme": theme if theme in THEMES else "",
        "words": WORDS,
    }
    response = render(request, "web/radio/widget.html", context)
    response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY.replace("; frame-ancestors 'none'", "")
    return response


@require_safe
async def widget_events(request: HttpRequest, id: int) -> StreamingHttpResponse:
    caller = await in_thread(access.let_in_anonymously, request)
    is_on = partial(_widget_is_on, id)
    if not await is_on():
        raise Http404
    return event_stream(push.Stream(push.subscription_for(caller, [id], follows=True), is_on).events())


async def _widget_is_on(station_id: int) -> bool:
    return await in_thread(reads.stations().filter(id=station_id, widget=True).exists)


def _lookup_of(song: Song | None) -> str:
    """How far the search for its links has come. `not_found` is shown only for a song with none."""
    if song is None:
        return ""
    if song.saga_id:
        return "running"
    return "not_found" if song.asked_at or song.page_id else "waiting"
