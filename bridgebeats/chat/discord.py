"""The Discord bot, on discord.py."""

import logging
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import discord
from discord import app_commands
from discord.gateway import DiscordWebSocket
from discord.http import Route
from django.conf import settings
from yarl import URL

from bridgebeats.chat.cards import Reply
from bridgebeats.chat.responder import COMMAND, COMMAND_SUMMARY, Chat, Edit, Responder
from bridgebeats.supervisor.environment import SetupError

logger = logging.getLogger(__name__)

LONGEST_FLOOD_WAIT = 60  # seconds; a reply that must wait longer is dropped
_MARKUP = re.compile(r"[\\*_~`|<>\[\]#@:-]")


async def run(token: str) -> None:
    Route.BASE = settings.DISCORD_API_URL.rstrip("/")
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    try:
        try:
            await _Bot(reads_messages=True).serve(token)
        except discord.PrivilegedIntentsRequired:
            logger.warning(
                "The Discord bot sees only commands, mentions and direct messages. For it to see every link, "
                "turn on Message Content Intent in Discord's developer portal, and restart it."
            )
            await _Bot(reads_messages=False).serve(token)
    except discord.LoginFailure:
        raise SetupError("Discord refused DISCORD_BOT_TOKEN.") from None


class _Bot(discord.Client):
    def __init__(self, *, reads_messages: bool) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, message_content=reads_messages),
            max_messages=None,
            max_ratelimit_timeout=LONGEST_FLOOD_WAIT,
        )
        self._responder = Responder("discord", settings.DISCORD_ALLOWED_CHATS)
        self._commands = app_commands.CommandTree(self)

        @self._commands.command(name=COMMAND, description=COMMAND_SUMMARY)
        @app_commands.describe(query="A link, or Artist - Title")
        async def by_command(interaction: discord.Interaction, query: str) -> None:
            await self._answer_interaction(interaction, query)

        @self._commands.context_menu(name="Find this music")
        async def by_menu(interaction: discord.Interaction, message: discord.Message) -> None:
            await self._answer_interaction(interaction, _text_of(message))

    async def serve(self, token: str) -> None:
        async with self:
            await self.start(token)

    async def setup_hook(self) -> None:
        _, gateway, _ = await self.http.get_bot_gateway()
        DiscordWebSocket.DEFAULT_GATEWAY = URL(gateway)
        await self._commands.sync()

    async def on_message(self, message: discord.Message) -> None:
        if message.author.bot or message.is_system() or not self.user:
            return
        text, mentions = re.subn(f"<@!?{self.user.id}>", " ", _text_of(message))
        chat = _chat(message.guild.id if message.guild else None, message.channel, message.author)
        post = partial(message.channel.send, reference=message.to_reference(fail_if_not_exists=False))
        await self._responder.answer(
            chat, text, partial(_send, post), asked=bool(mentions or not message.guild)
        )

    async def _answer_interaction(self, interaction: discord.Interaction, text: str) -> None:
        await interaction.response.defer()  # Discord allows three seconds for this
        chat = _chat(interaction.guild_id, interaction.channel, interaction.user)
        await self._responder.answer(chat, text, partial(_send, interaction.followup.send), asked=True)


def _chat(server_id: int | None, channel: Any, person: discord.abc.User) -> Chat:
    """A thread counts as the channel that it is in."""
    if not server_id:
        return Chat(person.id)
    return Chat(server_id, channel.parent_id if isinstance(channel, discord.Thread) else channel.id)


def _text_of(message: discord.Message) -> str:
    return " ".join([message.content, *(forwarded.content for forwarded in message.message_snapshots)])


async def _send(post: Callable[..., Awaitable[Any]], reply: Reply) -> Edit:
    message = await post(**_rendered(reply))
    return lambda newer: message.edit(**_rendered(newer))


def _rendered(reply: Reply) -> dict[str, Any]:
    """A client's own `allowed_mentions` would be left out of an edit that has no text."""
    view = discord.ui.View(timeout=None)
    if isinstance(reply, str):
        embed = discord.Embed(description=_escaped(reply))
    else:
        embed = discord.Embed(title=_escaped(reply.title), description=_escaped(reply.artists))
        embed.set_thumbnail(url=reply.artwork_url)
        for label, url in reply.buttons:
            view.add_item(discord.ui.Button(label=label, url=url))
    return {"embed": embed, "view": view, "allowed_mentions": discord.AllowedMentions.none()}


def _escaped(text: str) -> str:
    """discord.py's own escaping lets addresses, mentions and emoji through."""
    return _MARKUP.sub(r"\\\g<0>", text)
