"""Every route but the console's. An `async def` view, such as an event stream, runs on the event loop."""

from django.urls import URLPattern, URLResolver, path

from bridgebeats.web import health
from bridgebeats.web.api import api
from bridgebeats.web.pages import radio

urlpatterns: list[URLPattern | URLResolver] = [
    path("healthz", health.healthz),
    path("api/", api.urls),
    path("radio/", radio.wall, name="radio"),
    path("radio/<int:id>/", radio.station, name="station"),
]
