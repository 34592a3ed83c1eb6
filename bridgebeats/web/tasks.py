import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager


@asynccontextmanager
async def running(work: Coroutine[object, None, None]) -> AsyncIterator[None]:
    """Runs `work` in the background until the block ends, which then raises whatever `work` raised."""
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        while not task.done():  # a library's own timeout can swallow a cancellation
            task.cancel()
            await asyncio.wait([task], timeout=0.02)
        if not task.cancelled():
            task.result()
