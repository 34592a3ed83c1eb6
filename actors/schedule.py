"""What the scheduler sends, and how often. It names actors rather than importing them, to stay small."""

from bridgebeats.runtime.chores import Chore

HOUR = 3600

CHORES = [
    Chore("sweep_lookups", 5, "Offers lost work again, expires stuck lookups and saves spent budgets."),
    Chore("apply_retention", HOUR, "Deletes old lookups and dead letters.", first_after=60),
    Chore("feed_jobs", 5, "Starts the next rows of file jobs and stores their results."),
    Chore("delete_old_jobs", HOUR, "Deletes old file jobs.", first_after=90),
    Chore("refresh_genres", 300, "Refreshes artists' genres, in a full run every 7 days.", first_after=30),
    Chore("sweep_radio", 15, "Takes up probes and songs that no poke told of."),
    Chore("forget_old_plays", HOUR, "Deletes old radio plays.", first_after=120),
    Chore("tend_shares", 600, "Counts late Bluesky shares and deletes old ones.", first_after=120),
    Chore("sample_history", 10, "Samples throughput and latency for the console's charts."),
    Chore("forget_old_actions", 24 * HOUR, "Deletes old entries of the action log.", first_after=150),
]

ON_DEAD_LETTERS = Chore("collect_dead_letters", 0, "Moves dead letters to the database.")
