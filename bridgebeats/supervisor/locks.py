"""Locks between processes. The kernel frees one when its holder dies, so none is ever stale."""

import fcntl
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO


@dataclass(frozen=True)
class Lock:
    """Acquiring gives an open file: the lock is held until every copy of that file is closed."""

    path: Path

    def acquire(self, *, shared: bool = False) -> BinaryIO:
        file = self.path.open("rb")
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        return file

    def try_acquire(self, *, shared: bool = False) -> BinaryIO | None:
        file = self.path.open("rb")
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file

    def is_available(self, *, shared: bool = False) -> bool:
        if file := self.try_acquire(shared=shared):
            file.close()
        return file is not None

    @property
    def has_owner(self) -> bool:
        return not self.is_available(shared=True)

    @property
    def has_sharers(self) -> bool:
        return not self.is_available() and not self.has_owner
