"""Runs the service on one machine: the data folder, the private Redis and the processes."""
