"""Jetstream in both formats, and `getPosts`.

A subscription is a call whose operation is `subscribe-v1` or `subscribe-v2` and whose value is its cursor.
"""

import asyncio
import re
from collections.abc import Iterable
from contextlib import suppress

from aiohttp import WSMsgType, web

from bridgebeats.simulator.bluesky_records import CID, CREATED_AT, Record
from bridgebeats.simulator.bluesky_timeline import FIRST_SEQ
from bridgebeats.simulator.service import Canned, Json, Refusal, Service
from bridgebeats.simulator.world import Call

MOST_POSTS = 25
SMALLEST_TIME = 10**15  # a cursor below this is a sequence number
PING_SECONDS = 0.05  # of a silent host
VALID_ADDRESS = re.compile(r"at://[\w.:%-]+/[\w.]+/[\w.:~-]+", re.ASCII)


def error(status: int, name: str, retry_after: int | None = None) -> Canned:
    return Canned(status, {"error": name, "message": name}, retry_after=retry_after)


class Jetstream(Service):
    name = "jetstream"
    faults = {
        "throttle": error(429, "RateLimitExceeded"),
        "unavailable": error(503, "ServiceUnavailable"),
        "silent": Canned(101),  # accepts, and then only pings
        "too_slow": Canned(101, '{"$type":"error","error":"ConsumerTooSlow","message":"too slow"}'),
    }

    def routes(self) -> Iterable[web.RouteDef]:
        return [
            web.get("/subscribe", self.subscribe),
            web.get("/xrpc/network.bsky.jetstream.subscribeEvents", self.subscribe),
        ]

    async def subscribe(self, request: web.Request) -> web.StreamResponse:
        version, cursor = 2 if "/xrpc/" in request.path else 1, request.query.get("cursor", "")
        if (cursor and not cursor.isdecimal()) or (version == 2 and "wantedCollections" in request.query):
            raise Refusal(error(400, "InvalidRequest"))
        seq = self._first_seq(cursor, version)
        self.world.record(call := Call(self.name, f"subscribe-v{version}", [cursor]))
        fault = self.world.take_fault(call)
        if fault and fault.name == "stall":
            await self.world.stall(fault)
        elif fault and fault.name not in ("silent", "too_slow"):
            raise self.refuse(fault.name if fault.name in self._faults else "unavailable")
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        sender = asyncio.create_task(self._send(request, socket, seq, version, fault.name if fault else ""))
        try:
            await socket.receive()  # it answers pings, and returns when either side closes
        finally:
            sender.cancel()
        return socket

    def _first_seq(self, cursor: str, version: int) -> int:
        timeline = self.world.bluesky
        if not cursor:
            return timeline.next_seq
        if version == 1 or int(cursor) >= SMALLEST_TIME:
            return timeline.seq_at(int(cursor))
        if 0 < int(cursor) < FIRST_SEQ:
            raise Refusal(error(400, "CursorTooOld"))
        return min(int(cursor), timeline.next_seq)

    async def _send(
        self, request: web.Request, socket: web.WebSocketResponse, seq: int, version: int, fault: str
    ) -> None:
        with suppress(ConnectionError):
            if fault == "too_slow":
                await socket.send_str(str(self.faults[fault].body))
                await socket.close()
            while fault == "silent":
                await socket.ping()
                await asyncio.sleep(PING_SECONDS)
            await self._stream(request, socket, seq, version)
        if request.transport:
            request.transport.abort()

    async def _stream(
        self, request: web.Request, socket: web.WebSocketResponse, seq: int, version: int
    ) -> None:
        """Until the host is told to hang up."""
        timeline, hang_ups = self.world.bluesky, self.world.bluesky.hang_ups
        wanted = request.query.getall("collections" if version == 2 else "wantedCollections", [])
        largest = int(request.query.get("maxMessageSizeBytes", 0))
        while hang_ups == timeline.hang_ups:
            if not (events := timeline.since(seq, 500)):
                await timeline.changed.wait()
                continue
            for event in events:
                frame = event.frame(version)
                unwanted = (wanted and event.collection not in wanted) or 0 < largest < len(frame)
                if not (event.collection and unwanted):
                    await socket.send_frame(frame, WSMsgType.TEXT)
            seq = events[-1].seq + 1
            await asyncio.sleep(0)


class Bluesky(Service):
    name = "bluesky"
    faults = {"throttle": error(429, "RateLimitExceeded", 1), "bad_request": error(400, "InvalidRequest")}

    def routes(self) -> Iterable[web.RouteDef]:
        return [web.get("/xrpc/app.bsky.feed.getPosts", self.get_posts)]

    async def get_posts(self, request: web.Request) -> web.StreamResponse:
        addresses = request.query.getall("uris", [])

        def answer() -> Json:
            if not 0 < len(addresses) <= MOST_POSTS or not all(map(VALID_ADDRESS.fullmatch, addresses)):
                raise self.refuse("bad_request")
            return {"posts": [view for address in sorted(set(addresses)) if (view := self._view(address))]}

        response = await self.serve(request, "get-posts", addresses, answer)
        if wait := response.headers.pop("Retry-After", None):
            response.headers["RateLimit-Reset"] = str(int(self.world.log[-1].at) + 1 + int(wait))
        return response

    def _view(self, address: str) -> Json | None:
        if not (view := self._described(address, "record")):
            return None
        record: Record = view["record"]
        if quote := record.get("embed", {}).get("record"):
            target = quote.get("record", quote)["uri"]
            quoted = self._described(target, "value") or {"uri": target, "notFound": True}
            view["embed"] = {
                "$type": f"{record['embed']['$type']}#view",
                "record": {"record": quoted} if "record" in quote else quoted,
            }
        return view

    def _described(self, address: str, record_as: str) -> Json | None:
        if not (found := self.world.bluesky.post_at(address)):
            return None
        record, labels = found
        author = {
            "did": address.split("/")[2],
            "handle": "someone.example",
            "displayName": "Someone",
            "avatar": f"https://images.example/avatar/{CID}@jpeg",
            "labels": [{"val": label, "cts": CREATED_AT} for label in labels],
        }
        counts = dict.fromkeys(("replyCount", "repostCount", "likeCount", "quoteCount"), 1)
        return {
            "uri": address,
            "cid": CID,
            "author": author,
            record_as: record,
            "indexedAt": CREATED_AT,
            **counts,
        }
