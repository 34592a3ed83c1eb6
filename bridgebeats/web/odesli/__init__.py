"""A stand-in for the Odesli links API: `route` answers, and `wire` holds its names and shapes."""
