"""The servers that run beside a data folder: the private Redis and the demo's simulator.

`up` and any number of commands share them, in whatever order they start and end. Each user holds a shared
lock, and a watchdog process stops the server when the last of those locks is released.
"""

import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from bridgebeats.supervisor import demo, ports
from bridgebeats.supervisor.child import python_module
from bridgebeats.supervisor.environment import SetupError
from bridgebeats.supervisor.folder import DataFolder, FileLock

IN_MEMORY_URL = "fakeredis://"
START_TIMEOUT_SECONDS = 300  # a large append-only file loads slowly
POLL_SECONDS = 0.01
RESTART_SECONDS = 1


@dataclass
class SharedServer:
    """A server that runs for as long as any process is using it."""

    name: str
    folder: DataFolder
    command: list[str]
    answers: Callable[[], bool]
    advice: str = ""
    _watchdog: subprocess.Popen[bytes] | None = None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Starts the server if need be, and starts it again whenever it dies."""
        users = self.folder.lock(f"{self.name}-users")
        try:
            with users.acquire(shared=True):
                self._await_start(users)
                with _repeating(lambda: self._start_watchdog(users)):
                    yield
        finally:
            # The last user waits here until the server has stopped.
            while self.folder.is_running(self.name) and not users.has_sharers:
                time.sleep(POLL_SECONDS)
            if self._watchdog and not users.has_sharers:
                with suppress(subprocess.TimeoutExpired):
                    self._watchdog.wait(1)

    @property
    def _log(self) -> Path:
        return self.folder.private_file(f"{self.name}.log")

    def _await_start(self, users: FileLock) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        self._start_watchdog(users)
        while not self.answers():
            if time.monotonic() > deadline or (self._watchdog and self._watchdog.poll() is not None):
                log_tail = "\n".join(self._log.read_text(errors="replace").splitlines()[-3:])
                raise SetupError(f"{self.name.title()} did not start:\n{log_tail}\n{self.advice}".strip())
            time.sleep(POLL_SECONDS)
            if not self._watchdog:
                self._start_watchdog(users)

    def _start_watchdog(self, users: FileLock) -> None:
        if not (server_lock := self.folder.lock(self.name).try_acquire()):
            return
        with server_lock, self._log.open("wb") as log:
            self._watchdog = subprocess.Popen(
                python_module(
                    "bridgebeats.supervisor.watchdog",
                    str(users.path),
                    str(server_lock.fileno()),
                    *self.command,
                ),
                pass_fds=[server_lock.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                umask=0o077,
            )


@contextmanager
def local_servers(environment: Mapping[str, str]) -> Iterator[None]:
    """Makes `settings.REDIS_URL`, and the demo's simulator, answer for the duration.

    Pass `settings.ENVIRONMENT`. Servers that are running already are shared, and last until their last
    user has left.
    """
    folder = DataFolder.named_in(environment)
    with ExitStack() as stack:
        if simulator_url := environment.get(demo.SIMULATOR_URL):
            stack.enter_context(_simulator(folder, simulator_url).in_use())
        if "REDIS_URL" not in environment:
            stack.enter_context(_embedded_redis(folder))
        yield


@contextmanager
def _embedded_redis(folder: DataFolder) -> Iterator[None]:
    # With two Redis servers over one database, each would treat the other's work as lost, and the pace would
    # double. So a process that runs Redis in its own memory locks the others out.
    if redis_program():
        with _queue_lock(folder, shared=True), redis_server(folder).in_use():
            yield
    elif folder.is_running("redis"):
        with folder.lock("redis-users").acquire(shared=True):
            yield
    else:
        with _queue_lock(folder, shared=False):
            yield


def _queue_lock(folder: DataFolder, *, shared: bool) -> BinaryIO:
    lock = folder.lock("queue")
    if held := lock.try_acquire(shared=shared):
        return held
    print("Waiting for another lookup: without Redis, they take turns.", file=sys.stderr)
    return lock.acquire(shared=shared)


def redis_program() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def redis_url(folder: DataFolder) -> str:
    """Where this process finds Redis: inside itself, if none is running and none can be started."""
    return folder.redis_url if redis_program() or folder.is_running("redis") else IN_MEMORY_URL


def require_redis_program() -> str:
    if found := redis_program():
        return found
    raise SetupError(
        "Neither redis-server nor valkey-server is installed. Install one "
        "(`apt-get install redis-server`, `brew install redis`), or set REDIS_URL."
    )


def redis_server(folder: DataFolder) -> SharedServer:
    files = folder.redis_files
    files.mkdir(mode=0o700, parents=True, exist_ok=True)
    options = {
        "port": "0",
        "unixsocket": str(folder.redis_socket),
        "unixsocketperm": "600",
        "dir": str(files),
        "appendonly": "yes",
        "save": "",
        "maxmemory-policy": "noeviction",
        "loglevel": "warning",
        "hz": "5",  # its housekeeping rounds are a good part of what an idle service costs
    }
    return SharedServer(
        "redis",
        folder,
        [
            require_redis_program(),
            *(word for name, value in options.items() for word in (f"--{name}", value)),
        ],
        answers=partial(_redis_answers, folder.redis_socket),
        advice=f"If its files are damaged, delete {files}. Accepted lookups are safe in the database.",
    )


def _redis_answers(address: Path) -> bool:
    # By hand, because the client library would double the supervisor's memory.
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(1)
        try:
            connection.connect(str(address))
            connection.sendall(b"PING\r\n")
            return connection.recv(64).startswith(b"+PONG")
        except OSError:
            return False


def _simulator(folder: DataFolder, url: str) -> SharedServer:
    port = url.rpartition(":")[2]
    return SharedServer(
        "simulator",
        folder,
        python_module("bridgebeats.simulator", "--port", port, "--station-list", demo.station_list(folder)),
        answers=lambda: ports.http_status(int(port), "/") is not None,
    )


@contextmanager
def _repeating(action: Callable[[], None]) -> Iterator[None]:
    finished = threading.Event()

    def repeat() -> None:
        while not finished.wait(RESTART_SECONDS):
            with suppress(OSError, SetupError):  # a full disk, say: the next round tries again
                action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
