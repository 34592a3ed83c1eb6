"""Starting the simulator from Python: on a thread for tests, or as a child process for benchmarks."""

import asyncio
import subprocess
import sys
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Self, TypeVar

from bridgebeats.simulator.app import start
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.simulator.world import World

T = TypeVar("T")


class LoopThread:
    """An event loop in a background thread."""

    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name=name, daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[object, None, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class Simulator(SimulatorClient):
    """Serves from a background thread until it is closed or its `with` block ends."""

    def __init__(self, catalogue: Catalogue | None = None, *, port: int = 0, latency: float = 0.0) -> None:
        self._thread = LoopThread("simulator")
        self._runner, url = self._thread.run(start(World(catalogue or Catalogue(), latency), port))
        super().__init__(url)

    def close(self) -> None:
        self._session.close()
        self._thread.run(self._runner.cleanup())
        self._thread.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def simulator_process(*arguments: str) -> Iterator[SimulatorClient]:
    """A simulator with an interpreter of its own, given the options of `python -m bridgebeats.simulator`."""
    command = [sys.executable, "-m", "bridgebeats.simulator", "--port", "0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            announcement = process.stdout.readline() if process.stdout else ""
            if not announcement:
                raise RuntimeError("the simulator did not start")
            yield SimulatorClient(announcement.split()[-1])
        finally:
            process.terminate()
