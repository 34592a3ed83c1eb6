import asyncio
import signal
from collections.abc import Coroutine
from contextlib import ExitStack, suppress
from typing import Any

from django.conf import settings

from bridgebeats.db import release_connection
from bridgebeats.management.base import BaseCommand, UsageError
from bridgebeats.supervisor import processes
from bridgebeats.supervisor.local_servers import local_servers


class Command(BaseCommand):
    help = "Run the Discord and Telegram bots whose tokens are set."

    def handle(self, **options: Any) -> None:
        if not settings.BOT_TOKENS:
            raise UsageError("Set DISCORD_BOT_TOKEN, TELEGRAM_BOT_TOKEN or both.")
        from bridgebeats.chat.service import serve

        release_connection()
        with ExitStack() as stack:
            if processes.runs_alone(processes.BOT, settings.ENVIRONMENT):
                from bridgebeats.management.workers import own_workers

                stack.enter_context(local_servers(settings.ENVIRONMENT))
                stack.enter_context(own_workers())
            names = " and ".join(map(str.title, settings.BOT_TOKENS))
            self.stdout.write(f"Starting the bot on {names}.")
            self.stdout.flush()
            asyncio.run(until_signalled(serve(settings.BOT_TOKENS)))


async def until_signalled(bots: Coroutine[None, None, None]) -> None:
    task = asyncio.create_task(bots)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with suppress(asyncio.CancelledError):
        await task
        raise UsageError("No bot's token was accepted.")
