"""Workers for a command that is run while no service is."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from django.conf import settings
from dramatiq import Worker

from actors.schedule import ON_DEAD_LETTERS, SCHEDULE
from bridgebeats.queueing.broker import get_broker
from bridgebeats.runtime.heartbeats import is_running
from bridgebeats.supervisor.folder import DataFolder
from bridgebeats.supervisor.local_servers import local_servers

THREADS = 32
POLL_MS = 100  # how soon idle threads notice that the command is over
SHUTDOWN_TIMEOUT_MS = 3000


class TemporaryWorker(Worker):
    role = "lookup"  # not "worker", so that other commands do not rely on it to keep running


@contextmanager
def working() -> Iterator[None]:
    """Within this block queued work gets done: by the running service, or else by this process."""
    environment = settings.ENVIRONMENT
    with local_servers(environment):
        if DataFolder.named_in(environment).is_running("up") or is_running("worker"):
            yield
        else:
            with own_workers():
                yield


@contextmanager
def own_workers() -> Iterator[None]:
    """The service's broker, actors and schedule, in threads of this process."""
    from bridgebeats.runtime.scheduler import Scheduler

    import_module("actors.tasks")
    broker = get_broker()
    middleware = broker.middleware.copy()
    worker = TemporaryWorker(broker, worker_threads=THREADS, worker_timeout=POLL_MS)
    worker.start()
    try:
        with Scheduler(SCHEDULE, ON_DEAD_LETTERS):
            yield
    finally:
        worker.stop(SHUTDOWN_TIMEOUT_MS)
        broker.middleware = middleware  # Dramatiq leaves a stopped worker's hooks in place
