"""File jobs: many inputs looked up on the background lane, with their results kept in order.

- `sheets` reads a file, and `rows` tells what each row asks for.
- `lifecycle` creates, cancels and deletes jobs; `feeder` moves them on, as `pacing` allows.
- `progress` tells how a job stands, and `results` gives its rows in one of `output`'s formats.
"""
