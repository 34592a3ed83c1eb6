"""The routes under `/control` through which a test or benchmark steers the simulator."""

import asyncio
import time
from collections.abc import Iterable, Sequence

from aiohttp import web
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, validate_call

from bridgebeats.simulator.bluesky_records import POST, Chatter, Record
from bridgebeats.simulator.bluesky_timeline import Timeline
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.identifiers import make_playlist_url
from bridgebeats.simulator.service import Json, Service, json_response
from bridgebeats.simulator.world import Fault, Playlist, RateLimit

TRICKLE_KEPT = 5000  # events; a demo can run for days


class Control(Service):
    """`POST /control/NAME` calls the method `do_NAME` with the JSON body as its arguments."""

    name = "control"

    def routes(self) -> Iterable[web.RouteDef]:
        return [web.post("/{command}", self.run)]

    async def run(self, request: web.Request) -> web.Response:
        command = getattr(self, f"do_{request.match_info['command']}", None)
        if command is None:
            raise web.HTTPNotFound
        try:
            return json_response(command(**await request.json()))
        except (ValueError, TypeError) as error:
            return json_response({"detail": str(error)}, 400)

    def do_reset(self) -> None:
        self.world.reset()

    def do_reset_counts(self) -> None:
        self.world.reset_counts()

    @validate_call
    def do_use(self, catalogue: Catalogue) -> None:
        self.world.catalogue = catalogue

    def do_catalogue(self) -> Catalogue:
        return self.world.catalogue

    @validate_call
    def do_latency(self, seconds: float, provider: str | None = None) -> None:
        self.world.latencies[provider or ""] = seconds

    @validate_call
    def do_limit(self, provider: str, calls: PositiveInt, seconds: PositiveFloat = 1.0) -> None:
        self.world.limits[provider] = RateLimit(calls, seconds)

    @validate_call
    def do_inject(self, fault: Fault) -> None:
        known = self.world.fault_names.get(fault.provider, set())
        if fault.name not in known:
            raise ValueError(f"{fault.provider} has no fault {fault.name}; it has {', '.join(sorted(known))}")
        self.world.faults.append(fault)

    def do_clear(self, provider: str | None = None, name: str | None = None) -> None:
        self.world.clear_faults(provider, name)

    def do_expire_tokens(self) -> None:
        self.world.token_generation += 1

    @validate_call
    def do_add_playlist(self, playlist: Playlist, track_ids: list[str]) -> str:
        """Returns its link."""
        self.world.add_playlist(playlist).insert(0, track_ids)
        return make_playlist_url(playlist.provider, playlist.id)

    def do_playlists(self, provider: str) -> list[Playlist]:
        return self.world.playlists_on(provider)

    def do_counts(self) -> Json:
        world = self.world
        calls = [[*key, count, world.values[key]] for key, count in world.calls.items()]
        return {"calls": calls, "violations": dict(world.violations), "stalled": world.stalled}

    def do_log(self) -> list[object]:
        return list(self.world.log)

    @validate_call
    def do_publish(
        self,
        record: Record,
        address: str | None = None,
        time_us: int | None = None,
        labels: Sequence[str] = (),
        streamed: bool = True,
    ) -> str:
        """Returns its address. A post that is not `streamed` was made long ago, and can only be fetched."""
        timeline = self.world.bluesky
        address = address or f"at://did:plc:someone/{record['$type']}/{time.time_ns()}"
        if record["$type"] == POST:
            timeline.posts[address] = record, list(labels)
        if streamed:
            timeline.commit(address, record, time_us)
        return address

    @validate_call
    def do_frames(self, frames: list[str]) -> None:
        """Sent as they are in either format, whatever the subscriber's filters."""
        for frame in frames:
            self.world.bluesky.add(frame.encode("latin-1"))

    def do_hang_up(self) -> None:
        """Drop every subscriber without a closing frame."""
        self.world.bluesky.hang_up()

    @validate_call
    def do_chatter(
        self, events: NonNegativeInt = 0, per_second: NonNegativeFloat = 0, music: NonNegativeFloat = 0.01
    ) -> None:
        """Invent so many events now, and then so many a second. `music` is the share of posts with a link."""
        timeline = self.world.bluesky
        timeline.chatter = chatter = Chatter(self.world.catalogue, music)
        for _ in range(events):
            timeline.commit(*chatter.next())
        if timeline.trickle:
            timeline.trickle.cancel()
        if per_second:
            chatter.skip_to(int(time.time() * 20))  # past the posts of an earlier run
            timeline.trickle = asyncio.create_task(_trickle(timeline, chatter, per_second))


async def _trickle(timeline: Timeline, chatter: Chatter, per_second: float) -> None:
    while True:
        timeline.commit(*chatter.next())
        del timeline.events[:-TRICKLE_KEPT]
        await asyncio.sleep(1 / per_second)
