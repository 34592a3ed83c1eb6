"""What a bot answers, and when."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from django.utils.crypto import salted_hmac

from bridgebeats import lookups
from bridgebeats.chat.cards import Card, Reply, reply_for
from bridgebeats.db import in_thread
from bridgebeats.music.inputs import identify_typed
from bridgebeats.music.links import find_links
from bridgebeats.music.models import Query
from bridgebeats.runtime import tunables
from bridgebeats.web.errors import http_error_for
from bridgebeats.web.limits import Limit

COMMAND = "music"
COMMAND_SUMMARY = "Find a song or an album on every music service"
HELP = f"Post a music link, and I will find it on other services. For a name, send /{COMMAND} Artist - Title."

MOST_LINKS = 3  # of one message
# Seconds, each from the end of the wait before it.
WAIT_FOR_SECOND_SERVICE = 4
WAIT_FOR_NAME = 30
WAITS_BEFORE_EDITS = (4, 60)
WAIT_FOR_INLINE = 4  # Telegram forgets a query after about ten

Edit = Callable[[Reply], Awaitable[object]]
Send = Callable[[Reply], Awaitable[Edit]]
"""Posts a reply, and gives the means to replace it."""


@dataclass(frozen=True)
class Chat:
    id: int
    """A Discord server, a Telegram group or one person. Each has its own turns and limit."""
    channel: int | None = None


@dataclass(frozen=True)
class Responder:
    platform: str
    allowed_chats: Collection[int]
    """With none, every chat is served."""

    async def answer(self, chat: Chat, text: str, send: Send, *, asked: bool) -> None:
        """Unless the bot was `asked` directly, it answers only music links, and says nothing of a miss."""
        queries = list(dict.fromkeys(link for link in find_links(text) if link.id))
        if not self._serves(chat):
            if asked:
                await send(f"I do not serve this chat. Its id, for whoever runs me, is {chat.id}.")
        elif asked and not text.strip():
            await send(HELP)
        elif queries or asked:
            async with asyncio.TaskGroup() as replies:
                for query in queries[:MOST_LINKS] or [identify_typed(text)]:
                    replies.create_task(self._answer_one(chat, query, send, asked))
            if asked and len(queries) > MOST_LINKS:
                await send(f"I look up only the first {MOST_LINKS} links of a message.")

    async def answer_inline(self, chat: Chat, text: str) -> Reply:
        """Half-typed names would spend YouTube's hundred searches a day in minutes, so it is left out."""
        if not self._serves(chat):
            return "This bot is private."
        try:
            request = await self._admit(chat, identify_typed(text), leave_out="youtube")
            [answer] = await lookups.wait([request], WAIT_FOR_INLINE)
        except Exception as error:
            return _explain(error)
        return reply_for(answer)

    def _serves(self, chat: Chat) -> bool:
        return not self.allowed_chats or chat.id in self.allowed_chats or chat.channel in self.allowed_chats

    async def _answer_one(self, chat: Chat, query: Query, send: Send, asked: bool) -> None:
        try:
            request = await self._admit(chat, query)
            answer = await _follow_until(_has_two_services, request, WAIT_FOR_SECOND_SERVICE)
            answer = await _follow_until(_has_name, request, WAIT_FOR_NAME, [answer])
        except Exception as error:
            note = _explain(error)
            if asked:
                await send(note)
            return
        shown = reply_for(answer)
        if isinstance(shown, Card):
            await _keep_up_to_date(await send(shown), request, answer)
        elif asked:
            await send(shown)

    async def _admit(self, chat: Chat, query: Query, leave_out: str = "") -> lookups.LookupRequest:
        # A private chat's id is its person's, so only a digest is stored.
        digest = salted_hmac("chat", f"{self.platform}:{chat.id}", algorithm="sha256").hexdigest()[:16]
        await in_thread(_spend_limit, digest)
        providers = tuple(name for name in lookups.read_providers(None) if name != leave_out)
        country, caller = lookups.read_country_or_default(None), lookups.Caller("bot", digest)
        return lookups.LookupRequest(query, providers, country, caller=caller)


def _spend_limit(digest: str) -> None:
    Limit(f"chat:{digest}", tunables.ANONYMOUS_LIMIT.value, what="lookups a minute for one chat").spend()


async def _follow_until(
    is_enough: Callable[[lookups.Result], bool],
    request: lookups.LookupRequest,
    seconds: float,
    started: Sequence[lookups.Answer] = (),
) -> lookups.Answer:
    async with aclosing(lookups.follow([request], seconds, started)) as changes:
        async for [answer] in changes:
            if is_enough(answer.result):
                break
    return answer


def _has_two_services(result: lookups.Result) -> bool:
    """A reply with only the link that was posted is of little use."""
    return len(result["links"]) > 1


def _has_name(result: lookups.Result) -> bool:
    """A video gets one only when a music service has its song, so other videos go unanswered."""
    return result["title"] is not None


async def _keep_up_to_date(edit: Edit, request: lookups.LookupRequest, answer: lookups.Answer) -> None:
    shown = reply_for(answer)
    for seconds in WAITS_BEFORE_EDITS:
        [answer] = await lookups.wait([request], seconds, [answer])
        if (reply := reply_for(answer)) != shown:
            await edit(shown := reply)


def _explain(error: Exception) -> str:
    """A limit or an outage of our stores, for the chat. A fault of our own is raised again."""
    if not (problem := http_error_for(error)):
        raise error
    return (
        "I cannot look music up just now. Try again in a minute." if problem.status >= 500 else problem.detail
    )
