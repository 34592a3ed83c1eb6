"""The JSON API: the table of its routers."""

from bridgebeats.web.api import jobs, lookups, radios, trending
from bridgebeats.web.api.base import new_api

api = new_api()
api.add_router("/v1", lookups.router)
api.add_router("/v1", jobs.router)
api.add_router("/v1", radios.router)
api.add_router("/v1", radios.now_playing_router)
api.add_router("/v1", trending.router)
