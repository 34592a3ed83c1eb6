"""The right to be the only one doing something, kept for as long as it is renewed."""

from contextlib import suppress

import redis
from redis.exceptions import LockError


class Lease:
    def __init__(self, client: redis.Redis, name: str, seconds: float) -> None:
        self._lock = client.lock(f"lease:{name}", timeout=seconds, blocking=False, thread_local=False)

    def __enter__(self) -> bool:
        """Whether this block has the lease."""
        return self.hold()

    def __exit__(self, *exception: object) -> None:
        self.release()

    def hold(self) -> bool:
        """Renew the lease, or take it if it is free. False while another holds it."""
        with suppress(LockError):
            return bool(self._lock.reacquire())
        return bool(self._lock.acquire())

    def release(self) -> None:
        with suppress(LockError):
            self._lock.release()
