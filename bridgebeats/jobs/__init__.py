"""Jobs: many inputs looked up on the background lane, with their results kept in order.

- `files` turns files into sheets: tables by `sheets` and `columns`, other formats by `exports` and `songs`.
  `merging` puts the sheets under one header, and `rows` tells what each row asks for.
- `playlists` reads sheets from playlist links, and `copying` puts a job's songs into a person's account.
- `lifecycle` creates, retries, cancels and deletes jobs; `feeder` moves them on, as `pacing` allows.
- `progress` tells how a job stands, and `results` gives its rows in one of `output`'s formats.
- `outcomes` counts what was found, and `review` lets a person overrule it.
"""
