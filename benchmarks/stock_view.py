"""The peer of `benchmarks.api`: a view that does one Redis GET, in both forms in which people write it.

It has our settings, our garbage-collector setting and the middleware that our lookup route runs, behind
Django's own handlers.
"""

import gc

import redis
import redis.asyncio
from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import HttpRequest, HttpResponse
from django.urls import path

KEY = "benchmark:answer"

settings.ROOT_URLCONF = __name__
settings.MIDDLEWARE = settings.EVENT_LOOP_MIDDLEWARE

client = redis.Redis.from_url(settings.REDIS_URL)
async_client = redis.asyncio.Redis.from_url(settings.REDIS_URL)


def sync_view(request: HttpRequest) -> HttpResponse:
    return HttpResponse(client.get(KEY), "application/json")


async def async_view(request: HttpRequest) -> HttpResponse:
    return HttpResponse(await async_client.get(KEY), "application/json")


urlpatterns = [path("sync", sync_view), path("async", async_view)]
asgi = get_asgi_application()
wsgi = get_wsgi_application()
wsgi_as_asgi = WSGIMiddleware(wsgi, workers=1)  # more threads only contend for the interpreter

from bridgebeats.management.commands.web import NEW_OBJECTS_PER_COLLECTION  # noqa: E402 - once Django is set up

gc.set_threshold(NEW_OBJECTS_PER_COLLECTION)
