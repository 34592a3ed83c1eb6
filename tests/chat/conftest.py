import asyncio
from contextlib import ExitStack, suppress

import pytest

from bridgebeats.redis import cancel_until_done
from bridgebeats.simulator.runner import LoopThread
from tests.fixtures.waiting import wait_until


@pytest.fixture
def start_bot(engine, settings):
    """Runs the real library in this process, against a stand-in server, which it gives back."""
    from bridgebeats.chat.service import serve

    async def begin(tokens):
        return asyncio.create_task(serve(tokens))

    async def end(task):
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
        await cancel_until_done(asyncio.all_tasks() - {asyncio.current_task()})

    def start(server):
        cleanup.enter_context(server)
        platform, variables = type(server).__name__.upper(), server.environment()
        setattr(settings, f"{platform}_API_URL", variables[f"{platform}_API_URL"])
        cleanup.callback((thread := LoopThread("bot")).close)
        task = thread.run(begin({platform.lower(): variables[f"{platform}_BOT_TOKEN"]}))
        cleanup.callback(lambda: thread.run(end(task)))
        wait_until(lambda: server.ready)
        servers.append(server)
        return server

    servers = []
    with ExitStack() as cleanup:
        yield start
    assert [violation for server in servers for violation in server.violations] == []
