"""The simulator's state: what exists, how the services behave just now, and what they have been asked."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

from bridgebeats.simulator.bluesky_timeline import Timeline
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.identifiers import make_playlist_id

LOGGED_CALLS = 10_000
USER = "listener"
"""Who signs in."""


@dataclass(slots=True)
class Call:
    provider: str
    operation: str
    values: Sequence[str] = ()
    country: str = "US"
    at: float = field(default_factory=time.time)


@dataclass(slots=True)
class Fault:
    """Something that goes wrong with the matching calls. Tokens are hit only by naming that operation."""

    provider: str
    name: str
    operation: str | None = None
    value: str | None = None
    times: int | None = None
    """How many more calls it hits; none is until it is cleared."""
    retry_after: int | None = None

    def hits(self, call: Call) -> bool:
        return (
            self.times != 0
            and call.provider == self.provider
            and (call.operation == self.operation if self.operation else call.operation != "token")
            and (self.value is None or self.value in call.values)
            and (self.name != "batch_forbidden" or len(call.values) > 1)
        )


@dataclass(slots=True)
class Playlist:
    provider: str
    name: str
    description: str = ""
    owner: str = "someone"
    public: bool = True
    id: str = ""
    items: list[tuple[str, str]] = field(default_factory=list)
    """Each place's own id, and its track's. An unknown track stands for a video, an episode or the like."""

    def insert(self, position: int, track_ids: Sequence[str]) -> None:
        self.items[position:position] = [(str(uuid4()), id) for id in track_ids]


class RateLimit:
    """At most so many calls in any window."""

    def __init__(self, calls: int, seconds: float) -> None:
        self._seconds = seconds
        self._admitted: deque[float] = deque(maxlen=calls)

    def wait(self) -> float:
        """Admit a call and give 0, or give the seconds until one would be admitted."""
        now = time.monotonic()
        if len(self._admitted) == self._admitted.maxlen and now - self._admitted[0] < self._seconds:
            return self._admitted[0] + self._seconds - now
        self._admitted.append(now)
        return 0.0


class World:
    def __init__(self, catalogue: Catalogue, latency: float = 0.0) -> None:
        self._initial = catalogue, latency
        self.released = asyncio.Event()
        self.stalled = 0
        self.token_generation = 0
        """Tokens of an earlier generation have expired."""
        self.fault_names: dict[str, set[str]] = {}
        """What each mounted service can have injected."""
        self.bluesky = Timeline()
        self.reset()

    def reset(self) -> None:
        self.bluesky.end()
        self.bluesky = Timeline()
        self.catalogue, latency = self._initial
        self.latencies = {"": latency}
        """Seconds by provider; the empty name stands for the rest."""
        self.limits: dict[str, RateLimit] = {}
        self.faults: list[Fault] = []
        self.playlists: dict[tuple[str, str], Playlist] = {}
        self.clear_faults()
        self.reset_counts()

    def reset_counts(self) -> None:
        self.calls: Counter[tuple[str, str]] = Counter()
        self.values: Counter[tuple[str, str]] = Counter()
        self.violations: Counter[str] = Counter()
        self.log: deque[Call] = deque(maxlen=LOGGED_CALLS)

    def clear_faults(self, provider: str | None = None, name: str | None = None) -> None:
        """Remove the matching faults, and let every stalled call look again at whether it must wait."""
        self.faults = [
            fault
            for fault in self.faults
            if provider not in (None, fault.provider) or name not in (None, fault.name)
        ]
        self.released.set()
        self.released = asyncio.Event()

    def add_playlist(self, playlist: Playlist) -> Playlist:
        playlist.id = make_playlist_id(playlist.provider, len(self.playlists))
        self.playlists[playlist.provider, playlist.id] = playlist
        return playlist

    def playlists_on(self, provider: str) -> list[Playlist]:
        return [playlist for playlist in self.playlists.values() if playlist.provider == provider]

    def record(self, call: Call) -> None:
        self.calls[call.provider, call.operation] += 1
        self.values[call.provider, call.operation] += len(call.values)
        self.log.append(call)

    def take_fault(self, call: Call) -> Fault | None:
        fault = next((fault for fault in self.faults if fault.hits(call)), None)
        if fault and fault.times:
            fault.times -= 1
        return fault

    async def stall(self, fault: Fault) -> None:
        self.stalled += 1
        try:
            while any(fault is other for other in self.faults):
                await self.released.wait()
        finally:
            self.stalled -= 1
