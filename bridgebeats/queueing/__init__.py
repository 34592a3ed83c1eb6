"""A Dramatiq broker on Redis Streams, with lanes, batches and pacing. It knows nothing of music.

- `broker` adds work. `consumer` claims it, and hands it to an actor as a `delivery`.
- `outcomes` decides what follows when the actor returns, or raises one of `errors`.
- `middleware` gives each consumer its order of `lanes` and its share of the threads.
- `callers` says whose work it is. They take turns within a lane, and have shares of the budget.
- `policy` holds the limits that the application sets.
- `store` and the scripts in `lua/` write to Redis, and `inspection` reports on what is there.
"""
