"""The peer of `benchmarks.api`: a view that does one Redis GET, on Django's own ASGI handler.

It has the middleware of `startproject`, and comes in both of the forms in which people write it.
"""

import os

import redis
import redis.asyncio
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.http import HttpRequest, HttpResponse
from django.urls import path

KEY = "benchmark:answer"

settings.configure(
    ROOT_URLCONF=__name__,
    SECRET_KEY="a benchmark",
    ALLOWED_HOSTS=["127.0.0.1"],
    INSTALLED_APPS=[f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions", "messages")],
    MIDDLEWARE=[
        "django.middleware.security.SecurityMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
    ],
)

client = redis.Redis.from_url(os.environ["REDIS_URL"])
async_client = redis.asyncio.Redis.from_url(os.environ["REDIS_URL"])


def sync_view(request: HttpRequest) -> HttpResponse:
    return HttpResponse(client.get(KEY), "application/json")


async def async_view(request: HttpRequest) -> HttpResponse:
    return HttpResponse(await async_client.get(KEY), "application/json")


urlpatterns = [path("sync", sync_view), path("async", async_view)]
application = get_asgi_application()
