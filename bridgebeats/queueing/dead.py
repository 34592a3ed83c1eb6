"""The `:dlq` streams, which hold dead entries until something durable has them."""

from dataclasses import dataclass
from typing import Any

from bridgebeats.queueing.store import QueueStore


@dataclass(frozen=True, slots=True)
class DeadEntry:
    id: str
    stream: str
    payload: bytes
    reason: str
    value: str


def read_dead(store: QueueStore, most: int) -> list[DeadEntry]:
    found: Any = store.client.xrange(store.key("dlq"), count=most)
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


def forget_dead(store: QueueStore, entries: list[DeadEntry]) -> None:
    store.client.xdel(store.key("dlq"), *(entry.id for entry in entries))
