"""Runs a shared server until its last user has gone: `watchdog USERS_LOCK SERVER_LOCK_FD COMMAND...`.

It stays in memory beside each server, so it imports as little as it can.
"""

import fcntl
import os
import signal
import sys
import threading

from bridgebeats.supervisor.child import Child, stop

GRACE_SECONDS = 10


def run_server(command: list[str], users_lock: str, server_lock_fd: int) -> None:
    server = Child(command)
    finished = threading.Event()

    def await_last_user() -> None:
        # The lock is held until this process exits, so that a new user waits and then starts a new server.
        fcntl.flock(os.open(users_lock, os.O_RDONLY), fcntl.LOCK_EX)
        finished.set()

    def await_server() -> None:
        server.process.wait()
        finished.set()

    signal.signal(signal.SIGTERM, lambda *_: finished.set())
    for watch in (await_last_user, await_server):
        threading.Thread(target=watch, daemon=True).start()
    finished.wait()
    stop([server], GRACE_SECONDS)
    os.close(server_lock_fd)


if __name__ == "__main__":
    run_server(sys.argv[3:], sys.argv[1], int(sys.argv[2]))
