"""Everything that a worker runs. django-dramatiq imports this module."""

from actors import firehose, genres, jobs, lookups, monitoring, radio  # noqa: F401
