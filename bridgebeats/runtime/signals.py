"""Signals that an `AppConfig.ready()` can connect to without loading the providers."""

from django.dispatch import Signal

provider_paused = Signal()
"""Sent with `provider` once a pause is stored, whether an operator or a reply caused it."""
