"""Makes a provider send `Retry-After`, and counts the calls that do not wait for it."""

import math
import time
from collections import Counter
from dataclasses import dataclass

from bridgebeats.simulator.client import SimulatorClient

FIRST_CALL_WITHIN = 1.5  # seconds
WATCHED = 1.0


@dataclass(frozen=True)
class Throttle:
    provider: str
    since: float
    until: float
    hasty_calls: int


def watch_throttle(simulator: SimulatorClient, provider: str, reaction: float) -> Throttle | None:
    """None if no call met the throttle, or this thread was too late to judge."""
    wait, since = math.ceil(reaction + WATCHED + 0.5), time.monotonic()
    simulator.inject(provider, "throttle", retry_after=wait)
    try:
        before, not_yet = _calls(simulator, provider), since
        while not_yet < since + FIRST_CALL_WITHIN:
            asked_at = time.monotonic()
            if throttled := _calls(simulator, provider) - before:
                break
            not_yet = asked_at
            time.sleep(0.05)
        else:
            return None
        time.sleep(reaction)
        before = _calls(simulator, provider)
        time.sleep(WATCHED)
        hasty = _calls(simulator, provider) - before
        if time.monotonic() > not_yet + wait:
            return None
        return Throttle(provider, since, time.monotonic(), sum(hasty[operation] for operation in throttled))
    finally:
        simulator.clear(provider)


def _calls(simulator: SimulatorClient, provider: str) -> Counter[str]:
    counts = simulator.command("counts")["calls"]
    return Counter({op: calls for name, op, calls, _ in counts if name == provider and op != "token"})
