"""The prober process: keeps a poller running for each of its stations."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db import Error as DatabaseError
from redis import RedisError
from redis.asyncio import Redis

from bridgebeats.db import release_connection
from bridgebeats.networks import Network
from bridgebeats.radio.events import LISTENERS
from bridgebeats.radio.prober.assignment import Assignment, Membership, StationList
from bridgebeats.radio.prober.pacing import ProbeLimits, slowdown_turns
from bridgebeats.radio.prober.poller import ProberContext, StationPoller
from bridgebeats.radio.prober.producer import Producer
from bridgebeats.radio.streams.http import Connector
from bridgebeats.redis import cancel_until_done
from bridgebeats.runtime import tunables

TICK_SECONDS = 0.4
DATABASE_SECONDS = 2
LAG_TICKS = 25
"""The lag that is reported is the worst of about ten seconds."""

logger = logging.getLogger(__name__)


def current_limits() -> ProbeLimits:
    return ProbeLimits(
        interval=tunables.PROBE_INTERVAL.value,
        timeout=tunables.PROBE_TIMEOUT.value,
        at_once=tunables.PROBES_AT_ONCE.value,
        # One connection is always left for the stations without listeners.
        followed=min(tunables.PROBES_HELD.value, tunables.PROBES_AT_ONCE.value - 1),
        per_server=tunables.PROBES_PER_SERVER.value,
        longest_back_off=tunables.PROBE_BACK_OFF.value,
    )


class Prober:
    def __init__(self, client: Redis, allowed_networks: Sequence[Network]) -> None:
        self._client = client
        self._producer = Producer(client)
        self._membership = Membership(client)
        self._station_list = StationList()
        self._context = ProberContext(Connector(allowed_networks), ProbeLimits(), self._producer.send)
        self._assigned_from: list[Assignment] = []
        self._pollers: dict[int, StationPoller] = {}
        self._followed: set[int] = set()
        self._lags: deque[float] = deque([0.0], LAG_TICKS)
        self._backlog = 0
        self._has_stations = asyncio.Event()
        self._redis_is_away = False

    def details(self) -> dict[str, Any]:
        """Called from the heartbeat's thread. Totals count from the start of the process."""
        return {
            "stations": len(self._pollers),
            "followed": len(self._followed),
            "lag_seconds": round(max(self._lags.copy()), 3),
            "backlog": self._backlog,
            "slowdown": self._context.slowdown,
            "dropped": self._producer.dropped,
            "totals": dict(self._context.totals),
        }

    async def run(self, stop: asyncio.Event) -> None:
        async with asyncio.TaskGroup() as group:
            loops = (self._producer.run(), self._keep_reading_database(), self._keep_ticking())
            tasks = [group.create_task(loop) for loop in loops]
            await stop.wait()
            await cancel_until_done(tasks)
        for poller in self._pollers.values():
            poller.stop()
        with suppress(RedisError):
            await self._producer.flush()
            await self._membership.leave()

    async def _keep_reading_database(self) -> None:
        while True:
            try:
                limits = await asyncio.to_thread(self._read_database)
            except DatabaseError as error:
                logger.warning("Keeping the last known stations: %s", error)
            else:
                self._set_limits(limits)
                if self._station_list.stations:
                    self._has_stations.set()
            await asyncio.sleep(DATABASE_SECONDS)

    def _read_database(self) -> ProbeLimits:
        try:
            self._station_list.refresh()
            return current_limits()
        finally:
            release_connection()

    def _set_limits(self, limits: ProbeLimits) -> None:
        if limits != self._context.limits:
            self._context.set_limits(limits)
            self._followed = set()
            for poller in self._pollers.values():
                poller.poll()

    async def _keep_ticking(self) -> None:
        await self._has_stations.wait()
        while True:
            try:
                await self._tick()
                self._redis_is_away = False
            except RedisError as error:
                if not self._redis_is_away:
                    logger.warning("Keeping events until Redis is back: %s", error)
                self._redis_is_away = True
            await asyncio.sleep(TICK_SECONDS)

    async def _tick(self) -> None:
        self._lags.append(self._context.lag)
        self._context.lag = 0
        if await self._membership.check_in() or self._station_list.stations is not self._assigned_from:
            self._assign(self._station_list.stations)
        listeners: Any = await self._client.zrangebyscore(LISTENERS, time.time(), "+inf")
        self._follow([int(member) for member in listeners if member.isdigit()])
        self._backlog = await self._producer.backlog()
        self._context.slowdown = slowdown_turns(self._backlog, len(self._assigned_from))

    def _assign(self, stations: list[Assignment]) -> None:
        self._assigned_from = stations
        servers = set(filter(self._membership.is_mine, {station.server for station in stations}))
        mine = {station.id: station for station in stations if station.server in servers}
        for id in [id for id, poller in self._pollers.items() if mine.get(id) != poller.station]:
            self._pollers.pop(id).stop()
            self._followed.discard(id)
        new_pollers = [
            StationPoller(station, self._context) for id, station in mine.items() if id not in self._pollers
        ]
        for poller in new_pollers:
            self._pollers[poller.station.id] = poller
            poller.poll(len(new_pollers))

    def _follow(self, wanted: list[int]) -> None:
        """At the cap, the stations that are already followed keep their places."""
        mine = sorted((id for id in wanted if id in self._pollers), key=lambda id: id not in self._followed)
        chosen = set(mine[: self._context.limits.followed])
        for id in self._followed - chosen:
            self._pollers[id].poll()
        for id in chosen - self._followed:
            self._pollers[id].follow()
        self._followed = chosen
