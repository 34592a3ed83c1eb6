"""File jobs: many inputs looked up on the background lane, with their results kept in order."""
