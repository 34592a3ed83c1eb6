"""The wall of stations, and each station's page."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from bridgebeats.music.services import LABELS
from bridgebeats.radio import reads
from bridgebeats.radio.models import NowPlaying
from bridgebeats.web import access

STATIONS_PER_PAGE = 36
PLAYS_SHOWN = 20
TOP_SHOWN = 10
TOP_DAYS = 7
WORDS = {"services": LABELS, "statuses": dict(NowPlaying.Status.choices)}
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
    context = {
        "station": found,
        "homepage": found.homepage if found.homepage.startswith(("http://", "https://")) else "",
        "track": reads.on_air([id])[id].track,
        "plays": reads.history(id, PLAYS_SHOWN),
        "plays_shown": PLAYS_SHOWN,
        "top": reads.top(id, TOP_DAYS, TOP_SHOWN),
        "top_days": TOP_DAYS,
        "words": WORDS,
    }
    return render(request, "web/radio/station.html", context)
