import gc
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connections

from bridgebeats.management.base import BaseCommand
from bridgebeats.supervisor import ports, processes
from bridgebeats.supervisor.ports import allow_many_connections

NEW_OBJECTS_PER_COLLECTION = 20_000
"""At Python's 700, one event for thousands of listeners can set off a walk over all their connections."""

KEEP_ALIVE_SECONDS = 95
"""A request can be lost unless the proxy closes an idle connection first. Heroku's keeps one for 90 s."""


class Command(BaseCommand):
    help = "Serve the API, the pages and the console on $PORT."

    def add_arguments(self, parser: CommandParser) -> None:
        default = ports.LOOPBACK if processes.is_local(settings.ENVIRONMENT) else "0.0.0.0"
        parser.add_argument("--host", default=default, help="The address to listen on.")

    def handle(self, *, host: str, **options: Any) -> None:
        connections.close_all()
        allow_many_connections()
        gc.set_threshold(NEW_OBJECTS_PER_COLLECTION)
        uvicorn.run(
            "settings.asgi:application",
            host=host,
            port=settings.PORT,
            workers=1,
            http="bridgebeats.web.protocol:LimitedProtocol",
            ws="none",
            log_config=None,
            access_log=False,  # a query string can hold an API key
            server_header=False,
            proxy_headers=False,  # the application reads them, from BRIDGEBEATS_TRUSTED_PROXIES alone
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            lifespan="on",
            timeout_graceful_shutdown=3,  # event streams never end by themselves
        )
