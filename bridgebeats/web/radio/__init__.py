"""Radio's side of the web process.

`push` streams one caller's events, which `hub` routes to it. `pushed_titles` takes titles in, and `reports`
sends a play report.
"""
