"""What `up`, or a command that works without it, needs running on this machine."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from bridgebeats.supervisor import demo, private_redis
from bridgebeats.supervisor.folder import DataFolder
from bridgebeats.supervisor.shared import is_running


def service_is_running(environment: Mapping[str, str]) -> bool:
    """Whether `up` is running on this data folder."""
    return is_running("up", DataFolder.named_in(environment))


@contextmanager
def local_servers(environment: Mapping[str, str]) -> Iterator[None]:
    """Makes `settings.REDIS_URL`, and the demo's simulator, answer for the duration.

    Pass `settings.ENVIRONMENT`. Servers that are running already are shared, and last until their last
    user has left.
    """
    folder = DataFolder.named_in(environment)
    with ExitStack() as stack:
        if simulator_url := environment.get(demo.SIMULATOR_URL):
            stack.enter_context(demo.simulator(folder, simulator_url).in_use())
        if "REDIS_URL" not in environment:
            stack.enter_context(_embedded_redis(folder))
        yield


@contextmanager
def _embedded_redis(folder: DataFolder) -> Iterator[None]:
    # Two Redises over one database would each take the other's work for lost, and double the pace. So a
    # process with one in its memory has the folder to itself.
    if private_redis.program():
        with _turn(folder, shared=True), private_redis.server(folder).in_use():
            yield
    elif is_running("redis", folder):
        with folder.lock("redis-users").acquire(shared=True):
            yield
    else:
        with _turn(folder, shared=False):
            yield


def _turn(folder: DataFolder, *, shared: bool) -> BinaryIO:
    lock = folder.lock("queue")
    if turn := lock.try_acquire(shared=shared):
        return turn
    print("Waiting for another lookup: without Redis, they take turns.", file=sys.stderr)
    return lock.acquire(shared=shared)
