"""The middleware that decides what becomes of each entry once its actor has run."""

import hashlib
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import redis
from dramatiq import Broker, MessageProxy, Middleware, Retry

from bridgebeats.queueing.delivery import Delivery, StreamEntry, Work
from bridgebeats.queueing.errors import (
    BadValueError,
    CallFailedError,
    CallRefusedError,
    NoBatchesError,
    PauseError,
)
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Cause, Pause, Policy, backoff
from bridgebeats.queueing.probes import Probes
from bridgebeats.queueing.store import QueueStore

logger = logging.getLogger(__name__)

SUSPICIOUS_STREAK = 3  # different calls that fail in a row before the other side is probed
SINGLY_FOR = 6 * 3600  # seconds before batches that were refused are tried again

Submit = Callable[[list[Work]], object]


class Outcomes(Middleware):
    """Only marks the entries. The consumer stores each outcome and its acknowledgement in one step."""

    def __init__(
        self, store_of: Callable[[str], QueueStore], get_policy: Callable[[], Policy], submit: Submit
    ) -> None:
        self._submit = submit
        self._store_of = store_of
        self._get_policy = get_policy

    @property
    def actor_options(self) -> set[str]:
        return {"takes_delivery"}

    def before_process_message(self, broker: Broker, message: MessageProxy) -> None:
        if broker.get_actor(message.actor_name).options.get("takes_delivery"):
            message.args, message.kwargs = (message,), {}

    def after_skip_message(self, broker: Broker, message: MessageProxy) -> None:
        self.after_process_message(broker, message)

    def after_process_message(
        self,
        broker: Broker,
        message: MessageProxy,
        *,
        result: Any = None,
        exception: BaseException | None = None,
    ) -> None:
        delivery = cast(Delivery, message)
        if exception and (delivery.undecided or isinstance(exception, PauseError)):
            with suppress(redis.RedisError):  # the consumer reports it, and puts back what is undecided
                self._failure_handler(delivery).handle(exception)
        elif not (exception or delivery.failed):
            delivery.answered = True
            if delivery.unanswered:
                self._failure_handler(delivery).retry(delivery.unanswered, "the reply left it out")
            for entry in delivery.undecided:
                entry.finish()

    def _failure_handler(self, delivery: Delivery) -> "_FailureHandler":
        return _FailureHandler(
            delivery, self._store_of(delivery.queue_name), self._get_policy(), self._submit
        )


def store_pause(delivery: Delivery, store: QueueStore, policy: Policy) -> None:
    """Write the delivery's pause, if it has one, to Redis and to the policy.

    Redis gets it first because the policy may be slow, and again afterwards in case it was wiped meanwhile.
    """
    if pause := delivery.pause:
        with suppress(redis.RedisError):
            store.merge([pause])
        policy.save_pause(store.queue, pause)
        store.merge([pause])
        delivery.pause = None


class _FailureHandler:
    """Retries, splits, pauses or dead-letters a delivery. A failure spends an attempt; a wait does not."""

    def __init__(self, delivery: Delivery, store: QueueStore, policy: Policy, submit: Submit) -> None:
        self._policy = policy
        self._submit = submit
        self._delivery = delivery
        self._stream = delivery.stream
        self._entries = delivery.undecided
        self._values = sorted({entry.value for entry in self._entries})
        self._store = store
        self._limits = policy.limits(delivery.queue_name)

    def handle(self, error: BaseException) -> None:
        match error:
            case PauseError():
                self._pause(error.operation, error.seconds, error.cause, str(error))
            case NoBatchesError():
                logger.warning("Serving %s singly: %s", self._stream, error)
                self._store.serve_singly(self._stream.operation, SINGLY_FOR)
                self._wait()
            case BadValueError():
                self._give_up(str(error))
            case CallFailedError() if error.probe:
                self._fail_unless_down(error)
            case CallFailedError():
                self._fail(str(error))
            case Retry():
                self._wait(error.delay / 1000 if error.delay else self._limits.retry_backoff)
            case _:
                self._fail(f"{type(error).__name__}: {error}")

    def retry(self, entries: list[StreamEntry], reason: str) -> None:
        for entry in entries:
            if entry.failures + 1 >= self._limits.attempts:
                entry.dead_letter(f"failed after {entry.failures + 1} attempts: {reason}")
            else:
                entry.put_back("failures", backoff(self._limits.retry_backoff, entry.failures))

    def _fail_unless_down(self, error: CallFailedError) -> None:
        """Nothing is paused until a probe has failed too. A refusal waits for the probe's verdict."""
        probes, refused = Probes(self._store, error.probe), isinstance(error, CallRefusedError)
        suspect = hashlib.sha1("\n".join(self._values).encode(), usedforsecurity=False).hexdigest()
        is_down, blamed = probes.is_down, probes.blames(suspect)
        if is_down or (refused and not blamed):
            self._wait(self._limits.retry_backoff)
            self._submit(probes.next_probe(suspect))
        elif refused:
            self._give_up(str(error))
        else:
            self._fail(str(error))
            if not blamed and self._is_worth_a_probe(suspect):
                self._submit(probes.next_probe(suspect))

    def _is_worth_a_probe(self, suspect: str) -> bool:
        """A lone failure is not."""
        repeated = any(entry.failures for entry in self._entries)
        return repeated or self._store.extend_streak(suspect) >= SUSPICIOUS_STREAK

    def _give_up(self, reason: str) -> None:
        if len(self._values) > 1:
            self._split()
        else:
            for entry in self._entries:
                entry.dead_letter(reason)

    def _fail(self, reason: str) -> None:
        """A batch gets one more try whole and is then halved, so only a value on its own is ever given up."""
        if self._stream.operation and self._stream.lane is not Lane.INTERACTIVE:
            self._store.cool_down(self._stream, self._limits.cooldown)
        if len(self._values) <= 1:
            self.retry(self._entries, reason)
        elif any(entry.failures for entry in self._entries):
            self._split(self._limits.retry_backoff)
        else:
            for entry in self._entries:
                entry.put_back("failures")

    def _split(self, delay: float = 0) -> None:
        halves = [replace(self._stream, split=secrets.token_hex(4)) for _ in range(2)]
        half_of = {value: halves[place % 2] for place, value in enumerate(self._values)}
        for entry in self._entries:
            entry.put_back(None, delay, to=half_of[entry.value])

    def _pause(self, operation: str, seconds: float, cause: Cause, reason: str) -> None:
        logger.warning("Pausing %s for %.0f s: %s", self._stream.queue, seconds, reason)
        self._wait()
        self._delivery.pause = Pause(operation, time.time() + seconds, cause, reason)
        with suppress(Exception):  # the consumer tries again before it claims anything, and reports why not
            store_pause(self._delivery, self._store, self._policy)

    def _wait(self, delay: float = 0) -> None:
        for entry in self._entries:
            entry.put_back("waits", delay)
