"""The routes under `/control` through which a test or benchmark steers the simulator."""

from collections.abc import Iterable

from aiohttp import web
from pydantic import PositiveFloat, PositiveInt, validate_call

from bridgebeats.simulator.bluesky_control import BlueskyCommands
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.service import Json, Service, json_response
from bridgebeats.simulator.world import Fault, RateLimit


class Control(Service, BlueskyCommands):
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

    def do_counts(self) -> Json:
        world = self.world
        calls = [[*key, count, world.values[key]] for key, count in world.calls.items()]
        return {"calls": calls, "violations": dict(world.violations), "stalled": world.stalled}

    def do_log(self) -> list[object]:
        return list(self.world.log)
