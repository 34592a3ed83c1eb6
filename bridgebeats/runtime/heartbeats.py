"""Every process says every few seconds that it is alive, and how it is doing."""

import os
import socket
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any, Self

import orjson
import redis

from bridgebeats.queueing.broker import get_broker

KEY = "heartbeats"
EVERY = 3  # seconds
SILENT_AFTER = 15
FORGOTTEN_AFTER = 600


@dataclass(frozen=True, slots=True)
class ProcessReport:
    """One process's latest heartbeat. Times are Unix times."""

    role: str
    process: str
    """Host and process id."""
    started_at: float
    at: float
    details: Mapping[str, Any]

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        stored = orjson.loads(text)
        return cls(stored["role"], stored["process"], stored["started_at"], stored["at"], stored["details"])

    def to_json(self) -> str:
        stored = {
            "role": self.role,
            "process": self.process,
            "started_at": self.started_at,
            "at": self.at,
            "details": self.details,
        }
        return orjson.dumps(stored).decode()

    @property
    def alive(self) -> bool:
        return time.time() - self.at < SILENT_AFTER


class Heartbeat:
    """`with Heartbeat("prober", details):` beats from a thread of its own until the block ends."""

    def __init__(self, role: str, details: Callable[[], Mapping[str, Any]] = dict) -> None:
        self._role = role
        self._details = details
        self._process = f"{socket.gethostname()}:{os.getpid()}"
        self._field = f"{role}@{self._process}"
        self._started_at = time.time()
        self._stopped = Event()
        self._thread = Thread(target=self._run, name="heartbeat", daemon=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _run(self) -> None:
        client = get_broker().client
        while not self._stopped.is_set():
            beat = ProcessReport(self._role, self._process, self._started_at, time.time(), self._details())
            with suppress(redis.RedisError):  # the process's real work reports an outage
                client.hset(KEY, self._field, beat.to_json())
            self._stopped.wait(EVERY)
        with suppress(redis.RedisError):
            client.hdel(KEY, self._field)


def heartbeats() -> list[ProcessReport]:
    """The processes that are alive or fell silent lately. Those that stopped cleanly are not listed."""
    client = get_broker().client
    stored: Any = client.hgetall(KEY)
    beats = {field: ProcessReport.from_json(value) for field, value in stored.items()}
    if gone := [field for field, beat in beats.items() if time.time() - beat.at > FORGOTTEN_AFTER]:
        client.hdel(KEY, *gone)
    return [beat for field, beat in sorted(beats.items()) if field not in gone]


def is_running(role: str) -> bool:
    return any(beat.role == role and beat.alive for beat in heartbeats())
