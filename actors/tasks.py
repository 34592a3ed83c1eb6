"""Everything that a worker runs. django-dramatiq imports this module."""

from actors import genres, jobs, lookups  # noqa: F401
