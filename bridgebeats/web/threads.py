"""Lets code on the event loop make a short blocking call."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

from bridgebeats.db import release_connection

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_threads = ThreadPoolExecutor(
    6, "async-view"
)  # apart from those of plain views, so neither starves the other


async def in_thread(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    def call() -> T:
        try:
            return function(*arguments)
        finally:
            release_connection()

    return await asyncio.get_running_loop().run_in_executor(_threads, call)
