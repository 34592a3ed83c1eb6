"""A Dramatiq broker on Redis Streams, with lanes, batches and pacing. It knows nothing of music."""
