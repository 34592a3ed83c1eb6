"""How the service runs: tunable settings, provider limits and pauses, heartbeats and the schedule."""
