"""Runs an async view on the event loop. Django's own ASGI handler would give each request a thread."""

import asyncio
from collections.abc import AsyncIterable
from typing import cast

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.clickjacking import XFrameOptionsMiddleware
from django.middleware.security import SecurityMiddleware
from django.urls import ResolverMatch

from bridgebeats.web import errors
from bridgebeats.web.middleware import BrowserRules, Refusals
from bridgebeats.web.server.asgi import Message, Receive, Send

RESTARTING = errors.Refusal(503, "The server is restarting. Try again shortly.", retry_after=1)


class OnLoop:
    """Applies the part of the middleware that never blocks."""

    def __init__(self) -> None:
        self._security = SecurityMiddleware(HttpResponse)
        self._browser_rules = BrowserRules(HttpResponse)
        self._refusals = Refusals(HttpResponse)
        self._frames = XFrameOptionsMiddleware(HttpResponse)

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
        for middleware in (self._frames, self._browser_rules, self._security):
            middleware.process_response(request, cast(HttpResponse, response))
        if isinstance(response, HttpResponse):
            response["Content-Length"] = len(response.content)
        headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
        await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
        if isinstance(response, HttpResponse):
            return await send({"type": "http.response.body", "body": response.content})
        if request.method != "HEAD":
            async for chunk in cast(AsyncIterable[bytes], response):
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        return await send({"type": "http.response.body"})

    async def _answer(self, request: HttpRequest, route: ResolverMatch, send: Send) -> None:
        request.resolver_match = route
        try:
            request.get_host()
            response = (
                self._security.process_request(request)
                or self._browser_rules.process_request(request)
                or await route.func(request, *route.args, **route.kwargs)
            )
        except Exception as error:
            response = errors.respond(request, error)
        await self.send(request, self._refusals.process_response(request, response), send)
