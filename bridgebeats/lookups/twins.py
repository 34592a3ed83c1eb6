"""A step that was offered again, as all are after a Redis restart, may be in its queue twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from bridgebeats.queueing.delivery import Delivery

TWIN_WAIT = 1  # seconds

_in_hand: set[str] = set()
_lock = Lock()


@contextmanager
def without_twins(delivery: Delivery) -> Iterator[None]:
    """Set aside the entries whose steps another thread is taking, so that their call is not made twice.

    They are not dropped: if Redis has lost the other entry and its call fails, they are all that is left.
    """
    ids = {entry.message.message_id for entry in delivery.entries}
    with _lock:
        twins = ids & _in_hand
        _in_hand.update(ids)
    for entry in delivery.entries:
        if entry.message.message_id in twins:
            entry.put_back(None, TWIN_WAIT)
    try:
        yield
    finally:
        with _lock:
            _in_hand.difference_update(ids - twins)
