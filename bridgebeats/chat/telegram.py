"""The Telegram bot, on aiogram."""

import asyncio
import logging
import re
import time
from functools import partial
from typing import Any

from aiogram import Bot, Dispatcher, F, types
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.exceptions import TelegramNotFound, TelegramUnauthorizedError
from aiogram.filters import Command, CommandObject
from aiogram.utils.formatting import Bold, Code, Text
from aiogram.utils.keyboard import InlineKeyboardBuilder
from aiogram.utils.token import TokenValidationError
from django.conf import settings

from bridgebeats.chat.cards import Card, Reply
from bridgebeats.chat.flood import FloodControl
from bridgebeats.chat.responder import COMMAND, COMMAND_SUMMARY, Chat, Edit, Responder
from bridgebeats.supervisor.environment import SetupError

logger = logging.getLogger(__name__)

OLDEST_MESSAGE = 300  # seconds; Telegram keeps a day of messages for a bot that is away
TYPING_PAUSE = 0.6  # seconds; every keystroke is an inline query
INLINE_CACHE_SECONDS = 10  # the answer may still be growing
BUTTONS_IN_A_ROW = 2
_WOULD_BE_A_LINK = re.compile(r"[@#$/]\w|\w\.\w|://")


async def run(token: str) -> None:
    session = AiohttpSession(api=TelegramAPIServer.from_base(settings.TELEGRAM_API_URL))
    session.middleware(FloodControl())
    async with session:
        try:
            bot = Bot(token, session)
            me = await bot.me()
        except (TokenValidationError, TelegramUnauthorizedError, TelegramNotFound):
            raise SetupError("Telegram refused TELEGRAM_BOT_TOKEN.") from None
        if not me.can_read_all_group_messages:
            logger.warning(
                "In groups, the Telegram bot sees only commands. For it to see every link, make it an admin, "
                "or turn off its privacy mode in BotFather and add it to the group again."
            )
        await bot.set_my_commands([types.BotCommand(command=COMMAND, description=COMMAND_SUMMARY)])
        await _Handlers(me).dispatcher().start_polling(bot, handle_signals=False, close_bot_session=False)


class _Handlers:
    def __init__(self, me: types.User) -> None:
        self._me = me
        self._responder = Responder("telegram", settings.TELEGRAM_ALLOWED_CHATS)
        self._latest_query: dict[int, str] = {}  # of each person who is typing

    def dispatcher(self) -> Dispatcher:
        dispatcher = Dispatcher(disable_fsm=True)
        dispatcher.message.filter(F.text | F.caption, self._is_for_us)
        dispatcher.message.register(self._on_help, Command("start", "help"))
        dispatcher.message.register(self._on_command, Command(COMMAND, ignore_case=True))
        dispatcher.message.register(self._on_message)
        dispatcher.inline_query.register(self._on_inline_query)
        return dispatcher

    async def _is_for_us(self, message: types.Message) -> bool:
        is_own = message.via_bot is not None and message.via_bot.id == self._me.id
        return not is_own and time.time() - message.date.timestamp() < OLDEST_MESSAGE

    async def _on_help(self, message: types.Message) -> None:
        await self._answer(message, "", asked=True)

    async def _on_command(self, message: types.Message, command: CommandObject) -> None:
        """With no words of its own, it asks about the message that it replies to."""
        quoted = _text_of(message.reply_to_message) if message.reply_to_message else ""
        await self._answer(message, f"{command.args or quoted} {_hidden_links(message)}", asked=True)

    async def _on_message(self, message: types.Message) -> None:
        text, mentions = re.subn(rf"(?i)@{self._me.username}\b", " ", _text_of(message))
        await self._answer(message, text, asked=bool(mentions) or message.chat.type == "private")

    async def _answer(self, message: types.Message, text: str, *, asked: bool) -> None:
        await self._responder.answer(Chat(message.chat.id), text, partial(_send, message), asked=asked)

    async def _on_inline_query(self, query: types.InlineQuery) -> None:
        person = query.from_user.id
        self._latest_query[person] = query.id
        await asyncio.sleep(TYPING_PAUSE)
        if self._latest_query.get(person) != query.id:
            return
        del self._latest_query[person]
        if not query.query.strip():
            return
        reply = await self._responder.answer_inline(Chat(person), query.query)
        answer = partial(query.answer, cache_time=INLINE_CACHE_SECONDS, is_personal=True)
        if isinstance(reply, Card):
            await answer([_article(reply)])
        else:
            await answer([], button=types.InlineQueryResultsButton(text=reply, start_parameter="help"))


def _text_of(message: types.Message) -> str:
    return f"{message.text or message.caption or ''} {_hidden_links(message)}"


def _hidden_links(message: types.Message) -> str:
    """The addresses behind linked words."""
    return " ".join(entity.url for entity in message.entities or message.caption_entities or () if entity.url)


async def _send(message: types.Message, reply: Reply) -> Edit:
    sent = await message.reply(
        **_rendered(reply), allow_sending_without_reply=True, disable_notification=True
    )
    return lambda newer: sent.edit_text(**_rendered(newer))


def _rendered(reply: Reply) -> dict[str, Any]:
    """The artwork is the message's link preview, so the message arrives even if the picture cannot."""
    preview = types.LinkPreviewOptions(is_disabled=True)
    if isinstance(reply, str):
        return {**Text(reply).as_kwargs(), "link_preview_options": preview}
    if reply.artwork_url:
        preview = types.LinkPreviewOptions(url=reply.artwork_url, prefer_small_media=True)
    keyboard = InlineKeyboardBuilder()
    for label, url in reply.buttons:
        keyboard.button(text=label, url=url)
    return {
        **Text(_inert(reply.title, Bold), "\n", _inert(reply.artists, Text)).as_kwargs(),
        "link_preview_options": preview,
        "reply_markup": keyboard.adjust(BUTTONS_IN_A_ROW).as_markup(),
    }


def _inert(name: str, style: type[Text]) -> Text:
    """Telegram finds mentions, commands and addresses in any text that is not code."""
    return Code(name) if _WOULD_BE_A_LINK.search(name) else style(name)


def _article(card: Card) -> types.InlineQueryResultArticle:
    message = _rendered(card)
    return types.InlineQueryResultArticle(
        id="music",
        title=card.title,
        description=card.artists,
        thumbnail_url=card.artwork_url,
        reply_markup=message.pop("reply_markup"),
        input_message_content=types.InputTextMessageContent(message_text=message.pop("text"), **message),
    )
