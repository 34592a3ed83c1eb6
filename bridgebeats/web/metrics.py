"""`/metrics`, for Prometheus."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST

from actors.schedule import SCHEDULE
from bridgebeats.monitoring.prometheus import exposition
from bridgebeats.monitoring.status import collect_status
from bridgebeats.web import access


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    access.admit(request, "metrics")
    return HttpResponse(exposition(collect_status(SCHEDULE)), content_type=CONTENT_TYPE_LATEST)
