"""The commands that make things happen on the simulated Bluesky."""

import asyncio
import time
from collections.abc import Sequence

from pydantic import NonNegativeFloat, NonNegativeInt, validate_call

from bridgebeats.simulator.bluesky_records import POST, Chatter, Record
from bridgebeats.simulator.bluesky_timeline import Timeline
from bridgebeats.simulator.world import World

TRICKLE_KEPT = 5000  # events; a demo can run for days


class BlueskyCommands:
    world: World

    @validate_call
    def do_publish(
        self,
        record: Record,
        address: str | None = None,
        time_us: int | None = None,
        labels: Sequence[str] = (),
        streamed: bool = True,
    ) -> str:
        """Returns its address. A post that is not `streamed` was made long ago, and can only be fetched."""
        timeline = self.world.bluesky
        address = address or f"at://did:plc:someone/{record['$type']}/{time.time_ns()}"
        if record["$type"] == POST:
            timeline.posts[address] = record, list(labels)
        if streamed:
            timeline.commit(address, record, time_us)
        return address

    @validate_call
    def do_frames(self, frames: list[str]) -> None:
        """Sent as they are in either format, whatever the subscriber's filters."""
        for frame in frames:
            self.world.bluesky.add(frame.encode("latin-1"))

    def do_hang_up(self) -> None:
        """Drop every subscriber without a closing frame."""
        self.world.bluesky.hang_up()

    @validate_call
    def do_chatter(
        self, events: NonNegativeInt = 0, per_second: NonNegativeFloat = 0, music: NonNegativeFloat = 0.01
    ) -> None:
        """Invent so many events now, and then so many a second. `music` is the share of posts with a link."""
        timeline = self.world.bluesky
        timeline.chatter = chatter = Chatter(self.world.catalogue, music)
        for _ in range(events):
            timeline.commit(*chatter.next())
        if timeline.trickle:
            timeline.trickle.cancel()
        if per_second:
            chatter.skip_to(int(time.time() * 20))  # past the posts of an earlier run
            timeline.trickle = asyncio.create_task(_trickle(timeline, chatter, per_second))


async def _trickle(timeline: Timeline, chatter: Chatter, per_second: float) -> None:
    while True:
        timeline.commit(*chatter.next())
        del timeline.events[:-TRICKLE_KEPT]
        await asyncio.sleep(1 / per_second)
