"""A seeded mutation run over every parser of our own: no crash, no hang and bounded memory.

Half of each parser's time goes to damaged inputs. The other half goes to inputs with one piece repeated up to
a large size, which show work or memory that grows faster than the input. Times are CPU times.
"""

import gc
import os
import signal
import time
import traceback
import tracemalloc
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

import django

import tests.fixtures.isolation  # noqa: F401 - keeps Django off the user's settings
from tests.parsers.mutation import mutated, pumped

HANG_SECONDS = 5
STEP = 4
MOST_GROWTH = 10  # of the time, for STEP times the input; quadratic work gives 16
NOTICEABLE_SECONDS = 0.02
MOST_BYTES_PER_BYTE = 200  # a line of two bytes rightly costs a few Python objects
SPARE_BYTES = 8_000_000


class Hang(BaseException):
    """Not an `Exception`, so that no parser swallows it."""


def ring(*_: object) -> None:
    raise Hang(f"over {HANG_SECONDS} s")


@dataclass
class Trial:
    check: Callable[[bytes], None]
    inputs: int = 0
    slowest: float = 0
    most_memory: int = 0
    faults: dict[str, bytes] = field(default_factory=dict)
    """The first input of each kind."""

    def run(self, data: bytes) -> float:
        started = time.thread_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            self.check(data)
        except (Exception, Hang) as error:
            place = traceback.extract_tb(error.__traceback__)[-2 if isinstance(error, Hang) else -1]
            kind = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
            self.faults.setdefault(kind, data)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return time.thread_time() - started

    def time(self, data: bytes) -> float:
        self.inputs += 1
        seconds = self.run(data)
        if self.slowest < seconds < HANG_SECONDS:  # perhaps only an import or a cold cache
            seconds = min(seconds, self.run(data))
        self.slowest = max(self.slowest, seconds)
        return seconds

    def grow(self, of_size: Callable[[int], bytes], size: int, *, weigh: bool) -> None:
        large, small = of_size(size), of_size(size // STEP)
        seconds = self.time(large)
        if NOTICEABLE_SECONDS < seconds < HANG_SECONDS:
            # A limit can cut a small input short, so growth must show at two steps.
            times = (self.run(data) for data in (small, of_size(size // STEP**2)))
            middle = next(times)
            if seconds > MOST_GROWTH * middle and middle > MOST_GROWTH / 2 * next(times):
                self.faults.setdefault("time grows faster than the input", large)
        if weigh and seconds < HANG_SECONDS / 20:  # tracing is slow
            self.weigh(large)

    def weigh(self, data: bytes) -> None:
        tracemalloc.start()
        self.run(data)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        self.most_memory = max(self.most_memory, peak)
        if peak > SPARE_BYTES + MOST_BYTES_PER_BYTE * len(data):
            self.faults.setdefault("memory grows faster than the input", data)


def fuzz(subject: Any, seconds: float, seed: str) -> Trial:
    for data in subject.seeds:
        subject.check(data)
    gc.freeze()
    trial, chance, started = Trial(subject.check), Random(seed), time.thread_time()
    while time.thread_time() < started + seconds / 2:
        trial.time(mutated(subject.seeds, chance))
    chance = Random(seed)
    while time.thread_time() < started + seconds:
        data = chance.choice([mutated(subject.seeds, chance), chance.choice(subject.seeds)])
        trial.grow(pumped(data, chance), subject.largest, weigh=chance.random() < 0.1)
    return trial


def main(quick: bool, seconds: float | None = None, seed: int = 0, only: str = "", keep: str = "") -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    django.setup()
    from tests.parsers.subjects import SUBJECTS

    signal.signal(signal.SIGVTALRM, ring)
    subjects = {name: subject for name, subject in SUBJECTS.items() if only.lower() in name.lower()}
    faults = 0
    print(f"{'':<18}{'inputs':>8}{'up to':>10}{'slowest':>10}{'most memory':>13}")
    for name, subject in subjects.items():
        trial = fuzz(subject, (seconds or (12 if quick else 120)) / len(subjects), f"{name} {seed}")
        sizes = f"{subject.largest // 1000:>7} kB{trial.slowest * 1000:>7.0f} ms"
        print(f"{name:<18}{trial.inputs:>8,}{sizes}{trial.most_memory / 1e6:>10.1f} MB", flush=True)
        for kind, data in trial.faults.items():
            faults += 1
            print(f"  {faults}. {kind}, on {len(data):,} bytes: {data[:200]!r}")
            if keep:
                Path(keep, f"fault-{faults}").write_bytes(data)
    print(f"Crashes, hangs and undue growth: {faults} (target: 0)")
    if faults:
        raise SystemExit(1)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seconds", type=float, help="of CPU time, in all (default: 120)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a part of a parser's name")
    parser.add_argument("--keep", default="", help="a folder for the inputs that show a fault")
    main(**vars(parser.parse_args()))
