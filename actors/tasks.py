"""Everything that a worker runs. django-dramatiq imports this module."""

from actors import genres, jobs, lookups, radio  # noqa: F401
