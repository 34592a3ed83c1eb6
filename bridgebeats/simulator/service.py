"""What every simulated service shares: counting, latency, rate limits, tokens and faults."""

import asyncio
import math
import time
from base64 import b64encode
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any, ClassVar

import orjson
from aiohttp import web

from bridgebeats.simulator.credentials import CLIENT_ID, CLIENT_SECRET
from bridgebeats.simulator.identifiers import provider_of
from bridgebeats.simulator.music import Album, Kind, Track
from bridgebeats.simulator.world import Call, Fault, Playlist, World

Json = dict[str, Any]
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

BASIC = "Basic " + b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
WITHOUT_STORES = ("CU", "IR", "KP", "RU")
GARBLED_FIELDS = ("name", "title", "trackName", "collectionName")


@dataclass(frozen=True, slots=True)
class Canned:
    """A fixed reply: JSON, or text of some other type."""

    status: int
    body: Json | str = ""
    content_type: str = "text/html"
    retry_after: int | None = None
    reset_in: int | None = None
    """Seconds until the time that `X-RateLimit-Reset` gives."""

    def response(self) -> web.Response:
        if isinstance(self.body, str):
            response = web.Response(status=self.status, text=self.body, content_type=self.content_type)
        else:
            response = json_response(self.body, self.status)
        if self.retry_after is not None:
            response.headers["Retry-After"] = str(self.retry_after)
        if self.reset_in is not None:
            response.headers["X-RateLimit-Reset"] = str(round(time.time()) + self.reset_in)
        return response


class Refusal(Exception):
    """Ends a call early with an error reply."""

    def __init__(self, reply: Canned) -> None:
        self.reply = reply


COMMON_FAULTS = {
    "server_error": Canned(500, "Internal Server Error", "text/plain"),
    "bad_gateway": Canned(502, "<html><body><h1>502 Bad Gateway</h1></body></html>"),
    "gateway_timeout": Canned(504, "<html><body><h1>504 Gateway Time-out</h1></body></html>"),
    "gateway_not_found": Canned(404, "<html><title>Error 404 (Not Found)</title></html>"),
    "route_not_found": Canned(404, {"status": 404, "error": "Not Found", "path": "/"}),
    "service_not_found": Canned(404, {"error": {"status": 404, "message": "Service not found"}}),
    "html": Canned(200, "<html><body>Please sign in to this network</body></html>"),
    "empty": Canned(200),
    "wrong_shape": Canned(200, {"unexpected": True}),
}
DELIVERY_FAULTS = ("stall", "disconnect", "truncated", "drip", "drip_headers", "garbled", "nulls", "errors")
"""The call is answered, but: only once released; with a closed connection; with half its JSON; a byte at a
time; with headers that never end; with an unreadable object for the fault's value, or for all if it has none;
with `[null]` for each list of objects; with those lists empty and `errors` beside them."""


class Service:
    """Subclass this and add it to `app.SERVICES`. Its routes are served under `/{name}`."""

    name: ClassVar[str]
    faults: ClassVar[Mapping[str, Canned]] = {}
    """Its documented error replies. `throttle` also answers calls beyond a rate limit."""
    content_type: ClassVar[str] = "application/json"

    def __init__(self, world: World) -> None:
        self.world = world
        self._faults = {**COMMON_FAULTS, **self.faults}
        world.fault_names[self.name] = {*self._faults, *DELIVERY_FAULTS}

    def routes(self) -> Iterable[web.RouteDef]:
        raise NotImplementedError

    def authenticate(self, request: web.Request) -> None:
        """Raise a `Refusal` unless the request may be served."""

    def refuse(self, fault: str) -> Refusal:
        return Refusal(self._faults[fault])

    async def serve(
        self,
        request: web.Request,
        operation: str,
        values: Sequence[str],
        answer: Callable[[], Json],
        country: str = "US",
        status: int = 200,
    ) -> web.StreamResponse:
        """Count a call and answer it as the world's latency, limits and faults have it."""
        world, call = self.world, Call(self.name, operation, values, country.upper())
        world.record(call)
        wait = limit.wait() if (limit := world.limits.get(self.name)) and operation != "token" else 0
        if wait:
            world.violations[self.name] += 1
        if latency := world.latencies.get(self.name, world.latencies[""]):
            await asyncio.sleep(latency)
        if wait:
            reply = self._faults["throttle"]
            return replace(reply, retry_after=reply.retry_after and math.ceil(wait)).response()
        if operation != "token":
            self.authenticate(request)
        if call.country in WITHOUT_STORES and "no_store" in self.faults:
            raise self.refuse("no_store")
        if fault := world.take_fault(call):
            return await self._misbehave(request, fault, answer)
        return web.Response(status=status, body=self.encode(answer()), content_type=self.content_type)

    def encode(self, body: Any) -> bytes:
        return orjson.dumps(body)

    async def _misbehave(
        self, request: web.Request, fault: Fault, answer: Callable[[], Json]
    ) -> web.StreamResponse:
        if reply := self._faults.get(fault.name):
            return replace(reply, retry_after=fault.retry_after or reply.retry_after).response()
        if fault.name == "stall":
            await self.world.stall(fault)
        body = self.encode(_damage(answer(), fault))
        if fault.name == "disconnect" and request.transport:
            request.transport.abort()
        elif fault.name == "truncated":
            body = body[: len(body) // 2]
        elif fault.name == "drip":
            return await _drip(request, body)
        elif fault.name == "drip_headers":
            await _drip_headers(request, lambda: fault in self.world.faults)
        return web.Response(body=body, content_type=self.content_type)


class MusicService(Service):
    """A service that lists the catalogue."""

    no_playlist: ClassVar[Canned]

    @property
    def provider(self) -> str:
        return provider_of(self.name)

    def find(self, operation: str, value: str, country: str | None = None) -> list[Track | Album]:
        """What one value finds, among the music sold in a country if one is given."""
        catalogue = self.world.catalogue
        kind: Kind = "album" if operation in ("album-id", "upc", "album-search") else "track"
        if operation.endswith("-id"):
            found = [item] if (item := catalogue.by_id(self.provider, kind, value)) else []
        else:
            look_up = catalogue.search if operation.endswith("-search") else catalogue.by_code
            found = look_up(self.name, kind, value)
        return [item for item in found if country is None or item.is_sold_in(self.provider, country)]

    def playlist_named(self, id: str) -> Playlist:
        if playlist := self.world.playlists.get((self.provider, id)):
            return playlist
        raise Refusal(self.no_playlist)

    def public_playlist(self, id: str) -> Playlist:
        if (playlist := self.playlist_named(id)).public:
            return playlist
        raise Refusal(self.no_playlist)

    def tracks_in(self, playlist: Playlist, window: slice) -> list[Track | None]:
        found = (self.world.catalogue.by_id(self.provider, "track", id) for _, id in playlist.items[window])
        return [track if isinstance(track, Track) else None for track in found]

    def window(self, offset: str, limit: str, most: int) -> slice:
        """The part of a list that a page holds."""
        if not (offset.isdecimal() and limit.isdecimal() and 0 < int(limit) <= most):
            raise self.refuse("bad_request")
        return slice(int(offset), int(offset) + int(limit))


class OAuthService(MusicService):
    """With the client-credentials grant, as Spotify and Tidal serve it."""

    @property
    def _token(self) -> str:
        return f"{self.name}-token-{self.world.token_generation}"

    def authenticate(self, request: web.Request) -> None:
        if request.headers.get("Authorization") != f"Bearer {self._token}":
            raise self.refuse("unauthorized")

    async def token(self, request: web.Request) -> web.StreamResponse:
        form = await request.post()

        def answer() -> Json:
            if request.headers.get("Authorization") != BASIC:
                raise Refusal(Canned(400, {"error": "invalid_client"}))
            if form.get("grant_type") != "client_credentials":
                raise Refusal(Canned(400, {"error": "unsupported_grant_type"}))
            return {"access_token": self._token, "token_type": "Bearer", "expires_in": 3600}

        return await self.serve(request, "token", (), answer)


def json_response(body: object, status: int = 200, content_type: str = "application/json") -> web.Response:
    return web.Response(status=status, body=orjson.dumps(body), content_type=content_type)


@web.middleware
async def answer_refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        return refusal.reply.response()


def _damage(body: Json, fault: Fault) -> Any:
    if fault.name == "garbled":
        return _garble(body, fault.value)
    if fault.name == "nulls":
        return [None] if "id" in body or "title" in body else _replace_lists(body, [None])
    if fault.name == "errors":
        return {**_replace_lists(body, []), "errors": [{"status": "500", "title": "Upstream Service Error"}]}
    return body


def _replace_lists(node: Any, replacement: list[None]) -> Any:
    if isinstance(node, dict):
        return {key: _replace_lists(item, replacement) for key, item in node.items()}
    return replacement if isinstance(node, list) else node


def _garble(node: Any, value: str | None) -> Any:
    """Turn the names in the objects that mention a value into something that is not text."""
    if isinstance(node, list):
        return [_garble(item, None) if not value or value in repr(item) else item for item in node]
    if isinstance(node, dict):
        return {key: [] if key in GARBLED_FIELDS else _garble(item, value) for key, item in node.items()}
    return node


async def _drip_headers(request: web.Request, lasts: Callable[[], bool]) -> None:
    """Until the caller hangs up, or the fault is cleared and the connection with it."""
    text = chain(b"HTTP/1.1 200 OK\r\nX-Padding: ", repeat(ord(".")))
    while request.transport and not request.transport.is_closing():
        if lasts():
            request.transport.write(bytes([next(text)]))
        else:
            request.transport.abort()
        await asyncio.sleep(0.01)


async def _drip(request: web.Request, body: bytes) -> web.StreamResponse:
    response = web.StreamResponse()
    await response.prepare(request)
    for byte in body:
        await response.write(bytes([byte]))
        await asyncio.sleep(0.05)
    return response
