"""Keeps the processes running: `supervisor HOST PORT NAME...`.

Once the database is ready, `up` replaces itself with this program, which frees the memory that Django used.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

from bridgebeats.supervisor import demo, ports
from bridgebeats.supervisor.child import Child, python_module, stop
from bridgebeats.supervisor.environment import SetupError, read_environment
from bridgebeats.supervisor.local_servers import local_servers

TICK_SECONDS = 0.2
GRACE_SECONDS = 25
STEADY_SECONDS = 10  # a process that dies sooner is restarted after a pause, which doubles
MAX_PAUSE_SECONDS = 30


@dataclass
class Supervised:
    name: str
    command: list[str]
    child: Child | None = None
    pause: float = 0
    start_at: float = 0

    def keep_running(self, now: float) -> None:
        if self.child and not self.child.running:
            self.child.kill()
            steady = now - self.child.started >= STEADY_SECONDS
            self.pause = 0 if steady else min(self.pause * 2 or 0.5, MAX_PAUSE_SECONDS)
            self.start_at = now + self.pause
            status = self.child.process.returncode
            self.child = None
            say(f"The {self.name} process ended with status {status}. Restarting it in {self.pause:g} s.")
        if not self.child and now >= self.start_at:
            self.child = Child(self.command)


class Supervisor:
    def __init__(self, host: str, port: int, names: list[str]) -> None:
        self.host, self.port = ports.reached_at(host), port
        options = {"web": ["--host", host]}
        self.processes = [
            Supervised(name, python_module("bridgebeats", name, *options.get(name, ()))) for name in names
        ]
        self.samples: Child | None = None
        self.stopping = False

    def run(self) -> None:
        environment = read_environment()
        with local_servers(environment):
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if (number, signal.getsignal(number)) != (signal.SIGHUP, signal.SIG_IGN):  # nohup
                    signal.signal(number, self._on_signal)
            try:
                self._supervise(with_samples=demo.SIMULATOR_URL in environment)
            finally:
                stop(self._children(), GRACE_SECONDS)

    def _supervise(self, *, with_samples: bool) -> None:
        ready = False
        while not self.stopping:
            for process in self.processes:
                process.keep_running(time.monotonic())
            if not ready and (ready := ports.http_status(self.port, "/healthz", self.host) == 200):
                address = f"http://{ports.in_url(self.host)}:{self.port}/"
                say(f"BridgeBeats is ready at {address} (Ctrl-C stops it).")
                if with_samples:
                    self.samples = Child(python_module("bridgebeats", "samples"))
            if self.samples and not self.samples.running:
                self.samples.kill()
            time.sleep(TICK_SECONDS)

    def _children(self) -> list[Child]:
        return list(filter(None, [self.samples, *(process.child for process in self.processes)]))

    def _on_signal(self, *_: object) -> None:
        if self.stopping:  # a second Ctrl-C does not wait for running work
            for child in self._children():
                child.process.kill()
        self.stopping = True


def say(message: str) -> None:
    # A closed terminal or pipe is no reason to stop serving.
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{message}\n".encode())


if __name__ == "__main__":
    try:
        Supervisor(sys.argv[1], int(sys.argv[2]), sys.argv[3:]).run()
    except SetupError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
