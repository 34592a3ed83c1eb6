"""Runs the schedule in whichever process holds the lease, so a second scheduler only stands by."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, timedelta
from threading import Event, Thread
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
from bridgebeats.runtime.heartbeats import Heartbeat
from bridgebeats.runtime.models import LastRun
from bridgebeats.runtime.periodic import PeriodicTask, last_runs

logger = logging.getLogger(__name__)

TICK = 0.5  # seconds
LEASE = 5
SHORTEST_RECORDED = 5  # seconds; the last run of a task that runs more often is not stored


class Scheduler:
    """Sends tasks when they are due, flushes aged batches, and sends `on_dead_letters` when there are any."""

    def __init__(self, tasks: Sequence[PeriodicTask], on_dead_letters: PeriodicTask) -> None:
        self.leading = False
        self._tasks = tasks
        self._on_dead_letters = on_dead_letters
        self._lease = Lease(get_broker().client, "scheduler", LEASE)
        self._heartbeat = Heartbeat("scheduler", lambda: {"leading": self.leading})
        self._stopped = Event()
        self._threads = ThreadPoolExecutor()
        self._apscheduler = BackgroundScheduler(
            timezone=UTC, executors={"default": self._threads}, job_defaults={"misfire_grace_time": None}
        )

    def __enter__(self) -> Self:
        logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of every tick that overlaps
        self._start_ticking()
        Thread(target=self._watch_clock, name="clock-watcher", daemon=True).start()
        self._apscheduler.start()
        self._heartbeat.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped.set()
        # Waiting here could deadlock: APScheduler would hold the lock that a tick needs to add jobs.
        self._apscheduler.shutdown(wait=False)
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
                self._add_jobs()
                self.leading = True
            self._check_queues()
        except (redis.RedisError, DatabaseError) as error:
            logger.warning("Skipping a tick: %s", error)
        finally:
            release_connection()

    def _start_ticking(self) -> None:
        self._apscheduler.add_job(
            self.tick,
            "interval",
            id="tick",
            seconds=TICK,
            next_run_time=timezone.now(),
            replace_existing=True,
        )

    def _watch_clock(self) -> None:
        """APScheduler goes by the wall clock, so after a step back it would do nothing for that long."""
        before = timezone.now()
        while not self._stopped.wait(TICK):
            if (now := timezone.now()) < before:
                self.leading = False  # so that the tick schedules every task anew
                self._start_ticking()
            before = now

    def _add_jobs(self) -> None:
        """Schedule each task from its last run, whichever process made that run."""
        known = last_runs()
        for task in self._tasks:
            earliest = timezone.now() + timedelta(seconds=task.first_after)
            self._apscheduler.add_job(
                self._run,
                "interval",
                [task],
                id=task.actor,
                seconds=task.every,
                next_run_time=max(earliest, task.next_run(known.get(task.actor))),
                replace_existing=True,
            )

    def _run(self, task: PeriodicTask) -> None:
        if not self.leading:
            return
        try:
            task.send()
            if task.every >= SHORTEST_RECORDED:
                LastRun(task.actor, timezone.now()).save()
        except (redis.RedisError, DatabaseError) as error:
            logger.warning("Skipping %s: %s", task.actor, error)
        finally:
            release_connection()

    def _check_queues(self) -> None:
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
