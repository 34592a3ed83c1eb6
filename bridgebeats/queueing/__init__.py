"""A Dramatiq broker on Redis Streams, with lanes, batches, pacing and dead letters. Knows nothing of music."""
