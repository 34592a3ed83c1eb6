"""Music shared on Bluesky. `service.Firehose` runs three threads around one `backlog.Backlog`.

- `jetstream` reads `events`, and `posts` finds the music in them. It waits on nothing but its socket.
- `hydration` fetches the posts that reposts and quotes point at.
- `ledger` stores the shares with the cursor and counts them, and `asking` starts lookups for their links.

`trending` reads the counts.
"""
