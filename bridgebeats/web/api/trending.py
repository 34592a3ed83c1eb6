from django.conf import settings
from django.http import HttpRequest, HttpResponse
from ninja import P, QueryEx
from typing_extensions import TypedDict

from bridgebeats.firehose.shares import KEPT_DAYS
from bridgebeats.firehose.trending import MOST_LISTED, USUAL_DAYS, USUALLY_LISTED, ChartEntry, chart
from bridgebeats.web.api.base import Problem, new_router
from bridgebeats.web.responses import json_response, origin_of

router = new_router("Trending", scope="lookup")


class Trending(TypedDict):
    days: int
    items: list[ChartEntry]


@router.get(
    "/trending",
    response={200: Trending, frozenset({401, 403, 422, 429, 503}): Problem},
    summary="Most shared on Bluesky",
)
def trending(
    request: HttpRequest,
    days: QueryEx[int, P(ge=1, le=KEPT_DAYS, description="Days in UTC, ending with today.")] = USUAL_DAYS,
    limit: QueryEx[int, P(ge=1, le=MOST_LISTED)] = USUALLY_LISTED,
) -> HttpResponse:
    """A share is a post, quote or repost that shows a link to the music, on any service."""
    return json_response({"days": days, "items": chart(days, limit, settings.BASE_URL or origin_of(request))})
