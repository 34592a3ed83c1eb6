"""`/healthz`: whether this installation can answer a new lookup."""

import redis
from django.db import Error as DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from bridgebeats.db import in_thread
from bridgebeats.runtime.heartbeats import is_running
from bridgebeats.runtime.models import Setting
from bridgebeats.web.errors import outage_of


@never_cache
async def healthz(request: HttpRequest) -> JsonResponse:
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
