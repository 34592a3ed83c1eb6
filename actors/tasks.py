"""Everything that a worker runs. django-dramatiq imports this module."""

from actors import lookups  # noqa: F401
