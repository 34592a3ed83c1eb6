"""What has been read but is not stored yet. The three threads share it, and it does no I/O."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

from bridgebeats.firehose.events import POST, REPOST, Event
from bridgebeats.firehose.posts import NO_LINKS, PostLinks, is_post_address, music_in, quoted_by

BATCH = 25  # the most that `getPosts` takes
LINGER = 1.0  # seconds
INDEXING_DELAY = 3.0  # seconds until a post that was not found is fetched once more
LONGEST_WAIT = 600.0  # for a post to be fetched, which holds the cursor back
MOST_WAITING = 50_000  # reposts and quotes
MOST_UNSTORED = 50_000  # shares
MOST_CACHED = 200_000  # posts


class Share(NamedTuple):
    """A post or repost that shares a link."""

    address: str
    time_us: int
    link: str


class PostReference(NamedTuple):
    """A repost or a quote."""

    address: str
    time_us: int
    is_quote: bool


@dataclass(slots=True)
class PendingPost:
    """A post to fetch, and the reposts and quotes that wait for it."""

    address: str
    since: float
    references: list[PostReference] = field(default_factory=list)
    missed_at: float | None = None


class PostCache:
    """The links of the posts last seen or used. It forgets the older half when it is full."""

    def __init__(self) -> None:
        self._newer: dict[int, PostLinks] = {}
        self._older: dict[int, PostLinks] = {}

    def get(self, address: str) -> PostLinks | None:
        key = hash(address)  # takes a third of the memory that the address would
        links = self._newer.get(key)
        if links is None and (links := self._older.get(key)) is not None:
            self.put(address, links)
        return links

    def put(self, address: str, links: PostLinks) -> None:
        if len(self._newer) * 2 >= MOST_CACHED:
            self._older, self._newer = self._newer, {}
        self._newer[hash(address)] = NO_LINKS if links == NO_LINKS else links


class PostBuffer:
    def __init__(self, position: int | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        self.position = position
        """The time of the last event read."""
        self.counts = Counter(events=0, bad_events=0, links=0, shed_reposts=0)
        self.waiting = 0
        self._clock = clock
        self._lock = Lock()
        self._cache = PostCache()
        self._shares: list[Share] = []
        self._pending: dict[str, PendingPost] = {}
        self._to_fetch: deque[PendingPost] = deque()
        self._to_retry: deque[PendingPost] = deque()

    @property
    def is_full(self) -> bool:
        return len(self._shares) >= MOST_UNSTORED

    def add(self, event: Event) -> None:
        time_us, collection, address, record = event
        with self._lock:
            if collection == REPOST and "subject" in record:
                self._resolve(record["subject"].get("uri", ""), address, time_us, is_quote=False)
            elif collection == POST:
                if own := music_in(record):
                    self._add_shares(address, time_us, own)
                if not (quoted := quoted_by(record)):
                    self._cache.put(address, PostLinks(own) if own else NO_LINKS)
                elif links := self._resolve(quoted, address, time_us, is_quote=True):
                    self._cache.put(address, PostLinks(own, links.own))
            self.position = time_us
            self.counts["events"] += 1

    def next_batch(self) -> list[str]:
        """Posts to fetch, by size or age. Each must then be given to `fetched` or `put_back`."""
        now = self._clock()
        with self._lock:
            while self._to_retry and now - (self._to_retry[0].missed_at or 0) >= INDEXING_DELAY:
                self._to_fetch.append(self._to_retry.popleft())
            due = self._to_fetch
            if len(due) < BATCH and not (due and now - due[0].since >= LINGER):
                return []
            return [due.popleft().address for _ in range(min(BATCH, len(due)))]

    def fetched(self, batch: Iterable[str], found: Mapping[str, PostLinks]) -> None:
        with self._lock:
            for address in batch:
                post = self._pending[address]
                if address not in found and post.missed_at is None:
                    post.missed_at = self._clock()
                    self._to_retry.append(post)
                    continue
                links = found.get(address, NO_LINKS)
                self._cache.put(address, links)
                self._drop(post)
                if links != NO_LINKS:
                    for reference in post.references:
                        self._add_reference(reference, links)

    def put_back(self, batch: list[str]) -> None:
        with self._lock:
            self._to_fetch.extendleft(self._pending[address] for address in reversed(batch))

    def unstored(self) -> tuple[list[Share], int | None]:
        """The shares to store, and the cursor: the time of the oldest event that is still unresolved."""
        with self._lock:
            while self._to_fetch and self._clock() - self._to_fetch[0].since > LONGEST_WAIT:
                self.counts["shed_reposts"] += self._drop(self._to_fetch.popleft())
            times = [post.references[0].time_us for post in self._pending.values()]
            return self._shares.copy(), self.position and min([self.position, *times])

    def stored(self, count: int) -> None:
        with self._lock:
            del self._shares[:count]

    def _resolve(self, target: str, address: str, time_us: int, *, is_quote: bool) -> PostLinks | None:
        """The target's links if they are known. Otherwise the reference waits for it to be fetched."""
        links = self._cache.get(target)
        if links is None:
            self._wait_for(target, PostReference(address, time_us, is_quote))
        elif links is not NO_LINKS:
            self._add_reference(PostReference(address, time_us, is_quote), links)
        return links

    def _wait_for(self, target: str, reference: PostReference) -> None:
        if self.waiting >= MOST_WAITING:
            self.counts["shed_reposts"] += 1
            return
        if (post := self._pending.get(target)) is None:
            if not is_post_address(target):  # a malformed one would fail its whole batch
                return
            post = self._pending[target] = PendingPost(target, self._clock())
            self._to_fetch.append(post)
        post.references.append(reference)
        self.waiting += 1

    def _drop(self, post: PendingPost) -> int:
        del self._pending[post.address]
        self.waiting -= len(post.references)
        return len(post.references)

    def _add_reference(self, reference: PostReference, links: PostLinks) -> None:
        """A repost shows the post with what it quotes. A quote shows only the post."""
        shown = links.own if reference.is_quote else links.own + links.quoted
        self._add_shares(reference.address, reference.time_us, shown)

    def _add_shares(self, address: str, time_us: int, links: tuple[str, ...]) -> None:
        self._shares += (Share(address, time_us, link) for link in links)
        self.counts["links"] += len(links)
