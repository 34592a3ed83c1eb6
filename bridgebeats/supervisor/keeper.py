"""Runs a shared server until its last user has gone: `keeper USERS_LOCK KEEPER_FD COMMAND...`."""

import os
import signal
import sys
import threading
from pathlib import Path
from typing import BinaryIO

from bridgebeats.supervisor.child import Child, stop
from bridgebeats.supervisor.locks import Lock

GRACE_SECONDS = 10


def keep(command: list[str], users: Lock, keeper_fd: int) -> None:
    server = Child(command)
    finished = threading.Event()
    closed_door: list[BinaryIO] = []

    def await_last_user() -> None:
        # Held until this process exits, so that a newcomer waits and then starts a new server.
        closed_door.append(users.acquire())
        finished.set()

    def await_server() -> None:
        server.process.wait()
        finished.set()

    signal.signal(signal.SIGTERM, lambda *_: finished.set())
    for watch in (await_last_user, await_server):
        threading.Thread(target=watch, daemon=True).start()
    finished.wait()
    stop([server], GRACE_SECONDS)
    os.close(keeper_fd)


if __name__ == "__main__":
    keep(sys.argv[3:], Lock(Path(sys.argv[1])), int(sys.argv[2]))
