"""Tells a bad value from an outage, by asking the other side for a value that is known to be good.

A probe is a message like any other, so it keeps to its queue's pace. Its actor calls `passed` or `failed`.
"""

from dramatiq import Message

from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import backoff
from bridgebeats.queueing.store import QueueStore

ACTOR = "probe_provider"
LONGEST_PROBE = 60  # seconds after which another may be sent
REMEMBERED_FOR = 300  # seconds for which a probe's verdict stands
LONGEST_OUTAGE_PAUSE = 30.0  # seconds


class Probes:
    """What probes have shown about one operation of a queue. A `suspect` names the values of a failed call.

    Its keys expire by themselves: `probing` while a probe is under way, `down` with the number that have
    failed in a row, and `blamed:{suspect}` for values that failed although the probe passed.
    """

    def __init__(self, store: QueueStore, operation: str) -> None:
        self._store = store
        self._client = store.client
        self._operation = operation

    @property
    def is_down(self) -> bool:
        return bool(self._client.exists(self._key("down")))

    def blames(self, suspect: str) -> bool:
        return bool(self._client.exists(self._key(f"blamed:{suspect}")))

    def next_probe(self, suspect: str) -> list[Work]:
        """The probe to send, or none if one is under way."""
        if not self._client.set(self._key("probing"), 1, nx=True, ex=LONGEST_PROBE):
            return []
        return [Work(Message(self._store.queue, ACTOR, (self._operation, suspect), {}, {}), Lane.INTERACTIVE)]

    def passed(self, suspect: str) -> None:
        with self._client.pipeline() as pipe:
            pipe.delete(self._key("down"), self._key("probing"))
            pipe.set(self._key(f"blamed:{suspect}"), 1, ex=REMEMBERED_FOR)
            pipe.execute()

    def failed(self, cooldown: float, asked_wait: float | None = None) -> float:
        """Returns the seconds to pause for: those asked for, or else more after each failure in a row."""
        earlier = self._client.incr(self._key("down")) - 1
        seconds = asked_wait or min(backoff(cooldown, earlier), LONGEST_OUTAGE_PAUSE)
        with self._client.pipeline() as pipe:
            pipe.expire(self._key("down"), round(seconds) + REMEMBERED_FOR)
            pipe.delete(self._key("probing"))
            pipe.execute()
        return seconds

    def _key(self, part: str) -> str:
        return self._store.key(f"probes:{self._operation}:{part}")
