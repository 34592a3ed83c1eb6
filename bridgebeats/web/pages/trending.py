"""The music most shared on Bluesky."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from bridgebeats.firehose.shares import KEPT_DAYS, saved_cursor
from bridgebeats.firehose.trending import USUAL_DAYS, USUALLY_LISTED, chart
from bridgebeats.music.services import LABELS
from bridgebeats.web import access

PERIODS = {1: "Today", USUAL_DAYS: f"{USUAL_DAYS} days", KEPT_DAYS: f"{KEPT_DAYS} days"}


@require_safe
@access.requires("lookup")
def trending(request: HttpRequest) -> HttpResponse:
    days = next((days for days in PERIODS if str(days) == request.GET.get("days")), USUAL_DAYS)
    entries = chart(days, USUALLY_LISTED, base_url="")
    context = {
        "rows": [
            (one, [(LABELS[name], link["url"]) for name, link in one["links"].items()]) for one in entries
        ],
        "most": max((entry["shares"] for entry in entries), default=0),
        "days": days,
        "periods": PERIODS,
        "has_run": bool(entries or saved_cursor()),
    }
    return render(request, "web/trending.html", context)
