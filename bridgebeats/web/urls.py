"""Every route but the console's."""

from django.urls import URLPattern, URLResolver, path

from bridgebeats.web import monitoring
from bridgebeats.web.api import api
from bridgebeats.web.odesli import route as odesli
from bridgebeats.web.pages import home, radio, share, trending, visitors

urlpatterns: list[URLPattern | URLResolver] = [
    path("v1-alpha.1/links", odesli.links, name="odesli"),
    path("healthz", monitoring.healthz, name="healthz"),
    path("metrics", monitoring.metrics),
    path("trending/", trending.trending, name="trending"),
    path("api/", api.urls),
    path("", home.home, name="home"),
    path("results", home.results, name="results"),
    path("results/events", home.events, name="results_events"),
    path("sign-out", visitors.sign_out),
    path("m/<str:id>", share.share, name="share"),
    path("m/<str:id>/", share.share),
    path("m/<str:id>/events", share.events, name="share_events"),
    path("oembed", share.oembed),
    path("radio/", radio.wall, name="radio"),
    path("radio/<int:id>/", radio.station, name="station"),
    path("radio/<int:id>/widget", radio.widget, name="widget"),
    path("radio/<int:id>/widget/events", radio.widget_events, name="widget_events"),
]

EVENT_LOOP_ROUTES = {
    "home",
    "results",
    "results_events",
    "share_events",
    "odesli",
    "healthz",
    "api:lookup",
    "api:lookup_events",
    "api:now_playing",
    "api:push_title",
    "api:events",
    "api:wall_events",
    "widget_events",
}
"""The async views that run on the event loop, and so hold no thread as they wait. An API route is named after
its function. Every other route, async or not, is served by Django in a thread."""
