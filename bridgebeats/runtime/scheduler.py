"""Runs the schedule in whichever process holds the lease, so a second scheduler only stands by."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, timedelta
from typing import Self

import redis
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from django.db import Error as DatabaseError
from django.utils import timezone

from bridgebeats.db import release_connection
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.inspection import flush_aged
from bridgebeats.redis import Lease
from bridgebeats.runtime.chores import Chore, last_runs
from bridgebeats.runtime.heartbeats import Heartbeat
from bridgebeats.runtime.models import LastRun

logger = logging.getLogger(__name__)

TICK = 0.5  # seconds
LEASE = 5
SHORTEST_RECORDED = 5  # a chore that runs more often has no last run worth a write


class Scheduler:
    """`on_dead_letters` is sent whenever the tick sees some."""

    def __init__(self, chores: Sequence[Chore], on_dead_letters: Chore) -> None:
        self.leading = False
        self._chores = chores
        self._on_dead_letters = on_dead_letters
        self._lease = Lease(get_broker().client, "scheduler", LEASE)
        self._heartbeat = Heartbeat("scheduler", lambda: {"leading": self.leading})
        self._threads = ThreadPoolExecutor()
        self._clock = BackgroundScheduler(
            timezone=UTC, executors={"default": self._threads}, job_defaults={"misfire_grace_time": None}
        )

    def __enter__(self) -> Self:
        logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of every tick that overlaps
        self._clock.add_job(self.tick, "interval", seconds=TICK, next_run_time=timezone.now())
        self._clock.start()
        self._heartbeat.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._clock.shutdown(wait=False)  # it would wait while holding the lock that a tick needs to plan
        self._threads.shutdown()
        self._heartbeat.stop()
        with suppress(redis.RedisError):
            self._lease.release()

    def tick(self) -> None:
        try:
            if not self._lease.hold():
                self.leading = False
                return
            if not self.leading:
                self._plan()
                self.leading = True
            self._tend_queues()
        except (redis.RedisError, DatabaseError) as error:
            logger.warning("Skipping a tick: %s", error)
        finally:
            release_connection()

    def _plan(self) -> None:
        """Carry on from the last runs, whichever process made them."""
        known = last_runs()
        for chore in self._chores:
            earliest = timezone.now() + timedelta(seconds=chore.first_after)
            self._clock.add_job(
                self._run,
                "interval",
                [chore],
                id=chore.actor,
                seconds=chore.every,
                next_run_time=max(earliest, chore.next_run(known.get(chore.actor))),
                replace_existing=True,
            )

    def _run(self, chore: Chore) -> None:
        if not self.leading:
            return
        try:
            chore.send()
            if chore.every >= SHORTEST_RECORDED:
                LastRun(chore.actor, timezone.now()).save()
        except (redis.RedisError, DatabaseError) as error:
            logger.warning("Skipping %s: %s", chore.actor, error)
        finally:
            release_connection()

    def _tend_queues(self) -> None:
        broker = get_broker()
        stores = [broker.store(queue) for queue in broker.used_queues()]
        with broker.client.pipeline(transaction=False) as pipe:
            for store in stores:
                pipe.exists(store.key("batches"))
                pipe.xlen(store.key("dlq"))
            found = pipe.execute()
        for store, has_batches in zip(stores, found[::2], strict=True):
            if has_batches:
                flush_aged(store, broker.policy.limits(store.queue))
        if any(found[1::2]):
            self._on_dead_letters.send()
