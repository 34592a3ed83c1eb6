"""Shares a worker's threads between its queues."""

from collections import Counter
from threading import Event, Lock


class Threads:
    """A queue may hold no more threads than it leaves free, so a slow one can never take them all.

    Lower lanes stop one short of that, which keeps a thread for interactive work.
    """

    def __init__(self, count: int) -> None:
        self._free = count
        self._kept = 1 if count > 1 else 0
        self._held: Counter[str] = Counter()
        self._starved: dict[str, tuple[int, Event]] = {}
        self._lock = Lock()

    def reserve(self, queue: str, freed: Event) -> tuple[int, int]:
        """Take the queue's share: how many threads, and how many of them lower lanes may use.

        If lower lanes get none, `freed` is set once another queue has given enough back to change that.
        """
        with self._lock:
            share = self._share(queue)
            self._free -= share
            self._held[queue] += share
            if share <= self._kept:
                self._starved[queue] = (share, freed)
            return share, max(0, share - self._kept)

    def release(self, queue: str, count: int) -> None:
        with self._lock:
            self._free += count
            self._held[queue] -= count
            for other, (share, freed) in list(self._starved.items()):
                if other != queue and self._share(other) > share:
                    del self._starved[other]
                    freed.set()

    def _share(self, queue: str) -> int:
        return min(self._free, max(0, (self._free - self._held[queue]) // 2 + 1))
