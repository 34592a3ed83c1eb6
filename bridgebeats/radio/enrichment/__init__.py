"""Finds the links of the songs that stations play.

- `inbox` holds notes of songs to look at: they were played, gained a listener, or their lookup moved.
- `enricher` shows what the catalogue has for them, and queues the rest for admission.
- `admission` starts lookups for the queued songs, at the pace and within the room that the providers have.
"""
