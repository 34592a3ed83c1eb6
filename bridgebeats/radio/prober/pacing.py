"""When each station is due. Times are Unix times, so a prober that takes over keeps the schedule."""

from dataclasses import dataclass

_GOLDEN_RATIO = 0.6180339887498949
FAILURES_BEFORE_BACK_OFF = 2
FIRST_PROBES_PER_SECOND = 50
MAX_SLOWDOWN = 10


@dataclass(frozen=True, slots=True)
class ProbeLimits:
    interval: float = 60
    timeout: float = 8
    at_once: int = 300
    followed: int = 50
    per_server: int = 8
    longest_back_off: float = 1800


def phase_of(number: int) -> float:
    """A place in the interval, from 0 to 1. Any run of consecutive numbers is spread evenly."""
    return number * _GOLDEN_RATIO % 1


def next_due(now: float, phase: float, interval: float, turns: int = 1) -> float:
    """When a station with this phase is next due, after skipping `turns - 1` intervals."""
    # A timer can fire a moment early. Without this margin the station would be due again at once.
    now += min(0.05, interval / 10)
    return now + (phase * interval - now) % interval + (turns - 1) * interval


def first_due(now: float, phase: float, interval: float, starting: int) -> float:
    """Spreads new stations' first probes over less than an interval, if there are few of them."""
    spread = min(interval, max(2, starting / FIRST_PROBES_PER_SECOND))
    return now + (next_due(now, phase, interval) - now) * spread / interval


def back_off_turns(failures: int, limits: ProbeLimits) -> int:
    longest = max(1, int(limits.longest_back_off // limits.interval))
    return min(1 << min(max(0, failures - FAILURES_BEFORE_BACK_OFF), 20), longest)


def slowdown_turns(backlog: int, stations: int) -> int:
    """The writers are far behind once about three rounds of events are waiting."""
    far_behind = min(max(3 * stations, 1000), 50_000)
    return min(1 + backlog // far_behind, MAX_SLOWDOWN)
