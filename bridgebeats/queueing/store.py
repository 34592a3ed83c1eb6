"""One queue's state in Redis, apart from its entries: pauses, cooldowns, failures in a row and spending."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import orjson
import redis

from bridgebeats.queueing import keys
from bridgebeats.queueing.keys import Stream
from bridgebeats.queueing.policy import Cause, Pause, Spend
from bridgebeats.queueing.timing import backoff
from bridgebeats.redis import script

HOUR = 3600
STREAK_LIFE = 300  # seconds; failures further apart than this are not "in a row"


class QueueStore:
    def __init__(self, client: redis.Redis, queue: str) -> None:
        self.client = client
        self.queue = queue

    def key(self, part: str) -> str:
        return keys.key(self.queue, part)

    def run(self, parts: Sequence[str], *payloads: bytes, **request: object) -> Any:
        """Run the script made of the prelude and these files of `lua/`."""
        lua = script(self.client, "bridgebeats.queueing.lua", "prelude", *parts)
        return lua(args=(orjson.dumps({"queue": self.queue, **request}), *payloads))

    def impose(self, pauses: Sequence[Pause], spending: Sequence[Spend] = (), *, rest: float = 0) -> None:
        """With `rest`, the pace allows no call for so many seconds."""
        spent = {str(s.hour): s.total for s in spending}
        spent |= {f"{s.hour}:discovered": s.discovered for s in spending}
        self.run(["pause"], pauses=pauses, spent=spent, rest=rest * 1000)

    def pauses(self) -> list[Pause]:
        stored = (orjson.loads(value) for value in self.client.hvals(self.key("pauses")))
        pauses = (Pause(p["operation"], p["until"], Cause(p["cause"]), p["reason"]) for p in stored)
        return [pause for pause in pauses if pause.until > time.time()]

    def resume(self, keep: Sequence[Pause] = ()) -> None:
        """Lift every other pause and every cooldown, and bring back what was set aside."""
        delayed = self.key("delayed")
        with self.client.pipeline() as pipe:
            pipe.delete(*map(self.key, ("pauses", "cooldowns", "singly", "streak", "strikes")))
            for pause in keep:
                pipe.hset(self.key("pauses"), pause.operation, orjson.dumps(pause).decode())
            pipe.zunionstore(delayed, {delayed: 0})
            pipe.xadd(keys.WAKE, {"queue": self.queue})
            pipe.execute()

    def flush(self, streams: Iterable[Stream]) -> None:
        """Let these batches leave although they are not full."""
        self.run(["flush"], streams=[str(stream) for stream in streams])

    def spending(self) -> list[Spend]:
        """The hours of the rolling day. Older ones are dropped."""
        spent = self.numbers("spent")
        first_hour = time.time() // HOUR - 24
        if past := [field for field in spent if int(field.partition(":")[0]) < first_hour]:
            self.client.hdel(self.key("spent"), *past)
        hours = (int(field) for field in spent if field.isdigit() and field not in past)
        return [Spend(hour, spent[str(hour)], spent.get(f"{hour}:discovered", 0)) for hour in hours]

    def numbers(self, part: str) -> dict[str, int]:
        stored: Any = self.client.hgetall(self.key(part))
        return {field.decode(): int(value) for field, value in stored.items()}

    def serve_singly(self, operation: str, seconds: float) -> None:
        self.client.hset(self.key("singly"), operation, _milliseconds_from_now(seconds))

    def strike(self, name: str) -> int:
        """Count a failure of a stream, or an outage. Returns how many came before it."""
        return self.client.hincrby(self.key("strikes"), name) - 1

    def cool_down(self, stream: Stream, base: float) -> None:
        seconds = backoff(base, self.strike(str(stream)))
        self.client.hset(self.key("cooldowns"), str(stream), _milliseconds_from_now(seconds))

    def extend_streak(self, fingerprint: str) -> int:
        """Note a failed call. Returns how many different calls have failed since the last success."""
        streak = self.key("streak")
        with self.client.pipeline() as pipe:
            pipe.sadd(streak, fingerprint)
            pipe.expire(streak, STREAK_LIFE)
            pipe.scard(streak)
            return int(pipe.execute()[-1])


def _milliseconds_from_now(seconds: float) -> str:
    return str(round((time.time() + seconds) * 1000))
