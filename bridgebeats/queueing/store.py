"""One queue's keys in Redis, and what reads and writes them. `lua/prelude.lua` describes each key."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
import redis

from bridgebeats.queueing.callers import Caller
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Cause, Limits, Pause, Spend, backoff
from bridgebeats.redis import script, server_info

GROUP = "workers"
CONSUMER = "worker"  # shared, because an entry never changes hands: reclaiming adds it afresh
NAMES = "queue:names"
WAKE = "queue:wake"
SEPARATOR = "\x01"

HOUR = 3600
STREAK_LIFE = 300  # seconds; failures further apart than this are not "in a row"


def key(queue: str, part: str) -> str:
    return f"queue:{queue}:{part}"


@dataclass(frozen=True, slots=True)
class Stream:
    """A lane of a queue or, with an operation, a batch stream in that lane."""

    queue: str
    lane: Lane
    operation: str = ""
    partition: str = ""
    """What else the values of one call must share, such as their country."""
    split: str = ""
    """Names one half of a batch that failed and was split."""

    @classmethod
    def parse(cls, name: str) -> "Stream":
        _, queue, lane, *rest = name.split(":")
        return cls(queue, Lane(lane), *rest)

    def __str__(self) -> str:
        return key(self.queue, ":".join((self.lane, self.operation, self.partition, self.split)).rstrip(":"))


@dataclass(frozen=True, slots=True)
class DeadEntry:
    id: str
    stream: str
    payload: bytes
    reason: str
    value: str


class QueueStore:
    def __init__(self, client: redis.Redis, queue: str) -> None:
        self.client = client
        self.queue = queue

    def key(self, part: str) -> str:
        return key(self.queue, part)

    def run(self, parts: Sequence[str], *payloads: bytes, **request: object) -> Any:
        """Run the script made of the prelude and these files of `lua/`."""
        lua = script(self.client, "bridgebeats.queueing.lua", "prelude", *parts)
        return lua(args=(orjson.dumps({"queue": self.queue, **request}), *payloads))

    def epoch(self) -> int:
        """A number, the same for all queues, that changes when Redis restarts or is wiped."""
        return int(self.run(["epoch"], server=str(server_info(self.client).get("run_id", ""))))

    def merge(
        self, pauses: Sequence[Pause] = (), spending: Sequence[Spend] = (), *, next_call_in: float = 0
    ) -> None:
        """Add pauses and spending, and put off the next call. Whatever is already longer or higher stays."""
        spent = {str(s.hour): s.total for s in spending}
        spent |= {f"{s.hour}:{name}": values for s in spending for name, values in s.by_caller.items()}
        stored = [_stored_pause(pause) for pause in pauses]
        self.run(["merge"], pauses=stored, spent=spent, next_call_in=next_call_in * 1000)

    def take_turn(self, limits: Limits) -> tuple[bool, float]:
        """For a call outside the queue: whether it has a slot, and the seconds until it or the next try."""
        taken, milliseconds = self.run(["take_turn"], limits=limits.for_scripts())
        return bool(taken), milliseconds / 1000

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
                pipe.hset(self.key("pauses"), pause.operation, orjson.dumps(_stored_pause(pause)).decode())
            pipe.zunionstore(delayed, {delayed: 0})
            pipe.xadd(WAKE, {"queue": self.queue})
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
        by_caller: dict[str, dict[str, int]] = defaultdict(dict)
        for field, values in spent.items():
            hour, has_caller, caller = field.partition(":")
            if has_caller:
                by_caller[hour][caller] = values
        hours = (field for field in spent if field.isdigit() and field not in past)
        return [Spend(int(hour), spent[hour], by_caller[hour]) for hour in hours]

    def note_demand(self, feed: str) -> None:
        """The feed has work that it has not queued yet, so its share of the budget is not to be lent."""
        self.client.hincrby(self.key("spent"), f"{int(time.time() // HOUR)}:{feed}", 0)

    def lines(self) -> dict[tuple[Lane, Caller], int]:
        """How many entries each caller has waiting for a turn."""
        counts = ((field.split(SEPARATOR), count) for field, count in self.numbers("lines").items())
        return {(Lane(lane), Caller(name, part)): count for (lane, name, part), count in counts}

    def calls_made_for(self, caller: Caller) -> int:
        """The background calls that were made in the turns of a caller's part, such as a job."""
        return int(self.client.get(self.key(f"calls:{caller.name}:{caller.part}")) or 0)

    def numbers(self, part: str) -> dict[str, int]:
        stored: Any = self.client.hgetall(self.key(part))
        return {field.decode(): int(value) for field, value in stored.items()}

    def serve_singly(self, operation: str, seconds: float) -> None:
        self.client.hset(self.key("singly"), operation, _milliseconds_from_now(seconds))

    def count_failure(self, name: str) -> int:
        """Count a failure of a stream, or an outage. Returns how many came before it."""
        return self.client.hincrby(self.key("strikes"), name) - 1

    def cool_down(self, stream: Stream, base: float) -> None:
        seconds = backoff(base, self.count_failure(str(stream)))
        self.client.hset(self.key("cooldowns"), str(stream), _milliseconds_from_now(seconds))

    def extend_streak(self, fingerprint: str) -> int:
        """Note a failed call. Returns how many different calls have failed since the last success."""
        streak = self.key("streak")
        with self.client.pipeline() as pipe:
            pipe.sadd(streak, fingerprint)
            pipe.expire(streak, STREAK_LIFE)
            pipe.scard(streak)
            return int(pipe.execute()[-1])

    def read_dead(self, most: int) -> list[DeadEntry]:
        """The oldest dead entries. They stay in the `:dlq` stream until they are deleted."""
        found: Any = self.client.xrange(self.key("dlq"), count=most)
        return [
            DeadEntry(
                id=id.decode(),
                stream=fields[b"stream"].decode(),
                payload=fields.get(b"message", b""),
                reason=fields[b"reason"].decode(errors="replace"),
                value=fields.get(b"value", b"").decode(errors="replace"),
            )
            for id, fields in found
        ]

    def delete_dead(self, entries: Iterable[DeadEntry]) -> None:
        self.client.xdel(self.key("dlq"), *(entry.id for entry in entries))


def _stored_pause(pause: Pause) -> dict[str, object]:
    return {"operation": pause.operation, "until": pause.until, "cause": pause.cause, "reason": pause.reason}


def _milliseconds_from_now(seconds: float) -> str:
    return str(round((time.time() + seconds) * 1000))
