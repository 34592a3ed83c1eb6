"""The wall of stations, and each station's page."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from bridgebeats.music.services import LABELS
from bridgebeats.radio import reads
from bridgebeats.radio.models import NowPlaying, Song
from bridgebeats.radio.responses import GONE
from bridgebeats.web import access

STATIONS_PER_PAGE = 36
PLAYS_SHOWN = 20
TOP_SHOWN = 10
TOP_DAYS = 7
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
    songs = reads.songs_of_plays(id, (play["play_id"] for play in plays if not play["links"]))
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


def _lookup_of(song: Song | None) -> str:
    """Why a song has no links."""
    if song is None:
        return ""
    if song.saga_id:
        return "running"
    return "not_found" if song.asked_at or song.page_id else "waiting"
