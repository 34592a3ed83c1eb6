"""What the stand-ins for Discord and Telegram share: a server on a thread, and a record of posts."""

import itertools
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

from aiohttp import web

from bridgebeats.simulator.app import HOST
from bridgebeats.simulator.runner import LoopThread

Json = dict[str, Any]


@dataclass
class Post:
    """A bot's message, as it was sent and after each edit."""

    versions: list[Json]
    buttons: dict[str, str]
    """Of the last version: the address for each label."""
    at: float = field(default_factory=time.monotonic)


class ChatServer(ABC):
    """`with Discord() as discord:`. Each question has an id, under which its replies are in `replies`."""

    def __init__(self) -> None:
        self.ready = False
        """A bot is listening."""
        self.replies: dict[int, list[Post]] = {}
        self.violations: list[str] = []
        """What the real service would have refused."""
        self.floods = 0
        """So many of the next messages are told to wait for a second."""
        self._posts: dict[int, Post] = {}
        self._ids = itertools.count(1000)

    def __enter__(self) -> Self:
        self._thread = LoopThread(type(self).__name__)
        self._thread.run(self._start())
        return self

    def __exit__(self, *exception: object) -> None:
        self._thread.run(self._runner.cleanup())
        self._thread.close()

    @abstractmethod
    def environment(self) -> dict[str, str]:
        """The settings that point a bot here."""

    @abstractmethod
    def say(self, chat: int, text: str, *, private: bool = False) -> int:
        """Someone posts a message. Gives its id."""

    @abstractmethod
    def command(self, chat: int, text: str) -> int:
        """Someone in a group uses the bot's command."""

    @abstractmethod
    def _routes(self) -> list[web.RouteDef]: ...

    async def _start(self) -> None:
        app = web.Application()
        app.add_routes(self._routes())
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, HOST, 0).start()
        self.url = f"http://{HOST}:{self._runner.addresses[0][1]}"

    def _new_question(self) -> int:
        self.replies[id := next(self._ids)] = []
        return id

    def _post(self, question: int, body: Json, buttons: dict[str, str]) -> int:
        self._posts[id := next(self._ids)] = Post([body], buttons)
        self.replies[question].append(self._posts[id])
        return id

    def _edit(self, id: int, body: Json, buttons: dict[str, str]) -> int:
        self._posts[id].buttons = buttons
        self._posts[id].versions.append(body)
        return id

    def _is_flooded(self) -> bool:
        flooded, self.floods = self.floods > 0, max(0, self.floods - 1)
        return flooded
