"""The ASGI application.

`Router` reads a request's body, and then gives it to `ThreadedViewRunner` or, if its route is one of
`urls.EVENT_LOOP_ROUTES`, to `AsyncViewRunner`. Django's own ASGI handler would hold a thread for every
request, which a waiting caller, an event stream or a slow download must not.
"""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator, MutableMapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast

from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.core.signals import request_started
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import Resolver404, ResolverMatch, get_resolver
from django.utils.module_loading import import_string
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from bridgebeats import lookups
from bridgebeats.db import in_thread, in_writer_thread, releasing
from bridgebeats.redis import PubSub
from bridgebeats.runtime.heartbeats import Heartbeat
from bridgebeats.web import access, errors
from bridgebeats.web.protocol import LONGEST_SILENCE
from bridgebeats.web.radio.hub import hub
from bridgebeats.web.urls import EVENT_LOOP_ROUTES

Message = MutableMapping[str, Any]
Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Hook = Callable[..., Any]

VIEW_THREADS = 10
LONGEST_THREAD_WAIT = 30  # seconds
STREAMED_CHUNK = 64 * 1024  # bytes
SMALL_BODY = 64 * 1024  # bytes that anyone may send; also the most that is kept in memory

RESTARTING = errors.HttpError(503, "The server is restarting. Try again shortly.", retry_after=1)
BUSY = errors.HttpError(503, "The server is busy. Try again shortly.", retry_after=errors.OUTAGE_RETRY)


def new_application() -> Any:
    """X-Forwarded-For is read from its right end, and only as far as trusted proxies wrote it."""
    return ProxyHeadersMiddleware(cast(Any, Router()), [str(network) for network in settings.TRUSTED_PROXIES])


class Router:
    def __init__(self) -> None:
        self._threaded_runner = ThreadedViewRunner()
        self._runner = AsyncViewRunner()
        self._resolver = get_resolver()
        self._fixed_routes: dict[str, ResolverMatch] = {}
        """The listed routes that have one path only. Resolving is a large part of a cached lookup's cost."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(receive, send)
            return
        if settings.SECURE_SSL_REDIRECT:
            # A proxy that ends TLS and does not say so would otherwise be redirected for ever.
            scope["scheme"] = "https"
        with SpooledTemporaryFile(SMALL_BODY) as body:
            try:
                request = ASGIRequest(scope, body)
            except ValueError:
                scope["headers"] = _headers_without(b"content-type", scope)  # unreadable, so as good as none
                request = ASGIRequest(scope, body)
            try:
                await _read_body(request, receive, body)
            except RequestAborted:
                return
            except Exception as error:
                await self._runner.send(request, errors.respond(request, error), send)
                return
            request.META["CONTENT_LENGTH"] = str(body.tell())  # which a body that came in chunks lacks
            body.seek(0)
            if route := self._listed_route(request.path_info):
                await self._runner.serve(request, route, receive, send)
            else:
                await self._threaded_runner.serve(request, receive, send)

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        self._resolver.reverse_dict  # noqa: B018 - loads every view now, so that the first caller need not wait
        async with PubSub(settings.REDIS_URL).open() as hub.pubsub, lookups.watching(hub.pubsub) as watcher:
            with (
                lookups.live_answers.open(hub.pubsub),
                Heartbeat("web", lambda: {"awaited_lookups": len(watcher.waiters)}),
            ):
                await send({"type": "lifespan.startup.complete"})
                await receive()
        await send({"type": "lifespan.shutdown.complete"})

    def _listed_route(self, path: str) -> ResolverMatch | None:
        if route := self._fixed_routes.get(path):
            return route
        try:
            route = self._resolver.resolve(path)
        except Resolver404:
            return None
        if route.view_name not in EVENT_LOOP_ROUTES:
            return None
        if not (route.args or route.kwargs):
            self._fixed_routes[path] = route
        return route


class ThreadedViewRunner(BaseHandler):
    """Runs a view and Django's middleware in a thread, which never waits for the caller.

    A streamed response is made a chunk at a time as the caller reads it, each in whichever thread is free.
    Requests that change something have threads of their own, since they may wait for the write lock.
    """

    def __init__(self) -> None:
        self.load_middleware()
        self._readers = ThreadPoolExecutor(VIEW_THREADS, "view")
        self._writers = ThreadPoolExecutor(VIEW_THREADS, "changing-view")

    async def serve(self, request: HttpRequest, receive: Receive, send: Send) -> None:
        threads = self._readers if request.method in access.SAFE_METHODS else self._writers
        queued = threads.submit(releasing, self._respond, request)
        responding = asyncio.wrap_future(queued)
        await asyncio.wait([responding], timeout=LONGEST_THREAD_WAIT)
        response = errors.respond(request, BUSY) if queued.cancel() else await responding
        await send(_head_of(response))
        if isinstance(response, HttpResponse):
            return await send({"type": "http.response.body", "body": response.content})
        try:
            if request.method != "HEAD":
                await self._stream(iter(cast(Iterable[bytes], response)), receive, send)
        finally:
            self._readers.submit(response.close)
        return await send({"type": "http.response.body"})

    def _respond(self, request: HttpRequest) -> HttpResponseBase:
        request_started.send(type(self))
        response = self.get_response(request)
        if not response.streaming:
            response.close()
        return response

    async def _stream(self, pieces: Iterator[bytes], receive: Receive, send: Send) -> None:
        loop, leaving = asyncio.get_running_loop(), asyncio.ensure_future(receive())
        try:
            while not leaving.done() and (
                chunk := await loop.run_in_executor(self._readers, releasing, _chunk_of, pieces)
            ):
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        finally:
            leaving.cancel()


class AsyncViewRunner:
    """Runs an async view on the event loop, between the hooks of `settings.EVENT_LOOP_MIDDLEWARE`."""

    def __init__(self) -> None:
        middleware = [import_string(name)(HttpResponse) for name in settings.EVENT_LOOP_MIDDLEWARE]
        self._on_request = _hooks("process_request", middleware)
        self._on_view = _hooks("process_view", middleware)
        self._on_exception = _hooks("process_exception", reversed(middleware))
        self._on_response = _hooks("process_response", reversed(middleware))

    async def serve(self, request: HttpRequest, route: ResolverMatch, receive: Receive, send: Send) -> None:
        """Until the response is sent, the caller leaves or the server stops."""
        started = False

        async def send_and_note(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        answering = asyncio.create_task(self._answer(request, route, send_and_note))
        leaving = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
            if answering.done():
                answering.result()
        except asyncio.CancelledError:  # the server is stopping
            if started:
                await send({"type": "http.response.body"})
            else:
                await self.send(request, errors.respond(request, RESTARTING), send)
        finally:
            answering.cancel()
            leaving.cancel()

    async def send(self, request: HttpRequest, response: HttpResponseBase, send: Send) -> None:
        if hasattr(request, "session") and request.session.modified:  # its middleware will save it
            response = await in_writer_thread(self._finish, request, response)
        else:
            response = self._finish(request, response)
        await send(_head_of(response))
        if isinstance(response, HttpResponse):
            return await send({"type": "http.response.body", "body": response.content})
        if request.method != "HEAD":
            async for chunk in cast(AsyncIterable[bytes], response):
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        return await send({"type": "http.response.body"})

    async def _answer(self, request: HttpRequest, route: ResolverMatch, send: Send) -> None:
        request.resolver_match = route
        try:
            response = (
                _first_response(self._on_request, request)
                or _first_response(self._on_view, request, route.func, route.args, route.kwargs)
                or await route.func(request, *route.args, **route.kwargs)
            )
        except Exception as error:
            response = _first_response(self._on_exception, request, error) or errors.respond(request, error)
        await self.send(request, response, send)

    def _finish(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        for hook in self._on_response:
            response = hook(request, response)
        return response


def _head_of(response: HttpResponseBase) -> Message:
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
    headers += [(b"Set-Cookie", cookie.OutputString().encode()) for cookie in response.cookies.values()]
    return {"type": "http.response.start", "status": response.status_code, "headers": headers}


def _chunk_of(pieces: Iterator[bytes]) -> bytes:
    """Empty at the end."""
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= STREAMED_CHUNK:
            break
    return bytes(chunk)


def _hooks(name: str, middleware: Iterable[object]) -> list[Hook]:
    return [getattr(one, name) for one in middleware if hasattr(one, name)]


def _first_response(hooks: Sequence[Hook], *arguments: object) -> HttpResponseBase | None:
    for hook in hooks:
        if response := hook(*arguments):
            return cast(HttpResponseBase, response)
    return None


async def _read_body(request: HttpRequest, receive: Receive, into: IO[bytes]) -> None:
    """The whole of it, before a thread is spent on the request, within limits of size and time."""
    declared = int(request.META.get("CONTENT_LENGTH") or 0)
    allowed = await _allowed_size(request, declared)
    more = True
    while more:
        message = await _next_chunk(receive)
        if (size := into.tell() + len(message["body"])) > allowed:
            allowed = await _allowed_size(request, size)
        into.write(message["body"])
        more = message.get("more_body", False)


async def _allowed_size(request: HttpRequest, size: int) -> int:
    if size <= SMALL_BODY:
        return SMALL_BODY
    largest: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if size > largest:
        raise errors.HttpError(413, f"The request's body is over the limit of {largest // 2**20} MB.")
    if not await in_thread(access.credentials_of, request):
        raise errors.HttpError(401, access.CREDENTIALS_NEEDED)
    return largest


async def _next_chunk(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(LONGEST_SILENCE):
            message = await receive()
    except TimeoutError:
        raise errors.HttpError(408, "The request's body stopped arriving.") from None
    if message["type"] == "http.disconnect":
        raise RequestAborted
    return message


def _headers_without(name: bytes, scope: Scope) -> list[tuple[bytes, bytes]]:
    return [header for header in scope["headers"] if header[0] != name]
