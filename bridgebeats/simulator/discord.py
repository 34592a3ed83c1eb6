"""Enough of Discord's HTTP API and gateway for discord.py, with its limits on a message."""

import itertools
import json

from aiohttp import web

from bridgebeats.simulator.chats import ChatServer, Json

TOKEN = "simulated.discord.token"
BOT: Json = {"id": "1", "username": "bridgebeats", "discriminator": "0", "avatar": None, "bot": True}
PERSON: Json = {"id": "770077007700", "username": "a-listener", "discriminator": "0", "avatar": None}
MESSAGE_CONTENT = 1 << 15
DISPATCH, HEARTBEAT, IDENTIFY, HELLO, HEARTBEAT_ACK = 0, 1, 2, 10, 11
DISALLOWED_INTENTS = 4014


class Discord(ChatServer):
    """A chat is a server with one channel, whose id is the server's plus one."""

    def __init__(self, *, grants_content: bool = True) -> None:
        super().__init__()
        self.grants_content = grants_content
        self.commands: list[Json] = []
        self._sequence = itertools.count(1)
        self._servers: set[int] = set()
        self._deferred: set[int] = set()

    def environment(self) -> dict[str, str]:
        return {"DISCORD_BOT_TOKEN": TOKEN, "DISCORD_API_URL": f"{self.url}/api/v10"}

    def say(self, chat: int, text: str, *, private: bool = False, author: Json = PERSON) -> int:
        id = self._new_question()
        is_readable = self.grants_content or private or f"<@{BOT['id']}>" in text
        message = _message(id, chat + 1, author, text if is_readable else "")
        self._dispatch("MESSAGE_CREATE", message if private else message | self._in_server(chat))
        return id

    def command(self, chat: int, text: str) -> int:
        options = [{"name": "query", "type": 3, "value": text}]
        return self._interact(chat, {"name": "music", "type": 1, "options": options})

    def menu(self, chat: int, text: str) -> int:
        """Someone picks the bot's entry in the menu of a message with this text."""
        resolved = {"messages": {"2": _message(2, chat + 1, PERSON, text)}}
        return self._interact(
            chat, {"name": "Find this music", "type": 3, "target_id": "2", "resolved": resolved}
        )

    def _interact(self, chat: int, data: Json) -> int:
        id = self._new_question()
        interaction = {
            **self._in_server(chat),
            "id": str(id),
            "application_id": BOT["id"],
            "type": 2,
            "token": str(id),
            "version": 1,
            "attachment_size_limit": 0,
            "channel": _channel(chat),
            "member": {"user": PERSON, "roles": [], "flags": 0},
            "data": {"id": "3", **data},
        }
        self._dispatch("INTERACTION_CREATE", interaction)
        return id

    def _in_server(self, chat: int) -> Json:
        if chat not in self._servers:
            self._servers.add(chat)
            self._dispatch(
                "GUILD_CREATE", {"id": str(chat), "name": "A server", "channels": [_channel(chat)]}
            )
        return {"guild_id": str(chat)}

    def _dispatch(self, name: str, data: Json) -> None:
        self._thread.run(self._send_event(name, data))

    async def _send_event(self, name: str, data: Json) -> None:
        await self._socket.send_json({"op": DISPATCH, "t": name, "s": next(self._sequence), "d": data})

    def _routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._gateway),
            web.get("/api/v10/users/@me", self._me),
            web.get("/api/v10/oauth2/applications/@me", self._application),
            web.get("/api/v10/gateway/bot", self._gateway_address),
            web.put("/api/v10/applications/{app}/commands", self._set_commands),
            web.post("/api/v10/interactions/{id}/{token}/callback", self._defer),
            web.post("/api/v10/channels/{channel}/messages", self._write),
            web.patch("/api/v10/channels/{channel}/messages/{id}", self._write),
            web.post("/api/v10/webhooks/{app}/{token}", self._write),
            web.patch("/api/v10/webhooks/{app}/{token}/messages/{id}", self._write),
        ]

    async def _gateway(self, request: web.Request) -> web.WebSocketResponse:
        self._socket = socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": HELLO, "d": {"heartbeat_interval": 41_250}})
        async for frame in socket:
            sent = frame.json()
            if sent["op"] == HEARTBEAT:
                await socket.send_json({"op": HEARTBEAT_ACK})
            elif (
                sent["op"] == IDENTIFY and sent["d"]["intents"] & MESSAGE_CONTENT and not self.grants_content
            ):
                await socket.close(code=DISALLOWED_INTENTS)
            elif sent["op"] == IDENTIFY:
                session = {"session_id": "a-session", "resume_gateway_url": self._gateway_url}
                await self._send_event("READY", {"user": BOT, "guilds": [], **session})
                self.ready = True
        return socket

    @property
    def _gateway_url(self) -> str:
        return self.url.replace("http", "ws", 1)

    async def _me(self, request: web.Request) -> web.Response:
        if request.headers.get("Authorization") != f"Bot {TOKEN}":
            return _json({"code": 0, "message": "401: Unauthorized"}, 401)
        return _json(BOT)

    async def _application(self, request: web.Request) -> web.Response:
        about = {"id": BOT["id"], "name": "BridgeBeats", "description": "", "icon": None, "owner": PERSON}
        return _json({**about, "bot_public": True, "bot_require_code_grant": False, "verify_key": ""})

    async def _gateway_address(self, request: web.Request) -> web.Response:
        return _json({"url": self._gateway_url, "shards": 1, "session_start_limit": {}})

    async def _set_commands(self, request: web.Request) -> web.Response:
        self.commands = await request.json()
        return _json(
            [{"id": "3", "application_id": BOT["id"], "description": "", **one} for one in self.commands]
        )

    async def _defer(self, request: web.Request) -> web.Response:
        self._deferred.add(id := int(request.match_info["id"]))
        return _json({"interaction": {"id": str(id), "type": 2}})

    async def _write(self, request: web.Request) -> web.Response:
        body, path = await request.json(), request.match_info
        rows = [row["components"] for row in body.get("components") or ()]
        problem = _problem(body, rows)
        if "token" in path and int(path["token"]) not in self._deferred:
            problem = "Unknown Webhook"
        if problem:
            self.violations.append(problem)
            return _json({"code": 50035, "message": problem}, 400)
        if self._is_flooded():
            return _json({"message": "You are being rate limited.", "retry_after": 1.0, "global": False}, 429)
        buttons = {button["label"]: button["url"] for row in rows for button in row}
        if "id" in path:
            id = self._edit(int(path["id"]), body, buttons)
        else:
            id = self._post(int(path.get("token") or body["message_reference"]["message_id"]), body, buttons)
        return _json(_message(id, int(path.get("channel", 0)), BOT, ""))


def _problem(body: Json, rows: list[list[Json]]) -> str | None:
    mentions = body.get("allowed_mentions") or {}
    if mentions.get("parse") != [] or mentions.get("replied_user"):
        return "The message could mention someone"
    if len(rows) > 5 or any(len(row) > 5 for row in rows):
        return "Too many buttons"
    if any(len(button["label"]) > 80 or len(button["url"]) > 512 for row in rows for button in row):
        return "A button is too long"
    if any(len(embed.get("title", "")) > 256 for embed in body["embeds"]):
        return "A title is too long"
    return None


def _channel(server: int) -> Json:
    return {"id": str(server + 1), "type": 0, "name": "music", "position": 0, "guild_id": str(server)}


def _message(id: int, channel: int, author: Json, content: str) -> Json:
    return {"id": str(id), "channel_id": str(channel), "type": 0, "author": author, "content": content}


def _json(body: object, status: int = 200) -> web.Response:
    """discord.py reads JSON only if the type has no charset, and takes a 429 with no `Via` for a ban."""
    headers = {"Content-Type": "application/json", "Via": "1.1 google"}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)
