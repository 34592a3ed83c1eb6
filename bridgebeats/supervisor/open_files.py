import resource
from contextlib import suppress


def allow_many_connections() -> None:
    """The usual limit of 256 or 1,024 open files is fewer than a prober's probes or a server's listeners."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, hard if hard > 0 else 10_240), hard))
