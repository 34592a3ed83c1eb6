"""Calls that are made outside a provider's queue, and still keep to its shared pace and pauses.

They are for what cannot be queued: each page of a playlist needs the one before, and a user's token is
never stored.
"""

import time
from collections.abc import Callable
from itertools import count
from typing import TypeVar

from bridgebeats.db import release_connection
from bridgebeats.music.services import LABELS
from bridgebeats.providers.base import ProviderError, ThrottledError, UnavailableError
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.policy import EVERY_OPERATION, Cause, Pause, backoff
from bridgebeats.runtime.provider_status import ProviderStatus

OPERATION = "playlist"
ATTEMPTS = 3
MOST_THROTTLES = 8

T = TypeVar("T")


class PacedCalls:
    def __init__(self, provider: str, longest_wait: float) -> None:
        """A pause that has more than `longest_wait` seconds left is an error."""
        self._provider = provider
        self._longest_wait = longest_wait
        self._broker = get_broker()

    def __call__(self, call: Callable[[], T], *, repeatable: bool = True) -> T:
        """Raises `ProviderError`. A call that is not `repeatable` is made again only after a throttle."""
        throttles, failures = count(1), count(1)
        while True:
            self._wait_for_turn()
            try:
                return call()
            except ThrottledError as error:
                self._pause(error)
                if next(throttles) == MOST_THROTTLES:
                    raise
            except UnavailableError:
                if (failed := next(failures)) == ATTEMPTS or not repeatable:
                    raise
                time.sleep(backoff(self._broker.policy.limits(self._provider).retry_backoff, failed - 1))

    def _wait_for_turn(self) -> None:
        store, taken = self._broker.store(self._provider), False
        while not taken:
            blocker = ProviderStatus().blocker(self._provider, OPERATION)
            limits = self._broker.policy.limits(self._provider)
            release_connection()
            if not blocker:
                taken, seconds = store.take_turn(limits)
            elif not blocker.until or (seconds := blocker.until - time.time()) > self._longest_wait:
                until = f" until {blocker.retry_at:%Y-%m-%d %H:%M} UTC" if blocker.until else ""
                label = LABELS.get(self._provider, "The short link")
                raise ProviderError(f"{label} cannot be asked{until}: {blocker.reason}")
            time.sleep(max(seconds, 0))

    def _pause(self, error: ThrottledError) -> None:
        """What may be a refusal of this one call holds up no lookup."""
        operation = EVERY_OPERATION if error.whole_provider and not error.in_doubt else OPERATION
        pause = Pause(operation, time.time() + error.seconds, Cause.RATE_LIMIT, str(error))
        self._broker.store(self._provider).merge([pause])
        self._broker.policy.save_pause(self._provider, pause)
