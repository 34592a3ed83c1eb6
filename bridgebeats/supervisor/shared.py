"""A server that runs for as long as any process is using it.

`up` and any number of lookups share one Redis, in whatever order they come and go. Each holds a shared
lock, and a keeper process stops the server once the last of those is gone.
"""

import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bridgebeats.supervisor.child import python_module
from bridgebeats.supervisor.errors import SetupError
from bridgebeats.supervisor.folder import DataFolder
from bridgebeats.supervisor.locks import Lock

START_TIMEOUT_SECONDS = 300  # a large append-only file loads slowly
POLL_SECONDS = 0.01
REVIVE_SECONDS = 1


@dataclass
class SharedServer:
    name: str
    folder: DataFolder
    command: list[str]
    answers: Callable[[], bool]
    advice: str = ""
    _keeper: subprocess.Popen[bytes] | None = None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Starts the server if need be, and starts it again whenever it dies."""
        users = self.folder.lock(f"{self.name}-users")
        try:
            with users.acquire(shared=True):
                self._await_start(users)
                with _repeating(lambda: self._start_keeper(users)):
                    yield
        finally:
            # The last user leaves nothing running behind it.
            while is_running(self.name, self.folder) and not users.has_sharers:
                time.sleep(POLL_SECONDS)
            if self._keeper and not users.has_sharers:
                with suppress(subprocess.TimeoutExpired):
                    self._keeper.wait(1)

    @property
    def _log(self) -> Path:
        return self.folder.private_file(f"{self.name}.log")

    def _await_start(self, users: Lock) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        self._start_keeper(users)
        while not self.answers():
            if time.monotonic() > deadline or (self._keeper and self._keeper.poll() is not None):
                last_words = "\n".join(self._log.read_text(errors="replace").splitlines()[-3:])
                raise SetupError(f"{self.name.title()} did not start:\n{last_words}\n{self.advice}".strip())
            time.sleep(POLL_SECONDS)
            if not self._keeper:
                self._start_keeper(users)

    def _start_keeper(self, users: Lock) -> None:
        if not (post := self.folder.lock(self.name).try_acquire()):
            return
        with post, self._log.open("wb") as log:
            self._keeper = subprocess.Popen(
                python_module(
                    "bridgebeats.supervisor.keeper", str(users.path), str(post.fileno()), *self.command
                ),
                pass_fds=[post.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                umask=0o077,
            )


def is_running(name: str, folder: DataFolder) -> bool:
    return folder.path.exists() and folder.lock(name).has_owner


@contextmanager
def _repeating(action: Callable[[], None]) -> Iterator[None]:
    finished = threading.Event()

    def repeat() -> None:
        while not finished.wait(REVIVE_SECONDS):
            with suppress(OSError, SetupError):  # a full disk, say: the next round tries again
                action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
