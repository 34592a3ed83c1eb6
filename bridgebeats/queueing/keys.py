"""The names of things in Redis. `lua/prelude.lua` describes what each holds."""

from dataclasses import dataclass

from bridgebeats.queueing.lanes import Lane

GROUP = "workers"
CONSUMER = "worker"  # shared, because an entry never changes hands: reclaiming adds it afresh
EPOCH = "queue:epoch"
NAMES = "queue:names"
WAKE = "queue:wake"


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
    """Sets apart one half of a batch that a value spoiled."""

    @classmethod
    def parse(cls, name: str) -> "Stream":
        _, queue, lane, *rest = name.split(":")
        return cls(queue, Lane(lane), *rest)

    def __str__(self) -> str:
        return key(self.queue, ":".join((self.lane, self.operation, self.partition, self.split)).rstrip(":"))
