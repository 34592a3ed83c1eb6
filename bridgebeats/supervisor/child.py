"""Child processes that cannot outlive their parent."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

CODE_ROOT = Path(__file__).resolve().parents[2]
IN_CHECKOUT = (CODE_ROOT / "manage.py").exists()


def python_module(module: str, *arguments: str) -> list[str]:
    """The command that runs one of our modules from any working folder, whose files must not shadow ours."""
    command = [sys.executable, "-P", "-m", module, *arguments]
    if not IN_CHECKOUT:
        return command
    paths = dict.fromkeys([str(CODE_ROOT), *os.environ.get("PYTHONPATH", "").split(os.pathsep)])
    return ["/usr/bin/env", f"PYTHONPATH={os.pathsep.join(filter(None, paths))}", *command]


class Child:
    """A command and all that it forks, in a process group of their own.

    The group's leader is a shell that waits on a pipe from this process. However this process ends, even
    by `kill -9`, the pipe closes and the shell kills the group.
    """

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        self.started = time.monotonic()
        self._leader = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -KILL 0"], stdin=subprocess.PIPE, process_group=0
        )
        self.process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=self._leader.pid, **options
        )

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def kill(self) -> None:
        if self._leader.returncode is not None:  # another group may have its id by now
            return
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that is all zombies
            os.killpg(self._leader.pid, signal.SIGKILL)
        self.process.wait()
        self._leader.communicate()


def stop(children: Iterable[Child], grace_seconds: float) -> None:
    """Sends SIGTERM, and kills whatever is left after `grace_seconds`."""
    children = list(children)
    deadline = time.monotonic() + grace_seconds
    for child in children:
        # Not the whole group: Dramatiq passes the signal on, and the leader must stay.
        child.process.terminate()
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(deadline - time.monotonic())
        child.kill()
