"""Which lane a dequeue looks at first."""

from enum import StrEnum


class Lane(StrEnum):
    INTERACTIVE = "interactive"
    BACKGROUND = "background"
    BULK = "bulk"

    def outranks(self, other: str) -> bool:
        return _LANES.index(self) < _LANES.index(Lane(other))


_LANES = INTERACTIVE, BACKGROUND, BULK = tuple(Lane)


def lane_order(dequeue: int, aging_interval: int, *, bulk_ready: bool) -> tuple[Lane, ...]:
    """The order for the `dequeue`th dequeue, counted from 1.

    Interactive leads, except in every `aging_interval`th dequeue. Those aging slots are led by
    background and bulk in turn, so that neither starves.
    """
    slot, remainder = divmod(dequeue, aging_interval)
    if remainder:
        return (INTERACTIVE, BACKGROUND, BULK) if bulk_ready else (INTERACTIVE, BACKGROUND)
    if not bulk_ready:
        return (BACKGROUND, INTERACTIVE)
    return (BACKGROUND, INTERACTIVE, BULK) if slot % 2 else (BULK, INTERACTIVE, BACKGROUND)
