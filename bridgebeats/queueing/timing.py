"""When waiting work is let go, and how long failed work is held back. Times are in seconds."""

MOST_DOUBLINGS = 5
LONGEST_BACKOFF = 60.0


def should_flush(count: int, oldest_age: float | None, size: int, linger: float) -> bool:
    """Size or age: the rule of both a batch stream and the bulk gate."""
    return count > 0 and (count >= size or (oldest_age is not None and oldest_age >= linger))


def backoff(base: float, earlier_failures: int) -> float:
    return min(base * (1 << min(earlier_failures, MOST_DOUBLINGS)), LONGEST_BACKOFF)
