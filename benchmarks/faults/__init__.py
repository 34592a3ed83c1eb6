"""Breaks a running service in every way we can think of, then checks it against the simulator's truth."""

from benchmarks.faults.run import main

__all__ = ["main"]
