"""What has been read but is not stored yet. The three threads meet here, and nothing here does any I/O."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

from bridgebeats.firehose.events import POST, REPOST, Event
from bridgebeats.firehose.posts import NO_LINKS, Links, is_post_address, music_in, quoted_by

BATCH = 25  # the most that `getPosts` takes
LINGER = 1.0  # seconds
INDEXING_DELAY = 3.0  # before a post that was not there is asked for once more
LONGEST_WAIT = 600.0  # for a post to be fetched; the cursor is held back for as long
MOST_WAITING = 50_000  # reposts and quotes
MOST_UNSTORED = 50_000  # shares
MOST_REMEMBERED = 200_000  # posts


class Sighting(NamedTuple):
    """A post or repost that shares a link."""

    address: str
    time_us: int
    link: str


class Pointer(NamedTuple):
    """A repost or a quote."""

    address: str
    time_us: int
    is_quote: bool


@dataclass(slots=True)
class Wanted:
    """A post to fetch, and what points at it."""

    address: str
    since: float
    pointers: list[Pointer] = field(default_factory=list)
    missed_at: float | None = None


class Memory:
    """The links of the posts last seen or used. It forgets the older half when it is full."""

    def __init__(self) -> None:
        self._newer: dict[int, Links] = {}
        self._older: dict[int, Links] = {}

    def get(self, address: str) -> Links | None:
        key = hash(address)  # a third of the memory
        links = self._newer.get(key)
        if links is None and (links := self._older.get(key)) is not None:
            self.put(address, links)
        return links

    def put(self, address: str, links: Links) -> None:
        if len(self._newer) * 2 >= MOST_REMEMBERED:
            self._older, self._newer = self._newer, {}
        self._newer[hash(address)] = NO_LINKS if links == NO_LINKS else links


class Backlog:
    def __init__(self, position: int | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        self.position = position
        """The time of the last event read."""
        self.counts = Counter(events=0, bad_events=0, links=0, shed_reposts=0)
        self.waiting = 0
        self._clock = clock
        self._lock = Lock()
        self._memory = Memory()
        self._sightings: list[Sighting] = []
        self._wanted: dict[str, Wanted] = {}
        self._unasked: deque[Wanted] = deque()
        self._missed: deque[Wanted] = deque()

    @property
    def is_full(self) -> bool:
        return len(self._sightings) >= MOST_UNSTORED

    def take_in(self, event: Event) -> None:
        time_us, collection, address, record = event
        with self._lock:
            if collection == REPOST and "subject" in record:
                self._follow(record["subject"].get("uri", ""), address, time_us, is_quote=False)
            elif collection == POST:
                if own := music_in(record):
                    self._sight(address, time_us, own)
                if not (quoted := quoted_by(record)):
                    self._memory.put(address, Links(own) if own else NO_LINKS)
                elif links := self._follow(quoted, address, time_us, is_quote=True):
                    self._memory.put(address, Links(own, links.own))
            self.position = time_us
            self.counts["events"] += 1

    def next_batch(self) -> list[str]:
        """Posts to fetch, by size or age. Each must then be given to `learn` or `put_back`."""
        now = self._clock()
        with self._lock:
            while self._missed and now - (self._missed[0].missed_at or 0) >= INDEXING_DELAY:
                self._unasked.append(self._missed.popleft())
            unasked = self._unasked
            if len(unasked) < BATCH and not (unasked and now - unasked[0].since >= LINGER):
                return []
            return [unasked.popleft().address for _ in range(min(BATCH, len(unasked)))]

    def learn(self, asked: Iterable[str], found: Mapping[str, Links]) -> None:
        with self._lock:
            for address in asked:
                wanted = self._wanted[address]
                if address not in found and wanted.missed_at is None:
                    wanted.missed_at = self._clock()
                    self._missed.append(wanted)
                    continue
                links = found.get(address, NO_LINKS)
                self._memory.put(address, links)
                self._drop(wanted)
                if links != NO_LINKS:
                    for pointer in wanted.pointers:
                        self._share(pointer, links)

    def put_back(self, asked: list[str]) -> None:
        with self._lock:
            self._unasked.extendleft(self._wanted[address] for address in reversed(asked))

    def unstored(self) -> tuple[list[Sighting], int | None]:
        """The sightings, and a cursor from which everything else would be read again."""
        with self._lock:
            while self._unasked and self._clock() - self._unasked[0].since > LONGEST_WAIT:
                self.counts["shed_reposts"] += self._drop(self._unasked.popleft())
            times = [wanted.pointers[0].time_us for wanted in self._wanted.values()]
            return self._sightings.copy(), self.position and min([self.position, *times])

    def stored(self, count: int) -> None:
        with self._lock:
            del self._sightings[:count]

    def _follow(self, target: str, address: str, time_us: int, *, is_quote: bool) -> Links | None:
        """The target's links if they are known. Otherwise it is wanted."""
        links = self._memory.get(target)
        if links is None:
            self._want(target, Pointer(address, time_us, is_quote))
        elif links is not NO_LINKS:
            self._share(Pointer(address, time_us, is_quote), links)
        return links

    def _want(self, target: str, pointer: Pointer) -> None:
        if self.waiting >= MOST_WAITING:
            self.counts["shed_reposts"] += 1
            return
        if (wanted := self._wanted.get(target)) is None:
            if not is_post_address(target):  # a malformed one would fail its whole batch
                return
            wanted = self._wanted[target] = Wanted(target, self._clock())
            self._unasked.append(wanted)
        wanted.pointers.append(pointer)
        self.waiting += 1

    def _drop(self, wanted: Wanted) -> int:
        del self._wanted[wanted.address]
        self.waiting -= len(wanted.pointers)
        return len(wanted.pointers)

    def _share(self, pointer: Pointer, links: Links) -> None:
        """A repost shows the post with what it quotes. A quote shows only the post."""
        shown = links.own if pointer.is_quote else links.own + links.quoted
        self._sight(pointer.address, pointer.time_us, shown)

    def _sight(self, address: str, time_us: int, links: tuple[str, ...]) -> None:
        self._sightings += (Sighting(address, time_us, link) for link in links)
        self.counts["links"] += len(links)
