"""Music shared on Bluesky. `service.Firehose` runs three threads that share one `buffer.PostBuffer`.

- `jetstream` reads `events`, and `posts` finds the music in them. It waits on nothing but its socket.
- `hydration` fetches the posts that reposts and quotes point at.
- `writer` has `shares` store and count the shares, and `admission` start lookups for their links.

`trending` reads the counts.
"""
