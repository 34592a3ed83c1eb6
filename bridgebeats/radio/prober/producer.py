"""Hands events to the writers' streams."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor

from redis import RedisError
from redis.asyncio import Redis

from bridgebeats.radio.backlog import count_dropped, wake_writer
from bridgebeats.radio.events import (
    EVENT_FIELD,
    MAX_EVENTS_PER_SHARD,
    STREAMS,
    NowPlayingProbed,
    probe_stream,
    shard_of,
)

MAX_UNSENT = 20_000
BATCH_SIZE = 500
RETRY_SECONDS = 0.5
GATHER_SECONDS = 0.06
"""Between sends. The writer pays by the batch far more than by the event."""


class Producer:
    """Sends each event at once, or with those that gathered since the previous send."""

    def __init__(self, client: Redis) -> None:
        self._client = client
        self._unsent: deque[tuple[str, bytes]] = deque()
        self._wanted = asyncio.Event()
        self._executor = ThreadPoolExecutor(1)  # the loop's own may be busy reloading the stations
        self.dropped = 0
        self._reported_drops = 0

    def send(self, event: NowPlayingProbed) -> None:
        if len(self._unsent) >= MAX_UNSENT:
            self._unsent.popleft()
            self.dropped += 1
        self._unsent.append((probe_stream(shard_of(event.radio_id)), event.to_entry()[EVENT_FIELD]))
        self._wanted.set()

    async def run(self) -> None:
        while await self._wanted.wait():
            self._wanted.clear()
            try:
                await self.flush()
                await asyncio.get_running_loop().run_in_executor(self._executor, wake_writer)
                await asyncio.sleep(GATHER_SECONDS)
            except RedisError:
                await asyncio.sleep(RETRY_SECONDS)
                self._wanted.set()

    async def flush(self) -> None:
        """After an error some events are sent twice, which the writer expects."""
        while self._unsent:
            batch = [self._unsent.popleft() for _ in range(min(BATCH_SIZE, len(self._unsent)))]
            pipeline = self._client.pipeline(transaction=False)
            for stream, event in batch:
                pipeline.xadd(stream, {EVENT_FIELD: event})
            for stream in {stream for stream, _ in batch}:
                pipeline.xtrim(stream, MAX_EVENTS_PER_SHARD, approximate=False)
            try:
                self.dropped += sum((await pipeline.execute())[len(batch) :])
            except BaseException:
                self._unsent.extendleft(reversed(batch))
                raise
        if unreported := self.dropped - self._reported_drops:
            pipeline = self._client.pipeline(transaction=False)
            count_dropped(pipeline, unreported)
            await pipeline.execute()
            self._reported_drops += unreported

    async def backlog(self) -> int:
        pipeline = self._client.pipeline(transaction=False)
        for stream in STREAMS:
            pipeline.xlen(stream)
        return len(self._unsent) + int(sum(await pipeline.execute()))
