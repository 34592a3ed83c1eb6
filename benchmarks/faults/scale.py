"""How large a run is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    seconds: float
    """The load and the faults are spread over this time."""
    calls: int
    jobs: int
    rows_per_job: int
    shared_links: int
    stations: int
    compared: int
    """Answers that are compared with a fresh installation's."""
    faults: int
    headroom: float
    """The simulator's rate limits, as a multiple of our pace."""
    reaction: float
    """Seconds in which calls that were already under way may follow a throttled one."""
    patience: float
    """Seconds for everything to drain."""


FULL = Scale(
    seconds=420,
    calls=2_000,
    jobs=20,
    rows_per_job=2_100,
    shared_links=6_000,
    stations=60,
    compared=1_000,
    faults=210,
    headroom=10 / 9,
    reaction=1.5,
    patience=1500,
)

# A busy machine delays the simulator too, which then sees evenly sent calls in bunches.
QUICK = Scale(
    seconds=8,
    calls=40,
    jobs=2,
    rows_per_job=150,
    shared_links=60,
    stations=6,
    compared=60,
    faults=0,
    headroom=2,
    reaction=3,
    patience=150,
)
