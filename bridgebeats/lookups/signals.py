"""Signals that a process can connect to without loading the engine."""

from django.dispatch import Signal

cases_moved = Signal()
"""Sent with `docket` after its changes are stored. A crash can skip it, so rely on it only for speed."""
