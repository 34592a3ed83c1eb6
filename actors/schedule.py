"""What the scheduler sends, and how often. It names actors rather than importing them, to stay small."""

from bridgebeats.runtime.periodic import PeriodicTask

HOUR = 3600

SCHEDULE = [
    PeriodicTask(
        "sweep_lookups", 5, "Offers lost work again, expires stuck lookups and saves spent budgets."
    ),
    PeriodicTask("retry_failed_lookups", 60, "Asks again where a provider failed a person.", first_after=60),
    PeriodicTask("apply_retention", HOUR, "Deletes old lookups and dead letters.", first_after=60),
    PeriodicTask("feed_jobs", 5, "Starts the next rows of file jobs and stores their results."),
    PeriodicTask("delete_old_jobs", HOUR, "Deletes old file jobs.", first_after=90),
    PeriodicTask(
        "refresh_genres", 300, "Refreshes artists' genres, in a full run every 7 days.", first_after=30
    ),
    PeriodicTask("sweep_radio", 15, "Takes up probes and songs for which no actor was woken."),
    PeriodicTask("forget_old_plays", HOUR, "Deletes old radio plays.", first_after=120),
    PeriodicTask("tend_shares", 600, "Counts late Bluesky shares and deletes old ones.", first_after=120),
    PeriodicTask("sample_history", 10, "Samples throughput and latency for the console's charts."),
    PeriodicTask("forget_old_actions", 24 * HOUR, "Deletes old entries of the action log.", first_after=150),
]

ON_DEAD_LETTERS = PeriodicTask("collect_dead_letters", 0, "Moves dead letters to the database.")
