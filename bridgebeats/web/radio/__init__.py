"""Radio's side of the web process: `push` streams one caller's events, which `hub` routes to it."""
