"""What a worker needs around each message because its actors use Django."""

import gc
import logging
import signal
from contextlib import suppress
from typing import Any, cast

import redis
from dramatiq import Actor, Broker, MessageProxy, Middleware, Worker

from bridgebeats.db import STORE_OUTAGES, release_connection
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.delivery import Delivery
from bridgebeats.redis import problems

logger = logging.getLogger(__name__)

STORE_OUTAGE_WAIT = 2  # seconds
OBJECTS_BETWEEN_COLLECTIONS = 50_000


class DjangoWorker(Middleware):
    """Built before Django's apps are ready, so it imports what needs models only when a worker runs."""

    def after_process_boot(self, broker: Broker) -> None:
        """Ignore a second SIGTERM, which would drop running work.

        A worker often gets two: one from its host and one from Dramatiq's parent process.
        """
        stop: Any = signal.getsignal(signal.SIGTERM)

        def stop_once(*arguments: object) -> None:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            stop(*arguments)

        signal.signal(signal.SIGTERM, stop_once)

    def after_declare_actor(self, broker: Broker, actor: Actor[Any, Any]) -> None:
        actor.options["throws"] = STORE_OUTAGES  # or Dramatiq logs a traceback for each message

    def after_worker_boot(self, broker: Broker, worker: Worker) -> None:
        from bridgebeats.runtime import tunables
        from bridgebeats.runtime.heartbeats import Heartbeat

        # A batch makes tens of thousands of short-lived objects. Searching them for cycles would be waste.
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        self._heartbeat = Heartbeat(
            getattr(worker, "role", "worker"), lambda: {"threads": worker.worker_threads}
        )
        self._heartbeat.start()
        for problem in tunables.problems():
            logger.warning(problem)
        with suppress(redis.RedisError):  # the consumers report an outage
            for problem in problems(get_broker().client):
                logger.warning(problem)

    def before_worker_shutdown(self, broker: Broker, worker: Worker) -> None:
        self._heartbeat.stop()

    def after_process_message(
        self,
        broker: Broker,
        message: MessageProxy,
        *,
        result: Any = None,
        exception: BaseException | None = None,
    ) -> None:
        if isinstance(exception, STORE_OUTAGES):  # not the message's fault, so it costs no attempt
            logger.warning("%s waits for a store: %s", message.actor_name, exception)
            for entry in cast(Delivery, message).undecided:
                entry.put_back("waits", STORE_OUTAGE_WAIT)
        release_connection()
