"""What `up` costs while nothing is asked of it. PSS needs Linux."""

import sys
import time
from collections import defaultdict

import psutil

from tests.fixtures.service import Service

MEGABYTE = 1_000_000
TARGET_CPU_PERCENT = 2
TARGET_PSS_MB = 400


def role(process: psutil.Process) -> str:
    words = process.cmdline()
    if "-m" in words:
        module, *arguments = words[words.index("-m") + 1 :]
        return arguments[0] if module == "bridgebeats" else module.rpartition(".")[2]
    return {"dramatiq": "worker", "sh": "watchdogs"}.get(process.name(), process.name())


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def main(quick: bool) -> None:
    seconds = 10 if quick else 45
    with Service() as service:
        started = time.monotonic()
        up = service.up()
        print(f"First start, migrations included: healthy after {time.monotonic() - started:.1f} s")
        time.sleep(5)  # the other processes finish starting
        before = {process: cpu_seconds(process) for process in up.family()}
        time.sleep(seconds)
        cpu: dict[str, float] = defaultdict(float)
        memory: dict[str, float] = defaultdict(float)
        for process, spent in before.items():
            cpu[role(process)] += (cpu_seconds(process) - spent) / seconds * 100
            memory[role(process)] += process.memory_full_info().pss / MEGABYTE
        if "Restarting" in up.output:
            raise SystemExit(f"A process died, so there is nothing to measure:\n{up.output}")
        up.stop()
    for name in cpu:
        print(f"  {name:<14}{cpu[name]:5.2f}% of a core {memory[name]:6.1f} MB")
    print(
        f"Idle CPU over {seconds} s: {sum(cpu.values()):.2f}% of a core (target: under {TARGET_CPU_PERCENT}%)"
    )
    print(f"Idle memory: {sum(memory.values()):.0f} MB PSS (target: at most {TARGET_PSS_MB} MB)")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
