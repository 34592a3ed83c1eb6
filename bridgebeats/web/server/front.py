"""The first code that a request meets, and the life of the web process."""

from tempfile import SpooledTemporaryFile
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from asgiref.sync import iscoroutinefunction
from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.wsgi import WSGIHandler
from django.urls import Resolver404, ResolverMatch, get_resolver
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from bridgebeats import lookups
from bridgebeats.redis import PubSub
from bridgebeats.runtime.heartbeats import Heartbeat
from bridgebeats.web import errors
from bridgebeats.web.radio.hub import hub
from bridgebeats.web.server import bodies
from bridgebeats.web.server.asgi import Receive, Scope, Send
from bridgebeats.web.server.on_loop import OnLoop

VIEW_THREADS = 10


def new_application() -> Any:
    """X-Forwarded-For is read from its right end, and only as far as trusted proxies wrote it."""
    return ProxyHeadersMiddleware(cast(Any, Front()), [str(network) for network in settings.TRUSTED_PROXIES])


class Front:
    def __init__(self) -> None:
        self._in_thread: Any = WSGIMiddleware(cast(Any, WSGIHandler()), workers=VIEW_THREADS)
        self._on_loop = OnLoop()
        self._routes = get_resolver()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
            return
        if settings.SECURE_SSL_REDIRECT:
            # A proxy that ends TLS and does not say so would otherwise be redirected for ever.
            scope["scheme"] = "https"
        with SpooledTemporaryFile(bodies.SMALL_BODY) as body:
            try:
                request = ASGIRequest(scope, body)
            except ValueError:
                scope["headers"] = _without(b"content-type", scope)  # unreadable, so as good as none
                request = ASGIRequest(scope, body)
            try:
                await bodies.read(request, receive, body)
            except RequestAborted:
                return
            except Exception as error:
                await self._on_loop.send(request, errors.respond(request, error), send)
                return
            size = body.tell()
            body.seek(0)
            if route := self._async_route(request.path_info):
                await self._on_loop.serve(request, route, receive, send)
            else:
                await self._in_thread(_with_length(scope, size), bodies.replay(body, size), send)

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        self._routes.reverse_dict  # noqa: B018 - loads every view now, so that the first caller need not wait
        async with PubSub(settings.REDIS_URL).open() as hub.pubsub, lookups.watching(hub.pubsub) as watcher:
            with Heartbeat("web", lambda: {"awaited_lookups": len(watcher.waiters)}):
                await send({"type": "lifespan.startup.complete"})
                await receive()
        await send({"type": "lifespan.shutdown.complete"})

    def _async_route(self, path: str) -> ResolverMatch | None:
        try:
            route = self._routes.resolve(path)
        except Resolver404:
            return None
        return route if iscoroutinefunction(route.func) else None


def _with_length(scope: Scope, size: int) -> Scope:
    """WSGI reads nothing of a body that came in chunks unless it is told the length."""
    return {**scope, "headers": [*_without(b"content-length", scope), (b"content-length", b"%d" % size)]}


def _without(name: bytes, scope: Scope) -> list[tuple[bytes, bytes]]:
    return [header for header in scope["headers"] if header[0] != name]
