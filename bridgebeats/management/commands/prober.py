import asyncio
import gc
import signal
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import uvloop
from django.conf import settings
from django.db import connections
from redis.asyncio import Redis

from bridgebeats.management.base import BaseCommand
from bridgebeats.radio.prober.service import Prober
from bridgebeats.redis import SOCKET_TIMEOUT
from bridgebeats.runtime.heartbeats import Heartbeat
from bridgebeats.supervisor.ports import allow_many_connections


class Command(BaseCommand):
    help = "Run a radio prober. Several of them share the stations."

    def handle(self, **options: Any) -> None:
        connections.close_all()
        allow_many_connections()
        gc.freeze()  # spares each collection a walk over Django
        uvloop.run(serve())


async def serve() -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(1))  # so one database connection
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    async with Redis.from_url(settings.REDIS_URL, protocol=2, socket_timeout=SOCKET_TIMEOUT) as client:
        prober = Prober(client, settings.ALLOWED_NETWORKS)
        with Heartbeat("prober", prober.details):
            await prober.run(stop)
