"""`/healthz`, for the host, and `/metrics`, for Prometheus."""

import redis
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST

from actors.schedule import SCHEDULE
from bridgebeats.db import in_thread
from bridgebeats.monitoring.prometheus import exposition
from bridgebeats.monitoring.status import collect_status
from bridgebeats.runtime.heartbeats import is_running
from bridgebeats.runtime.models import Setting
from bridgebeats.web import access
from bridgebeats.web.errors import outage_of


@require_safe
@never_cache
@access.requires("metrics")
def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(exposition(collect_status(SCHEDULE)), content_type=CONTENT_TYPE_LATEST)


@csrf_exempt
@never_cache
async def healthz(request: HttpRequest) -> JsonResponse:
    """Whether this installation can answer a new lookup."""
    problems = await in_thread(_problems)
    return JsonResponse({"detail": " ".join(problems) or "Ready."}, status=503 if problems else 200)


def _problems() -> list[str]:
    problems = []
    try:
        Setting.objects.exists()
    except DatabaseError as error:
        problems.append(outage_of(error) or "The database is not ready.")
    try:
        if not is_running("worker"):
            problems.append("No worker is running.")
    except redis.RedisError as error:
        problems.append(outage_of(error) or "Redis is not ready.")
    return problems
