"""Enough of Telegram's Bot API for aiogram, with its flood limits."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

from aiohttp import web

from bridgebeats.simulator.chats import ChatServer, Json

TOKEN = "1:simulated-telegram-token"
BOT: Json = {"id": 1, "is_bot": True, "first_name": "BridgeBeats", "username": "bridgebeats_bot"}
PERSON: Json = {"id": 770077007700, "is_bot": False, "first_name": "a-listener"}
JSON_FIELDS = {"reply_markup", "reply_parameters", "entities", "link_preview_options", "results", "button"}


class Telegram(ChatServer):
    """As on Telegram, a group's id is the negative of the number that names the chat here."""

    def __init__(self) -> None:
        super().__init__()
        self._updates: list[Json] = []
        self._arrived = asyncio.Event()
        self._written: list[tuple[int, float]] = []

    def environment(self) -> dict[str, str]:
        return {"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_API_URL": self.url}

    def say(self, chat: int, text: str, *, private: bool = False, **fields: Any) -> int:
        id = self._new_question()
        message = {**_message(id, chat if private else -chat, text), "from": PERSON, **fields}
        self._thread.run(self._add_update(id, message=message))
        return id

    def command(self, chat: int, text: str) -> int:
        return self.say(chat, f"/music@{BOT['username']} {text}")

    def type_inline(self, text: str) -> int:
        id = self._new_question()
        query = {"id": str(id), "from": PERSON, "query": text, "offset": ""}
        self._thread.run(self._add_update(id, inline_query=query))
        return id

    async def _add_update(self, id: int, **update: Json) -> None:
        self._updates.append({"update_id": id, **update})
        self._arrived.set()

    def _routes(self) -> list[web.RouteDef]:
        return [web.post("/bot{token}/{method}", self._call)]

    async def _call(self, request: web.Request) -> web.Response:
        if request.match_info["token"] != TOKEN:
            return _refusal(401, "Unauthorized")
        form = await request.post()
        body = {
            name: json.loads(str(value)) if name in JSON_FIELDS else value for name, value in form.items()
        }
        match request.match_info["method"]:
            case "getMe":
                return _result({**BOT, "can_read_all_group_messages": True})
            case "setMyCommands":
                return _result(True)
            case "getUpdates":
                return _result(await self._updates_from(body))
            case "sendMessage" | "editMessageText":
                return self._write(body)
            case "answerInlineQuery":
                return self._answer_inline(body)
        return _refusal(404, "Not Found")

    async def _updates_from(self, body: Json) -> list[Json]:
        self.ready = True
        self._updates = [one for one in self._updates if one["update_id"] >= int(body.get("offset", 0))]
        if not self._updates:
            self._arrived.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), int(body["timeout"]))
        return self._updates[:100]

    def _answer_inline(self, body: Json) -> web.Response:
        self._post(int(body["inline_query_id"]), body, _buttons(next(iter(body["results"]), {})))
        return _result(True)

    def _write(self, body: Json) -> web.Response:
        chat = int(body["chat_id"])
        if self._exceeds_a_limit(chat):
            self.violations.append(f"A flood in chat {chat}")
            self.floods += 1
        if self._is_flooded():
            return _refusal(429, "Too Many Requests: retry after 1", parameters={"retry_after": 1})
        self._written.append((chat, time.monotonic()))
        if "message_id" in body:
            id = self._edit(int(body["message_id"]), body, _buttons(body))
        else:
            id = self._post(body["reply_parameters"]["message_id"], body, _buttons(body))
        return _result(_message(id, chat, body["text"]))

    def _exceeds_a_limit(self, chat: int) -> bool:
        now = time.monotonic()
        last_second = [where for where, at in self._written if now - at < 1]
        last_minute = [where for where, at in self._written if now - at < 60]
        return chat in last_second or len(last_second) >= 30 or (chat < 0 and last_minute.count(chat) >= 20)


def _buttons(message: Json) -> dict[str, str]:
    rows = message.get("reply_markup", {}).get("inline_keyboard", ())
    return {button["text"]: button["url"] for row in rows for button in row}


def _message(id: int, chat: int, text: str) -> Json:
    where = {"id": chat, "type": "private" if chat > 0 else "supergroup"}
    return {"message_id": id, "date": int(time.time()), "chat": where, "text": text}


def _result(result: object) -> web.Response:
    return web.json_response({"ok": True, "result": result})


def _refusal(status: int, description: str, **more: Json) -> web.Response:
    return web.json_response(
        {"ok": False, "error_code": status, "description": description, **more}, status=status
    )
