"""Signals that a process can connect to without loading the engine. A crash can skip either."""

from django.dispatch import Signal

sagas_changed = Signal()
"""Sent once changes are stored, with the `sagas` that changed and those of them that have `finished`."""

corrections_changed = Signal()
"""Sent once a correction has been made or withdrawn."""
