"""Lets threads share a transaction instead of queueing for one each."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Condition
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class _Share(Generic[T]):
    things: Sequence[T]
    stored: bool = False


class Together(Generic[T]):
    """One thread at a time calls `store`, with its own things and those of the threads that are waiting.

    If that fails it tries its own alone, so one thread's trouble is never raised in another.
    """

    def __init__(self, store: Callable[[list[T]], object], most: int) -> None:
        self._store = store
        self._most = most
        self._waiting: list[_Share[T]] = []
        """The first is that of the thread whose turn it is."""
        self._turn = Condition()

    def store(self, things: Sequence[T]) -> None:
        own = _Share(things)
        with self._turn:
            self._waiting.append(own)
            self._turn.wait_for(lambda: own.stored or self._waiting[0] is own)
            if own.stored:
                return
            shares = self._longest_waiting()
        try:
            if len(shares) > 1:
                with suppress(Exception):
                    self._store_all(shares)
            if not own.stored:
                self._store_all([own])
        finally:
            with self._turn:
                self._waiting = [share for share in self._waiting[1:] if not share.stored]
                self._turn.notify_all()

    def _longest_waiting(self) -> list[_Share[T]]:
        shares, count = [], 0
        for share in self._waiting:
            if count >= self._most:
                break
            shares.append(share)
            count += len(share.things)
        return shares

    def _store_all(self, shares: list[_Share[T]]) -> None:
        self._store([thing for share in shares for thing in share.things])
        for share in shares:
            share.stored = True
