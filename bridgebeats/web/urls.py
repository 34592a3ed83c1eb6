"""Every route but the console's. An `async def` view, such as an event stream, runs on the event loop."""

from django.urls import URLPattern, URLResolver, path

from bridgebeats.web import health, metrics
from bridgebeats.web.api import api
from bridgebeats.web.odesli import route as odesli
from bridgebeats.web.pages import home, radio, share, trending

urlpatterns: list[URLPattern | URLResolver] = [
    path("v1-alpha.1/links", odesli.links),
    path("healthz", health.healthz),
    path("metrics", metrics.metrics),
    path("trending/", trending.trending, name="trending"),
    path("api/", api.urls),
    path("", home.home, name="home"),
    path("results", home.results),
    path("m/<str:id>", share.share, name="share"),
    path("oembed", share.oembed),
    path("radio/", radio.wall, name="radio"),
    path("radio/<int:id>/", radio.station, name="station"),
]
