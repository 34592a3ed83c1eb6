"""Times and amounts as a person would say them."""

import time
from datetime import UTC, datetime

MINUTE, HOUR, DAY = 60, 3600, 86_400


def span(seconds: float) -> str:
    """To about two digits: "40 ms", "3.5 s", "12 min", "2 h 5 min", "3 days"."""
    if seconds < 1:
        return f"{max(0, seconds) * 1000:.0f} ms"
    if seconds < 10:
        return f"{round(seconds, 1):g} s"
    if seconds < 1.5 * MINUTE:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / MINUTE), 60)
    if hours >= 48:
        return f"{seconds / DAY:,.0f} days"
    return " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)


def from_now(moment: float) -> str:
    """A Unix time as "in 5 min" or "3 s ago"."""
    seconds = round(moment - time.time())
    return "now" if not seconds else f"in {span(seconds)}" if seconds > 0 else f"{span(-seconds)} ago"


def clock(moment: float) -> str:
    """A Unix time, with its date unless that is obvious."""
    day = "" if abs(moment - time.time()) < 12 * HOUR else "%Y-%m-%d "
    return f"{datetime.fromtimestamp(moment, UTC):{day}%H:%M:%S} UTC ({from_now(moment)})"


def iso(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"


def amount(number: float) -> str:
    """With a decimal only where it matters."""
    return f"{number:,.0f}" if number >= 10 else f"{round(number, 1):g}"


def rate(per_second: float) -> str:
    calls, unit = (per_second, "second") if per_second >= 1 else (per_second * MINUTE, "minute")
    return f"{amount(calls)} a {unit}"


def some(count: int, noun: str, *, most: int | None = None) -> str:
    """Such as "1 lookup" or "2 lookups", and "10,000+ lookups" if counting stopped at `most`."""
    return f"{count:,}{'+' * (count == most)} {noun}{'s' * (count != 1)}"
